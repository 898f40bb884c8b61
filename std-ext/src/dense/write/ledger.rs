//! Lays out an archive in which another device writes blocks.
//!
//! The device says how long each payload is, and is given its place. It learns the checksums only as
//! it writes the records, so the indexes are completed afterwards.

use std::ops::Range;

use apexz_core::low_level::dense::{CHECK_LEN, Kind, check, id};

use super::sink::Sink;
use crate::dense::Tensor;
use crate::dense::contents::{Blocks, Head, head};
use crate::dense::member::label;
use crate::io::spill::Spill;
use crate::{Error, Isa, Result, memory};

const BEGUN: &str = "a member is begun";

/// For each unbroken run of records, its offset in the archive and its place among some bytes.
type Runs = Vec<(u64, Range<usize>)>;

/// An archive in the making, which holds the host's records until it is [settled](Self::settle).
pub struct Ledger {
    sink: Sink,
    member: Option<Blocks>,
    /// The members that have ended since the last settling, and the payloads of their indexes.
    ended: Vec<(Blocks, Range<u64>)>,
    /// The archive before this offset is settled.
    settled: u64,
    /// The host's records behind it.
    records: Vec<u8>,
    runs: Runs,
    /// The checksum of each block behind it. Those of the device's blocks are yet to come.
    checks: Vec<Option<u32>>,
}

/// The place of a block that the device writes.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// Where its record starts in the archive.
    pub offset: u64,
    /// That of its checksum.
    pub seed: u64,
    /// What comes before the payload.
    pub head: Head,
}

impl Ledger {
    /// A new archive.
    pub fn new(isa: Isa) -> Self {
        Self::resume(Sink::new(isa), None, 0)
    }

    /// An archive that starts with the `records` that `sink` has written.
    pub(super) fn behind(sink: Sink, records: Vec<u8>) -> Self {
        Self { records, ..Self::resume(sink, None, 0) }
    }

    fn resume(sink: Sink, member: Option<Blocks>, settled: u64) -> Self {
        let (ended, records, runs, checks) = Default::default();
        Self { sink, member, ended, settled, records, runs, checks }
    }

    /// Has `work` add to `sink`, which is flushed, and to its open `member`. It must settle all that.
    pub(in crate::dense) fn lend<T>(
        sink: &mut Sink,
        member: &mut Option<Blocks>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (settled, spare) = (sink.len, Sink::new(sink.isa));
        let mut ledger = Self::resume(std::mem::replace(sink, spare), member.take(), settled);
        let result = work(&mut ledger);
        (*sink, *member) = (ledger.sink, ledger.member);
        result
    }

    /// The length of the archive so far.
    pub fn position(&self) -> u64 {
        self.sink.len
    }

    /// The part of the archive that the next settling completes.
    pub fn unsettled(&self) -> Range<u64> {
        self.settled..self.sink.len
    }

    /// Begins a member that is no array. Names must differ.
    pub fn begin_member(&mut self, name: &str, block_size: u32) -> Result<()> {
        self.begin(label(name, None)?, block_size)
    }

    /// Begins the member of a tensor.
    pub fn begin_tensor(&mut self, tensor: &Tensor, block_size: u32) -> Result<()> {
        self.begin(tensor.label.clone(), block_size)
    }

    fn begin(&mut self, label: Vec<u8>, block_size: u32) -> Result<()> {
        self.member = Some(self.sink.begin_member(block_size, label)?);
        self.collect()
    }

    /// Adds a shared record, and returns its number.
    pub fn add_shared(&mut self, kind: Kind, payload: &[u8]) -> Result<u64> {
        let number = self.sink.contents.shared_count();
        self.sink.add_shared(kind, payload)?;
        self.collect().map(|()| number)
    }

    /// Makes room for the member's next block, whose payload has `stored` bytes.
    #[inline]
    pub fn reserve(&mut self, kind: Kind, span: u32, stored: u32) -> Result<Slot> {
        let (member, offset) = (self.member.as_mut().expect(BEGUN), self.sink.len);
        let head = head(kind as u8, member.count(), Some(span), stored.into());
        let seed = self.sink.block_seed();
        self.sink.len += (head.len() + stored as usize + CHECK_LEN) as u64;
        member.add_untagged(kind as u8, span, offset..self.sink.len)?;
        memory::extend(&mut self.checks, &[None])?;
        Ok(Slot { offset, seed, head })
    }

    /// Adds the member's next block, which the host has coded.
    pub fn add_block(&mut self, kind: Kind, span: u32, payload: &[u8]) -> Result<()> {
        let member = self.member.as_mut().expect(BEGUN);
        let check = self.sink.add_untagged_block(member, kind, span, payload)?;
        memory::extend(&mut self.checks, &[Some(check)])?;
        self.collect()
    }

    /// Ends a member that has no sequence index.
    pub fn end_member(&mut self) -> Result<()> {
        self.end_indexed_member(None)
    }

    pub(in crate::dense) fn end_indexed_member(&mut self, sequences: Option<Spill>) -> Result<()> {
        let member = self.member.take().expect(BEGUN);
        let index = self.sink.end_member(&member, sequences, &mut self.records)?;
        memory::reserve(&mut self.ended, 1)?;
        self.ended.push((member, index));
        self.collect()
    }

    /// Adds the directory, which ends the archive.
    pub fn finish(&mut self) -> Result<()> {
        self.sink.finish(&mut self.records)?;
        self.collect()
    }

    /// Asks in order for the checksum of each block that was reserved since the last call. Returns the
    /// host's records among those blocks, and where they go.
    pub fn settle<E: From<Error>>(
        &mut self,
        mut next_check: impl FnMut() -> Result<u32, E>,
    ) -> Result<(Vec<u8>, Runs), E> {
        let (mut known, mut checks) = (self.checks.drain(..), Vec::new());
        let mut tag = |member: &mut Blocks| {
            checks.clear();
            for check in known.by_ref().take(member.untagged()) {
                checks.push(check.map_or_else(&mut next_check, Ok)?);
            }
            Ok::<_, E>(member.tag(&checks)?)
        };
        for (mut member, payload) in self.ended.drain(..) {
            tag(&mut member)?;
            let len = payload.end - payload.start;
            let head_len = head(id::INDEX, member.width().into(), None, len).len();
            let offset = payload.start - head_len as u64;
            let (start, run) = &self.runs[self.runs.partition_point(|run| run.0 <= offset) - 1];
            let record = &mut self.records[run.start + (offset - start) as usize..];
            let (covered, behind) = record.split_at_mut(head_len + len as usize);
            member.write_tags(&mut covered[head_len..]);
            behind[..CHECK_LEN]
                .copy_from_slice(&check(self.sink.isa, offset, covered).to_le_bytes());
        }
        self.member.iter_mut().try_for_each(tag)?;
        self.settled = self.sink.len;
        Ok((std::mem::take(&mut self.records), std::mem::take(&mut self.runs)))
    }

    /// Notes what the sink has just added.
    fn collect(&mut self) -> Result<()> {
        self.sink.flush(&mut self.records)?;
        let new = self.runs.last().map_or(0, |run| run.1.end)..self.records.len();
        let offset = self.sink.len - new.len() as u64;
        memory::reserve(&mut self.runs, 1)?;
        match self.runs.last_mut() {
            Some((start, run)) if *start + run.len() as u64 == offset => run.end = new.end,
            _ => self.runs.push((offset, new)),
        }
        Ok(())
    }
}
