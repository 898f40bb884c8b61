//! Finds records by name and by number.

use std::ops::{Bound, Range, RangeBounds};

use apexz_core::trailer::Rule;

use super::groups::{Group, GroupReader, PAGE_GROUPS};
use super::pages::Table;
use super::scan::{Scanned, Scanner, Stop};
use super::{Format, Record, Sequences, names};
use crate::Result;

/// The most text that a record keeps from its lookup. Short reads are then decoded only once.
const HELD_LEN: usize = 896;

/// The first record of a name, and whether there is another.
pub(super) struct Found {
    pub(super) record: Record,
    pub(super) is_repeated: bool,
}

impl<'a> Sequences<'a> {
    /// The first record with this name.
    pub fn find(&self, name: impl AsRef<[u8]>) -> Result<Option<Record>> {
        Ok(self.search(name.as_ref())?.map(|found| found.record))
    }

    /// Whether more than one record has this name, as the mates of interleaved reads do.
    pub fn is_repeated(&self, name: impl AsRef<[u8]>) -> Result<bool> {
        let has_repeats = self.index.summary().repeats > 0;
        Ok(has_repeats && self.search(name.as_ref())?.is_some_and(|found| found.is_repeated))
    }

    /// The record with this number, from 0, if there are that many.
    pub fn record(&self, number: u64) -> Result<Option<Record>> {
        self.records(number..=number).next().transpose()
    }

    /// The records with these numbers, in order. Numbers past the last record give nothing.
    ///
    /// An error is the last item.
    pub fn records<B: RangeBounds<u64>>(
        &self,
        numbers: B,
    ) -> impl Iterator<Item = Result<Record>> + use<'a, B> {
        let mut wanted = bounded(&numbers, self.count());
        wanted.end = wanted.end.min(self.count());
        Records { sequences: *self, wanted, page: None, ready: Vec::new().into_iter() }
    }

    pub(super) fn search(&self, name: &[u8]) -> Result<Option<Found>> {
        let mut found: Option<Found> = None;
        // Pages or groups that overlapped could make one lookup read the same bytes many times.
        let (mut unread, mut searched_to) = (self.index.len(), 0);
        let (mut page_number, mut page) = (None, Vec::new());
        for number in self.candidates(name)? {
            if page_number.replace(number / PAGE_GROUPS) != page_number {
                page = self.page(Table::Groups, number / PAGE_GROUPS)?;
                unread = unread.checked_sub(page.len() as u64).ok_or(Rule::Q2)?;
            }
            let group = self.groups(&page)?.nth(number % PAGE_GROUPS)?;
            Rule::Q7
                .require(group.text.start >= std::mem::replace(&mut searched_to, group.text.end))?;
            for record in self.open(&group, |_, other| other == name)? {
                match found {
                    Some(first) => return Ok(Some(Found { is_repeated: true, ..first })),
                    None => found = Some(Found { record, is_repeated: false }),
                }
            }
            if found.is_some() && self.index.summary().repeats == 0 {
                break;
            }
        }
        Ok(found)
    }

    /// The groups that may hold `name`, in file order.
    pub(super) fn candidates(&self, name: &[u8]) -> Result<Vec<u64>> {
        let table = self.index.summary().names;
        let (page, key) = table.place(names::hash(name));
        table.groups(&self.page(Table::Names, page)?, key)
    }

    fn groups<'p>(&self, page: &'p [u8]) -> Result<GroupReader<'p>> {
        GroupReader::new(page, self.format(), self.text.len())
    }

    /// The records of `group` whose number and name `keep` accepts.
    fn open(&self, group: &Group<'_>, keep: impl Fn(u64, &[u8]) -> bool) -> Result<Vec<Record>> {
        let (mut kept, mut numbers) = (Vec::new(), group.records.clone());
        if let Some(long) = &group.long {
            if keep(numbers.start, long.name) {
                let (name, number) = (long.name.to_vec(), numbers.start);
                let (len, bases, scores) = (long.len, long.bases, long.scores);
                let extent = group.text.clone();
                kept.push(Record { name, number, len, extent, bases, scores, text: Vec::new() });
            }
            return Ok(kept);
        }

        let mut text = vec![0; (group.text.end - group.text.start) as usize];
        self.text.read(&mut [(group.text.start, &mut text)])?;
        let mut visit = |format, record: &Scanned| {
            let number = numbers.next().ok_or(Rule::Q4)?;
            if keep(number, &record.name) {
                let Scanned { name, bases, scores, .. } = record;
                let scores = (format == Format::Fastq).then(|| scores.track());
                let (name, len, bases) = (name.clone(), bases.len, bases.track());
                let extent = record.start..record.end;
                let [start, end] =
                    [extent.start, extent.end].map(|offset| (offset - group.text.start) as usize);
                let text = if end - start <= HELD_LEN { text[start..end].to_vec() } else { vec![] };
                kept.push(Record { name, number, len, extent, bases, scores, text });
            }
            Ok(())
        };
        let mut scanner = Scanner::new(Some(self.format()), group.text.start);
        let scanned = scanner.push(&text, &mut visit).and_then(|()| scanner.finish(&mut visit));
        scanned.map_err(|_: Stop| Rule::Q4)?;
        Rule::Q4.require(numbers.is_empty())?;
        Ok(kept)
    }

    /// The last group page that starts at or before `record`.
    fn page_of(&self, record: u64) -> Result<u64> {
        let mut pages = 0..self.index.summary().groups.div_ceil(PAGE_GROUPS);
        while record > 0 && pages.end - pages.start > 1 {
            let middle = pages.start.midpoint(pages.end);
            let first = self.groups(&self.page(Table::Groups, middle)?)?.record;
            *(if first <= record { &mut pages.start } else { &mut pages.end }) = middle;
        }
        Ok(pages.start)
    }
}

