//! What the encoder of a field has guaranteed.

use core::fmt;

/// How far a value may move.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Bound {
    /// By at most this much.
    Absolute(f64),
    /// By at most this share of `max - min`. NaN, infinities and the fill value stay out of the range.
    Relative(f64),
    /// So little that the peak signal-to-noise ratio is at least this many decibels. The peak is
    /// `max - min`.
    Psnr(f64),
    /// By at most this share of its own magnitude. Signs and zeros return exactly.
    Pointwise(f64),
}

impl Bound {
    /// Every kind of bound, in the order of their codes.
    pub(super) const KINDS: [fn(f64) -> Self; 4] =
        [Self::Absolute, Self::Relative, Self::Psnr, Self::Pointwise];

    /// The number, whatever it means.
    pub fn value(self) -> f64 {
        let (Self::Absolute(value)
        | Self::Relative(value)
        | Self::Psnr(value)
        | Self::Pointwise(value)) = self;
        value
    }
}

/// The bound, if exactly one of an absolute, a relative, a PSNR and a pointwise one is given.
pub fn only_bound(values: [Option<f64>; 4]) -> Option<Bound> {
    let mut given =
        values.into_iter().zip(Bound::KINDS).filter_map(|(value, kind)| value.map(kind));
    given.next().filter(|_| given.next().is_none())
}

/// Prints `abs 0.001`, `rel 0.001`, `psnr 60` or `pointwise 0.001`.
impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self {
            Self::Absolute(_) => "abs",
            Self::Relative(_) => "rel",
            Self::Psnr(_) => "psnr",
            Self::Pointwise(_) => "pointwise",
        };
        write!(f, "{kind} {:?}", self.value())
    }
}

/// What the encoder of a field has guaranteed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Promise {
    /// The bound that was asked for.
    pub bound: Bound,
    /// No value has moved further than this. A pointwise bound has no such number.
    pub max_error: Option<f64>,
    /// The value that marks missing data, and returns exactly.
    pub fill: Option<f64>,
}

/// How an encoder makes a [`Promise`].
pub trait PromiseExt {
    /// `max_error` counts only for a bound that is relative or in decibels.
    fn new(bound: Bound, max_error: f64, fill: Option<f64>) -> Self;
    /// The code of its kind of bound.
    fn code(&self) -> u8;
}

impl PromiseExt for Promise {
    fn new(bound: Bound, max_error: f64, fill: Option<f64>) -> Self {
        let max_error = match bound {
            Bound::Absolute(value) => Some(value),
            Bound::Relative(_) | Bound::Psnr(_) => Some(max_error),
            Bound::Pointwise(_) => None,
        };
        Self { bound, max_error, fill }
    }

    fn code(&self) -> u8 {
        let is_own = |kind: &fn(f64) -> Bound| kind(self.bound.value()) == self.bound;
        Bound::KINDS.iter().position(is_own).unwrap_or_default() as u8
    }
}
