//! Resolves and prints regions, for `apexz get` and `aceapex faidx` alike.

use std::ffi::OsString;
use std::ops::Range;

use apexz::Error;
use apexz::sequence::{Printer, Region, Sequences};

use super::lists::List;
use crate::failure::{About, say};
use crate::{Failure, Result};

/// The requests that are resolved together.
const BATCH_LEN: usize = 1 << 16;
/// A batch ends early once its labels take this many bytes.
const BATCH_BYTES: usize = 8 << 20;

/// A region as the user gave it.
#[derive(Debug, Default)]
pub(super) struct Request {
    /// The header to print. Unless there is an `interval`, it is also the region.
    pub(super) label: Vec<u8>,
    /// From a BED file: the length of the name that `label` starts with, and the bases.
    pub(super) interval: Option<(usize, Range<u64>)>,
    pub(super) is_reversed: bool,
    /// Its line, if it is from a file.
    pub(super) line: Option<u64>,
}

impl Request {
    pub(super) fn argument(text: &OsString) -> Self {
        Self { label: text.as_encoded_bytes().trim_ascii().to_vec(), ..Self::default() }
    }

    fn resolve(&self, sequences: Sequences<'_>) -> apexz::Result<Region> {
        match self.interval.clone() {
            Some((len, range)) => sequences.interval(&self.label[..len], range, &self.label),
            None => sequences.region(&self.label),
        }
    }
}

/// One run of a command that prints regions.
pub(super) struct Session<'a> {
    pub(super) sequences: Sequences<'a>,
    pub(super) printer: Printer<'a>,
    /// What messages call the archive and this program.
    pub(super) archive: &'a str,
    pub(super) program: &'a str,
    pub(super) reverse: bool,
    /// The endings of a header on the forward and on the reverse strand.
    pub(super) strand_marks: [String; 2],
    /// Whether a region that is not there gets an empty record, rather than ending the run.
    pub(super) goes_on: bool,
    pub(super) is_quiet: bool,
    /// The regions that were not there.
    pub(super) missing: u64,
}

impl Session<'_> {
    /// Runs `work`, and returns how many regions were missing.
    pub(super) fn run(mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<u64> {
        let worked = work(&mut self);
        // The regions before a bad one are still printed.
        if matches!(worked, Ok(()) | Err(Failure::Usage(_))) {
            self.printer.finish().about(self.archive)?;
        }
        worked.map(|()| self.missing)
    }

    pub(super) fn list(&mut self, mut list: List) -> Result<()> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        let sequences = self.sequences;
        let ended = loop {
            match list.next(|text| sequences.region(text).is_ok()) {
                Ok(Some(request)) => {
                    bytes += request.label.len();
                    batch.push(request);
                }
                ended => break ended.map(drop),
            }
            if batch.len() == BATCH_LEN || bytes >= BATCH_BYTES {
                self.batch(&std::mem::take(&mut batch), &list.name)?;
                bytes = 0;
            }
        };
        if let Some(line) = list.header {
            self.warn(format_args!("{}, line {line}: skipped as a header", list.name));
        }
        if ended.is_ok() && !list.has_regions {
            self.warn(format_args!("{} lists no regions", list.name));
        }
        self.batch(&batch, &list.name).and(ended)
    }

    /// Prints `requests`, whose lines are those of `file`.
    pub(super) fn batch(&mut self, requests: &[Request], file: &str) -> Result<()> {
        let sequences = self.sequences;
        let mut order: Vec<usize> = (0..requests.len()).collect();
        order.sort_by_cached_key(|&i| sequences.locality(&requests[i].label));
        let mut resolved: Vec<_> =
            order.iter().map(|&i| (i, requests[i].resolve(sequences))).collect();
        resolved.sort_by_cached_key(|(i, _)| *i);

        for (request, (_, region)) in requests.iter().zip(resolved) {
            let archive = self.archive;
            let place = || request.line.map_or(archive.to_owned(), |n| format!("{file}, line {n}"));
            match region {
                Ok(region) => {
                    region.warnings().iter().for_each(|w| self.warn(format!("{}: {w}", place())));
                    self.print(&request.label, &region, request.is_reversed)?;
                }
                Err(Error::Invalid(why)) if self.goes_on => {
                    say(format_args!("{}: {}: {why}", self.program, place()));
                    self.missing += 1;
                    let label = self.marked(&request.label, self.reverse != request.is_reversed);
                    self.printer.print_missing(&label).about(archive)?;
                }
                Err(Error::Invalid(why)) => {
                    return Err(Failure::usage(format!("{}: {why}", place())));
                }
                Err(error) => return Err(error).about(archive),
            }
        }
        Ok(())
    }

    pub(super) fn print(&mut self, label: &[u8], region: &Region, is_reversed: bool) -> Result<()> {
        let reverse = self.reverse != is_reversed;
        let label = self.marked(label, reverse);
        self.printer.print(&label, region, reverse).about(self.archive)
    }

    fn marked(&self, label: &[u8], reverse: bool) -> Vec<u8> {
        [label, self.strand_marks[usize::from(reverse)].as_bytes()].concat()
    }

    fn warn(&self, warning: impl std::fmt::Display) {
        if !self.is_quiet {
            say(format_args!("{}: {warning}", self.program));
        }
    }
}
