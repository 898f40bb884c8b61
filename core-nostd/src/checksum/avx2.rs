//! The checksum's sum, four words at a time.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::plain::{KEY_STEP, sum_plain};

/// A sum that stays in registers, so that another kernel can add to it between its own steps.
pub(crate) struct RunningSum {
    key: __m256i,
    products: __m256i,
    swaps: __m256i,
}

impl RunningSum {
    /// An empty sum, which takes word number `first` next.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub(crate) fn new(first: u64) -> Self {
        let key = cast([1, 2, 3, 4].map(|i| (first + i).wrapping_mul(KEY_STEP)));
        Self { key, products: _mm256_setzero_si256(), swaps: _mm256_setzero_si256() }
    }

    /// Takes the next four words.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub(crate) fn add(&mut self, words: __m256i) {
        let key = self.key;
        let scrambled = _mm256_xor_si256(key, _mm256_mul_epu32(key, _mm256_srli_epi64::<32>(key)));
        let v = _mm256_xor_si256(words, scrambled);
        let swapped = _mm256_shuffle_epi32::<0b10_11_00_01>(v);
        self.products = _mm256_add_epi64(self.products, _mm256_mul_epu32(v, swapped));
        self.swaps = _mm256_add_epi64(self.swaps, swapped);
        self.key = _mm256_add_epi64(key, _mm256_set1_epi64x(KEY_STEP.wrapping_mul(4) as i64));
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub(crate) fn total(&self) -> u64 {
        let lanes: [u64; 4] = cast(_mm256_add_epi64(self.products, self.swaps));
        lanes.into_iter().fold(0, u64::wrapping_add)
    }
}

#[target_feature(enable = "avx2")]
pub(super) fn sum_words(first: u64, words: &[[u8; 8]]) -> u64 {
    let (vectors, rest) = words.as_chunks::<4>();
    let mut sum = RunningSum::new(first);
    for &vector in vectors {
        sum.add(cast(vector));
    }
    sum.total().wrapping_add(sum_plain(first + 4 * vectors.len() as u64, rest))
}
