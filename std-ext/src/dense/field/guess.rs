//! Guesses the shape of an array that was given as one axis, and tries what that would gain.

use apexz_core::dense::field::{Bound, Promise};

use super::compress::compress;
use super::input::Input;
use super::options::Options;
use super::sample::probes;
use crate::Result;

/// The most values that are looked at, and the most of those that are compressed if fewer rows will do.
const WINDOW_LEN: u64 = 1 << 23;
const TRIAL_LEN: u64 = 1 << 21;
/// So many lengths of a row are tried, since a plane or a wave in the data can look like one.
const ROWS_TRIED: usize = 2;
/// By so many bits a value must be nearer to its neighbours at a stride than at those beside it.
const MARGIN: f64 = 0.1;
/// A smaller share of the size is not worth telling.
const LEAST_SAVING: f64 = 0.03;

/// A shape that suits an array better than one axis does.
#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    /// Slowest first. The first may stand for several.
    pub dims: Vec<u64>,
    /// The share of the size that it saves on a sample.
    pub saving: f64,
}

/// A better shape for `input`, which has one axis, and was compressed with `options` under `promise`.
pub fn guess_dims(input: Input<'_>, options: &Options, promise: Promise) -> Result<Option<Guess>> {
    let (len, mut buf) = (input.shape().len(), Vec::new());
    let count = len.min(WINDOW_LEN);
    let start = (len - count) / 2;
    let window =
        Window { bytes: input.bytes(start, count as usize, &mut buf)?, start, input, promise };
    // A share of the sample's range would be another bound.
    let bound = promise.max_error.map_or(promise.bound, Bound::Absolute);
    let (options, mut best) = (Options { bound, ..options.clone() }, None::<Guess>);
    for row in window.next_strides(1).take(ROWS_TRIED) {
        let plane = window.next_strides(row).next();
        let guess = window.try_shape(row, plane, &options)?;
        if guess.saving >= best.as_ref().map_or(LEAST_SAVING, |best| best.saving) {
            best = Some(guess);
        }
    }
    Ok(best)
}

/// Some consecutive values of an array.
struct Window<'a> {
    input: Input<'a>,
    bytes: &'a [u8],
    /// The number of the first.
    start: u64,
    promise: Promise,
}

impl Window<'_> {
    fn count(&self) -> u64 {
        (self.bytes.len() / self.input.element().size()) as u64
    }

    /// Compresses a sample as one axis, and with these strides.
    fn try_shape(&self, row: u64, plane: Option<u64>, options: &Options) -> Result<Guess> {
        let (element, slab) = (self.input.element(), plane.unwrap_or(row));
        let dims_of = |len: u64| match plane {
            Some(plane) => vec![len / plane, plane / row, row],
            None => vec![len / row, row],
        };
        // The sample starts where a slab of the array does.
        let skipped = self.start.next_multiple_of(slab) - self.start;
        let taken = (self.count() - skipped).min(TRIAL_LEN.max(17 * slab)) / slab * slab;
        let size = element.size();
        let bytes = &self.bytes[skipped as usize * size..][..taken as usize * size];
        let sample = Input::raw(&bytes, element)?;
        let [flat, shaped] =
            [compress(sample, options)?, compress(sample.dims(&dims_of(taken))?, options)?];
        let saving = 1.0 - shaped.len() as f64 / flat.len() as f64;
        Ok(Guess { dims: dims_of(self.input.shape().len()), saving })
    }

    /// What the stride of the axis after the one with this `stride` may be, smoothest first.
    ///
    /// It divides the array, and values are nearer to their neighbours there than a little before
    /// and after. So are they at its multiples, which are left out.
    fn next_strides(&self, stride: u64) -> impl Iterator<Item = u64> {
        let rest = self.input.shape().len() / stride;
        let lens = (2..=self.count() / 3 / stride).filter(|&len| rest.is_multiple_of(len));
        let is_trough = |&len: &u64| {
            let aside = (len / 4).clamp(1, 16);
            [len - aside, len + aside]
                .iter()
                .all(|it| self.lead(len * stride, it * stride) > MARGIN)
        };
        let mut troughs = Vec::from_iter(lens.filter(is_trough).map(|len| len * stride));
        std::iter::from_fn(move || {
            let smoother = |best, other| if self.lead(other, best) > 0.0 { other } else { best };
            let best = troughs.iter().copied().reduce(smoother)?;
            troughs.retain(|trough| !trough.is_multiple_of(best));
            Some(best)
        })
    }

    /// The bits by which the second differences at `stride` are smaller than those at the `other`.
    fn lead(&self, stride: u64, other: u64) -> f64 {
        let (element, reach) = (self.input.element(), stride.max(other));
        let value = |at: u64| {
            let value =
                element.read_le(&self.bytes[at as usize * element.size()..][..element.size()]);
            if Some(value) == self.promise.fill { f64::NAN } else { value }
        };
        let bend = |at: u64, stride: u64| {
            let difference = value(at - stride) - 2.0 * value(at) + value(at + stride);
            difference.abs() + self.promise.max_error.unwrap_or(0.0)
        };
        let inside = self.count().saturating_sub(2 * reach);
        let places = probes(if inside > 0 { 2048 } else { 0 }, 1, inside.max(1))
            .1
            .into_iter()
            .map(|at| at + reach);
        let leads = places.map(|at| (bend(at, other) / bend(at, stride)).log2().clamp(-2.0, 2.0));
        // Exceptions tell nothing, and nor does a plateau.
        let (sum, count) = leads
            .filter(|it| it.abs() > 0.0)
            .fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
        sum / f64::max(count, 256.0)
    }
}
