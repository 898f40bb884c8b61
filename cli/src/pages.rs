//! Makes doctests of the Rust examples in the manual. `manual` links to it, so the package holds it.

macro_rules! pages {
    ($($module:ident: $file:literal,)*) => {$(
        #[doc = include_str!(concat!("../manual/", $file))]
        mod $module {}
    )*};
}

pages! {
    firmware: "firmware.md",
    gpu: "gpu.md",
    rust: "rust.md",
}
