//! Makes doctests of the Rust examples in the manual. `manual` links to it, so the package holds it.

macro_rules! pages {
    ($($module:ident: $file:literal,)*) => {$(
        #[doc = include_str!(concat!("../manual/", $file))]
        mod $module {}
    )*};
}

pages! {
    cohorts: "cohorts.md",
    fields: "fields.md",
    firmware: "firmware.md",
    floats: "floats.md",
    gpu: "gpu.md",
    gpu_fields: "gpu-fields.md",
    gpu_floats: "gpu-floats.md",
    rust: "rust.md",
    sequences: "sequences.md",
    tensors: "tensors.md",
}
