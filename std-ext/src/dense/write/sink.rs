//! Frames payloads as records, and keeps the account from which indexes and directories are made.

use std::io::Write;
use std::ops::Range;

use apexz_core::low_level::checksum::Checksum;
use apexz_core::low_level::dense::{Header, Kind, check, id, span_code};

use crate::dense::contents::{Blocks, Contents, head};
use crate::dense::member::as_part;
use crate::entropy::push_leb;
use crate::io::spill::Spill;
use crate::{Error, Isa, Result, memory};

/// Shared tables get a spare copy if the blocks that need them are this many times as long.
const SPARE_RATIO: u64 = 128;

/// One archive in the making.
pub(in crate::dense) struct Sink {
    pub(super) isa: Isa,
    pub(in crate::dense) contents: Contents,
    /// The length of the archive, with what is pending.
    pub(in crate::dense) len: u64,
    /// Whether new members are parts of the file before them.
    pub(in crate::dense) is_in_file: bool,
    /// Records that are yet to be written.
    pending: Vec<u8>,
    /// The latest shared record's id and payload, and where it ended.
    shared: Option<(u8, Vec<u8>, u64)>,
}

impl Sink {
    /// A new archive.
    pub(in crate::dense) fn new(isa: Isa) -> Self {
        let pending = Header::default().to_bytes().to_vec();
        Self { len: pending.len() as u64, pending, ..Self::resume(isa, Contents::default(), 0) }
    }

    /// An archive of `len` bytes that has these `contents` already.
    pub(in crate::dense) fn resume(isa: Isa, contents: Contents, len: u64) -> Self {
        Self { isa, contents, len, is_in_file: false, pending: Vec::new(), shared: None }
    }

    pub(in crate::dense) fn begin_member(
        &mut self,
        block_size: u32,
        label: Vec<u8>,
    ) -> Result<Blocks> {
        let label = if self.is_in_file { as_part(&label)? } else { label };
        let mut payload = Vec::with_capacity(label.len() + 8);
        push_leb(&mut payload, span_code(block_size));
        payload.extend_from_slice(&label);
        self.put(id::MEMBER, self.contents.size, None, &payload)?;
        Ok(Blocks::new(block_size, label))
    }

    /// Adds the next shared record.
    pub(in crate::dense) fn add_shared(&mut self, kind: Kind, payload: &[u8]) -> Result<()> {
        self.retire_shared()?;
        let id = id::SHARED + kind as u8;
        let (place, _) = self.put(id, self.contents.shared_count(), None, payload)?;
        self.shared = Some((id, payload.to_vec(), place.end));
        self.contents.add_shared(place)
    }

    /// Repeats the latest shared record behind its blocks, so that one bad byte cannot cost them all.
    fn retire_shared(&mut self) -> Result<()> {
        if let Some((id, payload, end)) = self.shared.take()
            && self.len - end >= SPARE_RATIO * payload.len() as u64
        {
            self.put(id, self.contents.shared_count() - 1, None, &payload)?;
        }
        Ok(())
    }

    pub(in crate::dense) fn add_block(
        &mut self,
        member: &mut Blocks,
        kind: Kind,
        span: u32,
        payload: &[u8],
    ) -> Result<()> {
        let check = self.add_untagged_block(member, kind, span, payload)?;
        member.tag(&[check])
    }

    /// Leaves it to the caller to give `member` the checksum, which it returns.
    pub(super) fn add_untagged_block(
        &mut self,
        member: &mut Blocks,
        kind: Kind,
        span: u32,
        payload: &[u8],
    ) -> Result<u32> {
        let (place, check) = self.put(kind as u8, member.count(), Some(span), payload)?;
        member.add_untagged(kind as u8, span, place).map(|()| check)
    }

    /// Adds the member's index, and its sequence index if it has one. Returns the place of the
    /// index's payload.
    pub(in crate::dense) fn end_member(
        &mut self,
        member: &Blocks,
        sequences: Option<Spill>,
        output: &mut dyn Write,
    ) -> Result<Range<u64>> {
        self.retire_shared()?;
        let index =
            self.write(id::INDEX, member.width().into(), &member.index()?.into(), output)?;
        let sequences = sequences.map(|index| self.write(id::SEQUENCES, 0, &index, output));
        self.contents.add_member(member, index.start, sequences.transpose()?)?;
        Ok(index)
    }

    /// Adds the directory, which ends the archive.
    pub(in crate::dense) fn finish(&mut self, output: &mut dyn Write) -> Result<()> {
        let (payload, number) = self.contents.directory(self.len)?;
        self.put(id::DIRECTORY, number, None, &payload)?;
        self.flush(output)?;
        output.flush().map_err(Error::Write)
    }

    /// Writes what is pending.
    pub(in crate::dense) fn flush(&mut self, output: &mut dyn Write) -> Result<()> {
        output.write_all(&self.pending).map_err(Error::Write)?;
        self.pending.clear();
        Ok(())
    }

    /// The seed of the checksum of a block that is the next record.
    pub(super) fn block_seed(&self) -> u64 {
        self.len + self.contents.size
    }

    /// Moves what is pending to `records`, for the caller to write.
    pub(super) fn hand_over(&mut self, records: &mut Vec<u8>) {
        records.clear();
        std::mem::swap(&mut self.pending, records);
    }

    /// Adds a record to what is pending, and returns its place and its checksum.
    fn put(
        &mut self,
        id: u8,
        number: u64,
        span: Option<u32>,
        payload: &[u8],
    ) -> Result<(Range<u64>, u32)> {
        let (start, at) = (self.len, self.pending.len());
        memory::extend(&mut self.pending, &head(id, number, span, payload.len() as u64))?;
        memory::extend(&mut self.pending, payload)?;
        let seed = span.map_or(start, |_| self.block_seed());
        let check = check(self.isa, seed, &self.pending[at..]);
        memory::extend(&mut self.pending, &check.to_le_bytes())?;
        self.len += (self.pending.len() - at) as u64;
        Ok((start..self.len, check))
    }

    /// Writes a record whose payload may be too large to copy, and returns the payload's place.
    fn write(
        &mut self,
        id: u8,
        number: u64,
        payload: &Spill,
        output: &mut dyn Write,
    ) -> Result<Range<u64>> {
        let (head, mut sum) =
            (head(id, number, None, payload.size()), Checksum::new(self.isa, self.len));
        sum.update(&head);
        self.pending.extend_from_slice(&head);
        self.flush(output)?;
        payload.replay(|piece| {
            sum.update(piece);
            output.write_all(piece).map_err(Error::Write)
        })?;
        self.pending.extend((sum.finish() as u32).to_le_bytes());
        let start = self.len + head.len() as u64;
        self.len = start + payload.size() + self.pending.len() as u64;
        Ok(start..start + payload.size())
    }
}
