//! Whole records in memory, many at a time.

use std::ops::{Range, RangeBounds};

use apexz_core::low_level::sequence::{Location, Track, for_each_run, run};
use apexz_core::trailer::Rule;

use super::fetch::header_in;
use super::groups::Group;
use super::lookup::{Sequences, bounded};
use super::record::Record;
use crate::{Result, memory};

/// About the text of a batch that is read in order. It stays in the processor's cache.
pub(super) const BATCH_LEN: u64 = 1 << 20;

/// Whole records. A batch owns their text, so it may outlive the archive.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    text: Vec<u8>,
    slots: Vec<Slot>,
}

/// A whole record of a [`Batch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry<'a> {
    /// Its place in the file, from 0.
    pub number: u64,
    /// The first word of the header line.
    pub name: &'a [u8],
    /// The rest of that line, without white space around it.
    pub description: &'a [u8],
    /// The bases, without line ends.
    pub bases: &'a [u8],
    /// The quality scores as the file spells them. FASTA has none.
    pub qualities: Option<&'a [u8]>,
}

/// Where a record lies in the text of its batch.
#[derive(Clone, Debug)]
struct Slot {
    number: u64,
    name: Range<usize>,
    header_end: usize,
    len: usize,
    /// The text of the bases and of the scores. Once that is settled, they start it.
    bases: Range<usize>,
    scores: Option<Range<usize>>,
}

impl Slot {
    /// The record whose `text` lies at `start` in the batch.
    fn new(name: &[u8], location: &Location, text: &[u8], start: usize) -> Result<Self> {
        let header = header_in(text, name)?;
        let place = |offset: u64| start + (offset - location.text.start) as usize;
        let track = |track: Track| place(track.start)..place(track.end);
        Ok(Self {
            number: location.number,
            name: start + header.start..start + header.start + name.len(),
            header_end: start + header.end,
            len: location.len as usize,
            bases: track(location.bases),
            scores: location.scores.map(track),
        })
    }
}

impl Batch {
    /// The number of records.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Whether it has no records.
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// The record at this place in the batch.
    #[inline]
    pub fn get(&self, place: usize) -> Option<Entry<'_>> {
        self.slots.get(place).map(|slot| self.entry(slot))
    }

    /// The records in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Entry<'_>> {
        self.slots.iter().map(|slot| self.entry(slot))
    }

    #[inline]
    fn entry(&self, slot: &Slot) -> Entry<'_> {
        let letters = |track: &Range<usize>| &self.text[track.start..][..slot.len];
        Entry {
            number: slot.number,
            name: &self.text[slot.name.clone()],
            description: self.text[slot.name.end..slot.header_end].trim_ascii(),
            bases: letters(&slot.bases),
            qualities: slot.scores.as_ref().map(letters),
        }
    }

    /// Takes records from this batch and from `second` in turn. Both have as many.
    pub(super) fn interleave(mut self, second: &Self) -> Result<Self> {
        let by = self.text.len();
        let moved = |range: &Range<usize>| range.start + by..range.end + by;
        let seconds = second.slots.iter().map(|slot| Slot {
            name: moved(&slot.name),
            header_end: slot.header_end + by,
            bases: moved(&slot.bases),
            scores: slot.scores.as_ref().map(moved),
            ..*slot
        });
        memory::extend(&mut self.text, &second.text)?;
        let slots = self.slots.into_iter().zip(seconds).flat_map(<[Slot; 2]>::from).collect();
        Ok(Self { text: self.text, slots })
    }

    /// Lets each record change places with its neighbour.
    pub(super) fn swap_mates(&mut self) {
        self.slots.as_chunks_mut().0.iter_mut().for_each(|[a, b]| std::mem::swap(a, b));
    }

    /// Moves the letters of each wrapped track together, at its start.
    fn settle(mut self) -> Result<Self> {
        let mut letters = Vec::new();
        for Slot { len, bases, scores, .. } in &self.slots {
            for track in [bases].into_iter().chain(scores) {
                let text = &mut self.text[track.start..];
                if track.len() == *len && run(text, *len) >= *len {
                    continue;
                }
                letters.clear();
                memory::reserve(&mut letters, track.len())?;
                for_each_run(&text[..track.len()], |run| letters.extend_from_slice(run));
                text[..*len].copy_from_slice(letters.get(..*len).ok_or(Rule::Q6)?);
            }
        }
        Ok(self)
    }
}

