//! From values to integers, such that the bound holds whatever the prediction.
//!
//! An integer moves by at most half of [`MAX_STEP`] when it is coded. The unit is chosen so that this
//! distance, and the rounding to the array's type, stay within the bound.

use apexz_core::low_level::dense::field::{Format, Map, Scale, Word, nearest, widely_vectorised};

use super::input::Input;
use super::options::Options;
use super::range::Range;
use super::rounding::Rounding;
use super::sample::probes;
use super::window::Window;
use crate::{Isa, Result};

/// The greatest step of a scale that is not exact.
pub(super) const MAX_STEP: u8 = 32;
const REACH: f64 = MAX_STEP as f64 / 2.0;
/// Leaves room for the roundings in working out a unit, and for rounding twice to a type of 16 bits.
const MARGIN: f64 = 1.0 / 1024.0;
/// Keeps differences of values finite.
const HIGHEST: f64 = f64::MAX / 4.0;
/// The sums that squared errors are spread over.
const WAYS: usize = 8;

/// What the error of a value must stay below.
#[derive(Clone, Copy, Debug)]
pub(super) enum Limit {
    Absolute(f64),
    /// This share of its magnitude.
    Pointwise(f64),
}

impl Limit {
    /// A bound and a share of the magnitude, whose sum it is even after rounding.
    pub(super) fn terms(self) -> (f64, f64) {
        match self {
            Self::Absolute(bound) => (bound, 0.0),
            Self::Pointwise(share) => (0.0, share * (1.0 - 4.0 * f64::EPSILON)),
        }
    }
}

/// Turns the values in a window into integers. The others are exceptions, and are stored as they are.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quantiser {
    pub(super) scale: Scale,
    pub(super) window: Window,
    pub(super) limit: Limit,
    /// Where the integer 0 of a linear map starts. It is below the scale's `min` only on a grid.
    origin: f64,
    isa: Isa,
}

impl Quantiser {
    /// The quantiser for the values of `input` that are in `window`, whose extremes are `range`.
    pub(super) fn new<T: Format>(
        input: &Input<'_>,
        (mut window, mut range): (Window, Range),
        limit: Limit,
        options: &Options,
    ) -> Result<Self> {
        let of = |map, window, range: Range| {
            let (min, max) = range.ends().unwrap_or_default();
            let mut this = Self {
                scale: Scale { map, top: i64::MAX, min, max },
                window,
                limit,
                origin: min,
                isa: options.isa,
            };
            let highest = if this.scale.has_signs() { range.greatest() } else { max };
            this.scale.top =
                range.ends().map_or(0, |_| this.integer::<T>(map, T::narrow(highest)).max(0));
            this
        };
        if let Some(Rounding::To { step, window }) = options.rounding {
            let (low, max) = Range::of(input, window, options)?.ends().unwrap_or_default();
            let steps = |value: f64| nearest(value / step);
            let (first, top) = (steps(low) as f64 * step, steps(max) - steps(low));
            let scale = Scale { map: Map::Linear { unit: step }, top, min: first.min(max), max };
            return Ok(Self { scale, window, limit, origin: first - step / 2.0, isa: options.isa });
        }
        if let (Limit::Absolute(bound), None) = (limit, options.rounding)
            && bound >= f64::MIN_POSITIVE * 1024.0
        {
            // Beyond this, a value is better stored than predicted, or `f64` cannot count its units.
            let high = (bound * power_of_two((T::PRECISION as i32 + 6).min(45))).min(HIGHEST);
            let is_fine = range.greatest() <= high.min(bound * power_of_two(T::PRECISION as i32));
            if is_fine || !is_mostly_exact::<T>(input, window, (bound, high))? {
                if range.greatest() > high {
                    window.high = high;
                    range = Range::of(input, window, options)?;
                }
                let unit = linear_reach::<T>(bound.min(HIGHEST), range.greatest()) / REACH;
                return Ok(of(Map::Linear { unit }, window, range));
            }
        }

        // Only magnitudes are coded from here on. Zeros are far from all others, and a plateau at
        // the least value need not be at either end of the magnitudes.
        let low = T::MIN_NORMAL.max(4.0 * f64::MIN_POSITIVE);
        window = Window { low, high: HIGHEST, except: [window.except[0], range.min] };
        range = Range::of(input, window, options)?;
        let least = range.least.min(range.greatest());
        let map = match limit {
            Limit::Pointwise(share)
                if least > 0.0 && share > power_of_two(1 - T::PRECISION.min(36) as i32) =>
            {
                Map::Log { origin: exponent(least), unit: log_reach::<T>(share) / REACH }
            }
            _ => Map::Exact { origin: T::bits(T::narrow(least)) },
        };
        Ok(of(map, window, range))
    }

    /// Whether the integers must not move at all.
    pub(super) fn is_exact(&self) -> bool {
        matches!(self.scale.map, Map::Exact { .. }) || self.origin < self.scale.min
    }

    /// The integer of a value in the window. `map` is the scale's, as a constant for the compiler.
    #[inline(always)]
    fn integer<T: Format>(&self, map: Map, value: T::Stored) -> i64 {
        match map {
            Map::Linear { unit } => nearest((T::widen(value) - self.origin) * (1.0 / unit) - 0.5),
            Map::Log { origin, unit } => {
                nearest((exponent(T::widen(value).abs()) - origin) * (1.0 / unit) - 0.5)
            }
            Map::Exact { origin } => (T::bits(value) & !T::SIGN).wrapping_sub(origin) as i64,
        }
    }

