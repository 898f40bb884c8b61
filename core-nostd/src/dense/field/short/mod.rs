//! Predicts with words of 16 bits, which take half the loads and less than half the arithmetic.
//!
//! A decoder may try this where the integers are small. It gives up on a tile as soon as a number
//! does not fit, and the words of the specification then decode that.

#![cfg_attr(
    not(all(feature = "simd", target_arch = "x86_64")),
    allow(dead_code, reason = "no kernel")
)]

mod x86;

#[cfg(all(feature = "simd", target_arch = "x86_64"))]
use x86::{avx2, avx512};

use super::filter::Filter;
use super::level::Class;
use super::lines::Lines;
use super::predict::Given;
use super::reach::Reach;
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

/// A filter and a step, as they apply to the cells of one pass.
///
/// No sum of such small cells wraps in 32 bits. So unlike the specification it need not count from
/// the first point, and the bias passes through it, since the weights add up to 1.
pub(super) struct Correction<'a> {
    pass: &'a Class,
    filter: &'a Filter,
    pub(super) reach: Reach,
    /// The cells for 0 and for the greatest integer.
    ends: [i16; 2],
    residuals: Given<'a, Short>,
    step: i16,
}

impl<'a> Correction<'a> {
    pub(super) fn new(
        isa: Isa,
        pass: &'a Class,
        filter: &'a Filter,
        top: i64,
        (residuals, step): (Given<'a, Short>, u8),
    ) -> Self {
        let reach = Reach::new(isa, pass, &filter.taps, filter.len);
        let ends = [0, top].map(|it| (it - Short::BIAS) as i16);
        Self { pass, filter, reach, ends, residuals, step: step.into() }
    }

    /// Fills the points of the pass in `cells`, if `isa` has a kernel.
    pub(super) fn run(&self, isa: Isa, cells: &mut [Short], ahead: &mut Lines) -> Option<()> {
        dispatch!(isa, [avx512, avx2]::run(self, cells, ahead), else None?);
        Some(())
    }
}
