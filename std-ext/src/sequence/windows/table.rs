//! The contigs of an archive, in the orders that lookups and draws need.

use std::cmp::Reverse;
use std::ops::Range;

use apexz_core::low_level::sequence::Track;

use crate::dense::Member;
use crate::sequence::Sequences;
use crate::{Error, Result, interrupt, memory};

/// A contig, and where its bases lie in the text.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) member: u32,
    /// Its place in its member.
    pub(super) number: u32,
    pub(super) len: u64,
    pub(super) track: Track,
    /// The link of the index that it is in.
    pub(super) link: usize,
    name: Range<usize>,
}

/// It takes about 100 bytes for each contig.
#[derive(Debug, Default)]
pub(crate) struct ContigTable {
    /// By member, and within each in the order of the file.
    pub(super) entries: Vec<Entry>,
    names: Vec<u8>,
    /// Where the entries of each member start, and where the last one's end.
    starts: Vec<usize>,
    /// The places in `entries`, by member and name.
    by_name: Vec<usize>,
    /// The same, longest first, each with the bases of it and all before it.
    pub(super) by_len: Vec<(usize, u64)>,
}

impl ContigTable {
    /// The records that lie in none of `members` count as one more member, behind those.
    pub(super) fn new(sequences: Sequences<'_>, members: &[Member]) -> Result<Self> {
        let count = sequences.count();
        if count.max(members.len() as u64) >= u32::MAX.into() {
            return Err(Error::Invalid(format!(
                "{count} sequences are too many to take windows of"
            )));
        }
        let mut table = Self::default();
        for record in sequences.records(..) {
            let (record, at) = (record?, table.names.len());
            let offset = record.location.text.start;
            let next = members.partition_point(|member| member.range().end <= offset);
            let is_inside = members.get(next).is_some_and(|it| it.range().contains(&offset));
            let member = if is_inside { next } else { members.len() } as u32;
            memory::extend(&mut table.names, record.name())?;
            let (len, track, name) = (record.len(), record.location.bases, at..table.names.len());
            if table.entries.len().is_multiple_of(1 << 10) {
                interrupt::check()?;
                sequences.original.check_memory((100 * table.entries.len() + at) as u64)?;
            }
            let link =
                sequences.index.links[1..].partition_point(|it| it.core.text().start <= offset);
            memory::reserve(&mut table.entries, 1)?;
            table.entries.push(Entry { member, number: 0, len, track, link, name });
        }
        table.sort(members.len()).map(|()| table)
    }

    fn sort(&mut self, named: usize) -> Result<()> {
        let entries = &mut self.entries;
        entries.sort_unstable_by_key(|entry| (entry.member, entry.track.start));
        let count = entries.last().map_or(0, |last| last.member + 1).max(named as u32);
        memory::reserve(&mut self.starts, count as usize + 1)?;
        self.starts
            .extend((0..=count).map(|it| entries.partition_point(|entry| entry.member < it)));
        for (place, entry) in entries.iter_mut().enumerate() {
            entry.number = (place - self.starts[entry.member as usize]) as u32;
        }

        let mut by_name = memory::zeroed(entries.len() as u64)?;
        by_name.iter_mut().zip(0..).for_each(|(place, number)| *place = number);
        by_name.sort_unstable_by_key(|&place| (self.key(place), place));
        self.by_name = by_name;

        memory::reserve(&mut self.by_len, self.entries.len())?;
        self.by_len.extend(self.entries.iter().map(|entry| entry.len).enumerate());
        self.by_len.sort_unstable_by_key(|&(place, len)| (Reverse(len), place));
        let mut total = 0u64;
        for (_, len) in &mut self.by_len {
            total = total.saturating_add(*len);
            *len = total;
        }
        Ok(())
    }

    pub(super) fn member_count(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    /// The contigs of `member`, if there is such a member.
    pub(super) fn of(&self, member: u32) -> Option<&[Entry]> {
        let [start, end] = *self.starts.get(member as usize..)?.first_chunk()?;
        Some(&self.entries[start..end])
    }

    pub(super) fn name(&self, entry: &Entry) -> &[u8] {
        &self.names[entry.name.clone()]
    }

    /// The first contig of this name in `member`.
    pub(super) fn find(&self, member: u32, name: &[u8]) -> Option<&Entry> {
        let first = self.by_name.partition_point(|&place| self.key(place) < (member, name));
        let place = self.by_name.get(first).filter(|&&place| self.key(place) == (member, name))?;
        Some(&self.entries[*place])
    }

    fn key(&self, place: usize) -> (u32, &[u8]) {
        (self.entries[place].member, self.name(&self.entries[place]))
    }
}
