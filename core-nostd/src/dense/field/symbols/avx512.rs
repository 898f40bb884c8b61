//! The rANS kernel for AVX-512.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(unsafe_code)]
#![allow(clippy::incompatible_msrv, reason = "the `simd` feature asks for Rust 1.89")]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::avx2;
use super::slots::{Round, Tables, Words};
use crate::dense::field::token::{MAX_TABLES, TABLE_BITS, TABLE_SLOTS};
use crate::entropy::rans::LANES;
use crate::entropy::rans::simd::avx512::refill;

#[target_feature(enable = "avx512f,avx2,bmi1,bmi2,popcnt")]
pub(super) fn read<'a>(
    all: &Tables<'_>,
    lanes: usize,
    states: &mut [u32; LANES],
    words: &mut Words<'_>,
    rounds: impl Iterator<Item = Round<'a>>,
) {
    match lanes {
        8 => avx2::read(all, lanes, states, words, rounds),
        16 => read_with::<1>(all, states, words, rounds),
        _ => read_with::<2>(all, states, words, rounds),
    }
}

/// The states are the first `N` vectors.
#[inline]
#[target_feature(enable = "avx512f,avx2,bmi1,bmi2,popcnt")]
fn read_with<'a, const N: usize>(
    all: &Tables<'_>,
    states: &mut [u32; LANES],
    words: &mut Words<'_>,
    rounds: impl Iterator<Item = Round<'a>>,
) {
    let (mut x, low): ([__m512i; 2], _) =
        (cast(*states), _mm512_set1_epi32(TABLE_SLOTS as i32 - 1));
    let [zeros, ones]: [__m512i; 2] = cast(all.commonest);
    for (tables, tokens) in rounds {
        let tables: [__m128i; 2] =
            cast(_mm256_min_epu8(cast(*tables), _mm256_set1_epi8(MAX_TABLES as i8)));
        let (next, mut used) = (words.next(), 0);
        for (i, tokens) in tokens.as_chunks_mut::<16>().0.iter_mut().enumerate() {
            let table = _mm512_cvtepu8_epi32(tables[i]);
            let (zeros, ones) =
                (_mm512_permutexvar_epi32(table, zeros), _mm512_permutexvar_epi32(table, ones));
            let (slot, minus) = (_mm512_and_si512(x[i % N], low), _mm512_add_epi32(zeros, ones));
            let (frequency, place, token);
            if _mm512_cmpge_epi32_mask(slot, _mm512_add_epi32(minus, ones)) == 0 {
                let (is_one, is_minus) =
                    (_mm512_cmpge_epi32_mask(slot, zeros), _mm512_cmpge_epi32_mask(slot, minus));
                frequency = _mm512_mask_mov_epi32(zeros, is_one, ones);
                place = _mm512_mask_sub_epi32(
                    _mm512_mask_sub_epi32(slot, is_one, slot, zeros),
                    is_minus,
                    slot,
                    minus,
                );
                token = _mm512_mask_set1_epi32(_mm512_maskz_set1_epi32(is_one, 1), is_minus, -1);
            } else {
                let at = _mm512_or_si512(_mm512_slli_epi32::<TABLE_BITS>(table), slot);
                // SAFETY: a table is at most `MAX_TABLES`, and `low` keeps a slot within its table.
                token = unsafe { _mm512_i32gather_epi32::<4>(at, all.slots.as_ptr().cast()) };
                frequency = _mm512_srli_epi32::<20>(token);
                place = _mm512_and_si512(_mm512_srli_epi32::<8>(token), low);
            }
            *tokens = cast(_mm512_cvtepi32_epi8(token));
            let scaled = _mm512_mullo_epi32(frequency, _mm512_srli_epi32::<TABLE_BITS>(x[i % N]));
            x[i % N] = refill(_mm512_add_epi32(scaled, place), next, &mut used);
        }
        words.used += used;
    }
    *states = cast(x);
}
