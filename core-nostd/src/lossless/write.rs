//! The checked pieces of the format as stored: the inverse of parsing, for the encoders.

use super::Rule;
use super::header::{Body, ENTRY_LEN, HEADER_LEN, Header};
use super::index::{Index, LAYOUT_LEN, SUMS_AT};
use super::streams::stream::{CHUNK_UNIT, Chunk, Coding, RANS_BIT, RAW_BIT, Stream, StreamLayout};
use super::table::Slices;
use crate::Isa;
use crate::bytes::put;
use crate::checksum::checksum;
use crate::codec::LOSSLESS_MAGIC;

impl Header {
    /// The header of an original of `size` bytes, or the rule that it would break.
    pub fn new(size: u64, block_size: u32, hash: u64, body: Body) -> Result<Self, Rule> {
        // A count that does not fit breaks rule H4.
        let blocks = size.div_ceil(block_size.max(1).into()) as u32;
        Self::parse(&Self { size, block_size, blocks, hash, body, end: 0 }.to_bytes(), u64::MAX)
    }

    /// The header as stored.
    pub fn to_bytes(&self) -> [u8; HEADER_LEN] {
        let mut bytes = [0; HEADER_LEN];
        put(&mut bytes, 0, LOSSLESS_MAGIC);
        put(&mut bytes, 8, self.version().to_le_bytes());
        put(&mut bytes, 12, self.size.to_le_bytes());
        put(&mut bytes, 20, self.block_size.to_le_bytes());
        put(&mut bytes, 24, self.blocks.to_le_bytes());
        put(&mut bytes, 28, self.hash.to_le_bytes());
        match self.body {
            Body::Streams(stored) => {
                for (i, size) in stored.into_iter().enumerate() {
                    put(&mut bytes, 36 + 8 * i, size.to_le_bytes());
                }
            }
            Body::Fast { min_match, payload } => {
                put(&mut bytes, 36, 1u32.to_le_bytes());
                put(&mut bytes, 40, min_match.to_le_bytes());
                put(&mut bytes, 44, payload.to_le_bytes());
            }
        }
        bytes
    }

    /// 2 or 3.
    pub fn version(&self) -> u32 {
        match self.body {
            Body::Streams(_) => 2,
            Body::Fast { .. } => 3,
        }
    }
}

impl Slices {
    /// The entry as stored.
    pub fn to_bytes(&self) -> [u8; ENTRY_LEN] {
        let mut entry = [0; ENTRY_LEN];
        for (i, word) in self.start.iter().chain(&self.len).enumerate() {
            put(&mut entry, 8 * i, word.to_le_bytes());
        }
        entry
    }
}

impl Coding {
    /// The table entry of a chunk whose body has `stored` bytes.
    pub fn entry(self, stored: u64) -> u64 {
        match self {
            Self::Raw => RAW_BIT | stored,
            Self::Rans => RANS_BIT | stored,
            Self::Zstd | Self::Tagged => stored,
        }
    }
}

impl Stream {
    /// The head as stored, filled up with zeros, and its length.
    pub fn head(&self) -> ([u8; 16], usize) {
        let (word, head_len) = match self.layout {
            StreamLayout::Tokens => ((self.chunk_len / CHUNK_UNIT) << 48, 8),
            StreamLayout::Parts => (4 << 60, 8),
            StreamLayout::Frames => (6 << 60, 16),
            StreamLayout::Tagged => (7 << 60, 16),
        };
        let mut head = [0; 16];
        put(&mut head, 0, (word | self.len).to_le_bytes());
        if head_len == 16 {
            put(&mut head, 8, self.chunk_len.to_le_bytes());
        }
        (head, head_len)
    }
}

impl Index {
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