impl Sequences<'_> {
    /// The first records of `numbers`, whole: about a mebibyte of them, and at least one unless the
    /// range has none. This is the quickest way through a file, or through a shard of it.
    ///
    /// ```
    /// use apexz::lossless::{Archive, Options, compress};
    ///
    /// let reads = b"@a\nACGT\n+\nIIII\n@b lane 2\nTT\n+\n#I\n";
    /// let archive = Archive::new(compress(reads, &Options::new())?)?;
    /// let sequences = archive.sequences()?;
    /// let (mut next, mut bases) = (0, 0);
    /// while next < sequences.count() {
    ///     let batch = sequences.batch(next..)?;
    ///     bases += batch.iter().map(|read| read.bases.len()).sum::<usize>();
    ///     next += batch.len() as u64;
    /// }
    /// assert_eq!(bases, 6);
    /// # Ok::<(), apexz::Error>(())
    /// ```
    pub fn batch(&self, numbers: impl RangeBounds<u64>) -> Result<Batch> {
        self.read_batch(bounded(&numbers, self.count()), BATCH_LEN)
    }

    /// These records whole, in the order given. Those that lie close together share their decoding.
    pub fn load(&self, records: &[Record]) -> Result<Batch> {
        self.load_each(records.iter())
    }

    /// The first of the `wanted` records, until they have about `limit` bytes of text.
    pub(super) fn read_batch(&self, wanted: Range<u64>, limit: u64) -> Result<Batch> {
        let groups = self.groups(wanted.clone(), limit)?;
        self.original.check_memory(groups.iter().map(Group::size).sum())?;
        let mut text = Vec::new();
        self.read_joined(groups.iter().map(|it| (it.text.start, it.size())), &mut text)?;

        let (mut slots, mut start) = (Vec::new(), 0);
        for group in &groups {
            let (own, mut added) = (&text[start..][..group.size() as usize], Ok(()));
            memory::reserve(&mut slots, (group.records.end - group.records.start) as usize)?;
            self.visit_group(group, own, |name, location| {
                let at = (location.text.start - group.text.start) as usize;
                if wanted.contains(&location.number) && added.is_ok() {
                    let slot = Slot::new(name, &location, &own[at..], start + at);
                    added = slot.map(|slot| slots.push(slot));
                }
            })?;
            added?;
            start += own.len();
        }
        Batch { text, slots }.settle()
    }

    pub(super) fn load_each<'r>(
        &self,
        records: impl Iterator<Item = &'r Record> + Clone,
    ) -> Result<Batch> {
        let size = |record: &Record| record.location.text.end - record.location.text.start;
        let total = records.clone().map(size).fold(0, u64::saturating_add);
        self.original.check_memory(total)?;
        let mut text = memory::zeroed(total)?;
        let (mut rest, mut requests) = (&mut text[..], Vec::new());
        for record in records.clone() {
            let own;
            (own, rest) = rest.split_at_mut(size(record) as usize);
            match record.held(record.location.text.clone()) {
                Some(held) => own.copy_from_slice(held),
                None => requests.push((record.location.text.start, own)),
            }
        }
        self.original.read(&mut requests)?;

        let mut end = 0;
        let slots = records.map(|record| {
            let start = end;
            end += size(record) as usize;
            Slot::new(&record.name, &record.location, &text[start..end], start)
        });
        let slots = slots.collect::<Result<_>>()?;
        Batch { text, slots }.settle()
    }
}