    /// Fills `out` with the integers of `values`, and with −1 for each exception.
    pub(super) fn integers<T: Format, W: Word>(&self, values: &[T::Stored], out: &mut [W]) {
        #[inline(always)]
        fn run<T: Format, W: Word>(this: Quantiser, map: Map, values: &[T::Stored], out: &mut [W]) {
            let (zero, top) = (W::new(0), W::new(this.scale.top));
            for (out, &value) in out.iter_mut().zip(values) {
                // A file that changes while it is read may pass its range.
                let integer = W::new(this.integer::<T>(map, value)).max(zero).min(top);
                *out = if this.window.holds(T::widen(value)) { integer } else { W::new(-1) };
            }
        }
        widely_vectorised(
            self.isa,
            #[inline(always)]
            || match self.scale.map {
                map @ Map::Linear { .. } => run::<T, W>(*self, map, values, out),
                map @ Map::Log { .. } => run::<T, W>(*self, map, values, out),
                map @ Map::Exact { .. } => run::<T, W>(*self, map, values, out),
            },
        );
    }

    /// If every value but the `exceptions` is `restored` within the limit, the sum of the squared errors.
    /// They count in limits, so that the sum neither overflows nor vanishes.
    pub(super) fn judge<T: Format>(
        &self,
        values: &[T::Stored],
        restored: &[T::Stored],
        exceptions: &[u8],
    ) -> Option<f64> {
        let (bound, share) = self.limit.terms();
        let per_limit = if bound >= f64::MIN_POSITIVE { 1.0 / bound } else { 0.0 };
        let (values, restored, exceptions) =
            (in_chunks(values), in_chunks(restored), in_chunks(exceptions));
        let (squares, misses) = widely_vectorised(
            self.isa,
            #[inline(always)]
            move || {
                let (mut squares, mut misses) = ([0.0; WAYS], [0u64; WAYS]);
                let last = (&[values.1][..], &[restored.1][..], &[exceptions.1][..]);
                for (values, restored, exceptions) in [(values.0, restored.0, exceptions.0), last] {
                    for ((x, y), marks) in values.iter().zip(restored).zip(exceptions) {
                        for i in 0..WAYS {
                            let (x, y) = (T::widen(x[i]), T::widen(y[i]));
                            let is_coded = u64::from(marks[i]).wrapping_sub(1);
                            let error = f64::from_bits((x - y).abs().to_bits() & is_coded);
                            // The subtraction may have rounded down to the limit, but not past it.
                            misses[i] |=
                                u64::from(!((error < bound + share * x.abs()) | (error == 0.0)));
                            squares[i] += (error * per_limit) * (error * per_limit);
                        }
                    }
                }
                (squares, misses)
            },
        );
        (misses == [0; WAYS]).then(|| squares.iter().sum())
    }
}

/// The whole chunks of `items`, and the rest with zeros after it.
fn in_chunks<T: bytemuck::Pod>(items: &[T]) -> (&[[T; WAYS]], [T; WAYS]) {
    let ((chunks, rest), mut last) = (items.as_chunks(), [T::zeroed(); WAYS]);
    last[..rest.len()].copy_from_slice(rest);
    (chunks, last)
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// The inverse of the decoder's power, for a normal `magnitude`.
#[inline(always)]
fn exponent(magnitude: f64) -> f64 {
    let bits = magnitude.to_bits();
    let significand = f64::from_bits(bits & ((1 << 52) - 1) | 1f64.to_bits());
    f64::from((bits >> 52) as i32 - 1) + (3.0 * significand - 2.0).sqrt()
}

/// How far a value may move before it is rounded to `T`, if none is larger than `greatest`.
///
/// Rounding adds at most half a spacing. It also adds at most the distance itself, since the original
/// is a value of `T`.
fn linear_reach<T: Format>(bound: f64, greatest: f64) -> f64 {
    let octave = f64::from_bits(greatest.max(T::MIN_NORMAL).to_bits() & 0x7FF << 52);
    let rounding = octave * power_of_two(-(T::PRECISION as i32)) * (1.0 + MARGIN);
    let arithmetic = (greatest + bound) * power_of_two(-49);
    (bound - rounding).max(bound / 2.0 * (1.0 - MARGIN)) - arithmetic
}

/// The same for an exponent, if a value may move by `share` of itself.
fn log_reach<T: Format>(share: f64) -> f64 {
    let rounding = (1.0 + share) * power_of_two(-(T::PRECISION as i32)) * (1.0 + MARGIN);
    let share = (share - rounding).max(share / 2.0 * (1.0 - MARGIN));
    // The first factor is below ln(1 + share). The logarithm of the power has a slope of at most √½.
    2.0 * share / (2.0 + share) * std::f64::consts::SQRT_2 * (1.0 - MARGIN) - power_of_two(-40)
}

/// Whether the values of `input` lie so far apart that their bits are cheaper to code than multiples
/// of the `bound`. Magnitudes above `high` would be exceptions.
fn is_mostly_exact<T: Format>(
    input: &Input<'_>,
    window: Window,
    (bound, high): (f64, f64),
) -> Result<bool> {
    let octave = |value: f64| (value.abs().max(T::MIN_NORMAL).to_bits() >> 52) as i32;
    let (values, mut saved, mut buf) = (input.shape().len(), 0, Vec::new());
    let (len, starts) = probes(128, 16, values);
    for line in bytemuck::cast_slice(input.gather(&starts, (len, 1), &mut buf)?).chunks(len) {
        for pair in line.windows(2) {
            let value = T::widen(pair[1]);
            // A run of one value is cheap either way.
            if window.holds(value) && pair[0] != pair[1] {
                let spacing = octave(value) + 1 - T::PRECISION as i32;
                saved +=
                    if value.abs() > high { 8 } else { spacing - (bound.to_bits() >> 52) as i32 };
            }
        }
    }
    Ok(saved > 0)
}
