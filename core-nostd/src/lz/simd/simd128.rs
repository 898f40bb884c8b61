//! The command kernel for WebAssembly.

#![cfg(all(feature = "simd", target_arch = "wasm32", target_feature = "simd128"))]

use core::arch::wasm32::*;

use bytemuck::cast;

use super::commands::{Job, run_commands};
use crate::bytes::{array_at, u32_at};

/// Decodes the LEBs that fill `padded[..len]`, as [`commands`](super::commands()) asks.
///
/// It gathers four bytes from the start of each, and then closes their gaps four numbers at a time.
pub(super) fn read_numbers(padded: &[u8], len: usize, out: &mut [u32]) -> usize {
    let (mut count, mut carry) = (0, 1);
    for at in (0..len).step_by(16) {
        let bytes: [u8; 20] = array_at(padded, at);
        let ends = u32::from(!u8x16_bitmask(cast(array_at::<16>(&bytes, 0))));
        let mut starts = (ends << 1 | carry) & ((1 << (len - at).min(16)) - 1);
        carry = ends >> 15;
        while starts != 0 {
            out[count] = u32_at(&bytes, starts.trailing_zeros() as usize % 16);
            (count, starts) = (count + 1, starts & (starts - 1));
        }
    }
    for four in out[..count.next_multiple_of(4)].as_chunks_mut::<4>().0 {
        let end_bits = v128_andnot(u8x16_splat(0x80), cast(*four));
        let own = v128_and(cast(*four), v128_xor(end_bits, u32x4_sub(end_bits, u32x4_splat(1))));
        // The fourth byte keeps its top bit, which lands in bit 28.
        let pairs = v128_or(v128_and(own, u16x8_splat(0x7F)), u16x8_shl(u16x8_shr(own, 8), 7));
        let pairs = v128_and(pairs, u32x4_splat(0x7FFF_3FFF));
        *four = cast(i32x4_dot_i16x8(pairs, u32x4_splat(0x4000_0001)));
    }
    count
}

pub(super) fn commands(job: Job<'_, '_>) -> usize {
    let reorder =
        |old, order, new| v128_bitselect(new, u8x16_swizzle(old, order), i8x16_shr(order, 7));
    run_commands(job, reorder)
}
