//! The kernels for AArch64.

use core::arch::aarch64::*;

use bytemuck::cast;

use super::wide;
use crate::bytes::array_at;
use crate::lossless::Rule;
use crate::lossless::commands::{Input, Progress};
use crate::lossless::dna::BASES;
use crate::lossless::fast;
use crate::lossless::rans::{self, LANES, MIN_STATE, SLOTS, Table};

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
pub(super) fn rans_table<'a>(
    bytes: &'a [u8],
    table: &mut Table,
) -> Option<Result<rans::Body<'a>, Rule>> {
    Some(wide::rans_table(bytes, table))
}

#[target_feature(enable = "neon")]
pub(super) fn rans_groups(
    table: &Table,
    states: &mut [u32; LANES],
    words: &mut &[[u8; 2]],
    out: &mut [u8],
    _warm: Option<usize>,
) -> usize {
    let slots = table.as_chunks::<4>().0;
    let low_12 = vdupq_n_u32(SLOTS as u32 - 1);
    // One sum across the lanes gives the mask in its low four bits and the count above them.
    let weights: uint32x4_t = cast([0x11u32, 0x12, 0x14, 0x18]);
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

            let is_low = vcltq_u32(state, vdupq_n_u32(MIN_STATE));
            let sum = vaddvq_u32(vandq_u32(is_low, weights)) as usize;
            let four =
                vcombine_u8(cast(array_at::<8>(next.as_flattened(), 2 * used)), vdup_n_u8(0));
            let dealt = vreinterpretq_u32_u8(vqtbl1q_u8(four, cast(DEAL_WORDS[sum % 16])));
            *x = cast(vbslq_u32(is_low, vsliq_n_u32::<16>(dealt, state), state));
            used += sum / 16;
        }
        (*words, done) = (&words[used..], done + LANES);
    }
    done
}

#[target_feature(enable = "neon")]
pub(super) fn unpack_bases(packed: &[u8], out: &mut [u8]) -> usize {
    let bases: uint8x16_t = cast([BASES; 4]);
    let letter = |codes| vqtbl1q_u8(bases, vandq_u8(codes, vdupq_n_u8(3)));
    let mut done = 0;
    for (&codes, letters) in packed.as_chunks::<16>().0.iter().zip(out.as_chunks_mut::<64>().0) {
        let codes: uint8x16_t = cast(codes);
        let shifted =
            [vshrq_n_u8::<6>(codes), vshrq_n_u8::<4>(codes), vshrq_n_u8::<2>(codes), codes];
        let [a, b, c, d] = shifted.map(letter);
        // SAFETY: `letters` has room for the four interleaved vectors.
        unsafe { vst4q_u8(letters.as_mut_ptr(), uint8x16x4_t(a, b, c, d)) };
        done += 64;
    }
    done
}

#[target_feature(enable = "neon")]
pub(super) fn lower_case(bits: &[u8], out: &mut [u8]) -> usize {
    let bit: uint8x16_t = cast::<[u8; 16], _>(core::array::from_fn(|i| 0x80 >> (i % 8)));
    let mut done = 0;
    for (&[a, b], letters) in bits.as_chunks().0.iter().zip(out.as_chunks_mut::<16>().0) {
        let is_lower = vtstq_u8(vcombine_u8(vdup_n_u8(a), vdup_n_u8(b)), bit);
        *letters = cast(vorrq_u8(cast(*letters), vandq_u8(is_lower, vdupq_n_u8(0x20))));
        done += 16;
    }
    done
}

/// Decodes the LEBs that fill `padded[..len]`, as [`wide::commands`] asks.
///
/// It decodes one from every byte, eight at a time, and keeps those from the bytes that start one.
#[inline]
#[target_feature(enable = "neon")]
fn read_numbers(padded: &[u8], len: usize, out: &mut [u32]) -> usize {
    let (mut count, mut is_start) = (0, true);
    for at in (0..len).step_by(8) {
        let window: [u8; 16] = array_at(padded, at);
        let numbers: [u32; 8] = cast([0, 4].map(|first| {
            let from: [u8; 16] = core::array::from_fn(|i| (first + i / 4 + i % 4) as u8);
            let lanes = vreinterpretq_u32_u8(vqtbl1q_u8(cast(window), cast(from)));
            let end_bits = vbicq_u32(vdupq_n_u32(0x8080_8080), lanes);
            let own = vandq_u32(lanes, veorq_u32(end_bits, vsubq_u32(end_bits, vdupq_n_u32(1))));
            // The fourth byte keeps its top bit, which lands in bit 28.
            let own = vreinterpretq_u16_u32(own);
            let pairs = vreinterpretq_u32_u16(vsliq_n_u16::<7>(own, vshrq_n_u16::<8>(own)));
            vsliq_n_u32::<14>(pairs, vshrq_n_u32::<16>(pairs))
        }));
        for (number, byte) in numbers.into_iter().zip(window).take(len - at) {
            out[count] = number;
            count += usize::from(is_start);
            is_start = byte < 0x80;
        }
    }
    count
}

#[target_feature(enable = "neon")]
pub(super) fn commands(progress: &mut Progress, inputs: &mut [Input<'_>; 4], out: &mut [u8]) {
    wide::commands(progress, inputs, out, |padded, len, out| read_numbers(padded, len, out));
}

#[target_feature(enable = "neon")]
pub(super) fn fast_tokens(block: &mut fast::Block<'_>, min_match: usize, out: &mut [u8]) -> usize {
    wide::fast_tokens(block, min_match, out)
}
