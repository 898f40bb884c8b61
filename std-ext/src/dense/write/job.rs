//! A stretch of a member: it chooses each block's kind, and encodes it.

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

/// The trials of `bytes` in a row that may lose to `reads` by over an eighth.
const MAX_FAILURES: u32 = 3;

/// Tables for reads, and the number of their shared record.
pub(super) type Tables = (Arc<reads::Model>, u64);

/// A run of blocks, and the encoders and buffers for it.
pub(in crate::dense) struct Job<'a> {
    pub(in crate::dense) input: Cow<'a, [u8]>,
    /// Where the input starts in the archive's original.
    pub(super) start: u64,
    pub(super) tables: Option<Tables>,
    /// Whether `tables` are yet to be stored.
    pub(super) has_new_tables: bool,
    pub(super) survey: Survey,
    /// The payloads back to back, and once they are framed, their records.
    pub(super) payloads: Vec<u8>,
    /// The kind of each block, and where its payload ends.
    blocks: Vec<(Kind, usize)>,
    bytes: bytes::Encoder,
    /// For reads that repeat each other.
    repeats: bytes::Encoder,
    reads: reads::Encoder,
    bases: bases::Encoder,
}

impl Job<'_> {
    pub(in crate::dense) fn new(isa: Isa, level: u8) -> Self {
        let (input, start, tables, has_new_tables, survey, payloads, blocks) = Default::default();
        let (bytes, reads) = (bytes::Encoder::new(isa, level), reads::Encoder::new(isa));
        let repeats = bytes::Encoder::new(isa, reads::level_for_repeats(level));
        let bases = bases::Encoder::new(isa, level);
        Self {
            input,
            start,
            tables,
            has_new_tables,
            survey,
            payloads,
            blocks,
            bytes,
            repeats,
            reads,
            bases,
        }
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
    pub(in crate::dense) fn encode_genome(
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
            if let Some(limit) = limit
                && try_bytes(&mut self.bytes, block, out, at, limit)? < limit
            {
                kind = None;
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
        // A trial is slow, so a job stops making them once they keep failing.
        let mut failures = 0;
        for block in self.input.chunks(block_size) {
            let start = out.len();
            if let Some((model, number)) = &self.tables {
                push_leb(out, *number);
                if self.reads.encode(model, block, out)? && out.len() - start < block.len() {
                    let mut kind = Kind::Reads;
                    if failures < MAX_FAILURES && self.reads.has_repeats() {
                        let limit = out.len() - start;
                        let len = try_bytes(&mut self.repeats, block, out, start, limit)?;
                        kind = if len < limit { Kind::Bytes } else { kind };
                        failures = if len > limit + limit / 8 { failures + 1 } else { 0 };
                    }
                    self.blocks.push((kind, out.len()));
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
    pub(in crate::dense) fn blocks(
        &self,
        block_size: usize,
    ) -> impl Iterator<Item = (Kind, u32, &[u8])> {
        let mut start = 0;
        self.blocks.iter().zip(self.input.chunks(block_size)).map(move |(&(kind, end), block)| {
            (kind, block.len() as u32, &self.payloads[std::mem::replace(&mut start, end)..end])
        })
    }
}

/// Replaces the payload at `out[start..]` by `block` as bytes, if those are fewer than `limit`.
/// Returns their number either way.
fn try_bytes(
    encoder: &mut bytes::Encoder,
    block: &[u8],
    out: &mut Vec<u8>,
    start: usize,
    limit: usize,
) -> Result<usize> {
    let end = out.len();
    encoder.encode(block, out)?;
    let len = out.len() - end;
    out.drain(if len < limit { start..end } else { end..out.len() });
    Ok(len)
}
