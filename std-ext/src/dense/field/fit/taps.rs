//! Chooses the taps of a prediction, and their weights.

use apexz_core::low_level::dense::field::{Class, Filter, MAX_TAPS, Tap, WEIGHT_BITS, WEIGHT_SUM};

use super::least_squares::{Factor, dot, sum, update};
use super::points::Points;
use crate::Isa;

/// The bits that a tap takes in the model.
const TAP_BITS: f64 = 10.0 + WEIGHT_BITS as f64;

/// Cubic interpolation along each new axis of `class`, with the nearest taps for a context.
pub(super) fn cubic(class: &Class, candidates: &[Tap]) -> Filter {
    let axes: Vec<usize> = (0..3).filter(|axis| class.new_axes() >> axis & 1 != 0).collect();
    let mut filter = Filter { len: 2 * axes.len(), ..linear(candidates) };
    let along =
        |(distance, weight): (i8, i16)| axes.iter().map(move |&axis| (axis, distance, weight));
    for (i, (axis, distance, weight)) in
        [(1, 576), (3, -64)].into_iter().flat_map(along).enumerate()
    {
        filter.taps[i].offset[axis] = distance;
        filter.weights[i] = weight / axes.len() as i16;
    }
    filter.weights[0] += WEIGHT_SUM - filter.weights.iter().sum::<i16>();
    filter
}

/// The default filter, with the nearest taps for a context.
pub(super) fn linear(candidates: &[Tap]) -> Filter {
    let mut nearest = candidates.iter().filter(|tap| !tap.is_one_sided).copied().cycle();
    Filter { context: [(); _].map(|()| nearest.next().unwrap_or_default()), ..Filter::default() }
}

/// Fits a prediction to `points`, whose columns are the sums that `candidates` read and whose target is
/// twice the integer.
///
/// Each point stands for `share` of the array's. Errors below `step` cost little.
pub(super) fn fit(
    isa: Isa,
    points: &mut Points,
    candidates: &[Tap],
    (share, step): (f64, u8),
) -> Filter {
    let counts = points.counts.clone();
    let count = dot(isa, &counts, &counts);
    let miss = |tap: usize| {
        let mut misses = points.target.clone();
        update(isa, &mut misses, points.column(tap), |target, sum| target - sum);
        misses
    };
    // The first tap takes what the weights of the others leave, so they count as differences from it.
    let near =
        candidates.iter().take_while(|tap| tap.offset.iter().all(|it| it.abs() <= 1)).count();
    let costs =
        (0..near).map(|tap| (sum(isa, &miss(tap), &counts, |miss, count| miss.abs() * count), tap));
    let first = costs.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |it| it.1);
    let (target, base) = (miss(first), points.column(first).to_vec());
    (0..candidates.len())
        .for_each(|tap| update(isa, points.column_mut(tap), &base, |sum, base| sum - base));

    let problem = Problem { isa, points, target, count, step };
    let all: Vec<usize> = (0..candidates.len()).collect();
    // A tap must pay for its bits, and explain more than chance would.
    let least_gain = (TAP_BITS / share).max(4.0);
    let terms = problem.solve(&problem.solve(&[], &all, least_gain), &all, least_gain);
    let chosen: Vec<usize> = terms.iter().map(|it| it.0).collect();
    let terms = problem.solve(&terms, &chosen, 0.0);

    let mut filter = Filter::default();
    filter.taps[0] = candidates[first];
    for (tap, coefficient) in terms.into_iter().filter(|it| it.1 != 0.0) {
        let weight = (coefficient * f64::from(WEIGHT_SUM)) as i16;
        (filter.taps[filter.len], filter.weights[filter.len]) = (candidates[tap], weight);
        (filter.weights[0], filter.len) = (filter.weights[0] - weight, filter.len + 1);
    }
    filter
}

struct Problem<'a> {
    isa: Isa,
    points: &'a Points,
    target: Vec<f32>,
    count: f64,
    step: u8,
}

impl Problem<'_> {
    /// Takes the best of `taps` one after another, while each gains more than `least_gain` mean squares.
    ///
    /// The bits of a residual grow with its logarithm and not with its square, so points count the
    /// less the further that the `earlier` terms miss them.
    fn solve(
        &self,
        earlier: &[(usize, f64)],
        taps: &[usize],
        least_gain: f64,
    ) -> Vec<(usize, f64)> {
        let Self { isa, points, ref target, count, step } = *self;
        let mut weights = target.clone();
        for &(tap, coefficient) in earlier {
            update(isa, &mut weights, points.column(tap), |miss, sum| {
                miss - coefficient as f32 * sum
            });
        }
        let mean = sum(isa, &weights, &points.counts, |miss, count| miss.abs() * count) / count;
        let floor = (f64::from(step) * f64::from(step) + mean * mean) as f32;
        update(isa, &mut weights, &points.counts, |miss, count| {
            count / (miss * miss + floor).sqrt()
        });
        let weighted = |vector: &[f32]| {
            let mut out = vector.to_vec();
            update(isa, &mut out, &weights, |it, weight| it * weight * weight);
            out
        };

        let (weighted_target, column) = (weighted(target), |i: usize| points.column(taps[i]));
        let length =
            |vector: &[f32]| sum(isa, vector, &weights, |it, weight| (it * weight) * (it * weight));
        let mut factor = Factor::new(
            (0..taps.len()).map(|i| length(column(i))).collect(),
            (0..taps.len()).map(|i| dot(isa, column(i), &weighted_target)).collect(),
        );
        let mut error = length(target);
        for _ in 1..MAX_TAPS {
            let best = (0..taps.len())
                .rev()
                .map(|i| (factor.gain(i), i))
                .max_by(|a, b| a.0.total_cmp(&b.0));
            let Some((gain, best)) =
                best.filter(|it| it.0 > 0.0 && it.0 * count > least_gain * error)
            else {
                break;
            };
            let weighted_best = weighted(column(best));
            factor.take(best, |other| dot(isa, column(other), &weighted_best));
            error -= gain;
        }
        let (sum, most) = (f64::from(WEIGHT_SUM), f64::from((1 << (WEIGHT_BITS - 1)) - 1));
        let round = |coefficient: f64| (coefficient * sum).round().clamp(-most, most) / sum;
        factor.solve(round).into_iter().map(|(i, coefficient)| (taps[i], coefficient)).collect()
    }
}
