//! The rANS kernels for AVX-512.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(clippy::incompatible_msrv, reason = "the `simd` feature asks for Rust 1.89")]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::avx2;
use super::search::{MAX_DEPTH, PLACE_SHIFT, Search, TAG_BITS, TOKEN_SHIFT};
use super::slots::{Round, Slots, Tables, Words};
use crate::dense::field::token::{TABLE_BITS, TABLE_SLOTS};
use crate::dense::field::word::piece;
use crate::entropy::rans::{LANES, MIN_STATE};

#[target_feature(enable = "avx512bw,avx512vl,avx512vbmi2,bmi1,bmi2,popcnt")]
pub(super) fn read<'a>(
    all: &Tables<'_>,
    lanes: usize,
    states: &mut [u32; LANES],
    words: &mut Words<'_>,
    rounds: impl Iterator<Item = Round<'a>>,
) {
    match lanes {
        8 => avx2::read(all, lanes, states, words, rounds),
        16 => read_16(all, states.first_chunk_mut().expect("the lanes"), words, rounds),
        _ => read_32(all, states, words, rounds),
    }
}

/// A vector has the states. Their tile is sparse, so each step first looks among a few tokens.
#[inline]
#[target_feature(enable = "avx512bw,avx512vl,avx512vbmi2,bmi1,bmi2,popcnt")]
fn read_16<'a>(
    all: &Tables<'_>,
    states: &mut [u32; 16],
    words: &mut Words<'_>,
    rounds: impl Iterator<Item = Round<'a>>,
) {
    let (mut x, least_state): (__m512i, _) = (cast(*states), _mm512_set1_epi32(MIN_STATE as i32));
    let low_bits = |it, count: i32| _mm512_and_si512(it, _mm512_set1_epi32((1 << count) - 1));
    for (tables, tokens) in rounds {
        let (next, mut used) = (words.next(), 0);
        for (tables, tokens) in
            cast::<_, [__m128i; 2]>(*tables).into_iter().zip(tokens.as_chunks_mut::<16>().0)
        {
            let (table, needs) =
                (_mm512_cvtepu8_epi32(tables), _mm_shuffle_epi8(cast(all.search.needs), tables));
            let own = |entries: [u32; 16]| _mm512_permutexvar_epi32(table, cast(entries));
            let (slot, high) = (low_bits(x, TABLE_BITS as i32), _mm512_srli_epi32::<TABLE_BITS>(x));
            // A branch that mostly finds zeros and no need for a word lets the CPU run ahead.
            if _mm_cmpgt_epu8_mask(needs, _mm_set1_epi8(1)) == 0 {
                let zeros = own(all.search.zeros);
                let after = _mm512_add_epi32(_mm512_mullo_epi32(zeros, high), slot);
                let is_zero = _mm512_cmplt_epu32_mask(slot, zeros);
                if _mm512_mask_cmpge_epu32_mask(is_zero, after, least_state) == u16::MAX {
                    (x, *tokens) = (after, [0; 16]);
                    continue;
                }
            }
            let raised = _mm512_slli_epi32::<{ PLACE_SHIFT as u32 }>(x);
            let past = |i: usize| _mm512_sub_epi32(raised, own(all.search.commonest[i]));
            let two = |i: usize| _mm512_min_epu32(past(i), past(i + 1));
            let least = _mm512_min_epu32(
                _mm512_min_epu32(past(0), two(1)),
                _mm512_min_epu32(two(3), two(5)),
            );
            let mut token = _mm512_srli_epi32::<{ TOKEN_SHIFT as u32 }>(least);
            let mut frequency = low_bits(least, TOKEN_SHIFT);
            let mut place = _mm512_srli_epi32::<{ PLACE_SHIFT as u32 }>(least);
            if _mm512_cmpge_epu32_mask(place, frequency) != 0 {
                token = entries(
                    all.slots,
                    _mm512_or_si512(_mm512_slli_epi32::<TABLE_BITS>(table), slot),
                );
                frequency = _mm512_srli_epi32::<20>(token);
                place = low_bits(_mm512_srli_epi32::<8>(token), TABLE_BITS as i32);
            }
            *tokens = cast(_mm512_cvtepi32_epi8(token));
            x = _mm512_add_epi32(_mm512_mullo_epi32(frequency, high), place);
            let is_low = _mm512_cmplt_epu32_mask(x, least_state);
            let fresh = _mm512_cvtepu16_epi32(cast(piece::<_, 16>(next, used)));
            let dealt = _mm512_maskz_expand_epi32(is_low, fresh);
            x = _mm512_or_si512(_mm512_mask_slli_epi32::<16>(x, is_low, x), dealt);
            used += is_low.count_ones() as usize;
        }
        words.used += used;
    }
    *states = cast(x);
}

