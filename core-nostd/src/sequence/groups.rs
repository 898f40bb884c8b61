//! The group table: the text cut into runs of whole records.
//!
//! A run of short records is stored as a count and a size, and scanned when one of them is wanted.
//! A long record is a group of its own, described so fully that no scan is needed.

use core::ops::Range;

use super::index::{Index, Input};
use super::scan::{MAX_NAME_LEN, Scanner, Visitor};
use super::track::{Format, Lines, Location, Track, Wrapping};
use crate::trailer::Rule;

/// The most records in a run.
pub const MAX_RUN_RECORDS: u64 = 4096;
/// The most text in a run.
pub const MAX_RUN_LEN: u64 = 8 << 20;

/// A checked entry of the group table.
#[derive(Debug)]
pub struct Group<'a> {
    format: Format,
    /// The numbers of its records.
    pub records: Range<u64>,
    /// Their text.
    pub text: Range<u64>,
    /// The name and location of a long record.
    pub long: Option<(&'a [u8], Location)>,
}

impl Group<'_> {
    /// Shows `visitor` each record.
    pub fn visit<I: Input>(
        &self,
        input: &mut I,
        visitor: &mut impl Visitor,
    ) -> Result<(), I::Error> {
        if let Some((name, record)) = &self.long {
            visitor.name(name);
            visitor.record(record.clone());
            return Ok(());
        }
        let mut rest = self.text.clone();
        let mut scanner = Scanner::new(Some(self.format), rest.start, self.records.clone());
        while !rest.is_empty() {
            let text = input.read_text(rest.clone())?;
            scanner.push(text, visitor).map_err(|_| Rule::Q4)?;
            rest.start += text.len() as u64;
        }
        let is_whole = scanner.finish(visitor).is_ok_and(|(_, missing)| missing.is_empty());
        Ok(Rule::Q4.require(is_whole)?)
    }
}

/// Reads the groups of a page in order.
#[derive(Debug)]
pub struct GroupReader<'a> {
    page: &'a [u8],
    format: Format,
    /// Where the whole text ends.
    text_end: u64,
    /// The first record of the next group.
    pub(super) record: u64,
    /// Where the next group starts.
    offset: u64,
}

impl<'a> GroupReader<'a> {
    /// A reader at the start of a page of `index`.
    pub fn new(mut page: &'a [u8], index: &Index) -> Result<Self, Rule> {
        let (record, offset) = (index.first + take(&mut page)?, index.origin + take(&mut page)?);
        Ok(Self { page, format: index.summary.format, text_end: index.text_end, record, offset })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.page.is_empty()
    }

    /// The group that comes after `skip` more.
    pub fn nth(&mut self, skip: u64) -> Result<Group<'a>, Rule> {
        (0..skip).try_for_each(|_| self.next().map(drop))?;
        self.next()
    }

    #[inline]
    pub(super) fn next(&mut self) -> Result<Group<'a>, Rule> {
        let (count, size) = (take(&mut self.page)?, take(&mut self.page)?);
        let end = self.offset.checked_add(size).filter(|&end| end <= self.text_end);
        let text = self.offset..end.ok_or(Rule::Q3)?;
        Rule::Q4.require(count == 0 || (count <= MAX_RUN_RECORDS && size <= MAX_RUN_LEN))?;
        let long = if count == 0 { Some(self.long(text.clone())?) } else { None };
        let records = self.record..self.record + count.max(1);
        (self.record, self.offset) = (records.end, text.end);
        Ok(Group { format: self.format, records, text, long })
    }

    fn long(&mut self, text: Range<u64>) -> Result<(&'a [u8], Location), Rule> {
        let name_len = take(&mut self.page)?;
        Rule::Q5.require(name_len <= MAX_NAME_LEN as u64)?;
        let name = self.page.split_off(..name_len as usize).ok_or(Rule::Q5)?;
        let len = take(&mut self.page)?;
        let bases = self.track(&text, len)?;
        let scores = (self.format == Format::Fastq).then(|| self.track(&text, len)).transpose()?;
        Ok((name, Location { number: self.record, len, text, bases, scores }))
    }

    fn track(&mut self, text: &Range<u64>, len: u64) -> Result<Track, Rule> {
        let (lead, extent) = (take(&mut self.page)?, take(&mut self.page)?);
        Rule::Q5.require(len <= extent && lead + extent <= text.end - text.start)?;
        let wrapping = match (take(&mut self.page)?, take(&mut self.page)?) {
            (0, first) => Wrapping::Marked(first),
            (width, stride) => {
                Rule::Q5.require(Lines { width, stride }.extent(len) == Some(extent))?;
                Wrapping::Even(Lines { width, stride })
            }
        };
        Ok(Track { start: text.start + lead, end: text.start + lead + extent, wrapping })
    }
}

#[inline]
fn take(page: &mut &[u8]) -> Result<u64, Rule> {
    crate::entropy::leb::take(page).ok_or(Rule::Q3)
}
