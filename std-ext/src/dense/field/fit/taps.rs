//! Chooses the taps of a prediction, and their weights.

use apexz_core::low_level::dense::field::{Class, Filter, MAX_TAPS, Tap, WEIGHT_BITS, WEIGHT_SUM};

use super::least_squares::{Factor, dot, sum, update};
use super::points::{Points, within};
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
    let all: Vec<usize> = (0..candidates.len()).collect();
    // The first tap takes what the weights of the others leave, so they count as differences from it.
    let near = within(candidates, 3).len();
    let masked = points
        .target
        .iter()
        .zip(&counts)
        .map(|(&it, &count)| if count > 0.0 { it } else { f32::NAN });
    let miss =
        |sum: f32, target: f32| if (target - sum).abs() > 0.0 { (target - sum).abs() } else { 0.0 };
    let costs = points.sums(isa, &all[..near], &Vec::from_iter(masked), miss);
    let first = (0..near).min_by(|&a, &b| costs[a].total_cmp(&costs[b])).unwrap_or(0);
    let (mut target, base) = (points.target.clone(), points.column(first).to_vec());
    update(isa, &mut target, &base, |target, sum| target - sum);
    (0..candidates.len())
        .for_each(|tap| update(isa, points.column_mut(tap), &base, |sum, base| sum - base));

    let problem = Problem { isa, points, target, count, step };
    // A tap must pay for its bits, and explain more than chance would.
    let least_gain = (TAP_BITS / share).max(6.0);
    // Each solution tells the next how much each point should count.
    let mut terms = problem.solve(&problem.solve(&[], &all[..near], least_gain), &all, least_gain);
    let chosen: Vec<usize> = terms.iter().map(|it| it.0).collect();
    for _ in 0..2 {
        terms = problem.solve(&terms, &chosen, 0.0);
    }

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
        update(isa, &mut weights, &points.counts, |miss, count| count / (miss * miss + floor));
        let mut weighted = weights.clone();
        let mut products = |vector: &[f32]| {
            weighted.copy_from_slice(vector);
            update(isa, &mut weighted, &weights, |it, weight| it * weight);
            points.sums(isa, taps, &weighted, |a, b| a * b)
        };
        let square = |it: f32, weight: f32| it * weight * it;
        let mut factor = Factor::new(points.sums(isa, taps, &weights, square), products(target));
        let mut error = sum(isa, target, &weights, square);
        for _ in 1..MAX_TAPS {
            let Some((best, gain)) = factor.best().filter(|it| it.1 * count > least_gain * error)
            else {
                break;
            };
            factor.take(best, products(points.column(taps[best])));
            error -= gain;
        }
        let (sum, most) = (f64::from(WEIGHT_SUM), f64::from((1 << (WEIGHT_BITS - 1)) - 1));
        let round = |coefficient: f64| (coefficient * sum).round().clamp(-most, most) / sum;
        factor.solve(round).into_iter().map(|(i, coefficient)| (taps[i], coefficient)).collect()
    }
}