/// A vector has a half of each state, so a round is one step.
#[inline]
#[target_feature(enable = "avx512bw,avx512vl,avx512vbmi2,bmi1,bmi2,popcnt")]
fn read_32<'a>(
    all: &Tables<'_>,
    states: &mut [u32; LANES],
    words: &mut Words<'_>,
    rounds: impl Iterator<Item = Round<'a>>,
) {
    let [mut low, mut high] = halves(cast(*states));
    let all_depths = _mm256_broadcastsi128_si256(cast(all.search.depths));
    for (tables, tokens) in rounds {
        let depths = _mm256_shuffle_epi8(all_depths, cast(*tables));
        let table = _mm512_cvtepu8_epi16(cast(*tables));
        let slot = _mm512_slli_epi16::<TAG_BITS>(low);
        let Symbols { token, frequency, place } =
            match Symbols::search(&all.search, (table, depths), slot) {
                Some(symbols) => symbols,
                None => Symbols::look_up(all.slots, table, slot),
            };
        *tokens = cast(_mm512_cvtepi16_epi8(token));

        // The state without its slot has 21 bits.
        let rest = _mm512_shrdi_epi16::<{ TABLE_BITS as i32 }>(low, high);
        let top = _mm512_mullo_epi16(frequency, _mm512_srli_epi16::<TABLE_BITS>(high));
        let product = _mm512_mullo_epi16(frequency, rest);
        high = _mm512_add_epi16(_mm512_mulhi_epu16(frequency, rest), top);
        // This is not 0 where adding the place carries. A mask would take longer to get.
        let over = _mm512_subs_epu16(product, _mm512_xor_si512(place, _mm512_set1_epi16(-1)));
        let above = _mm512_or_si512(high, over);
        let is_low = _mm512_testn_epi16_mask(above, above);
        low = _mm512_add_epi16(product, place);
        high = _mm512_add_epi16(high, _mm512_min_epu16(over, _mm512_set1_epi16(1)));
        high = _mm512_mask_mov_epi16(high, is_low, low);
        low = _mm512_mask_expand_epi16(low, is_low, cast(*words.next()));
        words.used += is_low.count_ones() as usize;
    }
    let [low, high]: [[u16; LANES]; 2] = cast([low, high]);
    for i in 0..LANES {
        states[i] = u32::from(high[i]) << 16 | u32::from(low[i]);
    }
}

/// What the slots of a round stand for.
struct Symbols {
    token: __m512i,
    frequency: __m512i,
    /// That of the slot among its token's.
    place: __m512i,
}

