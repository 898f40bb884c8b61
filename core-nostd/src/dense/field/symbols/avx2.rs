//! The rANS kernel for x86-64-v3.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(unsafe_code)]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::search::{FEW, PLACE_SHIFT, TOKEN_SHIFT};
use super::slots::{Round, Slots, Tables, Words};
use crate::dense::field::token::{TABLE_BITS, TABLE_SLOTS};
use crate::entropy::rans::LANES;
use crate::entropy::rans::simd::avx2::refill;
use crate::simd::unrolled;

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
    let mut x: [__m256i; 4] = cast(*states);
    // A register has room for eight tables. The last stands for all from there on, and always misses.
    let near = |all: [u32; 16]| _mm256_insert_epi32::<7>(cast::<_, [__m256i; 2]>(all)[0], 0);
    let (zeros, commonest) = (near(all.search.zeros), all.search.commonest.map(near));
    let mut needs = all.search.needs;
    needs[7..].fill(FEW as u8 + 1);
    let all_needs = _mm256_broadcastsi128_si256(cast(needs));
    for (tables, tokens) in rounds {
        let needs = _mm256_shuffle_epi8(all_needs, cast(*tables));
        let suffice =
            |count: usize| is_all(_mm256_cmpgt_epi8(_mm256_set1_epi8(count as i8 + 1), needs));
        let (is_calm, is_quiet, is_modest) =
            (N == 1 || N == 2 && suffice(1), suffice(3), N < 4 && suffice(FEW));
        let (next, mut used, mut found) = (words.next(), 0, [_mm256_setzero_si256(); 4]);
        let tables: [i64; 4] = cast(*tables);
        unrolled::<4>(
            #[inline(always)]
            |i| {
                let (state, table) = (x[i % N], _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(tables[i])));
                let slot = _mm256_and_si256(state, _mm256_set1_epi32(TABLE_SLOTS as i32 - 1));
                let high = _mm256_srli_epi32::<{ TABLE_BITS as i32 }>(state);
                let near = _mm256_min_epi32(table, _mm256_set1_epi32(7));
                // Each step waits for the last. A branch that mostly finds zeros and no need for a word
                // lets the CPU run ahead.
                if is_calm {
                    let zeros = _mm256_permutevar8x32_epi32(zeros, near);
                    let after = _mm256_add_epi32(_mm256_mullo_epi32(zeros, high), slot);
                    let is_low =
                        _mm256_cmpeq_epi32(_mm256_srli_epi32::<16>(after), _mm256_setzero_si256());
                    if is_all(_mm256_andnot_si256(is_low, _mm256_cmpgt_epi32(zeros, slot))) {
                        x[i % N] = after;
                        return;
                    }
                }
                let common = match (is_quiet, is_modest) {
                    (true, _) => Symbols::search(&commonest[..3], near, state),
                    (_, true) => Symbols::search(&commonest, near, state),
                    _ => None,
                };
                let symbols = match common {
                    Some(symbols) => symbols,
                    None => Symbols::look_up(all.slots, table, slot),
                };
                let scaled = _mm256_mullo_epi32(symbols.frequency, high);
                x[i % N] = refill(_mm256_add_epi32(scaled, symbols.place), next, &mut used);
                found[i] = symbols.token;
            },
        );
        let halves = [0, 2].map(|i| _mm256_packus_epi32(found[i], found[i + 1]));
        let bytes = _mm256_packus_epi16(halves[0], halves[1]);
        *tokens =
            cast(_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
        words.used += used;
    }
    *states = cast(x);
}

/// What the slots of eight lanes stand for.
struct Symbols {
    /// As an unsigned byte.
    token: __m256i,
    frequency: __m256i,
    /// That of the slot among its token's.
    place: __m256i,
}

impl Symbols {
    /// Those of `state`, if all are among the `commonest`, of which there are 3 or 7.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn search(commonest: &[__m256i], table: __m256i, state: __m256i) -> Option<Self> {
        let slot = _mm256_slli_epi32::<PLACE_SHIFT>(state);
        let past =
            |i: usize| _mm256_sub_epi32(slot, _mm256_permutevar8x32_epi32(commonest[i], table));
        let two = |i: usize| _mm256_min_epu32(past(i), past(i + 1));
        let mut least = _mm256_min_epu32(past(0), two(1));
        if commonest.len() == FEW {
            least = _mm256_min_epu32(least, _mm256_min_epu32(two(3), two(5)));
        }
        let frequency = _mm256_and_si256(least, _mm256_set1_epi32((1 << TOKEN_SHIFT) - 1));
        let place = _mm256_srli_epi32::<PLACE_SHIFT>(least);
        let token =
            _mm256_and_si256(_mm256_srli_epi32::<TOKEN_SHIFT>(least), _mm256_set1_epi32(0xFF));
        is_all(_mm256_cmpgt_epi32(frequency, place)).then_some(Self { token, frequency, place })
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn look_up(slots: &Slots, table: __m256i, slot: __m256i) -> Self {
        let at = _mm256_or_si256(_mm256_slli_epi32::<{ TABLE_BITS as i32 }>(table), slot);
        let entry = entries(slots, at);
        let place = _mm256_srli_epi32::<8>(entry);
        Self {
            token: _mm256_and_si256(entry, _mm256_set1_epi32(0xFF)),
            frequency: _mm256_srli_epi32::<20>(entry),
            place: _mm256_and_si256(place, _mm256_set1_epi32(TABLE_SLOTS as i32 - 1)),
        }
    }
}

/// The entries of `slots` with these numbers. Many CPUs take longer for a gather than for eight loads.
#[inline]
#[target_feature(enable = "avx2")]
fn entries(slots: &Slots, numbers: __m256i) -> __m256i {
    let numbers = _mm256_min_epu32(numbers, _mm256_set1_epi32(slots.len() as i32 - 1));
    let (numbers, mut found) = (cast::<_, [u32; 8]>(numbers), [0; 8]);
    for i in 0..8 {
        // SAFETY: no number is above that of the last entry. The volatile read takes it from memory,
        // which is cheaper than from a vector.
        found[i] =
            unsafe { *slots.get_unchecked((&raw const numbers[i]).read_volatile() as usize) };
    }
    cast(found)
}

#[inline]
#[target_feature(enable = "avx2")]
fn is_all(mask: __m256i) -> bool {
    _mm256_movemask_epi8(mask) == -1
}
