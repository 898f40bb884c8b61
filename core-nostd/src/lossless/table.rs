//! The block table, which says where each block's input lies. It is read a page at a time.

use core::ops::Range;

use super::header::{Body, HEADER_LEN, Header};
use super::stream::{LIT, Stream};
use super::{Rule, fast};
use crate::bytes::{put, u64_at};

/// The bytes of one entry in version 2.
pub const ENTRY_LEN: usize = 64;

/// A block's part of each decoded stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slices {
    /// Where each slice starts.
    pub start: [u64; 4],
    /// How long each is.
    pub len: [u64; 4],
}

impl Slices {
    /// Reads an entry without checking it.
    pub fn from_bytes(entry: &[u8]) -> Self {
        let words = |at: usize| [0, 8, 16, 24].map(|i| u64_at(entry, at + i));
        Self { start: words(0), len: words(32) }
    }

    /// The entry as stored.
    pub fn to_bytes(&self) -> [u8; ENTRY_LEN] {
        let mut entry = [0; ENTRY_LEN];
        for (i, word) in self.start.iter().chain(&self.len).enumerate() {
            put(&mut entry, 8 * i, word.to_le_bytes());
        }
        entry
    }

    /// Where each slice ends.
    pub fn end(&self) -> [u64; 4] {
        [0, 1, 2, 3].map(|i| self.start[i].saturating_add(self.len[i]))
    }
}

/// Where a block's input lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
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

/// The entries of some consecutive blocks, with those of their neighbours for rule B1.
#[derive(Clone, Debug)]
pub struct TablePage<'a> {
    /// The blocks that the page describes.
    pub blocks: Range<u32>,
    /// The file's bytes at [`TablePage::span`].
    pub bytes: &'a [u8],
}

impl TablePage<'_> {
    /// The blocks of page `number`, when each page has `page_blocks`.
    pub fn blocks(header: &Header, page_blocks: u32, number: u32) -> Range<u32> {
        let first = number * page_blocks;
        first..first.saturating_add(page_blocks).min(header.blocks)
    }

    /// The offset and length of the file's bytes that a page of `blocks` needs.
    pub fn span(header: &Header, blocks: &Range<u32>) -> (u64, usize) {
        let (entry_len, first, count) = match header.body {
            Body::Streams(_) => {
                let first = blocks.start.saturating_sub(1);
                (ENTRY_LEN, first, blocks.end.saturating_add(1).min(header.blocks) - first)
            }
            Body::Fast { .. } => (8, blocks.start, blocks.end - blocks.start + 1),
        };
        (HEADER_LEN as u64 + entry_len as u64 * u64::from(first), entry_len * count as usize)
    }

    /// The entry of `block` in version 2, unchecked.
    pub fn slices(&self, block: u32) -> Slices {
        let at = (block - self.blocks.start.saturating_sub(1)) as usize * ENTRY_LEN;
        Slices::from_bytes(&self.bytes[at..][..ENTRY_LEN])
    }

    /// The chunks of stream `which` that the page's blocks need, in version 2.
    pub fn chunks(&self, which: usize, chunk_len: u64) -> Range<u64> {
        let start = self.slices(self.blocks.start).start[which];
        let end = self.slices(self.blocks.end - 1).end()[which];
        if start < end { start / chunk_len..end.div_ceil(chunk_len) } else { 0..0 }
    }

    /// The checked offset and length of `block` in version 3.
    #[inline]
    pub(super) fn stored(
        &self,
        header: &Header,
        payload: u64,
        block: u32,
    ) -> Result<(u64, u64), Rule> {
        let at = (block - self.blocks.start) as usize * 8;
        let (start, end) = (u64_at(self.bytes, at), u64_at(self.bytes, at + 8));
        let is_last = block == header.blocks - 1;
        Rule::F2.require((block != 0 || start == 0) && (!is_last || end == payload))?;
        let len = end.saturating_sub(start);
        Rule::F2.require(end <= payload && len >= (fast::HEAD_LEN + fast::PADDING) as u64)?;
        Ok((header.data_start() + start, len))
    }

    /// Checks the entry of `block`, one of the page's.
    pub fn place(&self, header: &Header, streams: &[Stream; 4], block: u32) -> Result<Place, Rule> {
        if let Body::Fast { payload, .. } = header.body {
            let (offset, len) = self.stored(header, payload, block)?;
            return Ok(Place::Stored { offset, len });
        }

        let is_last = block == header.blocks - 1;
        let slices = self.slices(block);
        let previous_end = if block == 0 { [0; 4] } else { self.slices(block - 1).end() };
        Rule::B1.require(slices.start == previous_end)?;
        Rule::B1.require(is_last || self.slices(block + 1).start == slices.end())?;
        for (i, stream) in streams.iter().enumerate() {
            Rule::B2.require(slices.end()[i] <= stream.len)?;
            Rule::B3
                .require(i == LIT || slices.len[i] <= 4 * u64::from(header.block_size) + 4096)?;
        }
        Ok(Place::Slices(slices))
    }
}
