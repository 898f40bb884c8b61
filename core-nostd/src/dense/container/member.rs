//! A member's entry in the directory.

use core::ops::Range;

use super::index::{Entry, PAGE_BLOCKS, index_len};
use super::record::{
    OFFSET_LEN, OFFSET_LIMIT, Record, Role, id, max_record_len, offset_at, parse_span,
};
use crate::bytes::u32_at;
use crate::dense::Rule;
use crate::dense::kind::Kind;
use crate::entropy::leb;
use crate::{Isa, Result, Source};

/// The bytes that locate one shared record: its offset and its length.
pub const SHARED_ENTRY_LEN: usize = OFFSET_LEN + 4;
/// The most bytes of an entry before its label.
pub const MAX_ENTRY_LEN: usize = 8 * leb::MAX_LEN;

/// What the members of one archive have in common.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scope {
    /// Where the archive starts in the file.
    pub(super) base: u64,
    /// Where its directory starts in the archive. All that a member refers to lies before.
    pub(super) limit: u64,
    /// Where the list of shared records starts in the file, and their number.
    pub(super) shared: (u64, u64),
}

/// Where a member is stored. All of it lies within the file.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    scope: Scope,
    start: u64,
    size: u64,
    block_size: u32,
    kinds: u32,
    width: u8,
    index: u64,
    sequences: (u64, u64),
}

impl Member {
    /// Takes an entry off `bytes`, up to its label, and also returns the label's length.
    pub(super) fn take(bytes: &mut &[u8], scope: Scope, start: u64) -> Result<(Self, u64), Rule> {
        let mut field = |limit| leb::take(bytes).filter(|&value| value < limit).ok_or(Rule::C9);
        let size = field(OFFSET_LIMIT - start)?;
        let block_size = parse_span(field(u64::MAX)?).ok_or(Rule::C6)?;
        let (kinds, width) = (field(1 << 32)? as u32, field(OFFSET_LEN as u64 + 1)? as u8);
        let (index, len) = (field(OFFSET_LIMIT)?, field(OFFSET_LIMIT)?);
        let sequences = (if len > 0 { field(OFFSET_LIMIT)? } else { 0 }, len);
        let member = Self { scope, start, size, block_size, kinds, width, index, sequences };
        let index_end = index + index_len(member.blocks(), width);
        Rule::C9.require(index_end <= scope.limit && sequences.0 + len <= scope.limit)?;
        Ok((member, field(OFFSET_LIMIT)?))
    }

    crate::macros::getters! {
        /// Where it starts in the original of its own archive.
        start: u64,
        /// Its original bytes.
        size: u64,
        /// The original bytes in each block but the last.
        block_size: u32,
        /// A bit for each kind of block that it has.
        kinds: u32,
        /// The bytes of each distance in its index.
        width: u8,
        /// Where that index starts in its archive.
        index: u64,
    }

    /// Where its archive starts in the file.
    #[inline]
    pub fn base(&self) -> u64 {
        self.scope.base
    }

    /// The number of blocks.
    #[inline]
    pub fn blocks(&self) -> u64 {
        self.size.div_ceil(self.block_size.into())
    }

    /// The part of the member that `block` holds.
    #[inline]
    pub fn block_range(&self, block: u64) -> Range<u64> {
        let start = block * u64::from(self.block_size);
        start..self.size.min(start + u64::from(self.block_size))
    }

    /// Where this page of its index lies in the file.
    #[inline]
    pub fn page(&self, page: u64) -> Range<u64> {
        let at = |blocks: u64| index_len(blocks.min(self.blocks()), self.width);
        let index = self.scope.base + self.index;
        index + at(page * PAGE_BLOCKS)..index + at((page + 1) * PAGE_BLOCKS)
    }

    /// Where its sequence index lies in the file.
    pub fn sequences(&self) -> Option<Range<u64>> {
        let (start, len) = (self.scope.base + self.sequences.0, self.sequences.1);
        (len > 0).then_some(start..start + len)
    }

