//! The rANS kernel for x86-64-v3.

#![cfg(target_arch = "x86_64")]

use std::arch::x86_64::*;

use apexz_core::low_level::rans::{LANES, SCALE_BITS};
use bytemuck::cast;

use super::words::{Symbols, Words};

/// For each mask of lanes that give up a word, the shuffle that lines those words up at the end.
static GATHER_WORDS: [[u8; 16]; 256] = {
    let mut table = [[0x80; 16]; 256];
    let mut i: usize = 0;
    while i < 256 * 8 {
        let (mask, lane) = (i / 8, i % 8);
        if mask >> lane & 1 != 0 {
            let place = 8 - (mask >> lane).count_ones() as usize;
            table[mask][2 * place] = 2 * lane as u8;
            table[mask][2 * place + 1] = 2 * lane as u8 + 1;
        }
        i += 1;
    }
    table
};

/// Encodes `groups` from last to first.
#[target_feature(enable = "avx2,fma,popcnt")]
pub(super) fn encode_groups(
    symbols: &Symbols,
    groups: &[[u8; LANES]],
    states: &mut [u32; LANES],
    words: &mut Words<'_>,
) {
    let mut x: [__m256i; 4] = cast(*states);
    let mut local = Words { buffer: &mut *words.buffer, start: words.start };
    for group in groups.iter().rev() {
        for (state, bytes) in x.iter_mut().zip(group.as_chunks::<8>().0).rev() {
            let symbol: __m256i = cast(bytes.map(|byte| symbols[usize::from(byte)]));
            encode::<SCALE_BITS>(&mut local, state, symbol);
        }
    }
    (*states, words.start) = (cast(x), local.start);
}

/// [`Words::encode`] for eight lanes, from last to first. `BITS` is at least 10.
#[inline]
#[target_feature(enable = "avx2,fma,popcnt")]
pub(crate) fn encode<const BITS: u32>(words: &mut Words<'_>, state: &mut __m256i, symbol: __m256i) {
    let low_16 = _mm256_set1_epi32(0xFFFF);
    let frequency = _mm256_and_si256(symbol, low_16);

    let top = _mm256_srl_epi32(*state, _mm_cvtsi32_si128(32 - BITS as i32));
    let fits = _mm256_cmpgt_epi32(frequency, top);
    let mask = !_mm256_movemask_ps(_mm256_castsi256_ps(fits)) as u8;
    let low = _mm256_and_si256(*state, low_16);
    let low = _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256::<1>(low));
    let lined_up = _mm_shuffle_epi8(low, cast(GATHER_WORDS[usize::from(mask)]));
    words.buffer[words.start - 8..words.start].copy_from_slice(&cast::<_, [[u8; 2]; 8]>(lined_up));
    words.start -= mask.count_ones() as usize;
    let kept = _mm256_srlv_epi32(*state, _mm256_andnot_si256(fits, _mm256_set1_epi32(16)));

    let (quotient, remainder) = divide(kept, frequency);
    let slot = _mm256_add_epi32(remainder, _mm256_srli_epi32::<16>(symbol));
    *state = _mm256_add_epi32(_mm256_sll_epi32(quotient, _mm_cvtsi32_si128(BITS as i32)), slot);
}

/// The quotients, which must be under 2^22, and the remainders.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn divide(x: __m256i, by: __m256i) -> (__m256i, __m256i) {
    let high = _mm256_cvtepi32_ps(_mm256_srli_epi32::<16>(x));
    let low = _mm256_cvtepi32_ps(_mm256_and_si256(x, _mm256_set1_epi32(0xFFFF)));
    let float = _mm256_fmadd_ps(high, _mm256_set1_ps(65536.0), low);
    // Two roundings are off by 3/8 at most, so the nearest integer is right or one too large.
    let guess = _mm256_cvtps_epi32(_mm256_div_ps(float, _mm256_cvtepi32_ps(by)));
    let rest = _mm256_sub_epi32(x, _mm256_mullo_epi32(guess, by));
    let is_over = _mm256_srai_epi32::<31>(rest);
    (_mm256_add_epi32(guess, is_over), _mm256_add_epi32(rest, _mm256_and_si256(by, is_over)))
}
