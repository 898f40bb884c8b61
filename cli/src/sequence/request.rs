//! A region as the user gave it.

use std::ffi::OsString;
use std::ops::Range;

use apexz::low_level::sequence::{Query, quoted};

use super::feature::Feature;
use crate::number::whole_number;

pub(super) struct Request {
    /// The header to print.
    pub(super) label: Vec<u8>,
    pub(super) target: Target,
    pub(super) is_reversed: bool,
    /// Its line, if it is from a file.
    pub(super) line: Option<u64>,
    /// What bedtools would print, if that is wanted.
    pub(super) feature: Option<Box<Feature>>,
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
        Self {
            label: label.to_vec(),
            target: Target::Label,
            is_reversed: false,
            line: None,
            feature: None,
        }
    }

    pub(super) fn argument(text: &OsString) -> Self {
        Self::region(text.as_encoded_bytes().trim_ascii())
    }

    /// The request of a table's `line`, from its cells for the name, start, end and strand.
    pub(super) fn row(
        line: &[u8],
        [name, from, to, strand]: [&[u8]; 4],
        is_stranded: bool,
    ) -> Self {
        let why = match [from, to].map(|cell| whole_number(cell).ok_or(cell)) {
            [Err([]), _] | [Ok(_), Err([])] => {
                format!("expected a name, a start and an end, not {}", quoted(line))
            }
            [Err(odd), _] | [_, Err(odd)] => {
                format!("{} is not a position: write a whole number in plain digits", quoted(odd))
            }
            _ if is_stranded && !matches!(strand, b"+" | b"-" | b".") => {
                format!("expected +, - or . as the strand, not {}", quoted(strand))
            }
            [Ok(start), Ok(end)] => {
                let label = [name, format!(":{}-{end}", u128::from(start) + 1).as_bytes()].concat();
                let target = Target::Interval(name.len(), start..end);
                return Self {
                    label,
                    target,
                    is_reversed: is_stranded && strand == b"-",
                    line: None,
                    feature: None,
                };
            }
        };
        Self {
            target: Target::Invalid(why),
            ..Self::region(&[name, b":", from, b"-", to].concat())
        }
    }

    /// Whether it is text as the user wrote it, and not a row of a table.
    pub(super) fn is_label(&self) -> bool {
        matches!(self.target, Target::Label)
    }

    /// What to look up, or why it is no region.
    pub(super) fn query(&self) -> Result<Query<'_>, &str> {
        match &self.target {
            Target::Label => Ok(Query::Region(&self.label)),
            Target::Interval(len, range) => Ok(Query::Interval(&self.label[..*len], range.clone())),
            Target::Invalid(why) => Err(why),
        }
    }
}
