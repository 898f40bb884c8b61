//! Reads bases, quality scores and headers out of the text.

use std::borrow::Cow;
use std::ops::{Range, RangeBounds};

use apexz_core::low_level::check_range;
use apexz_core::low_level::sequence::{Input, Span, Track, for_each_run, is_space};

use super::lookup::{Sequences, bounded};
use super::record::{Record, quoted};
use crate::{Error, Result, memory};

impl Sequences<'_> {
    /// The bases of `record` in `range`, which counts from 0, without line ends.
    ///
    /// A range that passes the end is an error, never cut short.
    pub fn bases(&self, record: &Record, range: impl RangeBounds<u64>) -> Result<Vec<u8>> {
        self.fetch(record, record.location.bases, bounded(&range, record.len()))
    }

    /// The quality scores of `record` in `range`, as the file spells them. FASTA has none.
    pub fn qualities(&self, record: &Record, range: impl RangeBounds<u64>) -> Result<Vec<u8>> {
        let none = || Error::Invalid(format!("{} has no quality scores", quoted(&record.name)));
        self.fetch(record, record.location.scores.ok_or_else(none)?, bounded(&range, record.len()))
    }

    /// What follows the name in the header of `record`, without white space around it.
    pub fn description(&self, record: &Record) -> Result<Vec<u8>> {
        Ok(header_line(*self, record)?[record.name.len()..].trim_ascii().to_vec())
    }

    fn fetch(&self, record: &Record, track: Track, range: Range<u64>) -> Result<Vec<u8>> {
        let (Range { start, end }, len) = (range.clone(), record.len());
        let Some(count) = end.checked_sub(start) else {
            return Err(Error::Invalid(format!("the range {start}..{end} is reversed")));
        };
        check_range(start, count, len)?;
        self.original.check_memory(count)?;
        let (mut span, mut out) = (self.span(record, track, range)?, Vec::new());
        match record.held(span.text()) {
            Some(text) => append(&mut span, text, &mut out)?,
            None => self.read_span(span, &mut out)?,
        }
        Ok(out)
    }

    /// Appends the bases of `span` to `out`.
    pub(super) fn read_span(&self, mut span: Span, out: &mut Vec<u8>) -> Result<()> {
        let mut input = self.input(self.index.link_at(span.text().start));
        while !span.text().is_empty() {
            let text = input.read_text(span.text())?;
            append(&mut span, text, out)?;
        }
        Ok(())
    }

    /// Locates `range` in a track of `record`, within which it lies.
    pub(super) fn span(&self, record: &Record, track: Track, range: Range<u64>) -> Result<Span> {
        let link = self.index.link_at(track.start);
        link.core.span(&mut self.input(link), &mut Vec::new(), (track, record.len()), range)
    }
}

fn line_end(text: &[u8]) -> Option<usize> {
    memchr::memchr2(b'\n', b'\r', text)
}

/// Where the header lies, from the name on, in the `text` that the record `name` starts with.
pub(super) fn header_in(text: &[u8], name: &[u8]) -> Result<Range<usize>> {
    let line = &text[..line_end(text).unwrap_or(text.len())];
    let lead = 1 + line.iter().skip(1).take_while(|&&byte| is_space(byte)).count();
    let lost = || format!("the index does not locate the header of {}", quoted(name));
    let header = line.get(lead..).filter(|header| header.starts_with(name));
    header.map(|_| lead..line.len()).ok_or_else(|| Error::Invalid(lost()))
}

/// Takes `text` off the front of `span`, and appends the wanted bases in it to `out`.
pub(super) fn append(span: &mut Span, text: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    out.try_reserve(text.len()).map_err(|_| memory::refused((start + text.len()) as u64))?;
    for_each_run(text, |bases| out.extend_from_slice(bases));
    let wanted = span.select(out.len() - start);
    out.truncate(start + wanted.end);
    out.drain(start..start + wanted.start);
    Ok(span.advance(text.len())?)
}

/// The header line of `record` from its name on, without the line end.
pub fn header_line(sequences: Sequences<'_>, record: &Record) -> Result<Vec<u8>> {
    let (mut line, Range { start, end }) = (Cow::from(&record.text), record.location.text.clone());
    while line_end(&line).is_none() && (line.len() as u64) < end - start {
        let len = (end - start).min(4 * line.len() as u64 + 256);
        sequences.original.check_memory(len)?;
        let mut longer = memory::zeroed(len)?;
        sequences.original.read(&mut [(start, &mut longer)])?;
        line = longer.into();
    }
    Ok(line[header_in(&line, &record.name)?].to_vec())
}
