//! The kernel for AVX-512, where the whole map fits in two registers.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(unsafe_code)]
#![allow(clippy::incompatible_msrv, reason = "the `simd` feature asks for Rust 1.89")]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::state::{Classes, State, Words};
use super::tile::Row;
use crate::dense::reads::limits::{MAX_TABLES, SLOT_BITS, SLOTS, STEPS};
use crate::dense::reads::model::{FREQUENCY_SHIFT, Model, OFFSET_SHIFT, SYMBOL_SHIFT};
use crate::entropy::rans::LANES;
use crate::entropy::rans::simd::avx512::refill;
use crate::entropy::rans::simd::gathering::prefetch_letters;

/// The truth table of `a | (b & c)`.
const OR_MASKED: i32 = 0xF8;

#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,popcnt")]
pub(super) fn decode_rows<const HAS_CLASSES: bool>(
    _: Classes<HAS_CLASSES>,
    model: &Model<'_>,
    state: &mut State,
    words: &Words,
    rows: &mut [Row],
) -> usize {
    let (low_slot, low_table) =
        (_mm512_set1_epi32(SLOTS as i32 - 1), _mm512_set1_epi32(MAX_TABLES as i32 - 1));
    let top_symbol = _mm512_set1_epi32(0x7F << 24);
    let map: [__m512i; 2] = cast(*model.map);
    let [mut x, mut contexts]: [[__m512i; 2]; 2] = cast([state.states, state.contexts]);
    let mut used = 0;
    for (done, row) in (0..).step_by(STEPS).zip(rows) {
        let mut bytes: [__m512i; 2] = cast(*row);
        for step in done..done + STEPS {
            prefetch_letters(state.prefetch, step * LANES);
            for i in 0..2 {
                let index = _mm512_add_epi32(bytes[i], contexts[i]);
                let mapped =
                    _mm512_and_si512(_mm512_permutex2var_epi8(map[0], index, map[1]), low_table);
                let table =
                    if HAS_CLASSES { mapped } else { _mm512_and_si512(contexts[i], low_table) };
                let table = _mm512_slli_epi32::<SLOT_BITS>(table);
                let place = _mm512_ternarylogic_epi32::<OR_MASKED>(table, x[i], low_slot);
                // SAFETY: the two masks keep each index under `MAX_TABLES * SLOTS`, the number of
                // entries in a build with the `simd` feature.
                let entry =
                    unsafe { _mm512_i32gather_epi32::<4>(place, model.entries.as_ptr().cast()) };
                contexts[i] = _mm512_and_si512(entry, low_table);
                let symbol = _mm512_slli_epi32::<{ 24 - SYMBOL_SHIFT }>(entry);
                bytes[i] = _mm512_ternarylogic_epi32::<OR_MASKED>(
                    _mm512_srli_epi32::<8>(bytes[i]),
                    symbol,
                    top_symbol,
                );

                let frequency = _mm512_srli_epi32::<FREQUENCY_SHIFT>(entry);
                let scaled = _mm512_mullo_epi32(frequency, _mm512_srli_epi32::<SLOT_BITS>(x[i]));
                let offset = _mm512_and_si512(_mm512_srli_epi32::<OFFSET_SHIFT>(entry), low_slot);
                x[i] = refill(_mm512_add_epi32(scaled, offset), words, &mut used);
            }
        }
        *row = cast(bytes);
    }
    (state.states, state.contexts) = (cast(x), cast(contexts));
    used
}
