//! Turns a selection into runs through the stored array, and copies them out of decoded tiles.

use super::select::{Axis, Selection};
use super::shape::MAX_RANK;

/// Evenly spaced stored values, and their evenly spaced places in the output.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// The number of the first value.
    pub start: u64,
    /// The distance to the next.
    pub step: u64,
    /// How many there are.
    pub count: u64,
    /// The place of the first.
    pub out_at: usize,
    /// The distance to the place of the next.
    pub out_step: isize,
}

impl Run {
    /// The one position of an axis that the array lacks.
    pub(crate) const SINGLE: Self = Self { start: 0, step: 1, count: 1, out_at: 0, out_step: 1 };

    /// Drops its first `count` values.
    #[inline]
    pub fn skip(&mut self, count: u64) {
        self.start += count * self.step;
        self.count -= count;
        self.out_at = self.out_at.wrapping_add_signed(count as isize * self.out_step);
    }

    /// If the run goes on with a whole tile, in order, takes that and returns its place in `out`.
    #[inline]
    pub(crate) fn take_whole_tile<'o, F, const TILE: usize>(
        &mut self,
        out: &'o mut [F],
    ) -> Option<&'o mut [F; TILE]> {
        let is_dense = self.step == 1 && self.out_step == 1;
        if !is_dense || self.count < TILE as u64 || !self.start.is_multiple_of(TILE as u64) {
            return None;
        }
        let place = out[self.out_at..].first_chunk_mut();
        self.skip(TILE as u64);
        place
    }

    /// Takes the values that lie in the tile where the run starts, copying them to `out`.
    pub(crate) fn take_from_tile<F: Copy, const TILE: usize>(
        &mut self,
        tile: &[F; TILE],
        out: &mut [F],
    ) {
        let rest = &tile[(self.start % TILE as u64) as usize..];
        let step = self.step.min(TILE as u64) as usize;
        let count = self.count.min(rest.len().div_ceil(step) as u64) as usize;
        self.copy(rest, count, out);
        self.skip(count as u64);
    }

    /// Copies its first `count` values to `out`. It starts at the front of `values`.
    #[inline]
    pub fn copy<F: Copy>(&self, values: &[F], count: usize, out: &mut [F]) {
        if self.step == 1 && self.out_step == 1 {
            out[self.out_at..][..count].copy_from_slice(&values[..count]);
        } else {
            for i in 0..count {
                let value = values[i * self.step as usize];
                out[self.out_at.wrapping_add_signed(i as isize * self.out_step)] = value;
            }
        }
    }
}

/// The values of `selection`, as runs that ascend through the stored array. There must be some.
pub fn stored_runs(selection: &Selection) -> impl Iterator<Item = Run> + use<> {
    selection.runs()
}

impl Selection {
    /// Each axis as a run of its own, fastest first. Starts and places add up across them.
    pub(crate) fn axis_runs(&self) -> [Run; MAX_RANK] {
        let rank = self.parent.dims().len();
        let mut axes = [Run::SINGLE; MAX_RANK];
        let mut stride = 1;
        for (i, run) in axes[..rank].iter_mut().enumerate() {
            let number = if self.parent.is_fortran_order() { i } else { rank - 1 - i };
            let Axis { first, step, count, .. } = self.axes[number];
            let out_stride: u64 = self.axes[number + 1..].iter().map(|axis| axis.count).product();
            // A backward axis is read forward, and fills its part of the result from the end.
            let skipped = if step < 0 { count - 1 } else { 0 };
            *run = Run {
                start: (first + step * skipped as i64) as u64 * stride,
                step: step.unsigned_abs() * stride,
                count,
                out_at: (skipped * out_stride) as usize,
                out_step: step.signum() as isize * out_stride as isize,
            };
            stride *= self.parent.dims()[number];
        }
        axes
    }

    /// The selected values, as runs that ascend through the stored array. There must be some.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Run> + use<> {
        // Axes that continue the fastest one, in the file and in the result, lengthen its runs.
        let [mut inner, mut outer @ ..] = self.axis_runs();
        for axis in &mut outer {
            let out_span = inner.out_step * inner.count as isize;
            if inner.count == 1 {
                (inner.step, inner.out_step) = (axis.step, axis.out_step);
            } else if axis.step != inner.step * inner.count || axis.out_step != out_span {
                break;
            }
            inner.count *= core::mem::replace(&mut axis.count, 1);
        }

        let runs = outer.iter().map(|axis| axis.count).product();
        (0..runs).map(move |mut number: u64| {
            outer.into_iter().fold(inner, |run, mut axis| {
                if axis.count > 1 {
                    let position = number % axis.count;
                    number /= axis.count;
                    axis.skip(position);
                }
                Run { start: run.start + axis.start, out_at: run.out_at + axis.out_at, ..run }
            })
        })
    }
}
