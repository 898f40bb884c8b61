//! Collects coded blocks and chunks, and lays them out as an archive.

use apexz_core::low_level::bytes::{put, u32_at};
use apexz_core::low_level::lossless::index::MARK;
use apexz_core::low_level::lossless::stream::{CMD, LIT, StreamLayout};
use apexz_core::low_level::lossless::table::Slices;
use apexz_core::low_level::lossless::{Body, Header, fast};

use super::finished::FinishedArchive;
use super::pages::Blocks;
use super::recut;
use super::stream::StoredStream;
use crate::io::spill::Spill;
use crate::lossless::encode::Settings;
use crate::{Error, Result};

/// Everything of an archive that is known before its input ends.
pub(super) struct Container {
    /// The original bytes so far.
    size: u64,
    block_size: u32,
    /// Its stored sizes are filled in last.
    body: Body,
    has_trailer: bool,
    spill_limit: usize,
    /// The block table as stored.
    table: Spill,
    /// The blocks' checksums as stored.
    sums: Spill,
    /// The sum of what the blocks have added to each stream, or to the payload.
    ends: [u64; 4],
    streams: [StoredStream; 4],
    /// Version 3: the blocks, less the last bytes of padding, where the mark may go.
    payload: Spill,
    /// Version 3: the stored size of the largest block.
    max_block: u64,
}

impl Container {
    pub(super) fn new(settings: &Settings, has_trailer: bool, spill_limit: usize) -> Self {
        let stream = |which: usize| {
            let shape = if which == LIT { settings.literal_shape } else { StreamLayout::Tokens };
            StoredStream::new(shape, settings.chunk_len[which].max(1) as u64, spill_limit)
        };
        Self {
            size: 0,
            block_size: settings.block_size,
            body: settings.body,
            has_trailer,
            spill_limit,
            table: Spill::new(spill_limit),
            sums: Spill::new(spill_limit),
            ends: [0; 4],
            streams: [0, 1, 2, 3].map(stream),
            payload: Spill::new(spill_limit),
            max_block: 0,
        }
    }

    pub(super) fn blocks(&self) -> u64 {
        self.size.div_ceil(self.block_size.into())
    }

    pub(super) fn stream(&mut self, which: usize) -> &mut StoredStream {
        &mut self.streams[which]
    }

    /// Adds the `blocks` of `len` original bytes: what each adds to the streams, and its checksum.
    /// In version 3, `stored` is the blocks themselves.
    pub(super) fn push_blocks(
        &mut self,
        len: usize,
        blocks: &[([u64; 4], u64)],
        mut stored: &[u8],
    ) -> Result<()> {
        if self.blocks() + blocks.len() as u64 > u32::MAX.into() {
            let why = "the input has more than 2^32 - 1 blocks: raise the block size";
            return Err(Error::Invalid(why.into()));
        }
        self.size += len as u64;
        for &(len, sum) in blocks {
            self.sums.push(&sum.to_le_bytes())?;
            match self.body {
                Body::Streams(_) => {
                    let slices = Slices { start: self.ends, len };
                    self.ends = slices.end();
                    self.table.push(&slices.to_bytes())?;
                }
                Body::Fast { .. } => {
                    let block;
                    (block, stored) = stored.split_at(len[0] as usize);
                    self.push_fast_block(block)?;
                }
            }
        }
        Ok(())
    }

    fn push_fast_block(&mut self, block: &[u8]) -> Result<()> {
        let (start, mut rest) = (self.ends[0], &block[..block.len() - MARK.len()]);
        if start > 0 {
            self.payload.push(&[0; MARK.len()])?;
        } else {
            self.table.push(&start.to_le_bytes())?;
            if self.has_trailer {
                self.payload.push(&take_marked_front(&mut rest))?;
            }
        }
        self.payload.push(rest)?;
        self.ends[0] = self.payload.size() + MARK.len() as u64;
        self.max_block = self.max_block.max(self.ends[0] - start);
        self.table.push(&self.ends[0].to_le_bytes())
    }

    /// Codes the literals again if the chunks that they were cut into do not suit their final count.
    pub(super) fn fit_literals(&mut self, settings: &Settings, threads: usize) -> Result<()> {
        if let Some(chunk_len) = recut::needed_chunk_len(&self.streams[LIT]) {
            let old = &self.streams[LIT];
            self.streams[LIT] = recut::recut(old, chunk_len, settings, threads, self.spill_limit)?;
        }
        Ok(())
    }

    /// Lays the archive out. Its trailer, if it has one, includes the `extra` section.
    pub(super) fn close(
        mut self,
        hash: u64,
        extra: Option<([u8; 4], Spill)>,
    ) -> Result<FinishedArchive> {
        if self.size == 0 {
            // The only form of an empty original. It has no room for a mark, and nothing to check.
            let header = Header::new(0, self.block_size, hash, Body::Streams([0; 4]))?;
            return Ok(FinishedArchive { header, body: Vec::new(), sections: Vec::new() });
        }

        let mut ending = if self.has_trailer { MARK.to_vec() } else { Vec::new() };
        match &mut self.body {
            Body::Fast { payload, .. } => {
                *payload = self.ends[0];
                ending.resize(MARK.len(), 0);
            }
            Body::Streams(stored) => {
                self.streams[LIT].bodies.push(&ending)?;
                *stored = self.streams.each_ref().map(|stream| stream.placed(0).end());
                stored[CMD] += ending.len() as u64;
            }
        }
        let header = Header::new(self.size, self.block_size, hash, self.body)?;
        let mut sections = Vec::new();
        if self.has_trailer {
            let [pages, layout] = Blocks {
                header: &header,
                table: &self.table,
                sums: &self.sums,
                streams: &self.streams,
                max_block: self.max_block,
            }
            .sections(self.spill_limit)?;
            sections.extend([pages].into_iter().chain(extra).chain([layout]));
        }
        let mut body = vec![self.table];
        match self.body {
            Body::Fast { .. } => body.push(self.payload),
            Body::Streams(_) => {
                body.extend(self.streams.into_iter().flat_map(StoredStream::into_parts))
            }
        }
        body.push(ending.into());
        Ok(FinishedArchive { header, body, sections })
    }
}

/// Takes all that comes before the literals off a stored block of version 3, and returns it with
/// the mark as further extension bytes.
fn take_marked_front(block: &mut &[u8]) -> Vec<u8> {
    let (tokens, extensions) = (u32_at(block, 0), u32_at(block, 4));
    let front;
    (front, *block) = block.split_at(fast::HEAD_LEN + 4 * tokens as usize + extensions as usize);
    let mut marked = [front, &MARK].concat();
    put(&mut marked, 4, (extensions + MARK.len() as u32).to_le_bytes());
    marked
}
