//! The trailer sections that make region reads verified and cheap (`spec/trailer.md`).
//!
//! `LAYT` holds what opening would otherwise scan the tables for. `PAGE` holds one page for each
//! run of blocks: their checksums, and the places of the chunks that they need.

use super::header::Header;
use super::stream::{Chunk, Stream};
use crate::bytes::{array_at, put, u32_at, u64_at};
use crate::checksum::checksum;
use crate::trailer::{Rule, Trailer};
use crate::{Error, Fault, Isa, Result, Source};

/// The tag of the section with the fixed fields.
pub const LAYOUT_TAG: [u8; 4] = *b"LAYT";
/// The tag of the section with the pages.
pub const PAGES_TAG: [u8; 4] = *b"PAGE";
/// An archive that ends with these bytes announces a trailer. Read as commands they would end in a
/// reset, which no encoder puts last.
pub const MARK: [u8; 8] = *b"APEXZ+\xFE\xFF";

const LAYOUT_LEN: usize = 96;
const MAX_PAGE_BLOCKS: u32 = 64;
/// A page starts with the checksum of its part of the block table.
const SUMS_AT: usize = 8;
/// A chunk entry keeps its two coding bits and 30 bits of size.
const SIZE_MASK: u32 = u32::MAX >> 2;
/// The largest stored chunk that a page can list.
pub const MAX_STORED: u64 = SIZE_MASK as u64;

/// The blocks in a page of the table: few enough that a page stays small.
pub fn page_blocks(block_size: u32) -> u32 {
    ((4 << 20) / block_size).clamp(1, MAX_PAGE_BLOCKS)
}

/// The `LAYT` section.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Index {
    /// A copy of each stream's head.
    pub heads: [[u8; 16]; 4],
    /// The chunk entries that each page has room for, by stream.
    pub page_chunks: [u32; 4],
    /// The blocks in a page.
    pub page_blocks: u32,
    /// Whether any chunk holds a zstd frame.
    pub has_zstd: bool,
    /// The stored size of the largest chunk, or of the largest block in version 3.
    pub max_stored: u64,
    /// Where the first page starts in the file. The directory stores this.
    pub pages_at: u64,
}

impl Index {
    /// The trailer and its index, if the archive has them. `bytes` are those of `header`.
    pub(super) fn find(
        source: Source<'_>,
        header: &Header,
        bytes: &[u8],
    ) -> Result<Option<(Trailer, Self)>, Fault> {
        let end = header.end();
        let is_marked = || Ok(source.array(end - MARK.len() as u64)? == MARK);
        let Some(trailer) = Trailer::find(source, bytes, end, is_marked)? else { return Ok(None) };
        Ok(Some((trailer, Self::read(&trailer, source, header.blocks)?)))
    }

    /// Reads the index of an archive of `blocks` blocks.
    #[inline(never)]
    fn read(trailer: &Trailer, source: Source<'_>, blocks: u32) -> Result<Self, Fault> {
        let mut bytes = [0; LAYOUT_LEN];
        trailer.section(source, LAYOUT_TAG)?.ok_or(Rule::A4)?.read(source, &mut bytes)?;
        let pages = trailer.section(source, PAGES_TAG)?.ok_or(Rule::A4)?;
        let index = Self {
            heads: [0, 16, 32, 48].map(|at| array_at(&bytes, at)),
            page_chunks: [64, 68, 72, 76].map(|at| u32_at(&bytes, at)),
            page_blocks: u32_at(&bytes, 80),
            has_zstd: u32_at(&bytes, 84) & 1 != 0,
            max_stored: u64_at(&bytes, 88),
            pages_at: pages.offset,
        };
        Rule::A4.require((1..=MAX_PAGE_BLOCKS).contains(&index.page_blocks))?;
        let count = blocks.div_ceil(index.page_blocks);
        Rule::A4.require(index.page_len().checked_mul(count.into()) == Some(pages.len))?;
        Rule::A4.require(index.max_stored <= trailer.start)?;
        Ok(index)
    }

    /// The `LAYT` section as stored.
    pub fn to_bytes(&self) -> [u8; LAYOUT_LEN] {
        let mut bytes = [0; LAYOUT_LEN];
        for i in 0..4 {
            put(&mut bytes, 16 * i, self.heads[i]);
            put(&mut bytes, 64 + 4 * i, self.page_chunks[i].to_le_bytes());
        }
        put(&mut bytes, 80, self.page_blocks.to_le_bytes());
        put(&mut bytes, 84, u32::from(self.has_zstd).to_le_bytes());
        put(&mut bytes, 88, self.max_stored.to_le_bytes());
        bytes
    }

