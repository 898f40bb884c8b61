//! The parsers' unit for x86-64-v3.

#![cfg(target_arch = "x86_64")]

use std::arch::x86_64::*;

use bytemuck::cast;

use super::unit::{Kernel, Unit, WIDTH};

/// Only [`run`] makes one, so holding it proves that the CPU has AVX2.
#[derive(Clone, Copy)]
struct Avx2;

impl Unit for Avx2 {
    #[inline(always)]
    fn common(self, a: &[u8; WIDTH], b: &[u8; WIDTH]) -> usize {
        // SAFETY: see `Avx2`.
        let equal = unsafe { _mm256_movemask_epi8(_mm256_cmpeq_epi8(cast(*a), cast(*b))) };
        equal.trailing_ones() as usize
    }

    #[inline(always)]
    fn below(self, a: &[u8; WIDTH], b: &[u8; WIDTH]) -> u32 {
        // SAFETY: see `Avx2`.
        unsafe { _mm256_movemask_epi8(_mm256_cmpgt_epi8(cast(*b), cast(*a))) as u32 }
    }

    #[inline(always)]
    fn prefetch<T>(self, items: &[T], at: usize) {
        // SAFETY: a prefetch touches no memory, whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(at).cast()) }
    }
}

#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
pub(super) fn run(kernel: impl Kernel) {
    kernel.run(Avx2);
}
