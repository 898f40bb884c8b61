//! Holds restored values against their originals.

use apexz_core::dense::field::{Bound, Header, Promise};
use apexz_core::low_level::dense::field::{Format, with_format};
use bytemuck::cast_slice;

use super::input::Input;
use super::window::Window;
use crate::{Error, Result};

/// The values that are fetched at a time.
const PIECE: usize = 1 << 18;

/// The errors of a round trip. NaN, infinities and the fill value count only in `lost`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// The largest error. It is infinite if a finite value came back as NaN or an infinity.
    pub max_error: f64,
    /// The largest error as a share of its value's magnitude. It is infinite if a zero has moved.
    pub max_pointwise_error: f64,
    /// The peak signal-to-noise ratio in dB. It is infinite without an error.
    pub psnr: f64,
    /// The NaN, infinite and fill values that did not come back bit for bit.
    pub lost: u64,
    /// Whether all that the file promises holds for this original.
    pub is_kept: bool,
}

/// A comparison in the making.
pub(super) struct Comparer<'a> {
    original: Input<'a>,
    promise: Option<Promise>,
    done: u64,
    buf: Vec<u8>,
    found: Comparison,
    /// The extremes of the originals and of the restored values.
    ranges: [(f64, f64); 2],
    /// Errors count in `unit`, so that their squares neither overflow nor vanish.
    unit: f64,
    squares: f64,
    count: u64,
}

impl<'a> Comparer<'a> {
    pub(super) fn new(
        header: &Header,
        promise: Option<Promise>,
        original: Input<'a>,
    ) -> Result<Self> {
        let (found, wanted) =
            ((original.shape().len(), original.element()), (header.shape.len(), header.element));
        if found != wanted {
            return Err(Error::Invalid(format!(
                "the original has {} values of type {}, but the archive has {} of type {}",
                found.0, found.1, wanted.0, wanted.1
            )));
        }
        let unit = promise.and_then(|it| it.max_error).filter(|it| it.is_normal()).unwrap_or(1.0);
        let (ranges, (done, buf, found, squares, count)) =
            ([(f64::INFINITY, f64::NEG_INFINITY); 2], Default::default());
        Ok(Self { original, promise, done, buf, found, ranges, unit, squares, count })
    }

    /// Takes the next little-endian values.
    pub(super) fn push(&mut self, restored: &[u8]) -> Result<()> {
        let (element, mut buf) = (self.original.element(), std::mem::take(&mut self.buf));
        for restored in restored.chunks(PIECE * element.size()) {
            let (input, count) = (self.original, restored.len() / element.size());
            let original = input.bytes(self.done, count, &mut buf)?;
            with_format!(element, T => self.add::<T>(cast_slice(original), cast_slice(restored)));
            self.done += count as u64;
        }
        self.buf = buf;
        Ok(())
    }

    fn add<T: Format>(&mut self, original: &[T::Stored], restored: &[T::Stored]) {
        let (window, found) =
            (Window::ordinary(self.promise.and_then(|it| it.fill)), &mut self.found);
        for (&original, &restored) in original.iter().zip(restored) {
            let (x, y) = (T::widen(original), T::widen(restored));
            if !window.holds(x) {
                found.lost += u64::from(original != restored);
                continue;
            }
            let error = if y.is_nan() { f64::INFINITY } else { (x - y).abs() };
            found.max_error = found.max_error.max(error);
            found.max_pointwise_error = found.max_pointwise_error.max(error / x.abs());
            for (range, value) in self.ranges.iter_mut().zip([x, y]) {
                *range = (range.0.min(value), range.1.max(value));
            }
            self.squares += (error / self.unit) * (error / self.unit);
            self.count += 1;
        }
    }

    pub(super) fn finish(self) -> Comparison {
        let ([(min, max), restored], found) = (self.ranges, self.found);
        let half_rmse = (self.squares / self.count.max(1) as f64).sqrt() / 2.0 * self.unit;
        let psnr = if half_rmse > 0.0 {
            20.0 * ((max / 2.0 - min / 2.0) / half_rmse).log10()
        } else {
            f64::INFINITY
        };
        let holds = |promise: Promise| {
            promise.max_error.is_none_or(|most| found.max_error <= most)
                && match promise.bound {
                    Bound::Psnr(decibels) => psnr >= decibels,
                    Bound::Pointwise(share) => found.max_pointwise_error <= share,
                    _ => true,
                }
        };
        let is_in_range = restored.0 >= min && restored.1 <= max;
        Comparison {
            psnr,
            is_kept: found.lost == 0 && is_in_range && self.promise.is_none_or(holds),
            ..found
        }
    }
}
