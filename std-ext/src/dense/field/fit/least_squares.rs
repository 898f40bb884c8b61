//! Dot products and small linear systems, in a fixed order of operations.

use apexz_core::low_level::dense::field::widely_vectorised;

use crate::Isa;

/// Vectors have a multiple of this many numbers.
pub(super) const WAYS: usize = 16;

/// The sum of `term` over pairs of `vector` and each of `columns`. Several keep the adders busy.
pub(super) fn sums<const N: usize>(
    isa: Isa,
    columns: [&[f32]; N],
    vector: &[f32],
    term: impl Fn(f32, f32) -> f32,
) -> [f64; N] {
    let vector = vector.as_chunks::<WAYS>().0;
    let columns = columns.map(|it| it.as_chunks::<WAYS>().0);
    widely_vectorised(
        isa,
        #[inline(always)]
        move || {
            let (mut sums, mut columns) = ([[0f32; WAYS]; N], columns);
            columns.iter_mut().for_each(|it| *it = &it[..vector.len()]);
            for (at, b) in vector.iter().enumerate() {
                for column in 0..N {
                    let a = columns[column][at];
                    for i in 0..WAYS {
                        sums[column][i] += term(a[i], b[i]);
                    }
                }
            }
            let mut totals = [0.0; N];
            for (total, sums) in totals.iter_mut().zip(sums) {
                let four = |i: usize| (sums[i] + sums[i + 8]) + (sums[i + 4] + sums[i + 12]);
                *total = ((four(0) + four(2)) + (four(1) + four(3))).into();
            }
            totals
        },
    )
}

pub(super) fn sum(isa: Isa, a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f64 {
    sums(isa, [a], b, term)[0]
}

pub(super) fn dot(isa: Isa, a: &[f32], b: &[f32]) -> f64 {
    sum(isa, a, b, |a, b| a * b)
}

/// Sets each of `out` to `combine` of itself and the same number of `other`.
pub(super) fn update(isa: Isa, out: &mut [f32], other: &[f32], combine: impl Fn(f32, f32) -> f32) {
    widely_vectorised(
        isa,
        #[inline(always)]
        move || {
            for (out, &other) in out.iter_mut().zip(other) {
                *out = combine(*out, other);
            }
        },
    );
}

/// A least-squares problem whose columns are taken one at a time: a Cholesky factor in the making.
pub(super) struct Factor {
    /// For each column, its squared length and its product with the target, less what the columns
    /// that were taken explain.
    lengths: Vec<f64>,
    products: Vec<f64>,
    /// Below this, the rest of a column's length is rounding.
    floors: Vec<f64>,
    /// For each column that was taken: its number, its row of the factor, and its share of the target.
    rows: Vec<(usize, Vec<f64>, f64)>,
}

impl Factor {
    pub(super) fn new(lengths: Vec<f64>, products: Vec<f64>) -> Self {
        let floors = lengths.iter().map(|length| length * 2e-6).collect();
        Self { lengths, products, floors, rows: Vec::new() }
    }

    /// The column that would shrink the squared error most, and by how much.
    pub(super) fn best(&self) -> Option<(usize, f64)> {
        let (mut best, mut most) = (None, 0.0);
        for (column, ((length, product), floor)) in
            self.lengths.iter().zip(&self.products).zip(&self.floors).enumerate()
        {
            if length > floor && product * product > most * length {
                (best, most) = (Some(column), product * product / length);
            }
        }
        best.map(|column| (column, most))
    }

    /// Takes `column`, which has a gain. `row` is its product with each.
    pub(super) fn take(&mut self, column: usize, mut row: Vec<f64>) {
        let pivot = self.lengths[column].sqrt();
        for (_, earlier, _) in &self.rows {
            let own = earlier[column];
            row.iter_mut().zip(earlier).for_each(|(it, other)| *it -= own * other);
        }
        row.iter_mut().for_each(|it| *it *= 1.0 / pivot);
        row[column] = pivot;
        let share = self.products[column] / pivot;
        for (other, part) in row.iter().enumerate() {
            self.lengths[other] -= part * part;
            self.products[other] -= part * share;
        }
        self.lengths[column] = 0.0;
        self.rows.push((column, row, share));
    }

    /// The columns that were taken, and their coefficients. Each is passed through `round` as it is
    /// found, so that those found later make up for that.
    pub(super) fn solve(&self, round: impl Fn(f64) -> f64) -> Vec<(usize, f64)> {
        let mut solution: Vec<(usize, f64)> = Vec::new();
        for (column, row, share) in self.rows.iter().rev() {
            let later: f64 =
                solution.iter().map(|&(other, coefficient)| row[other] * coefficient).sum();
            solution.push((*column, round((share - later) / row[*column])));
        }
        solution.reverse();
        solution
    }
}
