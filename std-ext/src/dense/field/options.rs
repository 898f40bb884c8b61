//! What the caller asks of the encoder.

use std::fmt;
use std::sync::Arc;

use apexz_core::dense::field::{Bound, FloatType};
use apexz_core::low_level::WithIsa;
use apexz_core::low_level::dense::field::Coding;

use super::rounding::Rounding;
use super::tiling::Tiling;
use crate::float::options::{check_bound, check_fill};
use crate::lossless::options::{DEFAULT_LEVEL, checked};
use crate::{Error, Isa, Result};

/// What was learned from one array: its tiles, its filters and its tables.
///
/// Later arrays of the same quantity, such as further time steps, can [reuse](Options::model) it and
/// save the fitting. Cloning is cheap.
#[derive(Clone, PartialEq)]
pub struct Model(pub(super) Arc<(Tiling, Coding)>);

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.0.0).finish_non_exhaustive()
    }
}

/// The settings of a compression.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Options {
    pub(super) bound: Bound,
    pub(super) fill: Option<f64>,
    pub(super) level: u8,
    pub(super) model: Option<Model>,
    pub(super) threads: usize,
    pub(super) isa: Isa,
    /// Only a chunk has one.
    pub(super) rounding: Option<Rounding>,
}

impl Options {
    /// The default level, on all cores.
    pub fn new(bound: Bound) -> Self {
        let (level, isa) = (DEFAULT_LEVEL, Isa::best());
        Self { bound, fill: None, level, model: None, threads: 0, isa, rounding: None }
    }

    /// Declares the value that marks missing data. It is rounded to the array's type.
    pub fn fill(self, fill: f64) -> Self {
        Self { fill: Some(fill), ..self }
    }

    /// From 1 to 9; the default is 3. Level 1 takes fixed filters, and the others fit them to ever
    /// more of the array.
    pub fn level(self, level: u8) -> Self {
        Self { level, ..self }
    }

    /// Uses `model` in place of fitting one. The array's dimensions must be those that the model was
    /// made for, but for the slowest. The bound holds however badly the model suits the values.
    pub fn model(self, model: &Model) -> Self {
        Self { model: Some(model.clone()), ..self }
    }

    /// The most threads to use, or 0 for one per core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Refuses settings that no array of this type can be compressed with.
    pub(super) fn validate(&self, element: FloatType) -> Result<()> {
        checked("level", Some(self.level), 1..=9)?;
        check_bound(self.bound.value(), true)?;
        if let Bound::Pointwise(share @ 1.0..) = self.bound {
            return Err(Error::Invalid(format!("a pointwise bound must be below 1, not {share}")));
        }
        self.fill.map_or(Ok(()), |fill| check_fill(fill, element))
    }
}

impl WithIsa for Options {
    fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }
}
