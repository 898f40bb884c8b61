//! The kernels of the DNA packs, for each vector unit.

mod avx2;
mod neon;
mod simd128;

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
