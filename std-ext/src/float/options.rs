//! What the caller asks of the encoder.

use apexz_core::dense::field::FloatType;
use apexz_core::low_level::WithIsa;

use super::ElementType;
use crate::{Error, Isa, Result};

/// How far a value may move.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Bound {
    /// By at most this much.
    Absolute(f64),
    /// By at most this share of `max - min`. NaN, infinities and the fill value stay out of the range.
    Relative(f64),
}

/// Whose rules the encoder follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// The bound is guaranteed. The file is one that FSZ reads, unless that cannot keep the promise.
    #[default]
    Strict,
    /// The very bytes that FSZ 1.0.0 writes. Like FSZ, this can miss the bound and loses NaN.
    Compatible,
    /// As `Compatible`, without the header.
    Bare,
}

/// The settings of a compression.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Options {
    pub(super) bound: Bound,
    pub(super) fill: Option<f64>,
    pub(super) mode: Mode,
    pub(super) trailer: bool,
    pub(super) threads: usize,
    pub(super) isa: Isa,
}

impl Options {
    /// Strict mode with checksums, on all cores.
    pub fn new(bound: Bound) -> Self {
        let (mode, isa) = (Mode::Strict, Isa::best());
        Self { bound, fill: None, mode, trailer: true, threads: 0, isa }
    }

    /// Declares the value that marks missing data. It is rounded to the array's type.
    pub fn fill(self, fill: f64) -> Self {
        Self { fill: Some(fill), ..self }
    }

    /// Chooses between the guarantee and FSZ's exact bytes.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Whether a strict file gets a trailer, with checksums and an index. The other modes have none.
    pub fn trailer(self, trailer: bool) -> Self {
        Self { trailer, ..self }
    }

    /// The most threads to use, or 0 for one per core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }
}

impl WithIsa for Options {
    fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }
}

/// The settings, for encoders in other crates.
pub trait OptionsExt {
    /// The bound that was asked for.
    fn error_bound(&self) -> Bound;

    /// What a range depends on.
    fn mode_and_fill(&self) -> (Mode, Option<f64>);

    /// Refuses settings that no array of this type can be compressed with.
    fn validate(&self, element: ElementType) -> Result<()>;
}

impl OptionsExt for Options {
    fn error_bound(&self) -> Bound {
        self.bound
    }

    fn mode_and_fill(&self) -> (Mode, Option<f64>) {
        (self.mode, self.fill)
    }

    fn validate(&self, element: ElementType) -> Result<()> {
        let (Bound::Absolute(value) | Bound::Relative(value)) = self.bound;
        let is_strict = self.mode == Mode::Strict;
        check_bound(value, is_strict)?;
        match self.fill {
            Some(_) if !is_strict => {
                Err(Error::Invalid("FSZ's own format cannot keep a fill value".into()))
            }
            Some(fill) => check_fill(fill, element.into()),
            None => Ok(()),
        }
    }
}

/// Refuses the number of a bound if it means nothing.
pub(crate) fn check_bound(value: f64, must_be_finite: bool) -> Result<()> {
    if value.is_nan() || value <= 0.0 {
        Err(Error::Invalid(format!("the error bound must be positive, not {value}")))
    } else if must_be_finite && value.is_infinite() {
        Err(Error::Invalid("the error bound must be finite".into()))
    } else {
        Ok(())
    }
}

/// Refuses a fill value that `element` cannot hold.
pub(crate) fn check_fill(fill: f64, element: FloatType) -> Result<()> {
    if fill.is_finite() && element.round(fill).is_infinite() {
        return Err(Error::Invalid(format!("the fill value {fill:e} does not fit in {element}")));
    }
    Ok(())
}
