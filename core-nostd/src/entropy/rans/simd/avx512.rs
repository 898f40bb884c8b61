//! The rANS kernel for AVX-512.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(unsafe_code)]
#![allow(clippy::incompatible_msrv, reason = "the `simd` feature asks for Rust 1.89")]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::gathering::run;
use crate::bytes::array_at;
use crate::entropy::rans::table::{LANES, MIN_STATE, SLOTS, Table};

#[target_feature(enable = "avx512f,popcnt")]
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
#[target_feature(enable = "avx512f,popcnt")]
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
#[target_feature(enable = "avx512f,popcnt")]
fn decode_group(
    table: &Table,
    halves: &mut [__m512i; 2],
    words: &[[u8; 2]; LANES],
    out: &mut [u8; LANES],
) -> usize {
    let low_12 = _mm512_set1_epi32(SLOTS as i32 - 1);
    let mut used = 0;
    for (x, symbols) in halves.iter_mut().zip(out.as_chunks_mut::<16>().0) {
        let place = _mm512_and_si512(*x, low_12);
        // SAFETY: the mask `low_12` keeps each index below `SLOTS`, the entries of a `Table`.
        let slot = unsafe { _mm512_i32gather_epi32::<4>(place, table.as_ptr().cast()) };
        *symbols = cast(_mm512_cvtepi32_epi8(slot));
        let scaled = _mm512_mullo_epi32(_mm512_srli_epi32::<20>(slot), _mm512_srli_epi32::<12>(*x));
        let state =
            _mm512_add_epi32(scaled, _mm512_and_si512(_mm512_srli_epi32::<8>(slot), low_12));
        *x = refill(state, words, &mut used);
    }
    used
}

/// Gives the next of `words` to each state that is too small, and adds their number to `used`.
#[inline]
#[target_feature(enable = "avx512f,popcnt")]
pub(crate) fn refill(state: __m512i, words: &[[u8; 2]], used: &mut usize) -> __m512i {
    let is_low = _mm512_cmplt_epu32_mask(state, _mm512_set1_epi32(MIN_STATE as i32));
    let fresh = _mm512_cvtepu16_epi32(cast(array_at::<32>(words.as_flattened(), 2 * *used)));
    let dealt = _mm512_maskz_expand_epi32(is_low, fresh);
    *used += is_low.count_ones() as usize;
    _mm512_mask_or_epi32(state, is_low, _mm512_slli_epi32::<16>(state), dealt)
}
