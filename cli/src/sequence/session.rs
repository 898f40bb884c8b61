//! Resolves and prints regions, for `apexz get` and `aceapex faidx` alike.

use std::fmt::Display;

use apexz::low_level::sequence::{Printer, header_line, quoted, sides};
use apexz::sequence::{Format, Record, Region, Sequences};

use super::feature::Feature;
use super::finder::{Answer, Finder};
use super::lists::{Kind, List};
use super::request::Request;
use crate::failure::{About, printable, say};
use crate::{Failure, Result};

/// The bases on a line, as in samtools 1.16.
pub(super) const WIDTH: usize = 60;
/// The requests that are resolved together.
const BATCH_LEN: usize = 1 << 16;
/// The same for reads. A batch of them decodes most of the archive, so fewer batches are quicker.
const READS_BATCH_LEN: usize = 1 << 19;
/// A batch ends early once its labels take this many bytes on average.
const LABEL_LEN: usize = 128;
/// The records that are fetched together by number.
const NUMBERS_LEN: usize = 1 << 13;

/// One run of a command that prints regions.
pub(super) struct Session<'a> {
    pub(super) finder: Finder<'a>,
    pub(super) printer: Printer<'a>,
    /// What messages call the archive and this program.
    pub(super) archive: &'a str,
    pub(super) program: &'a str,
    pub(super) reverse: bool,
    /// The endings of a header on the forward and on the reverse strand.
    pub(super) strand_marks: [String; 2],
    /// Whether the rest of a record's header follows the label.
    pub(super) full_header: bool,
    pub(super) is_terminal: bool,
    /// Whether a region that is not there gets an empty record, rather than ending the run.
    pub(super) goes_on: bool,
    pub(super) is_quiet: bool,
    /// The regions that were not there.
    pub(super) missing: u64,
    /// Whether the output is that of bedtools, which has no empty records.
    pub(super) is_getfasta: bool,
    /// Those about features that have been told.
    pub(super) doubts: Vec<&'static str>,
}

