//! The checksum's sum, four words at a time.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::plain::{KEY_STEP, sum_plain};

#[target_feature(enable = "avx2")]
pub(super) fn sum_words(first: u64, words: &[[u8; 8]]) -> u64 {
    let (vectors, rest) = words.as_chunks::<4>();
    let mut key: __m256i = cast([1, 2, 3, 4].map(|i| (first + i).wrapping_mul(KEY_STEP)));
    let step = _mm256_set1_epi64x(KEY_STEP.wrapping_mul(4) as i64);
    let mut products = _mm256_setzero_si256();
    let mut swaps = _mm256_setzero_si256();
    for &vector in vectors {
        let scrambled = _mm256_xor_si256(key, _mm256_mul_epu32(key, _mm256_srli_epi64::<32>(key)));
        let v = _mm256_xor_si256(cast(vector), scrambled);
        let swapped = _mm256_shuffle_epi32::<0b10_11_00_01>(v);
        products = _mm256_add_epi64(products, _mm256_mul_epu32(v, swapped));
        swaps = _mm256_add_epi64(swaps, swapped);
        key = _mm256_add_epi64(key, step);
    }
    let lanes: [u64; 4] = cast(_mm256_add_epi64(products, swaps));
    lanes.into_iter().fold(sum_plain(first + 4 * vectors.len() as u64, rest), u64::wrapping_add)
}
