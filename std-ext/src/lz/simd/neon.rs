//! The parsers' unit for little-endian AArch64.

#![cfg(all(target_arch = "aarch64", target_endian = "little"))]

use std::arch::aarch64::*;

use bytemuck::cast;

use super::unit::{Kernel, Unit, WIDTH};

#[derive(Clone, Copy)]
struct Neon;

pub(super) fn run(kernel: impl Kernel) {
    kernel.run(Neon);
}

impl Unit for Neon {
    #[inline(always)]
    fn common(self, a: &[u8; WIDTH], b: &[u8; WIDTH]) -> usize {
        let (a, b): ([uint8x16_t; 2], [uint8x16_t; 2]) = (cast(*a), cast(*b));
        // SAFETY: every AArch64 CPU has NEON.
        let nibbles = [0, 1].map(|i| unsafe { vshrn_n_u16::<4>(cast(vceqq_u8(a[i], b[i]))) });
        cast::<_, u128>(nibbles).trailing_ones() as usize / 4
    }

    #[inline(always)]
    fn below(self, a: &[u8; WIDTH], b: &[u8; WIDTH]) -> u32 {
        let (a, b): ([int8x16_t; 2], [int8x16_t; 2]) = (cast(*a), cast(*b));
        let weights: uint8x16_t = cast([[1u8, 2, 4, 8, 16, 32, 64, 128]; 2]);
        // SAFETY: every AArch64 CPU has NEON.
        unsafe {
            let [low, high] = [0, 1].map(|i| vandq_u8(vcltq_s8(a[i], b[i]), weights));
            let pairs = vpaddq_u8(low, high);
            let fours = vpaddq_u8(pairs, pairs);
            cast::<_, [u32; 4]>(vpaddq_u8(fours, fours))[0]
        }
    }
}
