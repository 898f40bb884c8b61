//! The rANS kernel for x86-64-v3.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(unsafe_code)]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::slots::{Round, Tables, Words};
use crate::dense::field::token::{MAX_TABLES, TABLE_BITS, TABLE_SLOTS};
use crate::entropy::rans::LANES;
use crate::entropy::rans::simd::avx2::refill;

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn read<'a>(
    all: &Tables<'_>,
    lanes: usize,
    states: &mut [u32; LANES],
    words: &mut Words<'_>,
    rounds: impl Iterator<Item = Round<'a>>,
) {
    match lanes {
        8 => read_with::<1>(all, states, words, rounds),
        16 => read_with::<2>(all, states, words, rounds),
        _ => read_with::<4>(all, states, words, rounds),
    }
}

/// The states are the first `N` vectors.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn read_with<'a, const N: usize>(
    all: &Tables<'_>,
    states: &mut [u32; LANES],
    words: &mut Words<'_>,
    rounds: impl Iterator<Item = Round<'a>>,
) {
    const BITS: i32 = TABLE_BITS as i32;
    let (mut x, low): ([__m256i; 4], _) =
        (cast(*states), _mm256_set1_epi32(TABLE_SLOTS as i32 - 1));
    // A register has room for eight tables. The last stands for all from there on, and always misses.
    let [[zeros, _], [ones, _]] = cast::<_, [[__m256i; 2]; 2]>(all.commonest);
    let [zeros, ones] = [_mm256_insert_epi32::<7>(zeros, 0), _mm256_insert_epi32::<7>(ones, 0)];
    for (tables, tokens) in rounds {
        let tables: [i64; 4] =
            cast(_mm256_min_epu8(cast(*tables), _mm256_set1_epi8(MAX_TABLES as i8)));
        let (next, mut used, mut found) = (words.next(), 0, [low; 4]);
        for i in 0..4 {
            let table = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(tables[i]));
            let near = _mm256_min_epi32(table, _mm256_set1_epi32(7));
            let (zeros, ones) =
                (_mm256_permutevar8x32_epi32(zeros, near), _mm256_permutevar8x32_epi32(ones, near));
            let (slot, minus) = (_mm256_and_si256(x[i % N], low), _mm256_add_epi32(zeros, ones));
            let is_common = _mm256_cmpgt_epi32(_mm256_add_epi32(minus, ones), slot);
            let (frequency, place);
            if _mm256_movemask_epi8(is_common) == -1 {
                let (is_zero, is_not_minus) =
                    (_mm256_cmpgt_epi32(zeros, slot), _mm256_cmpgt_epi32(minus, slot));
                let first = _mm256_add_epi32(
                    _mm256_andnot_si256(is_zero, zeros),
                    _mm256_andnot_si256(is_not_minus, ones),
                );
                (frequency, place) =
                    (_mm256_blendv_epi8(ones, zeros, is_zero), _mm256_sub_epi32(slot, first));
                let not_minus = _mm256_add_epi32(is_zero, _mm256_set1_epi32(1));
                found[i] = _mm256_blendv_epi8(_mm256_set1_epi32(0xFF), not_minus, is_not_minus);
            } else {
                let at = _mm256_or_si256(_mm256_slli_epi32::<BITS>(table), slot);
                // SAFETY: a table is at most `MAX_TABLES`, and `low` keeps a slot within its table.
                let entry = unsafe { _mm256_i32gather_epi32::<4>(all.slots.as_ptr().cast(), at) };
                (frequency, place) = (
                    _mm256_srli_epi32::<20>(entry),
                    _mm256_and_si256(_mm256_srli_epi32::<8>(entry), low),
                );
                found[i] = _mm256_and_si256(entry, _mm256_set1_epi32(0xFF));
            }
            let scaled = _mm256_mullo_epi32(frequency, _mm256_srli_epi32::<BITS>(x[i % N]));
            x[i % N] = refill(_mm256_add_epi32(scaled, place), next, &mut used);
        }
        let halves = [0, 2].map(|i| _mm256_packus_epi32(found[i], found[i + 1]));
        let bytes = _mm256_packus_epi16(halves[0], halves[1]);
        *tokens =
            cast(_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
        words.used += used;
    }
    *states = cast(x);
}
