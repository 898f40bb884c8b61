//! The rANS kernel for AVX-512.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(unsafe_code)]
#![allow(clippy::incompatible_msrv, reason = "the `simd` feature asks for Rust 1.89")]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::avx2;
use super::slots::{Round, Slots, Words};
use crate::dense::field::token::{MAX_TABLES, TABLE_BITS, TABLE_SLOTS};
use crate::entropy::rans::LANES;
use crate::entropy::rans::simd::avx512::refill;

#[target_feature(enable = "avx512f,avx2,bmi1,bmi2,popcnt")]
pub(super) fn read<'a>(
    slots: &Slots,
    lanes: usize,
    states: &mut [u32; LANES],
    words: &mut Words<'_>,
    rounds: impl Iterator<Item = Round<'a>>,
) {
    if lanes < LANES {
        return avx2::read(slots, lanes, states, words, rounds);
    }
    let (mut halves, low): ([__m512i; 2], _) =
        (cast(*states), _mm512_set1_epi32(TABLE_SLOTS as i32 - 1));
    for (tables, tokens) in rounds {
        let tables: [__m128i; 2] =
            cast(_mm256_min_epu8(cast(*tables), _mm256_set1_epi8(MAX_TABLES as i8)));
        let (next, mut used) = (words.next(), 0);
        for ((x, tables), tokens) in
            halves.iter_mut().zip(tables).zip(tokens.as_chunks_mut::<16>().0)
        {
            let first = _mm512_slli_epi32::<TABLE_BITS>(_mm512_cvtepu8_epi32(tables));
            let place = _mm512_or_si512(first, _mm512_and_si512(*x, low));
            // SAFETY: a table is at most `MAX_TABLES`, and `low` keeps a place within its table.
            let slot = unsafe { _mm512_i32gather_epi32::<4>(place, slots.as_ptr().cast()) };
            *tokens = cast(_mm512_cvtepi32_epi8(slot));
            let scaled = _mm512_mullo_epi32(
                _mm512_srli_epi32::<20>(slot),
                _mm512_srli_epi32::<TABLE_BITS>(*x),
            );
            let state =
                _mm512_add_epi32(scaled, _mm512_and_si512(_mm512_srli_epi32::<8>(slot), low));
            *x = refill(state, next, &mut used);
        }
        words.used += used;
    }
    *states = cast(halves);
}
