//! Gathers blocks from a stream, and decodes them.

use std::sync::Arc;

use apexz_core::SourceKind;
use apexz_core::dense::Rule;
use apexz_core::low_level::dense::{Block, Kind, Record, ScratchLayout, id, load_tables};

use super::records::{Event, Records, Shared};
use crate::dense::kept::Shelf;
use crate::io::read_options::ReadOptionsExt;
use crate::{Error, ReadOptions, Result, memory};
use apexz_core::low_level::dense::bases::{self, Spaces};

/// A job ends once it has this many original bytes, or this many members or blocks.
pub(super) const JOB_LEN: usize = 1 << 20;
const JOB_RECORDS: usize = 1 << 10;

/// A run of blocks that need the same shared record, and the memory to decode them.
#[derive(Default)]
pub(super) struct Job {
    records: Vec<u8>,
    shared: Option<Arc<Shared>>,
    /// Where each block starts in its archive's original, and what it may copy from.
    places: Vec<(u64, Arc<Shelf>)>,
    /// The members that start among the blocks, whether each is a part, and where in `out`.
    pub(super) members: Vec<(String, bool, usize)>,
    len: usize,
    /// What stopped the reading or the decoding. The blocks before it are still written.
    pub(super) failure: Option<Error>,

    out: Vec<u8>,
    parts: ScratchLayout,
    scratch: Vec<u8>,
    /// The shared record whose tables `scratch` holds.
    loaded: Option<Arc<Shared>>,
}

impl Job {
    /// Takes the next blocks, and returns whether more may follow.
    pub(super) fn fill(&mut self, records: &mut Records<'_>) -> bool {
        self.records.clear();
        self.places.clear();
        self.members.clear();
        (self.shared, self.len) = (records.shared.clone(), 0);
        while self.len < JOB_LEN && self.members.len().max(self.places.len()) < JOB_RECORDS {
            match records.next(&mut self.records) {
                Ok(Some(Event::Block(start, span))) => {
                    self.places.push((start, records.shelf.clone()));
                    self.len += span as usize;
                }
                Ok(Some(Event::Member(name, is_part))) => {
                    self.members.push((name, is_part, self.len))
                }
                Ok(Some(Event::Shared)) => break,
                Ok(None) => return false,
                Err(error) => {
                    self.failure = Some(error);
                    return false;
                }
            }
            // A new archive forgets the shared records of the last.
            if self.shared.is_some() && records.shared.is_none() {
                break;
            }
        }
        true
    }

    /// Decodes the blocks, or ends the job before the first that fails.
    pub(super) fn decode(&mut self, options: &ReadOptions) {
        let mut done = 0;
        if let Err(error) = self.decode_blocks(options, &mut done) {
            self.members.retain(|member| member.2 <= done);
            (self.len, self.failure) = (done, Some(error));
        }
    }

    /// `done` counts the bytes that are decoded.
    fn decode_blocks(&mut self, options: &ReadOptions, done: &mut usize) -> Result<()> {
        let kept = self.places.last().map_or(0, |(_, shelf)| shelf.size());
        options.check_memory(self.len as u64 + kept)?;
        let (mut records, mut out) =
            (self.records.as_slice(), memory::room(&mut self.out, self.len)?);
        for &(start, ref shelf) in &self.places {
            let record = Record::parse(records)?;
            let (block, span) = (Block::parse(&record)?, record.head().span());
            let parts = self.parts.covering(span, block.kind().bit(), SourceKind::Slice);
            if parts != self.parts {
                options.check_memory(parts.total() as u64)?;
                memory::room(&mut self.scratch, parts.total())?;
                (self.parts, self.loaded) = (parts, None);
            }
            let buffers = parts.split(&mut self.scratch);
            if let Some(number) = block.tables() {
                let needed = (id::SHARED + block.kind() as u8, number);
                let shared = self.shared.as_ref().filter(|it| (it.id, it.number) == needed);
                let shared = shared.ok_or(Rule::C8)?;
                if self.loaded.take().is_none_or(|loaded| !Arc::ptr_eq(&loaded, shared)) {
                    load_tables(options.isa, block.kind(), &shared.payload, buffers.model)?;
                }
                self.loaded = Some(shared.clone());
            }
            let decoded;
            (decoded, out) = out.split_at_mut(span as usize);
            let (isa, all) = (options.isa, 0..span as usize);
            if block.kind() == Kind::Copies {
                let (pool, founders) = (&mut shelf.sources(), &mut shelf.sources());
                let (block, spaces) =
                    ((Kind::Copies, block.body(), all.end), Spaces { start, pool, founders });
                bases::decode(isa, block, spaces, buffers.work, (0, decoded))?;
            } else {
                block.decode(isa, buffers.model, buffers.work, decoded, all)?;
            }
            records = &records[record.head().record_len() as usize..];
            *done += span as usize;
        }
        Ok(())
    }

    /// What [`decode`](Self::decode) gave.
    pub(super) fn decoded(&self) -> &[u8] {
        &self.out[..self.len]
    }
}
