//! Finds the extremes of an array.

use std::sync::{Mutex, PoisonError};

use apexz_core::low_level::dense::field::{
    Format, Narrow, Wide, Word, widely_vectorised, with_format,
};

use super::input::Input;
use super::options::Options;
use super::window::Window;
use crate::{Error, Result, threads};

/// The values that a thread takes at a time.
const JOB: usize = 1 << 18;

/// The extremes of the values in a window. If there are none, `min` is above `max`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Range {
    pub(super) min: f64,
    pub(super) max: f64,
    /// The least magnitude.
    pub(super) least: f64,
}

impl Range {
    const EMPTY: Self = Self { min: f64::INFINITY, max: f64::NEG_INFINITY, least: f64::INFINITY };

    /// Scans the whole input.
    pub(super) fn of(input: &Input<'_>, window: Window, options: &Options) -> Result<Self> {
        let total = match input.scan() {
            Some(scan) => {
                let [min, max, least] = scan.extremes(window.low..=window.high, window.except)?;
                Self { min, max, least }
            }
            None => Self::on_threads(input, window, options)?,
        };
        // Which of the two zeros came first must not show in the bytes.
        Ok(Self { min: total.min + 0.0, max: total.max + 0.0, ..total })
    }

    fn on_threads(input: &Input<'_>, window: Window, options: &Options) -> Result<Self> {
        let (total, jobs) = (Mutex::new(Self::EMPTY), input.shape().len().div_ceil(JOB as u64));
        threads::for_each(threads::count(options.threads, jobs), 0..jobs, Vec::new, |buf, job| {
            let bytes = input.bytes(job * JOB as u64, JOB, buf)?;
            let part = with_format!(input.element(), T => widely_vectorised(
                options.isa,
                #[inline(always)]
                || match size_of::<<T as Format>::Stored>() {
                    8 => Self::scan::<T, Wide>(bytemuck::cast_slice(bytes), window),
                    _ => Self::scan::<T, Narrow>(bytemuck::cast_slice(bytes), window),
                },
            ));
            let mut total = total.lock().unwrap_or_else(PoisonError::into_inner);
            *total = total.merge(part);
            Ok::<_, Error>(())
        })?;
        Ok(total.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// Compares the values as integers, which the compiler may do in any order.
    #[inline(always)]
    fn scan<T: Format, W: Word>(values: &[T::Stored], window: Window) -> Self {
        let magnitude = |value| W::new((T::bits(value) & !T::SIGN) as i64);
        let key = |value| {
            let is_negative = T::bits(value) & T::SIGN != 0;
            if is_negative { W::new(0) - magnitude(value) } else { magnitude(value) }
        };
        let (none, one) = (W::new((T::SIGN - 1) as i64), W::new(1));
        let [low, high] = [window.low, window.high].map(T::narrow);
        let low = magnitude(low) + if T::widen(low) < window.low { one } else { W::new(0) };
        let high = magnitude(high) - if T::widen(high) > window.high { one } else { W::new(0) };
        let except = window.except.map(|it| {
            if !it.is_nan() && T::widen(T::narrow(it)) == it { key(T::narrow(it)) } else { none }
        });
        let (mut min, mut max, mut least) = (none, W::new(0) - none, none);
        for &value in values {
            let (key, magnitude) = (key(value), magnitude(value));
            let is_inside = (magnitude >= low) & (magnitude <= high);
            let counts = is_inside & (key != except[0]) & (key != except[1]);
            min = W::min(min, if counts { key } else { none });
            max = W::max(max, if counts { key } else { W::new(0) - none });
            least = W::min(least, if counts { magnitude } else { none });
        }
        let value =
            |key: W| T::widen(T::from_bits(key.get().unsigned_abs())).copysign(key.to_f64());
        if min == none {
            Self::EMPTY
        } else {
            Self { min: value(min), max: value(max), least: value(least) }
        }
    }

    fn merge(self, other: Self) -> Self {
        let least = self.least.min(other.least);
        Self { min: self.min.min(other.min), max: self.max.max(other.max), least }
    }

    /// `min` and `max`, if there are values.
    pub(super) fn ends(self) -> Option<(f64, f64)> {
        (self.min <= self.max).then_some((self.min, self.max))
    }

    /// The greatest magnitude.
    pub(super) fn greatest(self) -> f64 {
        self.ends().map_or(0.0, |(min, max)| min.abs().max(max.abs()))
    }
}
