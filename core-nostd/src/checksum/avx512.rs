//! The checksum's sum, eight words at a time.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(clippy::incompatible_msrv, reason = "the `simd` feature asks for Rust 1.89")]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::plain::{KEY_STEP, sum_plain};

#[target_feature(enable = "avx512f")]
pub(super) fn sum_words(first: u64, words: &[[u8; 8]]) -> u64 {
    let (vectors, rest) = words.as_chunks::<8>();
    let keys = [1, 2, 3, 4, 5, 6, 7, 8].map(|i| (first + i).wrapping_mul(KEY_STEP));
    let (mut key, step) = (cast(keys), _mm512_set1_epi64(KEY_STEP.wrapping_mul(8) as i64));
    let (mut products, mut swaps) = (_mm512_setzero_si512(), _mm512_setzero_si512());
    for &vector in vectors {
        let scrambled = _mm512_xor_si512(key, _mm512_mul_epu32(key, _mm512_srli_epi64::<32>(key)));
        let v = _mm512_xor_si512(cast(vector), scrambled);
        let swapped = _mm512_shuffle_epi32::<0b10_11_00_01>(v);
        products = _mm512_add_epi64(products, _mm512_mul_epu32(v, swapped));
        swaps = _mm512_add_epi64(swaps, swapped);
        key = _mm512_add_epi64(key, step);
    }
    let sum = _mm512_reduce_add_epi64(_mm512_add_epi64(products, swaps)) as u64;
    sum.wrapping_add(sum_plain(first + 8 * vectors.len() as u64, rest))
}
