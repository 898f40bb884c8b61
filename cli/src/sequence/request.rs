//! A region as the user gave it.

use std::ffi::OsString;
use std::ops::Range;

use apexz::Error;
use apexz::sequence::{Region, Sequences};

pub(super) struct Request {
    /// The header to print.
    pub(super) label: Vec<u8>,
    pub(super) target: Target,
    pub(super) is_reversed: bool,
    /// Its line, if it is from a file.
    pub(super) line: Option<u64>,
}

pub(super) enum Target {
    /// The label is the region.
    Label,
    /// The length of the name that the label starts with, and the bases.
    Interval(usize, Range<u64>),
    /// Why a row of a table is no region.
    Invalid(String),
}

impl Request {
    pub(super) fn region(label: &[u8]) -> Self {
        Self { label: label.to_vec(), target: Target::Label, is_reversed: false, line: None }
    }

    pub(super) fn argument(text: &OsString) -> Self {
        Self::region(text.as_encoded_bytes().trim_ascii())
    }

    pub(super) fn interval(name: &[u8], range: Range<u64>, is_reversed: bool) -> Self {
        let bounds = format!(":{}-{}", u128::from(range.start) + 1, range.end);
        let target = Target::Interval(name.len(), range);
        Self { label: [name, bounds.as_bytes()].concat(), target, is_reversed, line: None }
    }

    pub(super) fn invalid(label: &[u8], why: String) -> Self {
        Self { target: Target::Invalid(why), ..Self::region(label) }
    }

    pub(super) fn resolve(&self, sequences: Sequences<'_>) -> apexz::Result<Region> {
        match &self.target {
            Target::Label => sequences.region(&self.label),
            Target::Interval(len, range) => sequences.interval(&self.label[..*len], range.clone()),
            Target::Invalid(why) => Err(Error::Invalid(why.clone())),
        }
    }
}
