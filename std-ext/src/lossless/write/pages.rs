//! Builds the trailer sections that verify and locate blocks.

use std::ops::Range;

use apexz_core::low_level::lossless::index::{self, Index, LAYOUT_TAG, PAGES_TAG};
use apexz_core::low_level::lossless::stream::Chunk;
use apexz_core::low_level::lossless::table::TablePage;
use apexz_core::low_level::lossless::{Body, HEADER_LEN, Header};

use super::stream::StoredStream;
use crate::io::spill::Spill;
use crate::{Error, Result};

/// The blocks of a finished archive, and where their bytes are.
pub(super) struct Blocks<'a> {
    pub(super) header: &'a Header,
    /// The block table and the blocks' checksums, as they are stored.
    pub(super) table: &'a Spill,
    pub(super) sums: &'a Spill,
    pub(super) streams: &'a [StoredStream; 4],
    /// Version 3: the stored size of the largest block.
    pub(super) max_block: u64,
}

impl Blocks<'_> {
    /// The `PAGE` and `LAYT` sections.
    pub(super) fn sections(&self, spill_limit: usize) -> Result<[([u8; 4], Spill); 2]> {
        let header = self.header;
        let mut index = Index {
            page_blocks: index::page_blocks(header.block_size()),
            max_stored: self.max_block,
            ..Index::default()
        };
        let mut chunks: [Vec<Chunk>; 4] = Default::default();
        match header.body() {
            Body::Streams(stored) => {
                let mut start = header.data_start();
                for (which, stream) in self.streams.iter().enumerate() {
                    let placed = stream.placed(start);
                    index.heads[which] = placed.head().0;
                    index.has_zstd |= stream.has_zstd;
                    chunks[which] = stream.chunks(placed.bodies()).collect();
                    start += stored[which];
                }
            }
            Body::Fast { .. } => {}
        }
        index.max_stored =
            chunks.iter().flatten().map(|c| c.stored).fold(index.max_stored, u64::max);

        if index.max_stored > index::MAX_STORED {
            let why = "a chunk takes over 1 GiB, too much for the trailer: use chunked literals";
            return Err(Error::Invalid(why.into()));
        }

        // All pages have one length, so that any can be found without a table.
        self.for_each_page(index.page_blocks, |_, _, needed| {
            for (most, needed) in index.page_chunks.iter_mut().zip(needed) {
                *most = (*most).max(needed.len() as u32);
            }
            Ok(())
        })?;

        let (mut pages, mut sums) = (Spill::new(spill_limit), Vec::new());
        self.for_each_page(index.page_blocks, |number, table, needed| {
            sums.resize(8 * table.blocks.len(), 0);
            self.sums.read_at(&mut sums, 8 * u64::from(table.blocks.start))?;
            let chunks = [0, 1, 2, 3].map(|which| &chunks[which][needed[which].clone()]);
            let mut page = vec![0; index.page_len() as usize];
            index.write_page(&mut page, number, table.bytes, &sums, chunks);
            pages.push(&page)
        })?;
        Ok([(PAGES_TAG, pages), (LAYOUT_TAG, index.to_bytes().to_vec().into())])
    }

    /// Shows `visit` each page's number, its part of the block table, and the chunks that it needs.
    fn for_each_page(
        &self,
        page_blocks: u32,
        mut visit: impl FnMut(u32, &TablePage<'_>, [Range<usize>; 4]) -> Result<()>,
    ) -> Result<()> {
        let (header, mut bytes) = (self.header, Vec::new());
        for number in 0..header.blocks().div_ceil(page_blocks) {
            let blocks = TablePage::blocks(header, page_blocks, number);
            let (offset, len) = TablePage::span(header, &blocks);
            bytes.resize(len, 0);
            self.table.read_at(&mut bytes, offset - HEADER_LEN as u64)?;
            let table = TablePage { blocks, bytes: &bytes };
            let needed = [0, 1, 2, 3].map(|which| match header.body() {
                Body::Streams(_) => {
                    let chunks = table.chunks(which, self.streams[which].chunk_len);
                    chunks.start as usize..chunks.end as usize
                }
                Body::Fast { .. } => 0..0,
            });
            visit(number, &table, needed)?;
        }
        Ok(())
    }
}
