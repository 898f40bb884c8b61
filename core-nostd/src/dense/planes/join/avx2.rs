//! The kernel for x86-64-v3. The compiler would widen each byte, which takes twice as long.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]

use core::arch::x86_64::*;
use core::array::from_fn;

use bytemuck::{cast, cast_slice};

use crate::dense::planes::word::Word;

/// The values that are joined at a time.
const PIECE: usize = 32;

/// Fills whole pieces of `out`, and returns how many values that was.
#[target_feature(enable = "avx2")]
pub(super) fn join<T: Word<W>, const W: usize>(
    planes: [&[u8]; W],
    out: &mut [[u8; W]],
    map: impl Fn(T) -> T,
) -> usize {
    let pieces = out.as_chunks_mut::<PIECE>().0;
    let planes: [_; W] = from_fn(|plane| &planes[plane].as_chunks::<PIECE>().0[..pieces.len()]);
    for (at, piece) in pieces.iter_mut().enumerate() {
        let mut vectors: [__m256i; W] = from_fn(|plane| cast(planes[plane][at]));
        for _ in 0..W.ilog2() {
            let before = vectors;
            for i in 0..W / 2 {
                vectors[2 * i] = _mm256_unpacklo_epi8(before[i], before[i + W / 2]);
                vectors[2 * i + 1] = _mm256_unpackhi_epi8(before[i], before[i + W / 2]);
            }
        }
        // The first 16 values are in the low halves.
        let before = vectors;
        for i in 0..W / 2 {
            let (a, b) = (before[2 * i], before[2 * i + 1]);
            vectors[i] = _mm256_permute2x128_si256::<0x20>(a, b);
            vectors[i + W / 2] = _mm256_permute2x128_si256::<0x31>(a, b);
        }
        let numbers = cast_slice::<_, u8>(&vectors).as_chunks::<W>().0;
        for i in 0..PIECE {
            piece[i] = map(T::load(numbers[i])).bytes();
        }
    }
    pieces.len() * PIECE
}
