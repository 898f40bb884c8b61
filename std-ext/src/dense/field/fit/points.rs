//! The points of a pass that its filter is fitted to, and what each possible tap reads for them.

use apexz_core::low_level::dense::field::{Class, Tap, piece, piece_mut, vectorised};

use super::least_squares::WAYS;
use crate::dense::field::sample::spread_apart;
use crate::{Isa, Result, memory};

/// The neighbouring points that are read together.
pub(super) const GROUP: usize = 8;
/// The greatest squared length of a tap.
const MAX_SQUARE: i8 = 11;

/// Every tap that `class` can use, nearest first.
pub(super) fn candidates(class: &Class, max_square: i8) -> Vec<Tap> {
    let offsets = (0..343).map(|i: i16| [i % 7, i / 7 % 7, i / 49].map(|it| it as i8 - 3));
    let square = |offset: [i8; 3]| offset.iter().map(|it| it * it).sum::<i8>();
    let mut taps: Vec<Tap> = (offsets
        .filter(|&offset| square(offset) <= max_square.min(MAX_SQUARE)))
    .flat_map(|offset| [false, true].map(|is_one_sided| Tap { offset, is_one_sided }))
    .filter(|tap| if tap.is_one_sided { square(tap.offset) <= 3 } else { tap.offset > [0; 3] })
    .filter(|&tap| tap.suits(class.number) && class.can_use(tap))
    .collect();
    taps.sort_by_key(|tap| (square(tap.offset), tap.is_one_sided));
    taps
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
    columns: Vec<f32>,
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
        memory::room(&mut self.columns, self.rows * taps)?;
        self.columns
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
        &self.columns[tap * self.rows..][..self.rows]
    }

    pub(super) fn column_mut(&mut self, tap: usize) -> &mut [f32] {
        &mut self.columns[tap * self.rows..][..self.rows]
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
        let (columns, nearest) = (&mut self.columns[first * GROUP..], reach[0][0]);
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
