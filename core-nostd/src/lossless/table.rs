//! The block table, which says where each block's input lies. It is read a page at a time.

use core::ops::Range;

use super::Rule;
use super::fast::block as fast;
use super::header::{Body, ENTRY_LEN, HEADER_LEN, Header};
use super::streams::stream::{LIT, Stream};
use crate::bytes::{array_at, word};
use crate::{Fault, Source};

/// A block's part of each decoded stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slices {
    /// Where each slice starts.
    pub start: [u64; 4],
    /// How long each is.
    pub len: [u64; 4],
}

impl Slices {
    /// Where each slice ends.
    pub fn end(&self) -> [u64; 4] {
        core::array::from_fn(|i| self.start[i].saturating_add(self.len[i]))
    }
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
    pub(super) fn slices(&self, block: u32) -> Slices {
        let at = (block - self.blocks.start.saturating_sub(1)) as usize * ENTRY_LEN;
        let [start, len]: [[u64; 4]; 2] = bytemuck::cast(array_at::<ENTRY_LEN>(self.bytes, at));
        Slices { start: start.map(u64::from_le), len: len.map(u64::from_le) }
    }

    /// The checked offset and length of `block` in version 3.
    #[inline]
    pub(super) fn stored(
        &self,
        header: &Header,
        payload: u64,
        block: u32,
    ) -> Result<(u64, u64), Rule> {
        let place = (block - self.blocks.start) as usize;
        let (start, end) = (word(self.bytes, place), word(self.bytes, place + 1));
        let is_last = block == header.blocks - 1;
        Rule::F2.require((block != 0 || start == 0) && (!is_last || end == payload))?;
        Rule::F2.require(start <= end && end <= payload)?;
        Rule::F2.require(end - start >= (fast::HEAD_LEN + fast::PADDING) as u64)?;
        Ok((header.data_start() + start, end - start))
    }

    /// The checked entry of `block` in version 2.
    pub(super) fn checked_slices(
        &self,
        header: &Header,
        streams: &[Stream; 4],
        block: u32,
    ) -> Result<Slices, Rule> {
        let slices = self.slices(block);
        let previous_end = if block == 0 { [0; 4] } else { self.slices(block - 1).end() };
        let end = slices.end();
        Rule::B1.require(slices.start == previous_end)?;
        Rule::B1.require(block == header.blocks - 1 || self.slices(block + 1).start == end)?;
        for i in 0..4 {
            Rule::B2.require(end[i] <= streams[i].len)?;
            Rule::B3.require(i == LIT || slices.len[i] <= (4 * header.block_size + 4096).into())?;
        }
        Ok(slices)
    }
}

/// Checks the block offsets of version 3, and returns the stored size of the largest block.
pub(super) fn largest_block(
    header: &Header,
    payload: u64,
    source: Source<'_>,
    buf: &mut [u8],
) -> Result<u64, Fault> {
    let (page_blocks, mut max_stored) = (buf.len() as u32 / 8 - 1, 0);
    for number in 0..header.blocks.div_ceil(page_blocks) {
        let blocks = TablePage::blocks(header, page_blocks, number);
        let (offset, len) = TablePage::span(header, &blocks);
        let table = TablePage { blocks, bytes: source.get(offset, len, buf)? };
        for block in table.blocks.clone() {
            max_stored = table.stored(header, payload, block)?.1.max(max_stored);
        }
    }
    Ok(max_stored)
}
