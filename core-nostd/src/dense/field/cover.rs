//! Which tiles a selection touches, and where their values go.

use core::array::from_fn;
use core::ops::Range;

use super::grid::{AXES, Grid, Tile};
use super::lines::prefetch;
use crate::array::runs::Run;
use crate::array::select::Selection;
use crate::array::shape::MAX_RANK;

/// How far ahead the lines of a flat tile are prefetched. Other tiles look a plane ahead.
const LINES_AHEAD: isize = 6;

/// A selection, along the axes of a grid. It must not be empty.
#[derive(Clone, Debug)]
pub struct Cover {
    grid: Grid,
    /// Each axis of the array, fastest first, in positions along the grid's axis that has it.
    runs: [Run; MAX_RANK],
    /// Those of `runs` that each axis of the grid joins.
    groups: [Range<usize>; AXES],
}

/// The selected positions along one axis of a grid, in ascending order.
#[derive(Clone, Copy)]
struct Picks<'a>(&'a [Run]);

impl Picks<'_> {
    fn count(self) -> u64 {
        self.0.iter().map(|run| run.count).product()
    }

    /// The position of a pick, and its share of the place in the output.
    #[inline]
    fn get(self, mut pick: u64) -> (u64, usize) {
        self.0.iter().fold((0, 0), |(position, place), run| {
            let i;
            (i, pick) =
                if pick < run.count { (pick, 0) } else { (pick % run.count, pick / run.count) };
            let share = run.out_at.wrapping_add_signed(i as isize * run.out_step);
            (position + run.start + i * run.step, place + share)
        })
    }

    /// How many picks lie before `position`.
    fn before(self, position: u64) -> u64 {
        let (mut low, mut high) = (0, self.count());
        while low < high {
            let middle = low.midpoint(high);
            (low, high) =
                if self.get(middle).0 < position { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    /// The first selected position from `position` on.
    fn next(self, position: u64) -> Option<u64> {
        Some(self.before(position)).filter(|&pick| pick < self.count()).map(|pick| self.get(pick).0)
    }
}

impl Cover {
    /// `selection` is of the array that `grid` cuts.
    pub fn new(grid: &Grid, selection: &Selection) -> Self {
        let (mut runs, mut end) = (selection.axis_runs(), selection.parent.dims().len());
        let groups = grid.axes.map(|axis| {
            end -= axis.joins;
            for run in &mut runs[end..end + axis.joins] {
                (run.start, run.step) = (run.start / axis.stride, run.step / axis.stride);
            }
            end..end + axis.joins
        });
        Self { grid: *grid, runs, groups }
    }

    /// The least position, the step and the count of what is selected along each axis of the array,
    /// fastest first, with the place of that position in the output and the step there.
    ///
    /// Positions are along the axis of the grid that has the array's.
    pub fn runs(&self) -> [([u64; 3], (usize, isize)); MAX_RANK] {
        self.runs.map(|run| ([run.start, run.step, run.count], (run.out_at, run.out_step)))
    }

    fn picks(&self, axis: usize) -> Picks<'_> {
        Picks(&self.runs[self.groups[axis].clone()])
    }

    /// The block and the number of each tile that is touched, in order, for blocks of so many `rows`.
    pub fn tiles(&self, rows: u64) -> impl Iterator<Item = (u64, u64)> + Clone {
        let first: [u64; AXES] = from_fn(|axis| self.picks(axis).get(0).0);
        // Along each axis, the first selected position of the tile in hand.
        let positions = core::iter::successors(Some(first), move |&(mut at)| {
            for (axis, extent) in self.grid.axes.iter().map(|it| it.extent).enumerate().rev() {
                let (base, end) =
                    if axis == 0 { (at[0] / rows * rows, rows) } else { (0, u64::MAX) };
                let tile_end = base + (at[axis] - base + 1).next_multiple_of(extent).min(end);
                if let Some(next) = self.picks(axis).next(tile_end) {
                    at[axis] = next;
                    return Some(at);
                }
                at[axis] = first[axis];
            }
            None
        });
        positions.map(move |mut at| {
            let block = at[0] / rows;
            at[0] %= rows;
            let along = self.grid.axes.iter().zip(at);
            (
                block,
                along.fold(0, |it, (axis, at)| {
                    it * axis.len.div_ceil(axis.extent) + at / axis.extent
                }),
            )
        })
    }

    /// Copies what is selected of a tile's `values` to `out`. Its block starts at row `first_row`.
    pub fn scatter<T: Copy>(&self, tile: &Tile, first_row: u64, values: &[T], out: &mut [T]) {
        let mut start = tile.start;
        start[0] += first_row;
        let across = (0..AXES).filter(|axis| !self.grid.spanned.contains(axis));
        let base: usize =
            across.map(|axis| self.picks(axis).get(self.picks(axis).before(start[axis])).1).sum();
        let [(xs, x_picks, x0), (ys, y_picks, y0), (zs, z_picks, z0)] = from_fn(|i| {
            let (picks, start) = (self.picks(self.grid.spanned[i]), start[self.grid.spanned[i]]);
            (picks.before(start)..picks.before(start + tile.size[i] as u64), picks, start)
        });
        let fastest = x_picks.0.first().copied().unwrap_or(Run::SINGLE);
        let out_step = |picks: Picks<'_>| picks.0.first().map_or(0, |run| run.out_step);
        let lead = if zs.end - zs.start > 1 {
            out_step(z_picks)
        } else {
            out_step(y_picks).wrapping_mul(LINES_AHEAD)
        };
        // Picks are evenly spaced until the fastest of the joined axes starts over.
        let mut pick = xs.start;
        while pick < xs.end {
            let count = (xs.end - pick).min(fastest.count - pick % fastest.count) as usize;
            let (x, x_place) = x_picks.get(pick);
            for (z, z_place) in zs.clone().map(|pick| z_picks.get(pick)) {
                for (y, y_place) in ys.clone().map(|pick| y_picks.get(pick)) {
                    let line = (z - z0) as usize * tile.size[1] + (y - y0) as usize;
                    let from = &values[line * tile.size[0] + (x - x0) as usize..];
                    let out_at = base + x_place + y_place + z_place;
                    // The CPU does foresee the rest of a long line.
                    let ahead = out[out_at..].as_ptr().wrapping_offset(lead);
                    prefetch(ahead.addr(), (count * size_of::<T>()).min(1024));
                    Run { out_at, ..fastest }.copy(from, count, out);
                }
            }
            pick += count as u64;
        }
    }
}
