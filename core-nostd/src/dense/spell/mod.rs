//! Turns ranks into letters.

mod avx2;
mod neon;
mod simd128;

use crate::isa::{Isa, dispatch};

/// Writes four letters for each byte of `ranks`, from its lowest two bits on.
#[inline]
pub(super) fn spell_ranks(isa: Isa, letters: &[u8; 16], ranks: &[u8], out: &mut [u8]) {
    // The letters of the first and of the second rank in a nibble.
    let tables: &[[u8; 16]; 2] =
        &[0, 2].map(|shift| core::array::from_fn(|n| letters[n >> shift & 3]));
    let done = dispatch!(isa, [avx2, neon, simd128]::spell_ranks(tables, ranks, out), else 0);
    for (byte, four) in ranks[done..].iter().zip(out[4 * done..].as_chunks_mut().0) {
        *four = [0, 2, 4, 6].map(|shift| letters[usize::from(byte >> shift & 3)]);
    }
}

/// Writes two letters for each byte of `pairs`, that of its low nibble first.
#[cfg(feature = "reads")]
pub(super) fn spell_pairs(isa: Isa, letters: &[u8; 16], pairs: &[u8], out: &mut [u8]) {
    let done = dispatch!(isa, [avx2, neon, simd128]::spell_pairs(letters, pairs, out), else 0);
    for (byte, two) in pairs[done..].iter().zip(out[2 * done..].as_chunks_mut().0) {
        *two = [0, 4].map(|shift| letters[usize::from(byte >> shift & 15)]);
    }
}
