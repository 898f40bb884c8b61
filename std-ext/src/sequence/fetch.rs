//! Reads bases and quality scores out of the text.

use std::ops::{Range, RangeBounds};

use apexz_core::low_level::bytes::u64_at;
use apexz_core::trailer::Rule;

use super::alphabet::{gather, is_space};
use super::lookup::bounded;
use super::pages::{PAGE_MARKS, Table};
use super::track::{MARK_STEP, Shape, Track, mark_count};
use super::{Record, Sequences, quoted};
use crate::{DecodeError, Error, Result, memory};

/// The most text that is decoded at a time.
pub(super) const TEXT_LIMIT: u64 = 8 << 20;

/// The text that holds some bases of a track.
#[derive(Clone, Debug, Default)]
pub(super) struct Span {
    pub(super) text: Range<u64>,
    /// The bases that come before those that are wanted.
    skip: u64,
    count: u64,
}

impl Span {
    pub(super) fn text_len(&self) -> u64 {
        self.text.end - self.text.start
    }

    /// Takes `text` off the front of the span, and appends the wanted bases in it to `out`.
    pub(super) fn consume(&mut self, text: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        let needed = (start + text.len()) as u64;
        out.try_reserve(text.len()).map_err(|_| memory::refused(needed))?;
        gather(text, out);
        let skipped = self.skip.min((out.len() - start) as u64);
        out.drain(start..start + skipped as usize);
        let taken = self.count.min((out.len() - start) as u64);
        out.truncate(start + taken as usize);

        (self.skip, self.count) = (self.skip - skipped, self.count - taken);
        self.text.start += text.len() as u64;
        Ok(Rule::Q6.require(self.count == 0 || !self.text.is_empty())?)
    }
}

impl Record {
    /// The text of one of its spans, if the record holds that.
    pub(super) fn held(&self, span: &Span) -> Option<&[u8]> {
        let start = usize::try_from(span.text.start.checked_sub(self.extent.start)?).ok()?;
        self.text.get(start..)?.get(..usize::try_from(span.text_len()).ok()?)
    }
}

impl Sequences<'_> {
    /// The bases of `record` in `range`, which counts from 0, without line ends.
    ///
    /// A range that passes the end is an error, never cut short.
    pub fn bases(&self, record: &Record, range: impl RangeBounds<u64>) -> Result<Vec<u8>> {
        self.fetch(record, record.bases, bounded(&range, record.len))
    }

    /// The quality scores of `record` in `range`, as the file spells them. FASTA has none.
    pub fn qualities(&self, record: &Record, range: impl RangeBounds<u64>) -> Result<Vec<u8>> {
        let none = || Error::Invalid(format!("{} has no quality scores", quoted(&record.name)));
        self.fetch(record, record.scores.ok_or_else(none)?, bounded(&range, record.len))
    }

    /// The header line of `record` from its name on, without the line end.
    pub fn header(&self, record: &Record) -> Result<Vec<u8>> {
        let line_end = |text: &[u8]| memchr::memchr2(b'\n', b'\r', text);
        let (mut line, Range { start, end }) = (record.text.clone(), record.extent.clone());
        while line_end(&line).is_none() && (line.len() as u64) < end - start {
            let len = (end - start).min(4 * line.len() as u64 + 256);
            self.text.check_memory(len)?;
            line = memory::zeroed(len)?;
            self.text.read(&mut [(start, &mut line)])?;
        }
        line.truncate(line_end(&line).unwrap_or(line.len()));
        let lead = 1 + line.iter().skip(1).take_while(|&&byte| is_space(byte)).count();
        let header = line.get(lead..).filter(|header| header.starts_with(&record.name));
        let lost = || format!("the index does not locate the header of {}", quoted(&record.name));
        header.map(Vec::from).ok_or_else(|| Error::Invalid(lost()))
    }

    /// What follows the name in the header of `record`, without white space around it.
    pub fn description(&self, record: &Record) -> Result<Vec<u8>> {
        Ok(self.header(record)?[record.name.len()..].trim_ascii().to_vec())
    }

    fn fetch(&self, record: &Record, track: Track, range: Range<u64>) -> Result<Vec<u8>> {
        let (Range { start, end }, len) = (range.clone(), record.len);
        let Some(count) = end.checked_sub(start) else {
            return Err(Error::Invalid(format!("the range {start}..{end} is reversed")));
        };
        if end > len {
            return Err(DecodeError::OutOfRange { offset: start, len: count, size: len }.into());
        }
        self.text.check_memory(count)?;
        let (mut span, mut out) = (self.span(track, len, range)?, Vec::new());
        match record.held(&span) {
            Some(text) => span.consume(text, &mut out)?,
            None => self.read_span(span, &mut out)?,
        }
        Ok(out)
    }

    /// Appends the bases of `span` to `out`.
    pub(super) fn read_span(&self, mut span: Span, out: &mut Vec<u8>) -> Result<()> {
        let mut text = vec![0; span.text_len().min(TEXT_LIMIT) as usize];
        while span.count > 0 {
            let text = &mut text[..span.text_len().min(TEXT_LIMIT) as usize];
            self.text.read(&mut [(span.text.start, text)])?;
            span.consume(text, out)?;
        }
        Ok(())
    }

    /// Locates `range` in a track of `len` bases, within which it lies.
    pub(super) fn span(&self, track: Track, len: u64, range: Range<u64>) -> Result<Span> {
        if range.is_empty() {
            return Ok(Span::default());
        }
        let (first, last) = (range.start, range.end - 1);
        let (text, skip) = match track.shape {
            Shape::Even(lines) => {
                (track.start + lines.distance(first)..track.start + lines.distance(last) + 1, 0)
            }
            Shape::Uneven => (track.start..track.end, first),
            Shape::Marked(marks) => {
                let offset = |step| match step {
                    0 => Ok(track.start),
                    _ if step > mark_count(len) => Ok(track.end),
                    _ => self.mark(marks + step - 1),
                };
                (offset(first / MARK_STEP)?..offset(last / MARK_STEP + 1)?, first % MARK_STEP)
            }
        };
        Rule::Q6
            .require(track.start <= text.start && text.start < text.end && text.end <= track.end)?;
        Ok(Span { text, skip, count: range.end - range.start })
    }

    fn mark(&self, number: u64) -> Result<u64> {
        let page = self.page(Table::Marks, number / PAGE_MARKS)?;
        let at = 8 * (number % PAGE_MARKS) as usize;
        Rule::Q6.require(at + 8 <= page.len())?;
        Ok(u64_at(&page, at))
    }
}
