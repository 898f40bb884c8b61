//! The kernels for AVX-512, where the whole map fits in two registers.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(unsafe_code)]
#![allow(clippy::incompatible_msrv, reason = "the `simd` feature asks for Rust 1.89")]

use core::arch::asm;
use core::arch::x86_64::*;
use core::array::from_fn;

use bytemuck::cast;

use super::state::{Classes, State, Words};
use super::tile::Row;
use crate::bytes::array_at;
use crate::dense::reads::limits::{MAX_TABLES, SLOT_BITS, SLOTS, STEPS};
use crate::dense::reads::model::{FREQUENCY_SHIFT, Model, OFFSET_SHIFT, SYMBOL_SHIFT};
use crate::dense::reads::search::{MAX_SEARCHED, NUMBER_BITS, Search};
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

/// The same for searched tables. Each state is held as two halves, so one vector has all lanes.
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,avx512vbmi2,popcnt")]
pub(super) fn search_rows<const HAS_CLASSES: bool>(
    _: Classes<HAS_CLASSES>,
    tables: (&Model<'_>, Search<'_>),
    state: &mut State,
    words: &Words,
    rows: &mut [Row],
) -> usize {
    // Binned qualities are pairs of three letters.
    match tables.1.symbols {
        ..=9 => search_among::<HAS_CLASSES, 9>(tables, state, words, rows),
        _ => search_among::<HAS_CLASSES, MAX_SEARCHED>(tables, state, words, rows),
    }
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,avx512vbmi2,popcnt")]
fn search_among<const HAS_CLASSES: bool, const SYMBOLS: usize>(
    (model, search): (&Model<'_>, Search<'_>),
    state: &mut State,
    words: &Words,
    rows: &mut [Row],
) -> usize {
    let map: [__m512i; 2] = cast(*model.map);
    let ([mut low, mut high], [mut contexts, _]) = (split(state.states), split(state.contexts));
    let mut used = 0;
    for (done, row) in (0..).step_by(STEPS).zip(rows) {
        let mut halves = split(*row);
        for (bytes, done) in halves.iter_mut().zip([done, done + STEPS / 2]) {
            for step in done..done + STEPS / 2 {
                prefetch_letters(state.prefetch, step * LANES);
                // Only the low five bits of a table count, and the low seven of a place in the map.
                let place = _mm512_add_epi16(*bytes, contexts);
                let mapped = _mm512_permutex2var_epi8(map[0], place, map[1]);
                let table = if HAS_CLASSES { mapped } else { contexts };
                let (least, most) = differences::<SYMBOLS>(search, table, low);
                contexts = next_contexts(search, table, least);
                *bytes = _mm512_shrdi_epi16::<8>(*bytes, least);
                [low, high] = advance([low, high], (least, most), words, &mut used);
            }
        }
        let spelled = _mm512_broadcast_i32x4(cast(*search.bytes));
        *row = join(halves.map(|numbers| _mm512_permutexvar_epi8(numbers, spelled)));
    }
    state.states = join([low, high]);
    state.contexts = join([contexts, _mm512_setzero_si512()]);
    used
}

/// The least and the greatest difference of each lane's slot from the keys of its table.
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn differences<const SYMBOLS: usize>(
    search: Search<'_>,
    table: __m512i,
    states: __m512i,
) -> (__m512i, __m512i) {
    let slot = _mm512_slli_epi16::<NUMBER_BITS>(states);
    let mut least = [slot; SYMBOLS];
    for (difference, &keys) in least.iter_mut().zip(search.keys) {
        *difference = _mm512_sub_epi16(slot, _mm512_permutexvar_epi16(table, cast(keys)));
    }
    let (mut most, mut count) = (least, SYMBOLS);
    while count > 1 {
        let rest = count.div_ceil(2);
        for i in 0..count / 2 {
            least[i] = opaque(_mm512_min_epu16(least[i], least[rest + i]));
            most[i] = opaque(_mm512_max_epu16(most[i], most[rest + i]));
        }
        count = rest;
    }
    (least[0], most[0])
}

/// Hides `vector` from the compiler, which would turn a tree of minima into a chain, and widen the
/// lanes of a product to test it.
#[inline]
#[target_feature(enable = "avx512f")]
fn opaque(mut vector: __m512i) -> __m512i {
    // SAFETY: there is no instruction.
    unsafe {
        asm!("/* {} */", inout(zmm_reg) vector, options(pure, nomem, nostack, preserves_flags));
    }
    vector
}

/// The context after the symbol whose number is in `least`. Its high byte means nothing.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
fn next_contexts(search: Search<'_>, table: __m512i, least: __m512i) -> __m512i {
    let number = _mm512_set1_epi16(MAX_SEARCHED as i16 - 1);
    let row = _mm512_slli_epi16::<{ MAX_SEARCHED.ilog2() }>(table);
    let place = _mm512_ternarylogic_epi32::<OR_MASKED>(row, least, number);
    // A pair of vectors holds eight tables.
    let [a, b, c, d]: [[__m512i; 2]; 4] = cast(*search.next);
    let among = |pair: [__m512i; 2]| _mm512_permutex2var_epi8(pair[0], place, pair[1]);
    let by_bit = |bit, clear, set| {
        _mm512_mask_blend_epi16(_mm512_test_epi16_mask(table, _mm512_set1_epi16(bit)), clear, set)
    };
    by_bit(16, by_bit(8, among(a), among(b)), by_bit(8, among(c), among(d)))
}

/// The low and the high halves of the states after a symbol, refilled from `words`.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi2,popcnt")]
fn advance(
    [low, high]: [__m512i; 2],
    (least, most): (__m512i, __m512i),
    words: &Words,
    used: &mut usize,
) -> [__m512i; 2] {
    let above = |bits: u32, x| _mm512_and_si512(x, _mm512_set1_epi16(-1 << bits));
    // This is 64 times the frequency, and `state >> 10` is 64 * `high` + `low >> 10`.
    let scaled = _mm512_sub_epi16(above(NUMBER_BITS, least), above(NUMBER_BITS, most));
    let (top, bottom) =
        (opaque(_mm512_mulhi_epu16(scaled, high)), _mm512_mullo_epi16(scaled, high));
    let rest = _mm512_add_epi16(
        _mm512_mulhi_epu16(scaled, above(SLOT_BITS, low)),
        _mm512_srli_epi16::<NUMBER_BITS>(least),
    );
    let ones = _mm512_set1_epi16(-1);
    let (low, room) = (_mm512_add_epi16(bottom, rest), _mm512_xor_si512(bottom, ones));
    let high = _mm512_mask_sub_epi16(top, _mm512_cmpgt_epu16_mask(rest, room), top, ones);
    let is_low = _mm512_mask_cmple_epu16_mask(_mm512_testn_epi16_mask(top, top), rest, room);
    let fresh = cast(array_at::<64>(words.as_flattened(), 2 * *used));
    *used += is_low.count_ones() as usize;
    [_mm512_mask_expand_epi16(low, is_low, fresh), _mm512_mask_mov_epi16(high, is_low, low)]
}

/// The low halves of `row`, and the high ones.
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn split(row: Row) -> [__m512i; 2] {
    let [first, second]: [__m512i; 2] = cast(row);
    let half = |half: u16| {
        let places: [u16; LANES] = from_fn(|lane| 2 * lane as u16 + half);
        _mm512_permutex2var_epi16(first, cast(places), second)
    };
    [half(0), half(1)]
}

/// The reverse of [`split`].
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn join([low, high]: [__m512i; 2]) -> Row {
    let lanes_from = |first: usize| {
        let places: [u16; LANES] = from_fn(|i| (first + i / 2 + i % 2 * LANES) as u16);
        _mm512_permutex2var_epi16(low, cast(places), high)
    };
    cast([lanes_from(0), lanes_from(LANES / 2)])
}
