//! What differs between the words that a tile is decoded with.

use super::filter::Filter;
use super::lattice::{Lattice, Layout};
use super::level::Class;
use super::predict::{Given, Settle};
use super::short;
use super::word::{Narrow, Short, Wide, Word};

/// Adds its residuals to the predictions of a pass. Without any, `step` is 0.
struct Correction<'a, W> {
    residuals: Given<'a, W>,
    step: W,
}

impl<W: Word> Settle<W> for Correction<'_, W> {
    #[inline(always)]
    fn given(&self) -> Given<'_, W> {
        self.residuals
    }

    #[inline(always)]
    fn settle(&self, residual: W, predicted: W) -> (W, W) {
        (predicted + residual * self.step, residual)
    }
}

/// A word that tiles are decoded with.
pub(super) trait Decodes: Word {
    /// The word for the coarse levels.
    type Coarse: Decodes;

    /// The last of those.
    fn last_coarse_level(_: Layout) -> usize {
        0
    }

    /// Goes on from there.
    fn take_over(coarse: Lattice<'_, Self::Coarse>) -> Lattice<'_, Self>;

    /// Fills the points of `pass`, or gives up if a number does not fit the word.
    fn correct(
        lattice: &mut Lattice<'_, Self>,
        (pass, filter, top): (&Class, &Filter, i64),
        (residuals, step): (Given<'_, Self>, u8),
    ) -> Option<()> {
        let correction = Correction { residuals, step: Self::new(step.into()) };
        lattice.predict(pass, filter, Self::new(top), correction);
        Some(())
    }
}

impl Decodes for Narrow {
    type Coarse = Self;

    fn take_over(coarse: Lattice<'_, Self>) -> Lattice<'_, Self> {
        coarse
    }
}

impl Decodes for Wide {
    type Coarse = Self;

    fn take_over(coarse: Lattice<'_, Self>) -> Lattice<'_, Self> {
        coarse
    }
}

impl Decodes for Short {
    type Coarse = Narrow;

    /// Slopes between distant points are steep, and their ghosts would seldom fit.
    fn last_coarse_level(layout: Layout) -> usize {
        if layout.has_sloped_ghosts { 1 } else { usize::MAX }
    }

    fn take_over(coarse: Lattice<'_, Narrow>) -> Lattice<'_, Self> {
        Lattice::after(coarse)
    }

    fn correct(
        lattice: &mut Lattice<'_, Self>,
        (pass, filter, top): (&Class, &Filter, i64),
        (residuals, step): (Given<'_, Self>, u8),
    ) -> Option<()> {
        lattice.correct(&short::Correction::new(lattice.isa, pass, filter, top, (residuals, step)))
    }
}