impl Symbols {
    /// Those of `slot`, which is in the high bits, if their magnitudes are within the tables' `depths`.
    #[inline]
    #[target_feature(enable = "avx512bw,avx512vl")]
    fn search(search: &Search, (table, depths): (__m512i, __m256i), slot: __m512i) -> Option<Self> {
        let is_deeper =
            |depth: usize| _mm256_cmpgt_epu8_mask(depths, _mm256_set1_epi8(depth as i8)) != 0;
        if is_deeper(MAX_DEPTH) {
            return None;
        }
        let (mut least, mut greatest, mut depth) = (slot, slot, 0);
        for four in search.starts.as_chunks::<4>().0 {
            let past = |i: usize| {
                let starts = _mm512_permutexvar_epi16(table, _mm512_castsi256_si512(cast(four[i])));
                _mm512_sub_epi16(slot, starts)
            };
            let [a, b, c, d] = [past(0), past(1), past(2), past(3)];
            least = _mm512_min_epu16(
                least,
                _mm512_min_epu16(_mm512_min_epu16(a, b), _mm512_min_epu16(c, d)),
            );
            greatest = _mm512_max_epu16(
                greatest,
                _mm512_max_epu16(_mm512_max_epu16(a, b), _mm512_max_epu16(c, d)),
            );
            depth += 4;
            if !is_deeper(depth) {
                break;
            }
        }
        let magnitude = _mm512_and_si512(least, _mm512_set1_epi16((1 << TAG_BITS) - 1));
        if _mm512_cmpge_epu16_mask(magnitude, _mm512_set1_epi16(depth as i16)) != 0 {
            return None;
        }
        let place = _mm512_srli_epi16::<TAG_BITS>(least);
        let end = _mm512_add_epi16(place, _mm512_set1_epi16(TABLE_SLOTS as i16));
        let slots = _mm512_sub_epi16(end, _mm512_srli_epi16::<TAG_BITS>(greatest));
        // The slots of a magnitude above 0 go half to each sign.
        let ones = _mm512_permutexvar_epi16(table, _mm512_castsi256_si512(cast(search.starts[0])));
        let frequency =
            _mm512_mask_srli_epi16::<1>(slots, _mm512_cmpgt_epu16_mask(slot, ones), slots);
        let is_negative = _mm512_cmpge_epu16_mask(place, frequency);
        Some(Self {
            token: _mm512_mask_sub_epi16(magnitude, is_negative, _mm512_setzero_si512(), magnitude),
            frequency,
            place: _mm512_min_epu16(place, _mm512_sub_epi16(place, frequency)),
        })
    }

    /// The same for any magnitudes.
    #[inline]
    #[target_feature(enable = "avx512bw,avx512vl,avx512vbmi2")]
    fn look_up(slots: &Slots, table: __m512i, slot: __m512i) -> Self {
        let [first, second] = cast(_mm512_shldi_epi16::<{ TABLE_BITS as i32 }>(table, slot));
        let [low, high] = halves([
            entries(slots, _mm512_cvtepu16_epi32(first)),
            entries(slots, _mm512_cvtepu16_epi32(second)),
        ]);
        let place = _mm512_shrdi_epi16::<8>(low, high);
        Self {
            token: low,
            frequency: _mm512_srli_epi16::<4>(high),
            place: _mm512_and_si512(place, _mm512_set1_epi16(TABLE_SLOTS as i16 - 1)),
        }
    }
}

/// The entries of `slots` with these numbers.
#[inline]
#[target_feature(enable = "avx512bw")]
#[allow(unsafe_code)]
fn entries(slots: &Slots, numbers: __m512i) -> __m512i {
    let numbers = _mm512_min_epu32(numbers, _mm512_set1_epi32(slots.len() as i32 - 1));
    // SAFETY: no number is above that of the last entry.
    unsafe { _mm512_i32gather_epi32::<4>(numbers, slots.as_ptr().cast()) }
}

/// The low halves of 32 numbers, and the high.
#[inline]
#[target_feature(enable = "avx512bw")]
fn halves([first, second]: [__m512i; 2]) -> [__m512i; 2] {
    const EVEN: [u16; LANES] = {
        let (mut places, mut i) = ([0; LANES], 0);
        while i < LANES {
            (places[i], i) = (2 * i as u16, i + 1);
        }
        places
    };
    let odd = _mm512_add_epi16(cast(EVEN), _mm512_set1_epi16(1));
    [
        _mm512_permutex2var_epi16(first, cast(EVEN), second),
        _mm512_permutex2var_epi16(first, odd, second),
    ]
}
