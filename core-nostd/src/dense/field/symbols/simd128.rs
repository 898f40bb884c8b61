//! The rANS kernel for WebAssembly.

#![cfg(all(feature = "simd", target_arch = "wasm32", target_feature = "simd128"))]

use core::arch::wasm32::*;

use bytemuck::cast;

use super::slots::{Round, Tables, Words, for_each_four};
use crate::dense::field::token::{TABLE_BITS, TABLE_SLOTS};
use crate::entropy::rans::LANES;
use crate::entropy::rans::simd::simd128::refill;

pub(super) fn read<'a>(
    all: &Tables<'_>,
    lanes: usize,
    states: &mut [u32; LANES],
    words: &mut Words<'_>,
    rounds: impl Iterator<Item = Round<'a>>,
) {
    for_each_four(all.slots, &mut states[..lanes], words, rounds, |x, slot, next, used| {
        let slot: v128 = cast(slot);
        let place = v128_and(u32x4_shr(slot, 8), u32x4_splat(TABLE_SLOTS as u32 - 1));
        let scaled = u32x4_mul(u32x4_shr(slot, 20), u32x4_shr(cast(x), TABLE_BITS));
        cast(refill(u32x4_add(scaled, place), next, used))
    });
}
