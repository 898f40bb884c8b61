//! A page: what the block table and the index say of some consecutive blocks.

use super::header::Header;
use super::index::{Index, MAX_STORED, Pages, SUMS_AT};
use super::streams::stream::{Chunk, Stream};
use super::table::TablePage;
use crate::bytes::{u32_at, word};
use crate::checksum::{Prefix, checksum};
use crate::trailer::Rule;
use crate::{Error, Fault, Isa, Result};

/// A page of the block table, and its record in the index.
pub(crate) struct Page<'a> {
    pub(super) table: TablePage<'a>,
    /// Empty without an index.
    record: &'a [u8],
}

impl<'a> Page<'a> {
    /// Page `number`, not yet verified. `fetch` gives the file's bytes at an offset and a length.
    #[inline]
    pub(super) fn load(
        header: &Header,
        pages: &Pages,
        number: u32,
        mut fetch: impl FnMut(u64, usize) -> Result<&'a [u8], Fault>,
    ) -> Result<Self, Fault> {
        let blocks = TablePage::blocks(header, pages.blocks, number);
        let (offset, len) = TablePage::span(header, &blocks);
        let table = TablePage { blocks, bytes: fetch(offset, len)? };
        let record = match pages.len {
            0 => &[],
            len => fetch(pages.at + u64::from(number) * len, len as usize)?,
        };
        Ok(Self { table, record })
    }

    /// Checks the record of page `number`, and through it the table.
    pub(super) fn verify(&self, isa: Isa, number: u32) -> Result<(), Rule> {
        let Some((content, &sum)) = self.record.split_last_chunk() else { return Ok(()) };
        Rule::A4.require(checksum(isa, number.into(), content) == u64::from_le_bytes(sum))?;
        Rule::A5.require(checksum(isa, number.into(), self.table.bytes) == word(content, 0))
    }

    /// Whether the blocks have checksums.
    pub(super) fn has_sums(&self) -> bool {
        !self.record.is_empty()
    }

    /// The checksum of `block`, one of the page's. Its seed is the block's number.
    pub(super) fn block_sum(&self, block: u32) -> Option<u64> {
        let place = SUMS_AT / 8 + (block - self.table.blocks.start) as usize;
        self.has_sums().then(|| word(self.record, place))
    }

    /// Checks `decoded`, which is `block`, one of the page's, and starts with the words of `summed`.
    #[inline]
    pub(super) fn check_block(
        &self,
        isa: Isa,
        header: &Header,
        block: u32,
        decoded: &[u8],
        summed: Prefix,
    ) -> Result<()> {
        let is_right = |sum| sum == summed.checksum(isa, block.into(), decoded);
        if self.block_sum(block).is_none_or(is_right) {
            return Ok(());
        }
        let start = header.block_start(block);
        Err(Error::Checksum { start, end: start + decoded.len() as u64 })
    }

    /// Chunk `wanted` of stream `which`, as the index lists it.
    pub(super) fn chunk(
        &self,
        index: &Index,
        stream: &Stream,
        which: usize,
        wanted: u64,
    ) -> Result<Chunk, Fault> {
        let first = self.table.slices(self.table.blocks.start).start[which] / stream.chunk_len;
        let place = wanted.wrapping_sub(first);
        Rule::A4.require(place < index.page_chunks[which].into())?;
        let list = &self.record[index.chunks_at(which) as usize..];
        let (mut offset, mut entry) = (word(list, 0), 0);
        for i in 0..place as usize + 1 {
            offset = offset.saturating_add(entry & MAX_STORED);
            entry = u32_at(list, 8 + 4 * i).into();
        }
        let chunk =
            stream.chunk(wanted, (entry & !MAX_STORED) << 32 | entry & MAX_STORED, offset)?;
        Rule::A4.require(chunk.stored <= index.max_stored)?;
        Ok(chunk)
    }
}
