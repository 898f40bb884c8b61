//! Finds the extremes of an array.

use std::sync::{Mutex, PoisonError};

use apexz_core::low_level::dense::field::{Format, widely_vectorised, with_format};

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
                || Self::scan::<T>(bytemuck::cast_slice(bytes), window),
            ));
            let mut total = total.lock().unwrap_or_else(PoisonError::into_inner);
            *total = total.merge(part);
            Ok::<_, Error>(())
        })?;
        Ok(total.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    #[inline(always)]
    fn scan<T: Format>(values: &[T::Stored], window: Window) -> Self {
        const WAYS: usize = 8;
        let Self { min, max, least } = Self::EMPTY;
        let (mut min, mut max, mut least) = ([min; WAYS], [max; WAYS], [least; WAYS]);
        let (chunks, rest) = values.as_chunks::<WAYS>();
        let mut last = [values[0]; WAYS];
        last[..rest.len()].copy_from_slice(rest);
        for chunks in [chunks, &[last]] {
            for chunk in chunks {
                for i in 0..WAYS {
                    let value = T::widen(chunk[i]);
                    let value = if window.holds(value) { value } else { f64::NAN };
                    min[i] = if value < min[i] { value } else { min[i] };
                    max[i] = if value > max[i] { value } else { max[i] };
                    least[i] = if value.abs() < least[i] { value.abs() } else { least[i] };
                }
            }
        }
        (0..WAYS)
            .map(|i| Self { min: min[i], max: max[i], least: least[i] })
            .fold(Self::EMPTY, Self::merge)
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
