//! The rANS kernel for AArch64.

#![cfg(all(feature = "simd", target_arch = "aarch64", target_endian = "little"))]

use core::arch::aarch64::*;

use bytemuck::cast;

use crate::bytes::array_at;
use crate::entropy::rans::table::{LANES, MIN_STATE, SLOTS, Table};

/// For each mask of four lanes that need a word, the shuffle that deals them the next ones.
static DEAL_WORDS: [[u8; 16]; 16] = {
    let mut table = [[0xFF; 16]; 16];
    let mut i: usize = 0;
    while i < 16 * 4 {
        let (mask, lane) = (i / 4, i % 4);
        if mask >> lane & 1 != 0 {
            let word = (mask & ((1 << lane) - 1)).count_ones() as u8;
            table[mask][4 * lane] = 2 * word;
            table[mask][4 * lane + 1] = 2 * word + 1;
        }
        i += 1;
    }
    table
};

#[target_feature(enable = "neon")]
pub(super) fn groups(
    table: &Table,
    states: &mut [u32; LANES],
    words: &mut &[[u8; 2]],
    out: &mut [u8],
    _prefetch: Option<usize>,
) -> usize {
    let slots = table.as_chunks::<4>().0;
    let low_12 = vdupq_n_u32(SLOTS as u32 - 1);
    let mut done = 0;
    for group in out.as_chunks_mut::<LANES>().0 {
        let Some(next) = words.first_chunk::<LANES>() else { break };
        let mut used = 0;
        for (x, symbols) in states.as_chunks_mut::<4>().0.iter_mut().zip(group.as_chunks_mut().0) {
            let entries = x.map(|x| u32::from_ne_bytes(slots[x as usize % SLOTS]));
            *symbols = entries.map(|entry| entry as u8);
            let slot: uint32x4_t = cast(entries);
            let place = vandq_u32(vshrq_n_u32::<8>(slot), low_12);
            let state = vmlaq_u32(place, vshrq_n_u32::<20>(slot), vshrq_n_u32::<12>(cast(*x)));
            *x = cast(refill(state, next, &mut used));
        }
        (*words, done) = (&words[used..], done + LANES);
    }
    done
}

/// Gives the next of `words` to each state that is too small, and adds their number to `used`.
#[inline]
#[target_feature(enable = "neon")]
pub(crate) fn refill(state: uint32x4_t, words: &[[u8; 2]], used: &mut usize) -> uint32x4_t {
    // One sum across the lanes gives the mask in its low four bits and the count above them.
    let weights: uint32x4_t = cast([0x11u32, 0x12, 0x14, 0x18]);
    let is_low = vcltq_u32(state, vdupq_n_u32(MIN_STATE));
    let sum = vaddvq_u32(vandq_u32(is_low, weights)) as usize;
    let four = vcombine_u8(cast(array_at::<8>(words.as_flattened(), 2 * *used)), vdup_n_u8(0));
    let dealt = vreinterpretq_u32_u8(vqtbl1q_u8(four, cast(DEAL_WORDS[sum % 16])));
    *used += sum / 16;
    vbslq_u32(is_low, vsliq_n_u32::<16>(dealt, state), state)
}
