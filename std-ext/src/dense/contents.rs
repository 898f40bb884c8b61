//! The indexes and the directory, which follow from the records before them.
//!
//! The writer stores what this builds, a reader of a pipe compares it with what is stored, and a
//! salvage uses it in place of what was lost.

use std::ops::{Deref, Range};

use apexz_core::dense::Rule;
use apexz_core::low_level::dense::{
    CHECK_LEN, FOOTER_LEN, Footer, OFFSET_LEN, OFFSET_LIMIT, PAGE_BLOCKS, SHARED_ENTRY_LEN,
    TAG_LEN, id, index_len, offset_bytes, span_code, take_leb,
};

use crate::entropy::{for_each_leb_byte, push_leb};
use crate::{Result, memory};

/// The bytes of a record before its payload.
#[derive(Clone, Copy, Debug)]
pub struct Head {
    /// They are followed by zeros. The limits of rule C4 keep the shortest `leb`s within these.
    pub padded: [u8; 16],
    len: usize,
}

impl Deref for Head {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.padded[..self.len]
    }
}

/// The head of a record. Only a block has a `span`.
#[inline]
pub(super) fn head(id: u8, number: u64, span: Option<u32>, stored: u64) -> Head {
    // In registers, since a GPU encoder waits for thousands of these.
    let (mut bytes, mut len) = (u128::from(id), 1);
    let mut push = |field| {
        let (mut leb, mut bits) = (0, 0);
        for_each_leb_byte(field, |byte| (leb, bits) = (leb | u64::from(byte) << bits, bits + 8));
        (bytes, len) = (bytes | u128::from(leb) << (8 * len), len + bits / 8);
    };
    push(number);
    span.map(span_code).into_iter().for_each(&mut push);
    push(stored);
    Head { padded: bytes.to_le_bytes(), len }
}

/// One archive so far. Offsets count from its start.
#[derive(Default)]
pub(super) struct Contents {
    /// The original bytes of the members that have ended.
    pub(super) size: u64,
    /// The directories that were written.
    pub(super) directories: u64,
    /// The two lists of the directory.
    pub(super) shared: Vec<u8>,
    pub(super) entries: Vec<u8>,
}

impl Contents {
    /// The number of the next shared record.
    pub(super) fn shared_count(&self) -> u64 {
        (self.shared.len() / SHARED_ENTRY_LEN) as u64
    }

    pub(super) fn add_shared(&mut self, place: Range<u64>) -> Result<()> {
        memory::extend(&mut self.shared, &offset_bytes(place.start))?;
        memory::extend(&mut self.shared, &((place.end - place.start) as u32).to_le_bytes())
    }

    /// Ends a member, given where the payloads of its index and of its sequence index lie.
    pub(super) fn add_member(
        &mut self,
        member: &Blocks,
        index: u64,
        sequences: Option<Range<u64>>,
    ) -> Result<()> {
        self.size += member.size;
        Rule::C9.require(self.size < OFFSET_LIMIT)?;
        let Range { start, end } = sequences.unwrap_or_default();
        let (kinds, width) = (member.kinds.into(), member.width().into());
        let fields = [member.size, span_code(member.block_size), kinds, width, index, end - start];
        // Eight fields take at most ten bytes each.
        memory::reserve(&mut self.entries, 80)?;
        (fields.into_iter().chain((start < end).then_some(start)))
            .chain([member.label.len() as u64])
            .for_each(|field| push_leb(&mut self.entries, field));
        memory::extend(&mut self.entries, &member.label)
    }

    /// The payload of the next directory, whose record starts at `offset`, and that record's number.
    pub(super) fn directory(&mut self, offset: u64) -> Result<(Vec<u8>, u64)> {
        let (mut payload, number) = (Vec::new(), self.directories);
        push_leb(&mut payload, self.shared_count());
        memory::extend(&mut payload, &self.shared)?;
        memory::extend(&mut payload, &self.entries)?;
        let stored = payload.len() + FOOTER_LEN;
        let len = head(id::DIRECTORY, number, None, stored as u64).len() + stored + CHECK_LEN;
        let (archive_len, record_len) = (offset + len as u64, len.try_into().or(Err(Rule::C9))?);
        memory::extend(&mut payload, &Footer { archive_len, record_len }.to_bytes())?;
        self.directories += 1;
        Ok((payload, number))
    }
}

