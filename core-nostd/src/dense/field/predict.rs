//! Predicts the points of a pass (`spec/apz-field.md`, section 5).
//!
//! Each plane is one flat loop over its cells. Those between the rows get nonsense, which their
//! ghosts replace.

use super::filter::{Filter, MAX_TAPS, WEIGHT_SHIFT};
use super::level::Class;
use super::lines::Lines;
use super::word::{Word, along, piece, piece_mut, widely_vectorised};
use crate::Isa;

/// Makes integers of predictions: a decoder with its residuals, an encoder with what it wants.
pub trait Settle<W> {
    /// A number for each point, in order. Without them, [`settle`](Self::settle) is given any.
    fn given(&self) -> Option<&[W]>;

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
    top: W,
}

impl<'a, W: Word> Prediction<'a, W> {
    pub(super) fn new(pass: &'a Class, filter: &Filter, top: W) -> Self {
        let mut reach = [[0; 2]; MAX_TAPS];
        pass.reach(&filter.taps[..filter.len], &mut reach);
        let taps = core::array::from_fn(|i| (reach[i], W::new(filter.weights[i].into())));
        Self { pass, len: filter.len, taps, top }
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
                    if let Some(given) = settle.given() {
                        copy_rows(
                            [width, height],
                            (&given[compact..], width),
                            (&mut plane[origin..], row_len),
                        );
                    }
                    let (mut at, len) = (0, (height - 1) * row_len + width);
                    while at + 32 < len {
                        step::<_, 64>(
                            &mut plane[at..],
                            (origin, taps, top),
                            &mut settle,
                            &mut spare[at..],
                        );
                        at += 64;
                        lines.fetch(64);
                    }
                    if at < len {
                        step::<_, 32>(
                            &mut plane[at..],
                            (origin, taps, top),
                            &mut settle,
                            &mut spare[at..],
                        );
                    }
                    if let Some(out) = settle.residuals() {
                        copy_rows([width, height], (spare, row_len), (&mut out[compact..], width));
                    }
                }
                lines
            },
        );
    }
}

/// Settles the `N` cells from `origin` on, which hold what `settle` is given.
#[inline(always)]
fn step<W: Word, const N: usize>(
    cells: &mut [W],
    (origin, taps, top): (usize, &[([usize; 2], W)], W),
    settle: &mut impl Settle<W>,
    residuals: &mut [W],
) {
    let mut sums = [W::new(1 << (WEIGHT_SHIFT - 1)); N];
    for &([a, b], weight) in taps {
        let (a, b) = (piece::<_, N>(cells, a), piece::<_, N>(cells, b));
        for i in 0..N {
            sums[i] = sums[i] + weight * (a[i] + b[i]);
        }
    }
    let (first, mut own) = (piece::<_, N>(cells, taps[0].0[0]), piece::<_, N>(cells, origin));
    let clamp = |it: W| it.max(W::new(0)).min(top);
    for i in 0..N {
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

/// Copies `height` rows of `width` words between two slices, in each of which they lie so far apart.
#[inline(always)]
fn copy_rows<W: Word>(
    [width, height]: [usize; 2],
    (from, from_len): (&[W], usize),
    (to, to_len): (&mut [W], usize),
) {
    for y in 0..height {
        along::<16>(
            width,
            #[inline(always)]
            |x| *piece_mut::<_, 16>(to, y * to_len + x) = piece(from, y * from_len + x),
        );
    }
}
