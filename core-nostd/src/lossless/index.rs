//! The trailer sections that make region reads verified and cheap (`spec/trailer.md`).
//!
//! `LAYT` holds what opening would otherwise scan the tables for. `PAGE` holds one page for each
//! run of blocks: their checksums, and the places of the chunks that they need.

use super::fast::block::HEAD_LEN;
use super::header::{Body, Header};
use crate::bytes::{array_at, u32_at, u64_at};
use crate::trailer::{Rule, Trailer};
use crate::{Fault, Source};

/// The tag of the section with the fixed fields.
pub const LAYOUT_TAG: [u8; 4] = *b"LAYT";
/// The tag of the section with the pages.
pub const PAGES_TAG: [u8; 4] = *b"PAGE";
/// These bytes announce a trailer. An archive has them at its end, and again nearer its front, where
/// an accident that takes the trailer does not reach. Their last byte can end neither the commands
/// of an encoder nor an extension.
pub const MARK: [u8; 8] = *b"APEXZ+\xFE\xFF";

pub(super) const LAYOUT_LEN: usize = 96;
const MAX_PAGE_BLOCKS: u32 = 64;
/// A page starts with the checksum of its part of the block table.
pub(super) const SUMS_AT: usize = 8;
/// The largest stored chunk that a page can list: an entry has two coding bits and 30 of size.
pub const MAX_STORED: u64 = (1 << 30) - 1;

/// The blocks in a page of the table: few enough that a page stays small.
pub const fn page_blocks(block_size: u32) -> u32 {
    match (4 << 20) / block_size {
        0 => 1,
        MAX_PAGE_BLOCKS.. => MAX_PAGE_BLOCKS,
        blocks => blocks,
    }
}

/// How the blocks are divided into pages, and where the `PAGE` section has a record for each.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pages {
    /// The blocks in a page.
    pub(super) blocks: u32,
    /// Where the first record starts in the file.
    pub(super) at: u64,
    /// The bytes of a record; 0 without an index.
    pub(super) len: u64,
}

impl Pages {
    pub(super) fn without_index(blocks: u32) -> Self {
        Self { blocks, at: 0, len: 0 }
    }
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
}

impl Index {
    /// Reads the index of an archive of `blocks` blocks, and finds its pages.
    pub(super) fn read(
        trailer: &Trailer,
        source: Source<'_>,
        blocks: u32,
    ) -> Result<(Self, Pages), Fault> {
        let mut bytes = [0; LAYOUT_LEN];
        trailer.read(source, LAYOUT_TAG, &mut bytes)?;
        let index = Self {
            heads: bytemuck::cast(array_at::<64>(&bytes, 0)),
            page_chunks: core::array::from_fn(|i| u32_at(&bytes, 64 + 4 * i)),
            page_blocks: u32_at(&bytes, 80),
            has_zstd: u32_at(&bytes, 84) & 1 != 0,
            max_stored: u64_at(&bytes, 88),
        };
        Rule::A4.require(index.page_blocks != 0 && index.page_blocks <= MAX_PAGE_BLOCKS)?;
        Rule::A4.require(index.max_stored <= trailer.start())?;
        let len = u64::from(u32::try_from(index.page_len()).map_err(|_| Rule::A4)?);
        let count = u64::from(blocks.div_ceil(index.page_blocks));
        let section = trailer.require(source, PAGES_TAG, len * count)?;
        Ok((index, Pages { blocks: index.page_blocks, at: section.offset, len }))
    }

    /// The bytes of every page, its own checksum included.
    pub fn page_len(&self) -> u64 {
        self.chunks_at(4) + 8
    }

    /// Where a page lists the chunks of stream `which`: the first one's offset, then the entries.
    pub(super) fn chunks_at(&self, which: usize) -> u64 {
        let mut at = (SUMS_AT + 8 * self.page_blocks as usize) as u64;
        for &count in self.page_chunks[..which].iter().filter(|&&count| count > 0) {
            at += 8 + 4 * u64::from(count);
        }
        at
    }
}

/// Finds the trailer of an archive, if it has one. `bytes` are those of `header`.
pub(super) fn find_trailer(
    source: Source<'_>,
    header: &Header,
    bytes: &[u8],
) -> Result<Option<Trailer>, Fault> {
    let trailer = Trailer::find(source, bytes, header.end)?;
    if trailer.is_none() {
        refuse_mark(source, header.end)?;
        match header.body {
            // Only a scan of their chunks tells this front mark from literals.
            Body::Streams(_) => {}
            Body::Fast { .. } => {
                let (start, mut head) = (header.data_start(), [0; HEAD_LEN]);
                source.copy(start, &mut head)?;
                let (tokens, extensions) = (u32_at(&head, 0), u32_at(&head, 4));
                let len = tokens.wrapping_mul(4).wrapping_add(extensions);
                if extensions >= MARK.len() as u32 {
                    refuse_mark(source, start + HEAD_LEN as u64 + u64::from(len))?;
                }
            }
        }
    }
    Ok(trailer)
}

/// Refuses an archive without a trailer if the bytes that end at `end` are the mark.
pub(super) fn refuse_mark(source: Source<'_>, end: u64) -> Result<(), Fault> {
    let mut last = [0; MARK.len()];
    source.copy(end - MARK.len() as u64, &mut last)?;
    Ok(Rule::A1.require(last != MARK)?)
}
