//! The encoder's hot loops, for each vector unit. Every unit gives the same bytes.
//!
//! A kernel does as much of its job as it can do fast and says how far it came; plain code does
//! the rest. The parsers are written once, over [`Unit`], and compiled for each.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod unit;
mod work;

use apexz_core::low_level::rans::LANES;

use self::unit::Portable;
pub(super) use self::unit::{Kernel, Unit, WIDTH, Windows};
pub(super) use self::work::{Letters, Symbols, Words};
use crate::Isa;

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
