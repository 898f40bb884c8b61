//! Finds the range that a relative bound refers to.

use std::sync::{Mutex, PoisonError};

use apexz_core::low_level::simd::{self, Kernel, Lanes};

use super::element::with_element;
use super::fill::suspect_fill;
use super::view::JOB;
use super::{Bound, Element, Input, Mode, Options, SuspectedFill};
use crate::{Error, Result, threads};

/// The extremes of an array.
///
/// In strict mode they are those of the ordinary values. Otherwise only NaN is left out, and a NaN
/// in the very first place makes `min` NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// The least value, or +∞ if there is none.
    pub min: f64,
    /// The greatest value, or −∞ if there is none.
    pub max: f64,
    /// Whether a special value was seen. It only saves the attempts that would find one.
    pub has_special: bool,
}

impl Range {
    const EMPTY: Self = Self { min: f64::INFINITY, max: f64::NEG_INFINITY, has_special: false };

    /// Scans the whole input.
    pub fn of(input: &Input<'_>, options: &Options) -> Result<Self> {
        with_element!(input.element(), F => Self::scan::<F>(input, options))
    }

    /// Whether this range of `input`, which set a relative bound, seems to include a fill value.
    pub fn suspected_fill(
        self,
        input: &Input<'_>,
        options: &Options,
    ) -> Result<Option<SuspectedFill>> {
        let Bound::Relative(share) = options.bound else { return Ok(None) };
        suspect_fill(input.element(), share, (self.min, self.max), |fill| {
            let Self { min, max, .. } = Self::of(input, &options.mode(Mode::Strict).fill(fill))?;
            Ok((min <= max).then_some((min, max)))
        })
    }

    fn scan<F: Element>(input: &Input<'_>, options: &Options) -> Result<Self> {
        let (len, is_strict) = (input.shape().len(), options.mode == Mode::Strict);
        let fill = F::from_f64(options.fill.unwrap_or(f64::NAN));
        let total = Mutex::new(Self::EMPTY);
        let jobs = len.div_ceil(JOB as u64);
        threads::for_each(threads::count(options.threads, jobs), 0..jobs, Vec::new, |buf, job| {
            let values = input.fetch::<F>(job * JOB as u64, JOB, buf)?;
            let part = simd::run(options.isa, Scan { values, fill, is_strict });
            let mut total = total.lock().unwrap_or_else(PoisonError::into_inner);
            *total = total.merge(part);
            Ok::<_, Error>(())
        })?;
        let mut total = total.into_inner().unwrap_or_else(PoisonError::into_inner);
        if !is_strict && input.fetch::<F>(0, 1, &mut Vec::new())?.iter().any(|&x| x.into().is_nan())
        {
            total.min = f64::NAN;
        }
        Ok(total)
    }

    fn merge(self, other: Self) -> Self {
        let has_special = self.has_special || other.has_special;
        Self { min: self.min.min(other.min), max: self.max.max(other.max), has_special }
    }
}

/// Whether `value` is finite and not the fill value, which is NaN if none was declared.
#[inline(always)]
pub(super) fn is_ordinary<F: Element>(value: F, fill: F) -> bool {
    (value.magnitude() < F::from_f64(f64::INFINITY)) & (value != fill)
}

/// A kernel only so that the compiler vectorises it for the chosen unit.
struct Scan<'a, F> {
    values: &'a [F],
    fill: F,
    is_strict: bool,
}

impl<F: Element> Kernel for Scan<'_, F> {
    type Output = Range;

    #[inline(always)]
    fn run<V: Lanes>(self) -> Range {
        const WAYS: usize = 16;
        let (least, greatest) = (F::from_f64(f64::NEG_INFINITY), F::from_f64(f64::INFINITY));
        let (mut min, mut max, mut special) = ([greatest; WAYS], [least; WAYS], [0; WAYS]);
        let (chunks, rest) = self.values.as_chunks::<WAYS>();
        let mut last = [self.values[0]; WAYS];
        last[..rest.len()].copy_from_slice(rest);
        for chunks in [chunks, &[last]] {
            for chunk in chunks {
                V::prefetch(chunk.as_ptr().cast::<u8>().wrapping_add(2048));
                for (i, &value) in chunk.iter().enumerate() {
                    let counts = is_ordinary(value, self.fill) | !self.is_strict;
                    let value = if counts { value } else { F::from_f64(f64::NAN) };
                    min[i] = if value < min[i] { value } else { min[i] };
                    max[i] = if value > max[i] { value } else { max[i] };
                    special[i] |= u32::from(!counts);
                }
            }
        }
        (0..WAYS).fold(Range::EMPTY, |range, i| {
            range.merge(Range {
                min: min[i].into(),
                max: max[i].into(),
                has_special: special[i] != 0,
            })
        })
    }
}
