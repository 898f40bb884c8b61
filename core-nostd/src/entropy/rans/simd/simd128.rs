//! The rANS kernel for WebAssembly.

#![cfg(all(feature = "simd", target_arch = "wasm32", target_feature = "simd128"))]

use core::arch::wasm32::*;

use bytemuck::cast;

use crate::bytes::u64_at;
use crate::entropy::rans::table::{LANES, SLOTS, Table};

pub(super) fn groups(
    table: &Table,
    states: &mut [u32; LANES],
    words: &mut &[[u8; 2]],
    out: &mut [u8],
    _prefetch: Option<usize>,
) -> usize {
    let slots = table.as_chunks::<4>().0;
    let mut done = 0;
    for group in out.as_chunks_mut::<LANES>().0 {
        let Some(next) = words.first_chunk::<LANES>() else { break };
        let mut used = 0;
        for (x, symbols) in states.as_chunks_mut::<4>().0.iter_mut().zip(group.as_chunks_mut().0) {
            let slot: v128 = cast(x.map(|x| slots[x as usize % SLOTS]));
            let low_bytes = u8x16_swizzle(slot, u32x4_splat(0x0C08_0400));
            *symbols = u32x4_extract_lane::<0>(low_bytes).to_le_bytes();
            let place = v128_and(u32x4_shr(slot, 8), u32x4_splat(SLOTS as u32 - 1));
            let state = u32x4_add(u32x4_mul(u32x4_shr(slot, 20), u32x4_shr(cast(*x), 12)), place);
            *x = cast(refill(state, next, &mut used));
        }
        (*words, done) = (&words[used..], done + LANES);
    }
    done
}

/// Gives the next of `words` to each state that is too small, and adds their number to `used`.
#[inline]
pub(crate) fn refill(state: v128, words: &[[u8; 2]], used: &mut usize) -> v128 {
    // A lane's word is as far on as there are lanes before it that need one.
    let zero = u32x4_splat(0);
    let is_low = u32x4_eq(u32x4_shr(state, 16), zero);
    let before = u32x4_shuffle::<0, 4, 5, 6>(zero, v128_and(is_low, u32x4_splat(0x0202)));
    let before = u32x4_add(before, u32x4_shuffle::<0, 4, 5, 6>(zero, before));
    let before = u32x4_add(before, u32x4_shuffle::<0, 1, 4, 5>(zero, before));
    let four = u64x2_splat(u64_at(words.as_flattened(), 2 * *used));
    let dealt = u8x16_swizzle(four, u32x4_add(before, u32x4_splat(0xFFFF_0100)));
    *used += u32x4_bitmask(is_low).count_ones() as usize;
    v128_bitselect(v128_or(u32x4_shl(state, 16), dealt), state, is_low)
}
