//! The points of a pass that its filter is fitted to, and what each possible tap reads for them.

use std::sync::LazyLock;

use apexz_core::low_level::dense::field::{Class, Tap, piece, piece_mut, vectorised};

use super::least_squares::{WAYS, sums};
use crate::dense::field::sample::spread_apart;
use crate::{Isa, Result, memory};

/// The neighbouring points that are read together.
pub(super) const GROUP: usize = 8;
/// The greatest squared length of a tap.
pub(super) const MAX_SQUARE: i8 = 11;

/// Every tap, nearest first.
static TAPS: LazyLock<Vec<Tap>> = LazyLock::new(|| {
    let offsets = (0..343).map(|i: i16| [i % 7, i / 7 % 7, i / 49].map(|it| it as i8 - 3));
    let mut taps: Vec<Tap> = offsets
        .flat_map(|offset| [false, true].map(|is_one_sided| Tap { offset, is_one_sided }))
        .filter(|tap| square(tap) <= if tap.is_one_sided { 3 } else { MAX_SQUARE })
        .filter(|tap| tap.is_one_sided || tap.offset > [0; 3])
        .collect();
    taps.sort_by_key(|tap| (square(tap), tap.is_one_sided));
    taps
});

fn square(tap: &Tap) -> i8 {
    tap.offset.iter().map(|it| it * it).sum()
}

/// Every tap that `class` can use, up to a squared length or along one axis, nearest first.
pub(super) fn candidates(class: &Class, max_square: i8) -> Vec<Tap> {
    let is_straight = |tap: &Tap| tap.offset.iter().filter(|&&it| it != 0).count() == 1;
    let near = TAPS.iter().copied().filter(|tap| square(tap) <= max_square || is_straight(tap));
    near.filter(|&tap| tap.suits(class.number) && class.can_use(tap)).collect()
}

/// Those of `candidates` up to a squared length.
pub(super) fn within(candidates: &[Tap], max_square: i8) -> &[Tap] {
    &candidates[..candidates.partition_point(|tap| square(tap) <= max_square)]
}

/// [`GROUP`] points in a row, of which the first `len` exist.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub(super) point: [usize; 3],
    pub(super) cell: usize,
    /// The compact place.
    pub(super) at: usize,
    pub(super) len: usize,
}

/// At most `count` groups, spread over `class`.
pub(super) fn groups(class: &Class, count: usize) -> Vec<Group> {
    let [width, height, depth] = class.count;
    let per_row = width.div_ceil(GROUP);
    let group = |number: u64| {
        let (x, row) = (number as usize % per_row * GROUP, number as usize / per_row);
        let point = [x, row % height, row / height];
        Group { point, cell: class.cell(point), at: row * width + x, len: GROUP.min(width - x) }
    };
    spread_apart(count, (per_row * height * depth) as u64).map(group).collect()
}

/// A column of numbers for each tap, with a row for each point.
#[derive(Default)]
pub(super) struct Points {
    /// They start at a cache line, so that no vector load needs two.
    columns: Vec<f32>,
    start: usize,
    /// What is to be predicted.
    pub(super) target: Vec<f32>,
    /// 1 for a row that is a point with a token, else 0.
    pub(super) counts: Vec<f32>,
    rows: usize,
}

impl Points {
    /// Makes room for so many `groups` and `taps`.
    /// What rows hold that are no points means nothing, but is finite.
    pub(super) fn reset(&mut self, groups: usize, taps: usize) -> Result<()> {
        self.rows = (groups * GROUP).next_multiple_of(WAYS);
        memory::room(&mut self.columns, self.rows * taps + WAYS)?;
        self.start = self.columns.as_ptr().addr().wrapping_neg() % 64 / size_of::<f32>();
        self.columns[self.start..]
            .chunks_exact_mut(self.rows)
            .take(taps)
            .for_each(|it| it[groups * GROUP..].fill(0.0));
        for vector in [&mut self.target, &mut self.counts] {
            vector.clear();
            vector.resize(self.rows, 0.0);
        }
        Ok(())
    }

    pub(super) fn column(&self, tap: usize) -> &[f32] {
        &self.columns[self.start + tap * self.rows..][..self.rows]
    }

    /// The sum of `term` over `vector` and each of these columns.
    pub(super) fn sums(
        &self,
        isa: Isa,
        taps: &[usize],
        vector: &[f32],
        term: impl Fn(f32, f32) -> f32 + Copy,
    ) -> Vec<f64> {
        let mut found = Vec::with_capacity(taps.len() + 3);
        for four in taps.chunks(4) {
            let columns = std::array::from_fn(|i| self.column(four[i.min(four.len() - 1)]));
            found.extend(sums::<4>(isa, columns, vector, term));
        }
        found.truncate(taps.len());
        found
    }

    pub(super) fn column_mut(&mut self, tap: usize) -> &mut [f32] {
        &mut self.columns[self.start + tap * self.rows..][..self.rows]
    }

    /// Fills the rows of `groups`, from `first` on, with what `number` makes of the two cells that each
    /// tap reads. It is also given the cell that the nearest tap reads.
    pub(super) fn read<T: Copy>(
        &mut self,
        isa: Isa,
        (cells, reach): (&[T], &[[usize; 2]]),
        (first, groups): (usize, &[Group]),
        number: impl Fn([T; 3]) -> f32,
    ) {
        let rows = self.rows;
        let (columns, nearest) = (&mut self.columns[self.start + first * GROUP..], reach[0][0]);
        vectorised(
            isa,
            #[inline(always)]
            move || {
                // The taps of one group read the same few cache lines.
                for (row, group) in (0..).step_by(GROUP).zip(groups) {
                    let cells = &cells[group.cell..];
                    let near = piece::<_, GROUP>(cells, nearest);
                    for (tap, &[a, b]) in reach.iter().enumerate() {
                        let (a, b) = (piece::<_, GROUP>(cells, a), piece::<_, GROUP>(cells, b));
                        let mut out = [0.0; GROUP];
                        for i in 0..GROUP {
                            out[i] = number([a[i], b[i], near[i]]);
                        }
                        *piece_mut(columns, tap * rows + row) = out;
                    }
                }
            },
        );
    }
}
