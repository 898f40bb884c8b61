//! One thread's share of a member: it chooses each block's kind, and encodes it.

use std::borrow::Cow;
use std::sync::Arc;

use apexz_core::low_level::dense::Kind;

use crate::dense::bases::{self, Cohort};
use crate::dense::{bytes, reads};
use crate::entropy::push_leb;
use crate::sequence::Survey;
use crate::{Isa, Result, memory};

/// Under this much input, new tables may cost more than they save.
const SMALL_INPUT: usize = 256 << 10;

/// Tables for reads, and the number of their shared record.
pub(super) type Tables = (Arc<reads::Model>, u64);

/// A run of blocks, and the encoders and buffers for it.
pub(super) struct Job<'a> {
    pub(super) input: Cow<'a, [u8]>,
    /// Where the input starts in the archive's original.
    pub(super) start: u64,
    pub(super) tables: Option<Tables>,
    /// Whether `tables` are yet to be stored.
    pub(super) has_new_tables: bool,
    pub(super) survey: Survey,
    /// The payloads back to back.
    payloads: Vec<u8>,
    /// The kind of each block, and where its payload ends.
    blocks: Vec<(Kind, usize)>,
    bytes: bytes::Encoder,
    reads: reads::Encoder,
    bases: bases::Encoder,
}

impl Job<'_> {
    pub(super) fn new(isa: Isa, level: u8) -> Self {
        let (input, start, tables, has_new_tables, survey, payloads, blocks) = Default::default();
        let (bytes, reads) = (bytes::Encoder::new(isa, level), reads::Encoder::new(isa, level));
        let bases = bases::Encoder::new(isa, level);
        Self { input, start, tables, has_new_tables, survey, payloads, blocks, bytes, reads, bases }
    }

    pub(super) fn encode(&mut self, block_size: usize) -> Result<()> {
        self.encode_blocks(block_size)?;
        if self.has_new_tables
            && self.input.len() < SMALL_INPUT
            && let Some(tables) = self.tables.take()
        {
            // So short a job is the last of its member, and no other will miss the tables.
            let with_tables = self.payloads.len() + tables.0.stored().len();
            self.encode_blocks(block_size)?;
            if with_tables < self.payloads.len() {
                self.tables = Some(tables);
                self.encode_blocks(block_size)?;
            }
        }
        Ok(())
    }

    /// Encodes the input of a genome, which may be part of a `cohort`.
    pub(super) fn encode_genome(
        &mut self,
        block_size: usize,
        cohort: Option<&Cohort>,
    ) -> Result<()> {
        let out = &mut self.payloads;
        out.clear();
        self.blocks.clear();
        for (block, start) in self.input.chunks(block_size).zip((self.start..).step_by(block_size))
        {
            let at = out.len();
            let mut kind = self.bases.encode((block, start), cohort, out)?;
            let limit =
                kind.map_or(Some(usize::MAX), |_| self.bases.doubt(&out[at..], cohort.is_some()));
            if let Some(limit) = limit {
                let end = out.len();
                self.bytes.encode(block, out)?;
                if out.len() - end < limit {
                    out.drain(at..end);
                    kind = None;
                } else {
                    out.truncate(end);
                }
            }
            self.blocks.push((kind.unwrap_or(Kind::Bytes), out.len()));
        }
        Ok(())
    }

    fn encode_blocks(&mut self, block_size: usize) -> Result<()> {
        let out = &mut self.payloads;
        out.clear();
        self.blocks.clear();
        memory::reserve(out, self.input.len())?;
        for block in self.input.chunks(block_size) {
            let start = out.len();
            if let Some((model, number)) = &self.tables {
                push_leb(out, *number);
                if self.reads.encode(model, block, out)? && out.len() - start < block.len() {
                    self.blocks.push((Kind::Reads, out.len()));
                    continue;
                }
                out.truncate(start);
            }
            self.bytes.encode(block, out)?;
            self.blocks.push((Kind::Bytes, out.len()));
        }
        Ok(())
    }

    /// The kind, the original length and the payload of each block.
    pub(super) fn blocks(&self, block_size: usize) -> impl Iterator<Item = (Kind, u32, &[u8])> {
        let mut start = 0;
        self.blocks.iter().zip(self.input.chunks(block_size)).map(move |(&(kind, end), block)| {
            (kind, block.len() as u32, &self.payloads[std::mem::replace(&mut start, end)..end])
        })
    }
}
