//! Finds records by name and by number.

use std::mem;
use std::ops::{Bound, Range, RangeBounds};

use apexz_core::low_level::sequence::{Cursor, Group, Location};
use apexz_core::sequence::Format;

use super::record::{Record, part};
use super::scan::Whole;
use super::store::{Index, Input, Link, Original};
use crate::Result;

/// The most text that a record keeps from its lookup. Short reads are then decoded only once.
pub(super) const HELD_LEN: usize = 896;

/// The records of an archive. It is cheap to make and to copy, and threads may share it.
///
/// The records of an archive of several members are numbered through them all.
#[derive(Clone, Copy)]
pub struct Sequences<'a> {
    pub(super) original: &'a dyn Original,
    pub(super) index: &'a Index,
}

impl<'a> Sequences<'a> {
    /// Whether the original is FASTA or FASTQ.
    pub fn format(&self) -> Format {
        self.index.links[0].core.summary().format
    }

    /// The number of records, which is at least one.
    pub fn count(&self) -> u64 {
        self.index.count()
    }

    /// The first record with this name.
    pub fn find(&self, name: impl AsRef<[u8]>) -> Result<Option<Record>> {
        Ok(search(*self, name.as_ref())?.map(|found| found.0))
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
        let mut walk = self.walk(bounded(&numbers, self.count()));
        let pages = std::iter::from_fn(move || {
            let (records, error) = match walk.list() {
                Ok(records) if records.is_empty() => return None,
                Ok(records) => (records, None),
                Err(error) => (Vec::new(), Some(Err(error))),
            };
            Some(records.into_iter().map(Ok).chain(error))
        });
        pages.flatten()
    }

    /// A walk over the groups that hold the `wanted` records.
    pub(super) fn walk(&self, wanted: Range<u64>) -> Walk<'a> {
        let (original, links) = (self.original, &self.index.links);
        Walk { original, link: &links[0], rest: links, cursor: Cursor::default(), wanted }
    }

    pub(super) fn input(&self, link: &'a Link) -> Input<'a> {
        Input::new(self.original, &link.store)
    }
}

/// The first record with this name, and whether there is another, as with interleaved mates.
pub fn search(sequences: Sequences<'_>, name: &[u8]) -> Result<Option<(Record, bool)>> {
    let (mut first, mut pages): (Option<Found>, _) = (None, [Vec::new(), Vec::new()]);
    for link in &sequences.index.links {
        let mut input = sequences.input(link);
        match (link.core.find(&mut input, pages.each_mut(), name)?, &mut first) {
            (None, _) => continue,
            (Some(_), Some(first)) => first.1 = true,
            (Some((location, is_repeated)), None) => {
                let mut record = Record { name: name.to_vec(), location, text: Vec::new() };
                hold(&mut record, &input);
                first = Some((record, is_repeated));
            }
        }
        if matches!(first, Some((_, true))) {
            break;
        }
    }
    Ok(first)
}

/// The members that hold the records, or 1 if they are those of one text.
pub fn text_count(sequences: Sequences<'_>) -> usize {
    sequences.index.links.len()
}

/// The first record of a name, and whether there is another.
pub(super) type Found = (Record, bool);

/// Walks the group tables of all links, a page at a time.
pub(super) struct Walk<'a> {
    original: &'a dyn Original,
    /// The link that `cursor` is in, and those behind it.
    link: &'a Link,
    rest: &'a [Link],
    cursor: Cursor,
    wanted: Range<u64>,
}

impl<'a> Walk<'a> {
    /// Shows `visit` the wanted groups of the next page, or returns `false`. An error ends the walk.
    pub(super) fn next_page(
        &mut self,
        visit: impl FnMut(&mut Input<'a>, &Group<'_>) -> Result<()>,
    ) -> Result<bool> {
        let mut rest = mem::take(&mut self.rest);
        while self.cursor.is_done() {
            let Some(link) = rest.split_off_first() else { return Ok(false) };
            (self.link, self.cursor) = (link, Cursor::new(&link.core, self.wanted.clone()));
        }
        let mut input = Input::new(self.original, &self.link.store);
        self.cursor.next_page(&self.link.core, &mut input, &mut Vec::new(), visit)?;
        self.rest = rest;
        Ok(true)
    }

    /// The records of the next page.
    fn list(&mut self) -> Result<Vec<Record>> {
        let (wanted, mut records) = (self.wanted.clone(), Vec::new());
        self.next_page(|input, group| {
            let old = records.len();
            let visit = |name: &[u8], location: Location| {
                if wanted.contains(&location.number) {
                    records.push(Record { name: name.to_vec(), location, text: Vec::new() });
                }
            };
            group.visit(input, &mut Whole { name: Vec::new(), visit })?;
            records[old..].iter_mut().for_each(|record| hold(record, input));
            Ok(())
        })?;
        Ok(records)
    }
}

/// Gives a short record its text, if that is what `input` read last.
fn hold(record: &mut Record, Input { text: (text, offset), .. }: &Input<'_>) {
    let text = part(text, *offset, record.location.text.clone());
    record.text = text.filter(|text| text.len() <= HELD_LEN).unwrap_or_default().to_vec();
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
