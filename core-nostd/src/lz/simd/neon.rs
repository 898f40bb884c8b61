//! The command kernel for AArch64.

#![cfg(all(feature = "simd", target_arch = "aarch64", target_endian = "little"))]

use core::arch::aarch64::*;

use bytemuck::cast;

use super::commands::{Job, run_commands};
use crate::bytes::array_at;

/// Decodes the LEBs that fill `padded[..len]`, as [`commands`](super::commands()) asks.
///
/// It decodes one from every byte, eight at a time, and keeps those from the bytes that start one.
#[target_feature(enable = "neon")]
pub(super) fn read_numbers(padded: &[u8], len: usize, out: &mut [u32]) -> usize {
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
pub(super) fn commands(job: Job<'_, '_>) -> usize {
    let reorder = |old, order, new| vqtbx1q_u8(new, old, order);
    run_commands(job, reorder)
}
