//! The group table: the text cut into runs of whole records.
//!
//! A run of short records is stored as a count and a size, and scanned when one of them is wanted.
//! A long record is a group of its own, described so fully that no scan is needed.

use std::ops::Range;

use apexz_core::trailer::Rule;

use super::Format;
use super::scan::MAX_NAME_LEN;
use super::track::{Lines, Shape, Track};
use super::wire::{put, take};
use crate::Result;

/// The groups in each page but the last.
pub(super) const PAGE_GROUPS: u64 = 64;
/// The most records in a run.
pub(super) const MAX_RUN_RECORDS: u64 = 4096;
/// The most text in a run.
pub(super) const MAX_RUN_LEN: u64 = 8 << 20;

#[derive(Debug, Default)]
pub(super) struct Group<'a> {
    /// The numbers of its records.
    pub(super) records: Range<u64>,
    pub(super) text: Range<u64>,
    pub(super) long: Option<Long<'a>>,
}

/// The description of a long record.
#[derive(Debug)]
pub(super) struct Long<'a> {
    pub(super) name: &'a [u8],
    pub(super) len: u64,
    pub(super) bases: Track,
    pub(super) scores: Option<Track>,
}

impl Group<'_> {
    /// Appends the group to a page, whose last group it must follow without a gap.
    pub(super) fn write(&self, page: &mut Vec<u8>) {
        if page.is_empty() {
            put(page, [self.records.start, self.text.start]);
        }
        let size = self.text.end - self.text.start;
        let Some(long) = &self.long else {
            return put(page, [self.records.end - self.records.start, size]);
        };
        put(page, [0, size, long.name.len() as u64]);
        page.extend_from_slice(long.name);
        put(page, [long.len]);
        for track in [long.bases].into_iter().chain(long.scores) {
            put(page, [track.start - self.text.start, track.end - track.start]);
            match track.shape {
                Shape::Even(Lines { width, stride }) => put(page, [width, stride]),
                Shape::Marked(first) => put(page, [0, first]),
                Shape::Uneven => unreachable!("a long uneven track is given marks"),
            }
        }
    }
}

/// Reads the groups of a page in order.
pub(super) struct GroupReader<'a> {
    page: &'a [u8],
    format: Format,
    /// The size of the whole text.
    text_len: u64,
    /// The first record of the next group.
    pub(super) record: u64,
    /// Where the next group starts.
    offset: u64,
}

impl<'a> GroupReader<'a> {
    pub(super) fn new(mut page: &'a [u8], format: Format, text_len: u64) -> Result<Self> {
        let (record, offset) = (take(&mut page)?, take(&mut page)?);
        Ok(Self { page, format, text_len, record, offset })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.page.is_empty()
    }

    /// The group that comes after `skip` more.
    pub(super) fn nth(&mut self, skip: u64) -> Result<Group<'a>> {
        (0..skip).try_for_each(|_| self.next().map(drop))?;
        self.next()
    }

    #[inline]
    pub(super) fn next(&mut self) -> Result<Group<'a>> {
        let (count, size) = (take(&mut self.page)?, take(&mut self.page)?);
        let end = self.offset.checked_add(size).filter(|&end| end <= self.text_len);
        let text = self.offset..end.ok_or(Rule::Q3)?;
        Rule::Q4.require(count == 0 || (count <= MAX_RUN_RECORDS && size <= MAX_RUN_LEN))?;
        let long = if count == 0 { Some(self.long(&text)?) } else { None };
        let records = self.record..self.record + count.max(1);
        (self.record, self.offset) = (records.end, text.end);
        Ok(Group { records, text, long })
    }

    fn long(&mut self, text: &Range<u64>) -> Result<Long<'a>> {
        let name_len = take(&mut self.page)?;
        Rule::Q5.require(name_len <= MAX_NAME_LEN as u64)?;
        let name = self.page.split_off(..name_len as usize).ok_or(Rule::Q5)?;
        let len = take(&mut self.page)?;
        let bases = self.track(text, len)?;
        let scores = (self.format == Format::Fastq).then(|| self.track(text, len)).transpose()?;
        Ok(Long { name, len, bases, scores })
    }

    fn track(&mut self, text: &Range<u64>, len: u64) -> Result<Track> {
        let (lead, extent) = (take(&mut self.page)?, take(&mut self.page)?);
        Rule::Q5.require(len <= extent && lead + extent <= text.end - text.start)?;
        let shape = match (take(&mut self.page)?, take(&mut self.page)?) {
            (0, first) => Shape::Marked(first),
            (width, stride) => {
                Rule::Q5.require(Lines { width, stride }.extent(len) == Some(extent))?;
                Shape::Even(Lines { width, stride })
            }
        };
        Ok(Track { start: text.start + lead, end: text.start + lead + extent, shape })
    }
}
