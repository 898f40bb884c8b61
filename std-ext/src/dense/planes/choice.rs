//! Chooses a block's deltas, and the planes that are worth coding, from a sample of its values.
//!
//! The GPU's encoder makes the same choices, in `kernels/dense/planes/encode/choice.cuh`.

use std::array::from_fn;

use apexz_core::low_level::dense::planes::{MAX_DELTAS, Transform, Word};

use super::plan::Plan;
use crate::entropy::entropy;

/// The most values in a sample.
pub const SAMPLE_VALUES: usize = 2048;
/// It is made of runs of this many.
pub const RUN_LEN: usize = 32;
/// Moves each run by a different amount, so that they do not all lie in the same columns.
pub const SKEW: usize = 157;
/// A delta must save one part in this many. Undoing it takes time.
pub const DELTA_GAIN: usize = 256;
/// So must a plane's entropy in the sample. Random bytes seem to save one in 90.
pub const SAMPLE_GAIN: usize = 48;

/// A transform, and the entropy of each plane of the sample under it, in bytes.
pub(super) struct Choice<const W: usize> {
    pub(super) transform: Transform,
    entropies: [usize; W],
    sampled: usize,
}

impl<const W: usize> Choice<W> {
    /// Adds the best delta for as long as one pays.
    pub(super) fn best<T: Word<W>>(plan: &Plan, values: &[[u8; W]]) -> Self {
        let (is_rotated, all_strides) = (plan.is_rotated, [0; MAX_DELTAS]);
        let mut best =
            Self::new::<T>(Transform { width: W, is_rotated, deltas: 0, all_strides }, values);
        for deltas in 1..=MAX_DELTAS {
            let mut transform = Transform { is_rotated: false, deltas, ..best.transform };
            let strides =
                plan.strides.into_iter().filter(|stride| (1..values.len()).contains(stride));
            let trials = strides.map(|stride| {
                transform.all_strides[deltas - 1] = stride;
                Self::new::<T>(transform, values)
            });
            match trials.min_by_key(Self::cost) {
                Some(trial) if trial.cost() < best.cost() - best.cost() / DELTA_GAIN => {
                    best = trial
                }
                _ => break,
            }
        }
        best
    }

    fn new<T: Word<W>>(transform: Transform, values: &[[u8; W]]) -> Self {
        let (sampled, mut counts) = (values.len().min(SAMPLE_VALUES), [[0; 256]; W]);
        let gap = (values.len() / (SAMPLE_VALUES / RUN_LEN)).max(RUN_LEN);
        for run in 0..sampled.div_ceil(RUN_LEN) {
            let start = run * gap + run * SKEW % (gap - RUN_LEN + 1);
            let residuals: [T; RUN_LEN] = residuals(&transform, values, start);
            for residual in &residuals[..RUN_LEN.min(values.len() - start)] {
                (0..W).for_each(|plane| counts[plane][usize::from(residual.byte(plane))] += 1);
            }
        }
        Self { transform, entropies: counts.each_ref().map(entropy), sampled }
    }

    fn cost(&self) -> usize {
        self.entropies.iter().sum()
    }

    /// Whether rANS may shrink this plane.
    pub(super) fn is_promising(&self, plane: usize) -> bool {
        self.entropies[plane] < self.sampled - self.sampled / SAMPLE_GAIN
    }
}

/// The residuals of the values from `start` on. Those past the end mean nothing.
fn residuals<T: Word<W>, const W: usize>(
    transform: &Transform,
    values: &[[u8; W]],
    start: usize,
) -> [T; RUN_LEN] {
    let run = differences::<T, W>(values, start as isize, transform.strides());
    match transform {
        Transform { is_rotated: true, .. } => run.map(T::rotated),
        Transform { deltas: 1.., .. } => run.map(|difference| difference.plus(T::BIAS)),
        _ => run,
    }
}

/// A run of the values after the deltas with these `strides`. Outside the block, values are 0.
fn differences<T: Word<W>, const W: usize>(
    values: &[[u8; W]],
    start: isize,
    strides: &[usize],
) -> [T; RUN_LEN] {
    let Some((&stride, others)) = strides.split_first() else {
        if let Some(run) = values.get(start as usize..).and_then(<[_]>::first_chunk) {
            return run.map(T::load);
        }
        let value = |i| values.get(start.wrapping_add_unsigned(i) as usize);
        return from_fn(|i| value(i).copied().map(T::load).unwrap_or_default());
    };
    let [own, before] =
        [start, start - stride as isize].map(|at| differences::<T, W>(values, at, others));
    from_fn(|i| own[i].minus(before[i]))
}
