//! The kernels for AArch64.

#![cfg(all(feature = "simd", target_arch = "aarch64", target_endian = "little"))]
#![allow(unsafe_code)]

use core::arch::aarch64::*;

use bytemuck::cast;

use super::commands::run_commands;
use crate::bytes::array_at;
use crate::lossless::streams::alphabet::BASES;
use crate::lossless::streams::commands::{Input, Progress};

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
        // SAFETY: `letters` is an array of 64 bytes, which the four vectors fill.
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

/// Decodes the LEBs that fill `padded[..len]`, as [`run_commands`] asks.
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
    run_commands(progress, inputs, out, |padded, len, out| read_numbers(padded, len, out));
}
