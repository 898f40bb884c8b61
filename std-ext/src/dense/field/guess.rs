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
const MAX_AXES: usize = 3;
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
    let (len, element, mut buf) = (input.shape().len(), input.element(), Vec::new());
    let count = len.min(WINDOW_LEN);
    let window =
        Window { bytes: input.bytes((len - count) / 2, count as usize, &mut buf)?, input, promise };
    let mut strides = vec![1];
    while strides.len() < MAX_AXES
        && let Some(stride) = window.next_stride(strides[strides.len() - 1])
    {
        strides.push(stride);
    }
    let [.., _, row] = strides[..] else { return Ok(None) };
    let dims_of = |len: u64| {
        let inner = strides.windows(2).rev().map(|pair| pair[1] / pair[0]);
        Vec::from_iter([len / row].into_iter().chain(inner))
    };

    // The sample starts where a row of the array does. A share of its range would be another bound.
    let skipped = ((len - count) / 2).next_multiple_of(row) - (len - count) / 2;
    let taken = (count - skipped).min(TRIAL_LEN.max(17 * row)) / row * row;
    let bytes =
        &window.bytes[skipped as usize * element.size()..][..taken as usize * element.size()];
    let options = Options {
        bound: promise.max_error.map_or(promise.bound, Bound::Absolute),
        ..options.clone()
    };
    let sample = Input::raw(&bytes, element)?;
    let [flat, shaped] =
        [compress(sample, &options)?, compress(sample.dims(&dims_of(taken))?, &options)?];
    let saving = 1.0 - shaped.len() as f64 / flat.len() as f64;
    Ok((saving >= LEAST_SAVING).then(|| Guess { dims: dims_of(len), saving }))
}

/// Some consecutive values of an array.
struct Window<'a> {
    input: Input<'a>,
    bytes: &'a [u8],
    promise: Promise,
}

impl Window<'_> {
    /// The stride of the axis after the one that has this `stride`.
    ///
    /// It divides the array, and values are nearer to their neighbours there than a little before
    /// and after. So are they at its multiples, and it is the least of those.
    fn next_stride(&self, stride: u64) -> Option<u64> {
        let (rest, count) =
            (self.input.shape().len() / stride, self.bytes.len() / self.input.element().size());
        let mut lens = (2..=count as u64 / 3 / stride).filter(|&len| rest.is_multiple_of(len));
        let is_trough = |&len: &u64| {
            let aside = (len / 4).clamp(1, 16);
            [len - aside, len + aside]
                .iter()
                .all(|it| self.lead(len * stride, it * stride) > MARGIN)
        };
        let first = lens.find(is_trough)?;
        // A length that is nearly right is in the same trough.
        let near = lens.take_while(|&len| len < first + first / 2);
        let best =
            near.fold(
                first,
                |best, len| if self.lead(len * stride, best * stride) > 0.0 { len } else { best },
            );
        Some(best * stride)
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
        let inside = ((self.bytes.len() / element.size()) as u64).saturating_sub(2 * reach);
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
