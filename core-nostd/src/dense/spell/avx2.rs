//! The kernels for x86-64-v3. Each returns how many bytes of its input it used.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]

use core::arch::x86_64::*;

use bytemuck::cast;

#[target_feature(enable = "avx2")]
pub(super) fn spell_ranks(tables: &[[u8; 16]; 2], ranks: &[u8], out: &mut [u8]) -> usize {
    let [first, second]: [__m256i; 2] = cast([[tables[0]; 2], [tables[1]; 2]]);
    let mut done = 0;
    for (&ranks, out) in ranks.as_chunks::<16>().0.iter().zip(out.as_chunks_mut::<64>().0) {
        // Interleaving stays within 128-bit halves, so each half first gets every other word.
        let nibbles = nibbles(_mm_shuffle_epi32::<0b11_01_10_00>(cast(ranks)));
        let (a, b) = (_mm256_shuffle_epi8(first, nibbles), _mm256_shuffle_epi8(second, nibbles));
        *out = cast([_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)]);
        done += 16;
    }
    done
}

#[cfg(feature = "reads")]
#[target_feature(enable = "avx2")]
pub(super) fn spell_pairs(letters: &[u8; 16], pairs: &[u8], out: &mut [u8]) -> usize {
    let letters: __m256i = cast([*letters; 2]);
    let mut done = 0;
    for (&pairs, out) in pairs.as_chunks::<16>().0.iter().zip(out.as_chunks_mut::<32>().0) {
        *out = cast(_mm256_shuffle_epi8(letters, nibbles(cast(pairs))));
        done += 16;
    }
    done
}

/// A byte for each nibble, the low one first.
#[inline]
#[target_feature(enable = "avx2")]
fn nibbles(bytes: __m128i) -> __m256i {
    let wide = _mm256_cvtepu8_epi16(bytes);
    _mm256_and_si256(_mm256_or_si256(wide, _mm256_slli_epi16::<4>(wide)), _mm256_set1_epi8(15))
}
