//! Dot products and small linear systems, in a fixed order of operations.

use apexz_core::low_level::dense::field::widely_vectorised;

use crate::Isa;

/// Vectors have a multiple of this many numbers.
pub(super) const WAYS: usize = 32;

/// The sum of `term` over pairs of `a` and `b`.
pub(super) fn sum(isa: Isa, a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f64 {
    let sums = widely_vectorised(
        isa,
        #[inline(always)]
        move || {
            let mut sums = [0f32; WAYS];
            for (a, b) in a.as_chunks::<WAYS>().0.iter().zip(b.as_chunks::<WAYS>().0) {
                for i in 0..WAYS {
                    sums[i] += term(a[i], b[i]);
                }
            }
            sums
        },
    );
    let eight = |i: usize| {
        (f64::from(sums[i]) + f64::from(sums[i + 8]))
            + (f64::from(sums[i + 16]) + f64::from(sums[i + 24]))
    };
    (0..8).map(eight).sum()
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

    /// By how much taking `column` would shrink the squared error.
    pub(super) fn gain(&self, column: usize) -> f64 {
        let (length, product) = (self.lengths[column], self.products[column]);
        if length > self.floors[column] { product * product / length } else { 0.0 }
    }

    /// Takes `column`, which has a gain. `gram` gives its product with any other.
    pub(super) fn take(&mut self, column: usize, gram: impl Fn(usize) -> f64) {
        let pivot = self.lengths[column].sqrt();
        let explained =
            |other: usize| self.rows.iter().map(|it| it.1[column] * it.1[other]).sum::<f64>();
        let mut row: Vec<f64> =
            (0..self.lengths.len()).map(|other| (gram(other) - explained(other)) / pivot).collect();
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
