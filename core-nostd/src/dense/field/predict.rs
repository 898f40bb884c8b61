//! Predicts the points of a pass (`spec/apz-field.md`, section 5).
//!
//! Each plane is one flat loop over its cells. Those between the rows get nonsense, which their
//! ghosts replace.

use super::filter::{Filter, MAX_TAPS, WEIGHT_SHIFT};
use super::level::{Class, Ghosts};
use super::lines::Lines;
use super::reach::Reach;
use super::rows::copy_rows;
use super::word::{Word, along, piece, piece_mut, widely_vectorised};
use crate::Isa;

/// The cells that are predicted at a time.
pub(super) const STEP: usize = 64;

/// A number for each point of a pass, in order.
#[derive(Clone, Copy)]
pub enum Given<'a, W> {
    /// Any will do.
    Any,
    /// They fit in bytes.
    Tiny(&'a [i8]),
    /// They fit in 16 bits.
    Small(&'a [i16]),
    /// They are these.
    Words(&'a [W]),
}

impl<W: Word> Given<'_, W> {
    /// Copies those from number `first` on to the rows of a plane of this `size`, which lie so far apart.
    #[inline(always)]
    pub(super) fn copy_to(self, size: [usize; 2], first: usize, rows: (&mut [W], usize)) {
        match self {
            Self::Any => {}
            Self::Tiny(all) => {
                copy_rows(size, (&all[first..], size[0]), rows, |it| W::new(it.into()))
            }
            Self::Small(all) => {
                copy_rows(size, (&all[first..], size[0]), rows, |it| W::new(it.into()))
            }
            Self::Words(all) => copy_rows(size, (&all[first..], size[0]), rows, |it| it),
        }
    }
}

/// Makes integers of predictions: a decoder with its residuals, an encoder with what it wants.
pub trait Settle<W> {
    /// What [`settle`](Self::settle) is given.
    fn given(&self) -> Given<'_, W>;

    /// The integer of a point, and its residual. It is also called for cells that are no points.
    fn settle(&self, given: W, predicted: W) -> (W, W);

    /// The place for the residuals, in order, if they are wanted.
    #[inline(always)]
    fn residuals(&mut self) -> Option<&mut [W]> {
        None
    }
}

/// A filter, as it applies to the cells of one pass.
pub(super) struct Prediction<'a, W> {
    pass: &'a Class,
    /// How many of `taps` are used.
    len: usize,
    /// The two cells that each reads for the first point, and its weight.
    taps: [([usize; 2], W); MAX_TAPS],
    /// The ghosts that they read.
    pub(super) ghosts: Ghosts,
    top: W,
}

impl<'a, W: Word> Prediction<'a, W> {
    pub(super) fn new(isa: Isa, pass: &'a Class, filter: &Filter, top: W) -> Self {
        let reach = Reach::new(isa, pass, &filter.taps, filter.len);
        let taps = core::array::from_fn(|i| (reach.cells(i), W::new(filter.weights[i].into())));
        Self { pass, len: filter.len, taps, ghosts: reach.ghosts, top }
    }

    /// Fills the points of the pass in `cells`. `spare` is room for a plane.
    pub(super) fn run(
        &self,
        isa: Isa,
        cells: &mut [W],
        spare: &mut [W],
        mut settle: impl Settle<W>,
        ahead: &mut Lines,
    ) {
        let (taps, top, origin) = (&self.taps[..self.len], self.top, self.pass.origin());
        let ([width, height, depth], [_, row_len, plane_len, _]) =
            (self.pass.count, self.pass.level.pitch);
        let mut lines = *ahead;
        *ahead = widely_vectorised(
            isa,
            #[inline(always)]
            move || {
                for z in 0..depth {
                    let (compact, plane) = (z * height * width, &mut cells[z * plane_len..]);
                    let (size, rows) = ([width, height], (&mut plane[origin..], row_len));
                    settle.given().copy_to(size, compact, rows);
                    along::<STEP>(
                        (height - 1) * row_len + width,
                        #[inline(always)]
                        |at| {
                            step(
                                &mut plane[at..],
                                (origin, taps, top),
                                &mut settle,
                                &mut spare[at..],
                            );
                            lines.fetch_many();
                        },
                    );
                    if let Some(out) = settle.residuals() {
                        copy_rows(size, (spare, row_len), (&mut out[compact..], width), |it| it);
                    }
                }
                lines
            },
        );
    }
}

/// Settles the [`STEP`] cells from `origin` on, which hold what `settle` is given.
#[inline(always)]
fn step<W: Word>(
    cells: &mut [W],
    (origin, taps, top): (usize, &[([usize; 2], W)], W),
    settle: &mut impl Settle<W>,
    residuals: &mut [W],
) {
    let mut sums = [W::new(1 << (WEIGHT_SHIFT - 1)); STEP];
    for &([a, b], weight) in taps {
        let (a, b) = (piece::<_, STEP>(cells, a), piece::<_, STEP>(cells, b));
        for i in 0..STEP {
            sums[i] = sums[i] + weight * (a[i] + b[i]);
        }
    }
    let (first, mut own) = (piece::<_, STEP>(cells, taps[0].0[0]), piece::<_, STEP>(cells, origin));
    let clamp = |it: W| it.max(W::new(0)).min(top);
    for i in 0..STEP {
        // Counting from the first point keeps the sum small, however large the integers are.
        let change = (sums[i] - first[i] * W::new(1 << WEIGHT_SHIFT)) >> WEIGHT_SHIFT;
        let (integer, residual) = settle.settle(own[i], clamp(first[i] + change));
        (own[i], sums[i]) = (clamp(integer), residual);
    }
    *piece_mut(cells, origin) = own;
    if settle.residuals().is_some() {
        *piece_mut(residuals, 0) = sums;
    }
}
