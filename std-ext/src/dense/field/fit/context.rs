//! Chooses the taps of a context.

use apexz_core::low_level::dense::field::{CONTEXT_TAPS, Tap};

use super::least_squares::{dot, update};
use super::points::Points;
use crate::Isa;

/// The taps whose sum best follows the target, if any does. The columns of `points` are the activities
/// that `candidates` read, and the target is the points' own.
pub(super) fn fit(isa: Isa, points: &Points, candidates: &[Tap]) -> Option<[Tap; CONTEXT_TAPS]> {
    let Points { counts, target, .. } = points;
    let count = dot(isa, counts, counts);
    let all: Vec<usize> = (0..candidates.len()).collect();
    let means = Vec::from_iter(
        points.sums(isa, &all, counts, |a, b| a * b).into_iter().map(|it| it / count),
    );
    // The covariance of each column with a vector, which is centred on the way.
    let covariances = |vector: &[f32], mean: f64| {
        let mut centred = vector.to_vec();
        update(isa, &mut centred, counts, |it, count| (it - mean as f32) * count);
        points.sums(isa, &all, &centred, |a, b| a * b)
    };
    // For each tap, what it would add to the covariance of the sum with the target, and to its variance.
    let gains = covariances(target, dot(isa, target, counts) / count);
    let mut costs = points.sums(isa, &all, counts, |it, count| it * count * it);
    costs.iter_mut().zip(&means).for_each(|(it, mean)| *it = (*it - mean * mean * count).max(0.0));
    let (mut covariance, mut variance, mut taps) = (0.0, 0.0, [Tap::default(); CONTEXT_TAPS]);
    for (i, tap) in taps.iter_mut().enumerate() {
        let score = |tap: usize| {
            ((covariance + gains[tap]) / (f64::max(variance + costs[tap], 0.0) + 1.0).sqrt(), tap)
        };
        let best = (0..all.len()).rev().map(score).max_by(|a, b| a.0.total_cmp(&b.0))?.1;
        (covariance, variance, *tap) =
            (covariance + gains[best], variance + costs[best], candidates[best]);
        if i + 1 < CONTEXT_TAPS {
            let shared = covariances(points.column(best), means[best]);
            costs.iter_mut().zip(shared).for_each(|(cost, shared)| *cost += 2.0 * shared);
        }
    }
    (covariance > 0.0).then_some(taps)
}
