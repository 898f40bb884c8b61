//! Finds records by name and by number.

use std::mem;
use std::ops::{Bound, Range, RangeBounds};

use apexz_core::low_level::sequence::{Cursor, Location, Visitor};
use apexz_core::sequence::Format;

use super::record::{Record, part};
use super::store::{Index, Input, Original};
use crate::Result;

/// The most text that a record keeps from its lookup. Short reads are then decoded only once.
const HELD_LEN: usize = 896;

/// The records of an archive. It is cheap to make and to copy, and threads may share it.
#[derive(Clone, Copy)]
pub struct Sequences<'a> {
    pub(super) original: &'a dyn Original,
    pub(super) index: &'a Index,
}

impl<'a> Sequences<'a> {
    /// Whether the original is FASTA or FASTQ.
    pub fn format(&self) -> Format {
        self.index.core.summary().format
    }

    /// The number of records, which is at least one.
    pub fn count(&self) -> u64 {
        self.index.core.summary().records
    }

    /// The first record with this name.
    pub fn find(&self, name: impl AsRef<[u8]>) -> Result<Option<Record>> {
        Ok(self.search(name.as_ref())?.map(|found| found.0))
    }

    /// The first record with this name, and whether there is another, as with interleaved mates.
    pub fn search(&self, name: &[u8]) -> Result<Option<(Record, bool)>> {
        let mut input = self.input();
        let found = self.index.core.find(&mut input, [&mut Vec::new(), &mut Vec::new()], name)?;
        Ok(found.map(|(location, is_repeated)| {
            let mut record = Record { name: name.to_vec(), location, text: Vec::new() };
            hold(&mut record, &input);
            (record, is_repeated)
        }))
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
        let (sequences, wanted) = (*self, bounded(&numbers, self.count()));
        let mut cursor = Cursor::new(&self.index.core, wanted.clone());
        let pages = std::iter::from_fn(move || {
            let (records, error) = match sequences.list(&mut cursor, wanted.clone()) {
                Ok(records) if records.is_empty() => return None,
                Ok(records) => (records, None),
                Err(error) => (Vec::new(), Some(Err(error))),
            };
            Some(records.into_iter().map(Ok).chain(error))
        });
        pages.flatten()
    }

    /// The records of the cursor's next page.
    fn list(&self, cursor: &mut Cursor, wanted: Range<u64>) -> Result<Vec<Record>> {
        let mut lister = Lister { wanted, name: Vec::new(), records: Vec::new() };
        let (mut input, mut page) = (self.input(), Vec::new());
        cursor.next_page(&self.index.core, &mut input, &mut page, |input, group| {
            let old = lister.records.len();
            group.visit(input, &mut lister)?;
            lister.records[old..].iter_mut().for_each(|record| hold(record, input));
            Ok(())
        })?;
        Ok(lister.records)
    }

    pub(super) fn input(&self) -> Input<'a> {
        Input::new(self.original, &self.index.store)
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

/// Keeps the records whose numbers are wanted.
struct Lister {
    wanted: Range<u64>,
    name: Vec<u8>,
    records: Vec<Record>,
}

impl Visitor for Lister {
    fn name(&mut self, piece: &[u8]) {
        self.name.extend_from_slice(piece);
    }

    fn record(&mut self, location: Location) {
        if self.wanted.contains(&location.number) {
            let name = mem::take(&mut self.name);
            self.records.push(Record { name, location, text: Vec::new() });
        }
        self.name.clear();
    }
}
