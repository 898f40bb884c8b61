//! The encoder's hot loops, for each vector unit. Every unit gives the same bytes.
//!
//! A kernel does as much of its kernel as it can do fast and says how far it came; plain code does
//! the rest. The parsers are written once, over [`Unit`], and compiled for each.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;

use apexz_core::low_level::bytes::u64_at;
use apexz_core::low_level::rans::LANES;

use super::dna::Letters;
use super::rans::{Symbols, Words};
use crate::Isa;

/// The bytes that are compared at once.
pub(super) const WIDTH: usize = 32;

/// Every run of `WIDTH` bytes in a slice, behind one comparison where slicing takes two.
#[derive(Clone, Copy)]
pub(super) struct Windows<'a> {
    bytes: &'a [u8],
    count: usize,
}

impl<'a> Windows<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, count: bytes.len().saturating_sub(WIDTH - 1) }
    }

    #[inline(always)]
    pub(super) fn count(self) -> usize {
        self.count
    }

    #[inline(always)]
    pub(super) fn get(self, at: usize) -> Option<&'a [u8; WIDTH]> {
        // SAFETY: `WIDTH` bytes follow each place below `count`.
        (at < self.count).then(|| unsafe { &*self.bytes.as_ptr().add(at).cast() })
    }
}

/// What a parser asks of a vector unit.
pub(super) trait Unit: Copy {
    /// How many bytes `a` and `b` share at their start.
    fn common(self, a: &[u8; WIDTH], b: &[u8; WIDTH]) -> usize;

    /// Sets bit `i` where `a[i]` is less than `b[i]`, both taken as signed.
    fn below(self, a: &[u8; WIDTH], b: &[u8; WIDTH]) -> u32;

    /// Hints that `items[at]` will be read soon.
    #[inline(always)]
    fn prefetch<T>(self, _items: &[T], _at: usize) {}
}

/// Work that is compiled for each unit. All that `run` calls in its loops must be inlined.
pub(super) trait Kernel {
    fn run(self, unit: impl Unit);
}

#[derive(Clone, Copy)]
struct Portable;

impl Unit for Portable {
    #[inline(always)]
    fn common(self, a: &[u8; WIDTH], b: &[u8; WIDTH]) -> usize {
        (0..WIDTH).step_by(8).rfold(WIDTH, |rest, at| match u64_at(a, at) ^ u64_at(b, at) {
            0 => rest,
            differences => at + differences.trailing_zeros() as usize / 8,
        })
    }

    #[inline(always)]
    fn below(self, a: &[u8; WIDTH], b: &[u8; WIDTH]) -> u32 {
        a.iter().zip(b).rfold(0, |bits, (&a, &b)| bits << 1 | u32::from((a as i8) < b as i8))
    }
}

/// Runs `kernel` with the instructions of `isa`.
pub(super) fn run(isa: Isa, kernel: impl Kernel) {
    match isa.unit() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the `Isa` and the guard prove that the CPU has these instructions.
        apexz_core::low_level::Unit::Avx2 if is_x86_feature_detected!("lzcnt") => unsafe {
            avx2::run(kernel)
        },
        #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
        apexz_core::low_level::Unit::Neon => kernel.run(neon::Neon),
        _ => kernel.run(Portable),
    }
}

/// Encodes `groups` from last to first, if the unit has a kernel, and says whether it had.
pub(super) fn rans_groups(
    isa: Isa,
    symbols: &Symbols,
    groups: &[[u8; LANES]],
    states: &mut [u32; LANES],
    words: &mut Words<'_>,
) -> bool {
    match isa.unit() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the `Isa` proves that the CPU has these instructions.
        apexz_core::low_level::Unit::Avx2 => unsafe {
            avx2::rans_groups(symbols, groups, states, words)
        },
        _ => {
            let _ = (symbols, groups, states, words);
            return false;
        }
    }
    #[allow(unreachable_code)]
    true
}

/// Appends a [`Letters`] for each of the first of `letters`, and returns their count.
pub(super) fn split_bases(isa: Isa, letters: &[[u8; 32]], groups: &mut Vec<Letters>) -> usize {
    match isa.unit() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the `Isa` proves that the CPU has these instructions.
        apexz_core::low_level::Unit::Avx2 => unsafe { avx2::split_bases(letters, groups) },
        _ => {
            let _ = (letters, groups);
            0
        }
    }
}
