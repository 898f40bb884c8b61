//! The rANS kernel for x86-64-v3.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(unsafe_code)]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::slots::{Round, Slots, Words};
use crate::dense::field::token::{MAX_TABLES, TABLE_BITS, TABLE_SLOTS};
use crate::entropy::rans::LANES;
use crate::entropy::rans::simd::avx2::refill;

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn read<'a>(
    slots: &Slots,
    lanes: usize,
    states: &mut [u32; LANES],
    words: &mut Words<'_>,
    rounds: impl Iterator<Item = Round<'a>>,
) {
    match lanes {
        8 => read_with::<1>(slots, states, words, rounds),
        16 => read_with::<2>(slots, states, words, rounds),
        _ => read_with::<4>(slots, states, words, rounds),
    }
}

/// The states are the first `N` vectors.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn read_with<'a, const N: usize>(
    slots: &Slots,
    states: &mut [u32; LANES],
    words: &mut Words<'_>,
    rounds: impl Iterator<Item = Round<'a>>,
) {
    const BITS: i32 = TABLE_BITS as i32;
    let (mut x, low): ([__m256i; 4], _) =
        (cast(*states), _mm256_set1_epi32(TABLE_SLOTS as i32 - 1));
    for (tables, tokens) in rounds {
        let tables: [i64; 4] =
            cast(_mm256_min_epu8(cast(*tables), _mm256_set1_epi8(MAX_TABLES as i8)));
        let (next, mut used, mut found) = (words.next(), 0, [low; 4]);
        for i in 0..4 {
            let first =
                _mm256_slli_epi32::<BITS>(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(tables[i])));
            let place = _mm256_or_si256(first, _mm256_and_si256(x[i % N], low));
            // SAFETY: a table is at most `MAX_TABLES`, and `low` keeps a place within its table.
            let slot = unsafe { _mm256_i32gather_epi32::<4>(slots.as_ptr().cast(), place) };
            found[i] = _mm256_and_si256(slot, _mm256_set1_epi32(0xFF));
            let scaled = _mm256_mullo_epi32(
                _mm256_srli_epi32::<20>(slot),
                _mm256_srli_epi32::<BITS>(x[i % N]),
            );
            let state =
                _mm256_add_epi32(scaled, _mm256_and_si256(_mm256_srli_epi32::<8>(slot), low));
            x[i % N] = refill(state, next, &mut used);
        }
        let halves = [0, 2].map(|i| _mm256_packus_epi32(found[i], found[i + 1]));
        let bytes = _mm256_packus_epi16(halves[0], halves[1]);
        *tokens =
            cast(_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
        words.used += used;
    }
    *states = cast(x);
}
