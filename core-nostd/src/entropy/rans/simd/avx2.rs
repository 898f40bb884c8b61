//! The rANS kernel for x86-64-v3.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(unsafe_code)]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::gathering::run;
use crate::bytes::array_at;
use crate::entropy::rans::table::{LANES, SLOTS, Table};

#[repr(align(32))]
struct Shuffles([[u8; 32]; 256]);

/// For each mask of lanes that need a word, the shuffle that deals them the next ones in order.
static DEAL_WORDS: Shuffles = {
    let mut table = [[0x80; 32]; 256];
    let mut i: usize = 0;
    while i < 256 * 8 {
        let (mask, lane) = (i / 8, i % 8);
        if mask >> lane & 1 != 0 {
            let word = (mask & ((1 << lane) - 1)).count_ones() as u8;
            table[mask][4 * lane] = 2 * word;
            table[mask][4 * lane + 1] = 2 * word + 1;
        }
        i += 1;
    }
    Shuffles(table)
};

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn groups(
    table: &Table,
    states: &mut [u32; LANES],
    words: &mut &[[u8; 2]],
    out: &mut [u8],
    prefetch: Option<usize>,
) -> usize {
    side_by_side([table], [states], [words], [out], prefetch)
}

#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn side_by_side<const N: usize>(
    tables: [&Table; N],
    states: [&mut [u32; LANES]; N],
    words: [&mut &[[u8; 2]]; N],
    outs: [&mut [u8]; N],
    prefetch: Option<usize>,
) -> usize {
    run(states, words, outs, prefetch, |i, x, words, out| decode_group(tables[i], x, words, out))
}

/// Decodes one byte in each lane, and returns how many of `words` that took.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn decode_group(
    table: &Table,
    x: &mut [__m256i; 4],
    words: &[[u8; 2]; LANES],
    out: &mut [u8; LANES],
) -> usize {
    let low_12 = _mm256_set1_epi32(SLOTS as i32 - 1);
    let mut symbols = [_mm256_setzero_si256(); 4];
    let mut used = 0;
    for i in 0..4 {
        let place = _mm256_and_si256(x[i], low_12);
        // Eight plain loads measured slower, even on Zen 3.
        // SAFETY: the mask `low_12` keeps each index below `SLOTS`, the entries of a `Table`.
        let slot = unsafe { _mm256_i32gather_epi32::<4>(table.as_ptr().cast(), place) };
        symbols[i] = _mm256_and_si256(slot, _mm256_set1_epi32(0xFF));
        let scaled =
            _mm256_mullo_epi32(_mm256_srli_epi32::<20>(slot), _mm256_srli_epi32::<12>(x[i]));
        let state =
            _mm256_add_epi32(scaled, _mm256_and_si256(_mm256_srli_epi32::<8>(slot), low_12));
        x[i] = refill(state, words, &mut used);
    }
    let halves = [0, 2].map(|i| _mm256_packus_epi32(symbols[i], symbols[i + 1]));
    let bytes = _mm256_packus_epi16(halves[0], halves[1]);
    *out = cast(_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
    used
}

/// Gives the next of `words` to each state that is too small, and adds their number to `used`.
#[inline]
#[target_feature(enable = "avx2,popcnt")]
pub(crate) fn refill(state: __m256i, words: &[[u8; 2]], used: &mut usize) -> __m256i {
    let is_low = _mm256_cmpeq_epi32(_mm256_srli_epi32::<16>(state), _mm256_setzero_si256());
    let mask = _mm256_movemask_ps(_mm256_castsi256_ps(is_low)) as u8;
    let next = _mm256_broadcastsi128_si256(cast(array_at::<16>(words.as_flattened(), 2 * *used)));
    let dealt = _mm256_shuffle_epi8(next, cast(DEAL_WORDS.0[usize::from(mask)]));
    let shift = _mm256_and_si256(is_low, _mm256_set1_epi32(16));
    *used += mask.count_ones() as usize;
    _mm256_or_si256(_mm256_sllv_epi32(state, shift), dealt)
}
