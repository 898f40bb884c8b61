//! The one source of what the host and the kernels must agree on.
//!
//! [`abi!`] declares constants, enums, structs and kernels' parameters. `kernels/build` writes them
//! to `abi/`: a header for the kernels, and assertions that pin the layouts in both languages to
//! those of the embedded PTX. A unit test fails if these files are stale, or if a kernel's
//! definition has other parameters than its declaration here.

/// Declares the interface of one folder of kernels, which may build on those of others.
///
/// An enum becomes a wrapper with constants, since the card may write any value. A struct may have
/// no padding. A `kernel` line gives a struct of arguments, and each name behind it a function
/// that loads the kernel of that name from the source file, with the builds that the file asks for.
macro_rules! abi {
    (
        folder $folder:literal $(uses $($used:literal)+)?;
        $(const $constant:ident: $constant_type:ty = $value:expr;)*
        $(enum $enum:ident: $repr:ty { $($variant:ident = $code:expr,)* })*
        $(struct $struct:ident { $($field:ident: $field_type:ty,)* })*
        $(kernel $arguments:ident($($parameter:ident: $parameter_type:ty),*)
            $(= $($kernel:ident),+ in $source:tt)+;)*
    ) => {
        $(#[allow(dead_code, reason = "some serve only the kernels")]
        pub(crate) const $constant: $constant_type = $value;)*

        $(#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(transparent)]
        pub(crate) struct $enum(pub(crate) $repr);

        #[allow(dead_code, reason = "some serve only the kernels")]
        impl $enum {
            $(pub(crate) const $variant: Self = Self($code);)*
        }

        #[cfg(test)]
        impl std::fmt::Display for $enum {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        })*

        $(#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub(crate) struct $struct { $(pub(crate) $field: $field_type,)* })*

        $(#[derive(Clone, Copy, Debug)]
        #[repr(C)]
        pub(crate) struct $arguments { $(pub(crate) $parameter: $parameter_type,)* }

        impl $crate::cuda::Arguments for $arguments {
            fn addresses(&self) -> impl AsRef<[*const std::ffi::c_void]> {
                [$((&raw const self.$parameter).cast()),*]
            }
        }

        $($(pub(crate) fn $kernel(
            device: &$crate::Device,
        ) -> $crate::Result<$crate::cuda::Kernel<$arguments>> {
            $crate::cuda::Kernel::load(device, &$crate::cuda::ptx! $source, stringify!($kernel))
        })+)+)*

        // The test that writes the assertions has to compile while they are stale.
        #[cfg(not(test))]
        include!(concat!(env!("CARGO_MANIFEST_DIR"), "/abi/", $folder, ".rs"));

        #[test]
        fn the_kernels_agree() {
            let mut export = $crate::export::Export::new($folder, &[$($($used),+)?]);
            $(export.constant(stringify!($constant), stringify!($constant_type), $constant);)*
            $(let variants = [$((stringify!($variant), $enum::$variant.0)),*];
            export.enumeration(stringify!($enum), stringify!($repr), &variants);)*
            $(export.structure(&$crate::export::layout!($struct { $($field: $field_type),* }));)*
            $(let layout = $crate::export::layout!($arguments { $($parameter: $parameter_type),* });
            let kernels = [$($(($crate::cuda::ptx! $source.file, stringify!($kernel))),+),+];
            export.kernels(&layout, &kernels);)*
            export.finish();
        }
    };
}
pub(crate) use abi;