impl<'a> Session<'a> {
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
        let sequences = self.finder.sequences();
        let most = if sequences.format() == Format::Fastq { READS_BATCH_LEN } else { BATCH_LEN };
        let ended = loop {
            match list.next(|text| sequences.region(text).is_ok()) {
                Ok(Some(request)) => {
                    bytes += request.label.len();
                    batch.push(request);
                }
                ended => break ended.map(drop),
            }
            if batch.len() == most || bytes >= most * LABEL_LEN {
                self.batch(&std::mem::take(&mut batch), &list.name)?;
                bytes = 0;
            }
        };
        if let Some(line) = list.headers.last() {
            let note = if list.kind == Kind::Regions { "" } else { "; starts count from 0" };
            self.warn(format_args!("{}, line {line}: skipped as a header{note}", list.name));
        }
        if ended.is_ok() && !list.has_regions {
            self.warn(format_args!("{} lists no regions", list.name));
        }
        self.batch(&batch, &list.name).and(ended)
    }

    /// Prints `requests`, whose lines are those of `file`.
    pub(super) fn batch(&mut self, requests: &[Request], file: &str) -> Result<()> {
        let archive = self.archive;
        for (request, answer) in requests.iter().zip(self.finder.answers(requests).about(archive)?)
        {
            let place = || request.line.map_or(archive.to_owned(), |n| format!("{file}, line {n}"));
            if let Some(feature) = &request.feature {
                self.print_feature(feature, answer, request.is_reversed, place)?;
                continue;
            }
            match answer {
                Answer::Region(region) => {
                    region.warnings().iter().for_each(|w| self.warn(format!("{}: {w}", place())));
                    let sequences = self.finder.sequences();
                    self.print(sequences, &request.label, &region, request.is_reversed)?;
                }
                Answer::Read { record, is_repeated } => {
                    if is_repeated {
                        let (place, label) = (place(), quoted(&request.label));
                        self.warn(format_args!(
                            "{place}: {label} fits several reads, and this is the first"
                        ));
                    }
                    self.print_whole([record])?;
                }
                Answer::Pair(mates) => self.print_whole(*mates)?,
                Answer::Missing(why) if self.goes_on => {
                    say(format_args!("{}: {}: {why}", self.program, place()));
                    self.missing += 1;
                    if self.is_getfasta {
                        continue;
                    }
                    let label =
                        self.header(&request.label, self.reverse != request.is_reversed, b"");
                    // Two empty records keep the later pairs in step.
                    for _ in 0..1 + u8::from(matches!(self.finder, Finder::Pairs(_))) {
                        self.printer.print_missing(&label).about(archive)?;
                    }
                }
                Answer::Missing(why) => return Err(Failure::usage(format!("{}: {why}", place()))),
            }
        }
        Ok(())
    }

    /// Like bedtools, it passes over a row that does not lie on a sequence.
    fn print_feature(
        &mut self,
        Feature { header, range, blocks, doubt }: &Feature,
        answer: Answer,
        reverse: bool,
        place: impl Fn() -> String,
    ) -> Result<()> {
        let why = match answer {
            _ if range.is_empty() => "the interval is empty".into(),
            Answer::Missing(why) => why,
            Answer::Region(region) => {
                let (record, len) = (region.record(), region.record().len());
                if range.end <= len && blocks.iter().all(|block| block.start < len) {
                    let doubt = doubt.filter(|doubt| !self.doubts.contains(doubt));
                    self.doubts.extend(doubt);
                    let warnings = region.warnings().iter().map(String::as_str).chain(doubt);
                    warnings.for_each(|warning| self.warn(format_args!("{}: {warning}", place())));
                    let blocks = Vec::from_iter(blocks.iter().map(|it| it.start..it.end.min(len)));
                    let header = shown(header.clone(), self.is_terminal);
                    return self
                        .printer
                        .print_spliced(&header, record, &blocks, reverse)
                        .about(self.archive);
                }
                format!("it passes the end of {}, of length {len}", quoted(record.name()))
            }
            Answer::Read { .. } | Answer::Pair(_) => unreachable!("a row names a region"),
        };
        self.warn(format_args!("{}: skipped, since {why}", place()));
        Ok(())
    }

    /// Prints the records, or the pairs, with these `numbers`.
    pub(super) fn numbered(&mut self, mut numbers: impl Iterator<Item = u64>) -> Result<()> {
        loop {
            let some = Vec::from_iter(numbers.by_ref().take(NUMBERS_LEN));
            match &self.finder {
                _ if some.is_empty() => return Ok(()),
                Finder::Regions(sequences) | Finder::Reads(sequences) => {
                    let records = sequences.records_at(&some).about(self.archive)?;
                    records.into_iter().try_for_each(|record| self.print_whole([record]))?;
                }
                Finder::Pairs(pairs) => {
                    let pairs = pairs.records_at(&some).about(self.archive)?;
                    pairs.into_iter().try_for_each(|mates| self.print_whole(mates))?;
                }
            }
        }
    }

    /// Prints a record, or the two of a pair.
    fn print_whole<const N: usize>(&mut self, records: [Record; N]) -> Result<()> {
        for (side, region) in records.into_iter().map(Region::from).enumerate() {
            let sequences = match &self.finder {
                Finder::Regions(sequences) | Finder::Reads(sequences) => *sequences,
                Finder::Pairs(pairs) => sides(pairs)[side],
            };
            self.print(sequences, region.record().name(), &region, false)?;
        }
        Ok(())
    }

    fn print(
        &mut self,
        sequences: Sequences<'a>,
        label: &[u8],
        region: &Region,
        is_reversed: bool,
    ) -> Result<()> {
        let reverse = self.reverse != is_reversed;
        let (record, mut rest) = (region.record(), Vec::new());
        if self.full_header {
            rest =
                header_line(sequences, record).about(self.archive)?.split_off(record.name().len());
        }
        let label = self.header(label, reverse, &rest);
        self.printer.switch_to(sequences).about(self.archive)?;
        self.printer.print(&label, region, reverse).about(self.archive)
    }

    fn header(&self, label: &[u8], reverse: bool, rest: &[u8]) -> Vec<u8> {
        let header = [label, self.strand_marks[usize::from(reverse)].as_bytes(), rest].concat();
        shown(header, self.is_terminal)
    }

    pub(super) fn warn(&self, warning: impl Display) {
        if !self.is_quiet {
            say(format_args!("{}: {warning}", self.program));
        }
    }
}

/// Text of the archive as it is written out: exact, except that a terminal gets no control codes.
pub(super) fn shown(text: Vec<u8>, is_terminal: bool) -> Vec<u8> {
    if is_terminal { printable(String::from_utf8_lossy(&text)).into() } else { text }
}
