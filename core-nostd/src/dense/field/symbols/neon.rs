//! The rANS kernel for AArch64.

#![cfg(all(feature = "simd", target_arch = "aarch64", target_endian = "little"))]

use core::arch::aarch64::*;

use bytemuck::cast;

use super::slots::{Round, Tables, Words, for_each_four};
use crate::dense::field::token::{TABLE_BITS, TABLE_SLOTS};
use crate::entropy::rans::LANES;
use crate::entropy::rans::simd::neon::refill;

#[target_feature(enable = "neon")]
pub(super) fn read<'a>(
    all: &Tables<'_>,
    lanes: usize,
    states: &mut [u32; LANES],
    words: &mut Words<'_>,
    rounds: impl Iterator<Item = Round<'a>>,
) {
    for_each_four(all.slots, &mut states[..lanes], words, rounds, |x, slot, next, used| {
        let slot: uint32x4_t = cast(slot);
        let place = vandq_u32(vshrq_n_u32::<8>(slot), vdupq_n_u32(TABLE_SLOTS as u32 - 1));
        let high = vshrq_n_u32::<{ TABLE_BITS as i32 }>(cast(x));
        cast(refill(vmlaq_u32(place, vshrq_n_u32::<20>(slot), high), next, used))
    });
}
