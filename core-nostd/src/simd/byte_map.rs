//! Looks up 32 bytes at once in a table of 128, with AVX2.

#![cfg(all(feature = "reads", target_arch = "x86_64"))]
#![allow(clippy::missing_safety_doc, reason = "each function needs AVX2, and nothing else")]

use core::arch::x86_64::*;

use bytemuck::cast;

/// A table in parts of 16 bytes, each but the first as its difference from the one before.
pub struct ByteMap([__m256i; 8]);

impl ByteMap {
    /// Prepares `table`.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn new(table: &[u8; 128]) -> Self {
        let (mut parts, mut before) = ([_mm256_setzero_si256(); 8], _mm256_setzero_si256());
        for (part, &bytes) in parts.iter_mut().zip(table.as_chunks::<16>().0) {
            let bytes = _mm256_broadcastsi128_si256(cast(bytes));
            (*part, before) = (_mm256_xor_si256(bytes, before), bytes);
        }
        Self(parts)
    }

    /// The entry for each byte of `indices` that is under 128.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn look_up(&self, indices: __m256i) -> __m256i {
        // A shuffle gives 0 for a negative index, so the differences up to an index's part remain.
        let part = |i: usize| {
            _mm256_shuffle_epi8(self.0[i], _mm256_sub_epi8(indices, _mm256_set1_epi8(16 * i as i8)))
        };
        let two = |i: usize| _mm256_xor_si256(part(i), part(i + 1));
        _mm256_xor_si256(_mm256_xor_si256(two(0), two(2)), _mm256_xor_si256(two(4), two(6)))
    }

    /// The same for the lowest byte of each 32-bit word. The other bytes mean nothing.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn look_up_words(&self, [a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
        let even = _mm256_blend_epi16::<0xAA>(a, _mm256_slli_epi32::<16>(c));
        let odd = _mm256_blend_epi16::<0xAA>(b, _mm256_slli_epi32::<16>(d));
        let even = _mm256_and_si256(even, _mm256_set1_epi16(0xFF));
        let all = self.look_up(_mm256_or_si256(even, _mm256_slli_epi16::<8>(odd)));
        [
            all,
            _mm256_srli_epi32::<8>(all),
            _mm256_srli_epi32::<16>(all),
            _mm256_srli_epi32::<24>(all),
        ]
    }
}
