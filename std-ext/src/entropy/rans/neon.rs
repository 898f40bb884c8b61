//! The rANS kernel for AArch64.

#![cfg(all(target_arch = "aarch64", target_endian = "little"))]

use std::arch::aarch64::*;

use apexz_core::low_level::rans::{LANES, SCALE_BITS};
use bytemuck::cast;

use super::words::{Symbols, Words};

/// For each mask of four lanes that give up a word, the shuffle that lines those words up at the end.
static GATHER_WORDS: [[u8; 8]; 16] = {
    let mut table = [[0; 8]; 16];
    let mut i: usize = 0;
    while i < 16 * 4 {
        let (mask, lane) = (i / 4, i % 4);
        if mask >> lane & 1 != 0 {
            let place = 4 - (mask >> lane).count_ones() as usize;
            table[mask][2 * place] = 4 * lane as u8;
            table[mask][2 * place + 1] = 4 * lane as u8 + 1;
        }
        i += 1;
    }
    table
};

/// Encodes `groups` from last to first.
#[target_feature(enable = "neon")]
pub(super) fn encode_groups(
    symbols: &Symbols,
    groups: &[[u8; LANES]],
    states: &mut [u32; LANES],
    words: &mut Words<'_>,
) {
    let mut x: [uint32x4_t; 8] = cast(*states);
    let mut local = Words { buffer: &mut *words.buffer, start: words.start };
    for group in groups.iter().rev() {
        for (state, bytes) in x.iter_mut().zip(group.as_chunks::<4>().0).rev() {
            encode(&mut local, state, cast(bytes.map(|byte| symbols[usize::from(byte)])));
        }
    }
    (*states, words.start) = (cast(x), local.start);
}

/// [`Words::encode`] for four lanes, from last to first.
#[inline]
#[target_feature(enable = "neon")]
fn encode(words: &mut Words<'_>, state: &mut uint32x4_t, symbol: uint32x4_t) {
    const BITS: i32 = SCALE_BITS as i32;
    let frequency = vandq_u32(symbol, vdupq_n_u32(0xFFFF));

    // One sum across the lanes gives the mask in its low four bits and the count above them.
    let is_full = vcgeq_u32(vshrq_n_u32::<{ 32 - BITS }>(*state), frequency);
    let sum = vaddvq_u32(vandq_u32(is_full, cast([0x11u32, 0x12, 0x14, 0x18]))) as usize;
    let lined_up = vqtbl1_u8(cast(*state), cast(GATHER_WORDS[sum % 16]));
    words.buffer[words.start - 4..words.start].copy_from_slice(&cast::<_, [[u8; 2]; 4]>(lined_up));
    words.start -= sum / 16;
    let kept = vbslq_u32(is_full, vshrq_n_u32::<16>(*state), *state);

    // The quotient is under 2^20, so after two roundings the nearest integer is right or one too large.
    let guess = vcvtnq_u32_f32(vdivq_f32(vcvtq_f32_u32(kept), vcvtq_f32_u32(frequency)));
    let rest = vmlsq_u32(kept, guess, frequency);
    let is_over = vcltzq_s32(cast(rest));
    let slot = vsraq_n_u32::<16>(vaddq_u32(rest, vandq_u32(frequency, is_over)), symbol);
    *state = vsliq_n_u32::<BITS>(slot, vaddq_u32(guess, is_over));
}
