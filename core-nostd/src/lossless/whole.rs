//! Whole tables and whole chunks, for the tools and the GPU. A read uses none of this.

use core::ops::Range;

use super::Zstd;
use super::header::Body;
use super::layout::Layout;
use super::streams::chunk::{Context, WORK_LEN, decode};
use super::streams::scan::{ChunkStart, walk};
use super::streams::stream::{Chunk, Coding, Stream};
use super::streams::zstd::pack;
use super::table::{Slices, TablePage};
use crate::{Fault, Isa, Result, Source, trailer};

/// Where a block's input lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockInput {
    /// Version 2: in the decoded streams.
    Slices(Slices),
    /// Version 3: in the file.
    Stored {
        /// Where the block starts.
        offset: u64,
        /// Its stored size.
        len: u64,
    },
}

impl Layout {
    /// Shows `visit` each block's number, checked place and, with a trailer, checksum.
    ///
    /// Unless the source is a slice, `buf` has [`page_buffer_len`](Self::page_buffer_len) bytes.
    pub fn for_each_block(
        &self,
        source: Source<'_>,
        buf: &mut [u8],
        mut visit: impl FnMut(u32, BlockInput, Option<u64>) -> Result<()>,
    ) -> Result<()> {
        let header = &self.header;
        for number in 0..header.blocks.div_ceil(self.pages.blocks) {
            let page = self.page(source, number, buf, false)?;
            for block in page.table.blocks.clone() {
                let place = match header.body {
                    Body::Streams(_) => BlockInput::Slices(page.table.checked_slices(
                        header,
                        &self.streams,
                        block,
                    )?),
                    Body::Fast { payload, .. } => {
                        let (offset, len) = page.table.stored(header, payload, block)?;
                        BlockInput::Stored { offset, len }
                    }
                };
                visit(block, place, page.block_sum(block))?;
            }
        }
        Ok(())
    }

    /// Holds the streams' own heads and tables, which ACEAPEX reads, against the index's copies,
    /// which we read.
    ///
    /// `buf` has [`page_buffer_len`](Self::page_buffer_len) bytes.
    pub fn check_copies(
        &self,
        source: Source<'_>,
        old_chunk_len: u64,
        buf: &mut [u8],
    ) -> Result<()> {
        let (index, stored) = match (&self.index, self.header.body) {
            (Some(index), Body::Streams(stored)) => (index, stored),
            (None, Body::Streams(_)) | (_, Body::Fast { .. }) => return Ok(()),
        };
        let mut own = self.clone();
        own.index = None;
        own.read_heads(source, &stored, old_chunk_len)?;
        trailer::Rule::A5.require(own.streams == self.streams)?;

        // Pages overlap by a chunk at most, so each walk takes up from the last chunk of the one
        // before.
        let mut starts = self.streams.each_ref().map(ChunkStart::first);
        let entries = &mut [0; 1024];
        for number in 0..self.header.blocks.div_ceil(index.page_blocks) {
            let page = self.page(source, number, buf, false)?;
            for (which, (stream, start)) in self.streams.iter().zip(&mut starts).enumerate() {
                let needed = page.table.chunks(which, stream.chunk_len);
                trailer::Rule::A5.require(needed.end <= stream.chunks)?;
                walk::<Fault>(stream, source, *start, needed.end, entries, &mut |chunk| {
                    *start = ChunkStart { index: chunk.index, offset: chunk.offset };
                    let agrees = chunk.index < needed.start
                        || page.chunk(index, stream, which, chunk.index)? == chunk;
                    Ok(trailer::Rule::A5.require(agrees)?)
                })?;
            }
        }
        // No block needs the rest, but it must be valid.
        self.streams.iter().zip(starts).try_for_each(|(stream, start)| {
            walk(stream, source, start, stream.chunks, entries, &mut |_| Ok(()))
        })
    }
}

impl TablePage<'_> {
    /// The chunks of stream `which` that the page's blocks need, in version 2.
    pub fn chunks(&self, which: usize, chunk_len: u64) -> Range<u64> {
        let start = self.slices(self.blocks.start).start[which];
        let end = self.slices(self.blocks.end - 1).end()[which];
        if start < end && chunk_len > 0 { start / chunk_len..end.div_ceil(chunk_len) } else { 0..0 }
    }
}

impl Stream {
    /// Shows `visit` every chunk.
    pub fn for_each_chunk(
        &self,
        source: Source<'_>,
        buf: &mut [u8],
        mut visit: impl FnMut(Chunk) -> Result<()>,
    ) -> Result<()> {
        walk(self, source, ChunkStart::first(self), self.chunks, buf, &mut visit)
    }
}

/// Decodes one whole chunk into `out`. `scratch` has [`whole_scratch_len`] bytes.
pub fn decode_whole(
    isa: Isa,
    zstd: &mut impl Zstd,
    coding: Coding,
    body: &[u8],
    scratch: &mut [u8],
    out: &mut [u8],
) -> Result<()> {
    let (work, frames) = scratch.split_at_mut(WORK_LEN);
    let mut context =
        Context { isa, zstd: Some(zstd), work, frames, is_thorough: true, destination: None };
    Ok(decode(&mut context, coding, body, out.len(), 0, out)?)
}

/// The scratch that [`decode_whole`] needs for chunks of up to `len` bytes.
pub fn whole_scratch_len(len: u64) -> u64 {
    WORK_LEN as u64 + pack::frames_len(len)
}
