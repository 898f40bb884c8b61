//! Chooses the taps of a context.

use apexz_core::low_level::dense::field::{CONTEXT_TAPS, Tap};

use super::least_squares::{dot, update};
use super::points::Points;
use crate::Isa;

/// The taps whose sum best follows the target, if any does. The columns of `points` are the activities
/// that `candidates` read, and the target is the points' own.
pub(super) fn fit(
    isa: Isa,
    points: &mut Points,
    candidates: &[Tap],
) -> Option<[Tap; CONTEXT_TAPS]> {
    let (counts, mut target) = (points.counts.clone(), points.target.clone());
    let count = dot(isa, &counts, &counts);
    let centre = |vector: &mut [f32]| {
        let mean = (dot(isa, vector, &counts) / count) as f32;
        update(isa, vector, &counts, |it, count| (it - mean) * count);
    };
    centre(&mut target);
    // For each tap, what it would add to the covariance of the sum with the target, and to its variance.
    let mut adds: Vec<(f64, f64)> = (0..candidates.len())
        .map(|tap| {
            let column = points.column_mut(tap);
            centre(column);
            (dot(isa, column, &target), dot(isa, column, column))
        })
        .collect();
    let (mut covariance, mut variance, mut taps) = (0.0, 0.0, [Tap::default(); CONTEXT_TAPS]);
    for tap in &mut taps {
        let score = |it: &(f64, f64)| (covariance + it.0) / (variance + it.1 + 1.0).sqrt();
        let best =
            (0..adds.len()).rev().max_by(|&a, &b| score(&adds[a]).total_cmp(&score(&adds[b])))?;
        (covariance, variance, *tap) =
            (covariance + adds[best].0, variance + adds[best].1, candidates[best]);
        for (other, add) in adds.iter_mut().enumerate() {
            add.1 += 2.0 * dot(isa, points.column(other), points.column(best));
        }
    }
    (covariance > 0.0).then_some(taps)
}
