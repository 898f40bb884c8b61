//! Predicts with words of 16 bits, which take half the loads and less than half the arithmetic.
//!
//! A decoder may try this where the integers are small. It gives up on a tile as soon as a number
//! does not fit, and the words of the specification then decode that.

#![cfg_attr(
    not(all(feature = "simd", target_arch = "x86_64")),
    allow(dead_code, reason = "no kernel")
)]

mod correction;
mod x86;

pub(super) use correction::Correction;
#[cfg(all(feature = "simd", target_arch = "x86_64"))]
use x86::{avx2, avx512};

use super::lines::Lines;
use super::scale::{Map, Scale};
use super::word::{Short, Word, widely_vectorised};
use crate::isa::{Isa, dispatch};

/// Whether this build has the kernel.
pub(super) const IS_BUILT: bool = cfg!(all(feature = "simd", target_arch = "x86_64"));
/// A cell must be at least the negative of this, and below it, so that the sum of two fits.
const LIMIT: i16 = 1 << 14;

/// Whether the tiles of a model with this `scale` are worth trying.
pub(super) fn suits(isa: Isa, scale: Scale) -> bool {
    let is_linear = matches!(scale.map, Map::Linear { .. });
    isa != Isa::PORTABLE && is_linear && scale.top < 2 * Short::BIAS
}

/// Whether taps may read `cells`. Only ghosts that continue a slope can be too large.
pub(super) fn are_small(isa: Isa, cells: &[Short]) -> bool {
    widely_vectorised(
        isa,
        #[inline(always)]
        move || cells.iter().fold(0, |signs, cell| signs | cell.0.wrapping_add(LIMIT)) >= 0,
    )
}

impl Correction<'_> {
    /// Fills the points of the pass in `cells`, if `isa` has a kernel.
    pub(super) fn run(&self, isa: Isa, cells: &mut [Short], ahead: &mut Lines) -> Option<()> {
        dispatch!(isa, [avx512, avx2]::run(self, cells, ahead), else None?);
        Some(())
    }
}