    /// The bytes of every page, its own checksum included.
    pub fn page_len(&self) -> u64 {
        self.chunks_at(4) + 8
    }

    /// The offset and length of page `number` in the file.
    pub(super) fn span(&self, number: u32) -> (u64, usize) {
        let len = self.page_len();
        (self.pages_at + u64::from(number) * len, len as usize)
    }

    /// Where a page lists the chunks of stream `which`: the first one's offset, then the entries.
    fn chunks_at(&self, which: usize) -> u64 {
        let list_len = |&count: &u32| if count == 0 { 0 } else { 8 + 4 * u64::from(count) };
        let lists: u64 = self.page_chunks[..which].iter().map(list_len).sum();
        SUMS_AT as u64 + 8 * u64::from(self.page_blocks) + lists
    }

    /// Fills `page`, which is zeroed and [`page_len`](Self::page_len) long, as page `number`.
    ///
    /// `table` is the matching page of the block table, and `sums` the blocks' checksums as stored.
    pub fn write_page(
        &self,
        page: &mut [u8],
        number: u32,
        table: &[u8],
        sums: &[u8],
        chunks: [&[Chunk]; 4],
    ) {
        put(page, 0, checksum(Isa::best(), number.into(), table).to_le_bytes());
        page[SUMS_AT..][..sums.len()].copy_from_slice(sums);
        for (which, chunks) in chunks.into_iter().enumerate() {
            let at = self.chunks_at(which) as usize;
            if let Some(first) = chunks.first() {
                put(page, at, first.offset.to_le_bytes());
            }
            for (i, chunk) in chunks.iter().enumerate() {
                let entry = chunk.coding.entry(chunk.stored);
                put(page, at + 8 + 4 * i, ((entry >> 32) as u32 | entry as u32).to_le_bytes());
            }
        }
        let (content, sum) = page.split_at_mut(page.len() - 8);
        put(sum, 0, checksum(Isa::best(), number.into(), content).to_le_bytes());
    }
}

/// One page of the `PAGE` section.
#[derive(Clone, Copy, Debug)]
pub struct Page<'a> {
    /// The geometry of all pages.
    pub index: &'a Index,
    /// This page, [`Index::page_len`] long.
    pub bytes: &'a [u8],
}

impl Page<'_> {
    /// Checks page `number`, and through it the matching page of the block table.
    pub fn verify(&self, isa: Isa, number: u32, table: &[u8]) -> Result<(), Rule> {
        let (content, sum) = self.bytes.split_at(self.bytes.len() - 8);
        Rule::A4.require(checksum(isa, number.into(), content) == u64_at(sum, 0))?;
        Rule::A5.require(checksum(isa, number.into(), table) == u64_at(content, 0))
    }

    /// The checksum of `block`, one of the page's. Its seed is the block's number.
    pub fn block_sum(&self, block: u32) -> u64 {
        u64_at(self.bytes, SUMS_AT + 8 * (block % self.index.page_blocks) as usize)
    }

    /// Checks `decoded`, which is `block`, one of the page's.
    #[inline]
    pub(super) fn check_block(
        &self,
        isa: Isa,
        header: &Header,
        block: u32,
        decoded: &[u8],
    ) -> Result<()> {
        if self.block_sum(block) == checksum(isa, block.into(), decoded) {
            return Ok(());
        }
        let start = header.block_start(block);
        Err(Error::Checksum { start, end: start + decoded.len() as u64 })
    }

    /// Chunk `wanted` of stream `which`, whose list in this page starts with chunk `first`.
    pub fn chunk(
        &self,
        stream: &Stream,
        which: usize,
        first: u64,
        wanted: u64,
    ) -> Result<Chunk, Fault> {
        let place = wanted.wrapping_sub(first);
        Rule::A4.require(place < self.index.page_chunks[which].into())?;
        let list = &self.bytes[self.index.chunks_at(which) as usize..];
        let entry = |i: u64| u32_at(list, 8 + 4 * i as usize);
        let skipped: u64 = (0..place).map(|i| u64::from(entry(i) & SIZE_MASK)).sum();
        let (flags, size) = (entry(place) & !SIZE_MASK, entry(place) & SIZE_MASK);
        let offset = u64_at(list, 0).saturating_add(skipped);
        let chunk = stream.chunk(wanted, u64::from(flags) << 32 | u64::from(size), offset)?;
        Rule::A4.require(chunk.stored <= self.index.max_stored)?;
        Ok(chunk)
    }
}
