//! The hot loops, for each vector unit.
//!
//! A kernel does as much of its job as it can do fast, and says how far it came. The plain code
//! does the rest, which is everything where there is no kernel, and alone decides what is an error.

#![cfg_attr(feature = "simd", allow(unsafe_code))]

#[cfg(all(feature = "simd", target_arch = "x86_64"))]
mod avx2;
#[cfg(all(feature = "simd", target_arch = "x86_64"))]
mod avx512;
#[cfg(all(feature = "simd", target_arch = "aarch64", target_endian = "little"))]
mod neon;
#[cfg(all(feature = "simd", target_arch = "wasm32", target_feature = "simd128"))]
mod simd128;
#[cfg(all(
    feature = "simd",
    any(
        target_arch = "x86_64",
        all(target_arch = "aarch64", target_endian = "little"),
        all(target_arch = "wasm32", target_feature = "simd128")
    )
))]
mod wide;

use super::commands::{Input, Progress};
use super::{Rule, fast, rans};
use crate::Isa;
use crate::isa::Unit;

/// Declares each kernel as a function that takes an `Isa` first and calls that unit's namesake.
/// `also avx512` says that there is one in that module too.
macro_rules! kernels {
    ($($(#[$doc:meta])* fn $name:ident$(<$life:lifetime>)?($($arg:ident: $type:ty),* $(,)?) $(-> $done:ty)? $(, also $wider:ident)?;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub(super) fn $name$(<$life>)?(isa: Isa, $($arg: $type),*) $(-> $done)? {
            match isa.unit() {
                #[cfg(all(feature = "simd", target_arch = "x86_64"))]
                // SAFETY: the `Isa` proves that the CPU has these instructions.
                Unit::Avx2 if isa.has_avx512() => unsafe { first!($($wider::$name,)? avx2::$name,)($($arg),*) },
                #[cfg(all(feature = "simd", target_arch = "x86_64"))]
                // SAFETY: the `Isa` proves that the CPU has these instructions.
                Unit::Avx2 => unsafe { avx2::$name($($arg),*) },
                #[cfg(all(feature = "simd", target_arch = "aarch64", target_endian = "little"))]
                // SAFETY: the `Isa` proves that the CPU has these instructions.
                Unit::Neon => unsafe { neon::$name($($arg),*) },
                #[cfg(all(feature = "simd", target_arch = "wasm32", target_feature = "simd128"))]
                Unit::Simd128 => simd128::$name($($arg),*),
                Unit::Portable => {
                    let _ = ($($arg),*);
                    Default::default()
                }
            }
        }
    )*};
}

#[cfg(all(feature = "simd", target_arch = "x86_64"))]
macro_rules! first {
    ($first:path, $($rest:path,)?) => {
        $first
    };
}

kernels! {
    /// [`rans::build_table`] in this unit's instructions.
    fn rans_table<'a>(bytes: &'a [u8], table: &mut rans::Table) -> Option<Result<rans::Body<'a>, Rule>>;

    /// Decodes whole groups of 32 bytes into the front of `out`, and returns the byte count.
    ///
    /// It may prefetch four bytes from address `warm` on for each byte that it decodes.
    fn rans_groups(
        table: &rans::Table,
        states: &mut [u32; rans::LANES],
        words: &mut &[[u8; 2]],
        out: &mut [u8],
        warm: Option<usize>,
    ) -> usize, also avx512;

    /// Unpacks bases into the front of `out`, and returns their count, a multiple of 4.
    fn unpack_bases(packed: &[u8], out: &mut [u8]) -> usize;

    /// Applies case bits to the front of `out`, and returns their count, a multiple of 8.
    fn lower_case(bits: &[u8], out: &mut [u8]) -> usize;

    /// Runs version 2 commands while they are valid and far from any end.
    fn commands(progress: &mut Progress, inputs: &mut [Input<'_>; 4], out: &mut [u8]);

    /// Takes version 3 tokens off `block` likewise, and returns the bytes that they produced.
    fn fast_tokens(block: &mut fast::Block<'_>, min_match: usize, out: &mut [u8]) -> usize;
}
