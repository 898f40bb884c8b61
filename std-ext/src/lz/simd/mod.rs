//! What the parsers need of each vector unit. They are written once, over [`Unit`], and compiled for
//! each. Every unit gives the same bytes.

#![allow(unsafe_code)]

mod avx2;
mod neon;
mod unit;

use apexz_core::low_level::dispatch;

use self::unit::Portable;
pub(super) use self::unit::{Kernel, Unit, WIDTH, Windows};
use crate::Isa;

/// Runs `kernel` with the instructions of `isa`.
pub(super) fn run(isa: Isa, kernel: impl Kernel) {
    // An `Isa` does not vouch for LZCNT, which the parsers use.
    #[cfg(target_arch = "x86_64")]
    let isa = if is_x86_feature_detected!("lzcnt") { isa } else { Isa::PORTABLE };
    dispatch!(isa, [avx2, neon]::run(kernel), else kernel.run(Portable));
}