    /// Where `place`, a range of its archive, lies in the file, if it is one that records may have.
    #[inline]
    pub fn in_file(&self, place: Range<u64>) -> Option<Range<u64>> {
        let Scope { base, limit, .. } = self.scope;
        (place.start < place.end && place.end <= limit)
            .then(|| base + place.start..base + place.end)
    }

    /// Where the record of block `number` lies in the file, with whatever follows it, by its `entry`.
    #[inline]
    pub fn block_place(&self, number: u64, Entry { place, .. }: &Entry) -> Option<Range<u64>> {
        let range = self.block_range(number);
        let most = max_record_len((range.end - range.start) as u32, self.kinds);
        self.in_file(place.start..place.end.min(place.start + most))
    }

    /// The record that `bytes` start with, if it is block `number` and has this `entry`. Its checksum
    /// is checked with `verifier`, if there is one.
    #[inline]
    pub fn block<'a>(
        &self,
        number: u64,
        Entry { place, tag }: &Entry,
        bytes: &'a [u8],
        verifier: Option<Isa>,
    ) -> Option<Record<'a>> {
        let (record, range) = (Record::parse(bytes).ok()?, self.block_range(number));
        let (head, span) = (record.head(), range.end - range.start);
        let is_intact =
            |isa| record.check() as u16 == *tag && record.is_intact(isa, place.start + self.start);
        let fits =
            (head.role(), head.number(), u64::from(head.span())) == (Role::Block, number, span);
        (fits && verifier.is_none_or(is_intact)).then_some(record)
    }

    /// A number that only the members of its own archive share. The [`base`](Self::base) will not do,
    /// since all archives that a salvage rebuilds have the same.
    #[inline]
    pub fn archive_key(&self) -> u64 {
        self.scope.shared.0
    }

    /// The member that holds this offset of its archive's original, which lies before its own end.
    #[cfg(feature = "bases")]
    pub(crate) fn sibling_at(&self, source: Source<'_>, offset: u64) -> Result<Self> {
        if offset >= self.start {
            return Ok(*self);
        }
        let (list, count) = self.scope.shared;
        let (mut at, mut start) = (list + count * SHARED_ENTRY_LEN as u64, 0);
        loop {
            let mut entry = [0; MAX_ENTRY_LEN];
            source.copy(at, &mut entry)?;
            let mut rest = &entry[..];
            let (member, label_len) = Self::take(&mut rest, self.scope, start)?;
            (at, start) =
                (at + (MAX_ENTRY_LEN - rest.len()) as u64 + label_len, start + member.size);
            if offset < start {
                return Ok(member);
            }
        }
    }

    /// The number of shared records in its archive.
    pub fn shared_count(&self) -> u64 {
        self.scope.shared.1
    }

    /// The payload of the shared record of this kind and number, if the record fits `buf`. Its
    /// checksum is checked with `verifier`, if there is one.
    #[inline]
    pub fn shared_payload<'a>(
        &self,
        source: Source<'a>,
        (kind, number): (Kind, u64),
        verifier: Option<Isa>,
        buf: &'a mut [u8],
    ) -> Result<&'a [u8]> {
        let place = self.shared(source, number)?;
        Rule::C8.require(place.end - place.start <= buf.len() as u64)?;
        let bytes = source.get(place.start, (place.end - place.start) as usize, buf)?;
        let is_sound = |record: &Record<'_>| {
            (record.head().id(), record.head().number()) == (id::SHARED + kind as u8, number)
                && verifier.is_none_or(|isa| record.is_intact(isa, place.start - self.base()))
        };
        Ok(Record::parse(bytes).ok().filter(is_sound).ok_or(Rule::C8)?.payload())
    }

    /// Where the shared record with this number lies in the file.
    pub fn shared(&self, source: Source<'_>, number: u64) -> Result<Range<u64>> {
        let ((list, count), mut entry) = (self.scope.shared, [0; SHARED_ENTRY_LEN]);
        Rule::C8.require(number < count)?;
        source.copy(list + number * SHARED_ENTRY_LEN as u64, &mut entry)?;
        let (start, len) = (offset_at(&entry, 0), u32_at(&entry, OFFSET_LEN));
        Ok(self.in_file(start..start + u64::from(len)).ok_or(Rule::C8)?)
    }
}