/// One member so far. It takes about four bytes a block.
pub(super) struct Blocks {
    pub(super) block_size: u32,
    pub(super) label: Vec<u8>,
    /// The original bytes.
    pub(super) size: u64,
    count: u64,
    kinds: u32,
    /// For each block, how far it starts behind the one before as a LEB.
    steps: Vec<u8>,
    tags: Vec<[u8; TAG_LEN]>,
    /// The longest step but the first, which counts from 0.
    longest: u64,
    last: Range<u64>,
}

impl Blocks {
    pub(super) fn new(block_size: u32, label: Vec<u8>) -> Self {
        let (size, count, kinds, steps, tags, longest, last) = Default::default();
        Self { block_size, label, size, count, kinds, steps, tags, longest, last }
    }

    /// The number of the next block.
    pub(super) fn count(&self) -> u64 {
        self.count
    }

    /// Whether the next block may hold `span` bytes. Only the last is short.
    pub(super) fn admits(&self, span: u32) -> bool {
        span <= self.block_size && self.size == self.count * u64::from(self.block_size)
    }

    /// Adds the block whose record has this `id`, `place` and checksum.
    pub(super) fn add(&mut self, id: u8, span: u32, place: Range<u64>, check: u32) -> Result<()> {
        self.add_untagged(id, span, place)?;
        self.tag(&[check])
    }

    /// Adds a block whose checksum will be given to [`tag`](Self::tag).
    #[inline]
    pub(super) fn add_untagged(&mut self, id: u8, span: u32, place: Range<u64>) -> Result<()> {
        let step = place.start - self.last.start;
        self.longest = if self.count == 0 { 0 } else { self.longest.max(step) };
        memory::reserve(&mut self.steps, 16)?;
        push_leb(&mut self.steps, step);
        (self.count, self.size, self.last) = (self.count + 1, self.size + u64::from(span), place);
        self.kinds |= 1 << id;
        Ok(())
    }

    /// How many of the last blocks lack their checksums.
    pub(super) fn untagged(&self) -> usize {
        self.count as usize - self.tags.len()
    }

    /// Takes the checksums of the first blocks that lack theirs.
    pub(super) fn tag(&mut self, checks: &[u32]) -> Result<()> {
        memory::reserve(&mut self.tags, checks.len())?;
        self.tags.extend(checks.iter().map(|&check| (check as u16).to_le_bytes()));
        Ok(())
    }

    /// The fewest bytes that hold every distance.
    pub(super) fn width(&self) -> u8 {
        let longest = self.longest.max(self.last.end - self.last.start);
        (u64::BITS - longest.leading_zeros()).div_ceil(8) as u8
    }

    /// The payload of the index.
    pub(super) fn index(&self) -> Result<Vec<u8>> {
        let (mut index, mut steps, width) = (Vec::new(), self.steps.as_slice(), self.width());
        memory::reserve(&mut index, index_len(self.count, width) as usize)?;
        let mut start = take_leb(&mut steps).unwrap_or(0);
        for block in 0..self.count {
            if block.is_multiple_of(PAGE_BLOCKS) {
                index.extend(offset_bytes(start));
            }
            index.extend([0; TAG_LEN]);
            let distance = take_leb(&mut steps).unwrap_or(self.last.end - self.last.start);
            index.extend(&distance.to_le_bytes()[..width.into()]);
            start += distance;
        }
        self.write_tags(&mut index);
        Ok(index)
    }

    /// Writes the tags that are known to the payload of the `index`.
    pub(super) fn write_tags(&self, index: &mut [u8]) {
        let pages = index.chunks_mut(index_len(PAGE_BLOCKS, self.width()) as usize);
        for (page, tags) in pages.zip(self.tags.chunks(PAGE_BLOCKS as usize)) {
            let entries = page[OFFSET_LEN..].chunks_exact_mut(TAG_LEN + usize::from(self.width()));
            entries.zip(tags).for_each(|(entry, tag)| entry[..TAG_LEN].copy_from_slice(tag));
        }
    }
}
