//! The rANS kernel for AVX-512. A vector has a half of each state, so a round is one step.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(clippy::incompatible_msrv, reason = "the `simd` feature asks for Rust 1.89")]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::avx2;
use super::search::{MAX_DEPTH, Search, TAG_BITS};
use super::slots::{Round, Slots, Tables, Words};
use crate::dense::field::token::{TABLE_BITS, TABLE_SLOTS};
use crate::entropy::rans::LANES;

#[target_feature(enable = "avx512bw,avx512vl,avx512vbmi2,bmi1,bmi2,popcnt")]
pub(super) fn read<'a>(
    all: &Tables<'_>,
    lanes: usize,
    states: &mut [u32; LANES],
    words: &mut Words<'_>,
    rounds: impl Iterator<Item = Round<'a>>,
) {
    if lanes < LANES {
        return avx2::read(all, lanes, states, words, rounds);
    }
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
        let numbers: [__m128i; 4] = cast(_mm512_shldi_epi16::<{ TABLE_BITS as i32 }>(table, slot));
        let eight = |i: usize| avx2::entries(slots, _mm256_cvtepu16_epi32(numbers[i]));
        let [low, high] = halves(cast([eight(0), eight(1), eight(2), eight(3)]));
        let place = _mm512_shrdi_epi16::<8>(low, high);
        Self {
            token: low,
            frequency: _mm512_srli_epi16::<4>(high),
            place: _mm512_and_si512(place, _mm512_set1_epi16(TABLE_SLOTS as i16 - 1)),
        }
    }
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
