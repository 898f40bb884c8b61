//! The kernels for x86-64-v3.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]

use core::arch::x86_64::*;

use bytemuck::cast;

use crate::lossless::streams::alphabet::BASES;

#[target_feature(enable = "avx2")]
pub(super) fn unpack_bases(packed: &[u8], out: &mut [u8]) -> usize {
    // A nibble holds two bases; these give the letter of its first and of its second.
    let first: __m256i = cast::<[u8; 32], _>(core::array::from_fn(|n| BASES[n >> 2 & 3]));
    let second: __m256i = cast::<[u8; 32], _>(core::array::from_fn(|n| BASES[n & 3]));
    let nibble = _mm256_set1_epi8(0x0F);
    let mut done = 0;
    for (&codes, letters) in packed.as_chunks::<32>().0.iter().zip(out.as_chunks_mut::<128>().0) {
        // Interleaving stays within 128-bit halves, so each half first gets every other word.
        let codes =
            _mm256_permutevar8x32_epi32(cast(codes), _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
        let high = _mm256_and_si256(_mm256_srli_epi16::<4>(codes), nibble);
        let low = _mm256_and_si256(codes, nibble);
        let spread = |nibbles| {
            let (a, b) =
                (_mm256_shuffle_epi8(first, nibbles), _mm256_shuffle_epi8(second, nibbles));
            [_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)]
        };
        *letters = cast([
            spread(_mm256_unpacklo_epi8(high, low)),
            spread(_mm256_unpackhi_epi8(high, low)),
        ]);
        done += 128;
    }
    done
}

#[target_feature(enable = "avx2")]
pub(super) fn lower_case(bits: &[u8], out: &mut [u8]) -> usize {
    let spread: __m256i = cast::<[u8; 32], _>(core::array::from_fn(|i| i as u8 / 8));
    let bit: __m256i = cast::<[u8; 32], _>(core::array::from_fn(|i| 0x80 >> (i % 8)));
    let mut done = 0;
    for (&bits, letters) in bits.as_chunks().0.iter().zip(out.as_chunks_mut::<32>().0) {
        let bits = _mm256_shuffle_epi8(_mm256_set1_epi32(i32::from_le_bytes(bits)), spread);
        let is_lower = _mm256_cmpeq_epi8(_mm256_and_si256(bits, bit), bit);
        let case = _mm256_and_si256(is_lower, _mm256_set1_epi8(0x20));
        *letters = cast(_mm256_or_si256(cast(*letters), case));
        done += 32;
    }
    done
}
