//! The grid that a [chunk](super::chunk) is rounded to (`spec/hdf5.md`, section 3).
//!
//! Stores hold values that lie on it. With another grid, rewriting them would add to their errors.

use std::iter::successors;

use apexz_core::low_level::dense::field::Format;

use super::window::Window;

/// A step is a number of this many bits, times a power of two. With more, it would come closer to
/// twice the bound, but fewer of its multiples would be values of the type.
const STEP_BITS: u32 = 5;
/// The greatest precision that is used, so that `f64` can count steps without an error.
const MAX_PRECISION: u32 = 44;

/// How the values of a chunk move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Rounding {
    /// Those in the window move to the nearest multiple of the step.
    To {
        step: f64,
        window: Window,
    },
    Never,
}

/// The steps of the grid, each with the magnitudes that it is for.
pub(super) struct Steps {
    pub(super) fine: (f64, Window),
    /// A power of two, for values with too few bits to be multiples of the other.
    pub(super) coarse: (f64, Window),
}

impl Steps {
    /// The grid for this bound, unless `T` cannot hold one. No `fill` but zero lies on it.
    pub(super) fn new<T: Format>(bound: f64, fill: Option<f64>) -> Option<Self> {
        let span = (1u64 << T::PRECISION.min(MAX_PRECISION)) as f64;
        // Below this, every multiple of the step is a value of the type.
        let end = |step: f64| lowest_bit(step) * span;
        let fill = fill.filter(|&fill| fill != 0.0).map(f64::abs);

        let widest = highest_bits(bound * (127.0 / 64.0), STEP_BITS);
        let fine = successors(Some(widest), |step| Some(highest_bits(step.next_down(), STEP_BITS)))
            .take_while(|step| (T::MIN_NORMAL..f64::INFINITY).contains(step))
            .take(1 << STEP_BITS)
            .find(|&step| fill.is_none_or(|fill| fill >= end(step) || fill % step != 0.0))?;
        let coarse = highest_bits(fine, 1);
        let is_clear = fill.is_none_or(|fill| !(end(fine)..end(coarse)).contains(&fill));

        // Multiples near the greatest value of the type may lie beyond it.
        let most = T::widen(T::from_bits(T::bits(T::narrow(f64::INFINITY)) - 1)) / 4.0;
        let tier = |step: f64, low: f64, end: f64| {
            let high = ((end.min(most) / step).ceil() - 1.0) * step;
            (step, Window { low, high, except: [f64::NAN; 2] })
        };
        Some(Self {
            fine: tier(fine, 0.0, end(fine)),
            coarse: tier(coarse, end(fine), if is_clear { end(coarse) } else { 0.0 }),
        })
    }
}

/// `value`, rounded towards zero to so many significant bits.
fn highest_bits(value: f64, count: u32) -> f64 {
    f64::from_bits(value.to_bits() & !0 << (f64::MANTISSA_DIGITS - count))
}

/// The greatest power of two that divides a normal `value`.
fn lowest_bit(value: f64) -> f64 {
    let zeros = (value.to_bits() | 1 << 52).trailing_zeros();
    highest_bits(value, 1) / (1u64 << (52 - zeros)) as f64
}