/// `range` with its open ends closed, an open end at `len`.
pub(super) fn bounded(range: &impl RangeBounds<u64>, len: u64) -> Range<u64> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    match range.end_bound() {
        Bound::Included(&last) => start..last.saturating_add(1),
        Bound::Excluded(&end) => start..end,
        Bound::Unbounded => start..len,
    }
}

/// Walks the group table a page at a time.
struct Records<'a> {
    sequences: Sequences<'a>,
    /// The records that have not been loaded yet.
    wanted: Range<u64>,
    /// The next page, and where the text of the one before it ends.
    page: Option<(u64, u64)>,
    ready: std::vec::IntoIter<Record>,
}

impl Records<'_> {
    fn load(&mut self) -> Result<Vec<Record>> {
        let Self { sequences, wanted, .. } = self;
        let (number, mut offset) = match self.page {
            Some(next) => next,
            None => (sequences.page_of(wanted.start)?, 0),
        };
        let page = sequences.page(Table::Groups, number)?;
        let mut groups = sequences.groups(&page)?;
        let mut records = Vec::new();
        while !groups.is_empty() && groups.record < wanted.end {
            let group = groups.next()?;
            Rule::Q3.require(group.records.start <= wanted.start && group.text.start >= offset)?;
            offset = group.text.end;
            if group.records.end > wanted.start {
                records.append(&mut sequences.open(&group, |number, _| wanted.contains(&number))?);
                wanted.start = group.records.end;
            }
        }
        Rule::Q3.require(!records.is_empty())?;
        self.page = Some((number + 1, offset));
        Ok(records)
    }
}

impl Iterator for Records<'_> {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Result<Record>> {
        if self.ready.len() == 0 && !self.wanted.is_empty() {
            match self.load() {
                Ok(records) => self.ready = records.into_iter(),
                Err(error) => {
                    self.wanted = 0..0;
                    return Some(Err(error));
                }
            }
        }
        self.ready.next().map(Ok)
    }
}
