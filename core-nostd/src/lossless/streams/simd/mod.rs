//! The kernels of version 2, for each vector unit.

mod avx2;
mod commands;
mod neon;
mod simd128;

use super::commands::{Input, Progress};
use crate::isa::{Isa, dispatch};

/// Unpacks bases into the front of `out`, and returns their count, a multiple of 4.
#[inline]
pub(super) fn unpack_bases(isa: Isa, packed: &[u8], out: &mut [u8]) -> usize {
    dispatch!(isa, [avx2, neon, simd128]::unpack_bases(packed, out), else 0)
}

/// Applies case bits to the front of `out`, and returns their count, a multiple of 8.
#[inline]
pub(super) fn lower_case(isa: Isa, bits: &[u8], out: &mut [u8]) -> usize {
    dispatch!(isa, [avx2, neon, simd128]::lower_case(bits, out), else 0)
}

/// Runs commands while they are valid and far from any end.
#[inline]
pub(super) fn commands(
    isa: Isa,
    progress: &mut Progress,
    inputs: &mut [Input<'_>; 4],
    out: &mut [u8],
) {
    dispatch!(isa, [avx2, neon, simd128]::commands(progress, inputs, out), else {});
}
