//! The 68 bytes that open an archive.

use super::Rule;
use crate::bytes::{array_at, u32_at, u64_at};
use crate::codec::LOSSLESS_MAGIC;
use crate::macros::getters;
use crate::{Fault, Source};

/// The header's length in both versions.
pub const HEADER_LEN: usize = 68;
/// The bytes of an entry in the block table of version 2.
pub(super) const ENTRY_LEN: usize = 64;
/// The largest block of version 2.
pub const MAX_BLOCK_SIZE: u32 = 64 << 20;
/// The largest block of version 3.
pub const MAX_FAST_BLOCK_SIZE: u32 = 1 << 20;

/// A header that obeys rules H and F1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub(super) size: u64,
    pub(super) block_size: u32,
    pub(super) blocks: u32,
    pub(super) hash: u64,
    pub(super) body: Body,
    pub(super) end: u64,
}

/// The version, with the fields that it alone has. It is always matched exhaustively.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    /// Version 2: the stored sizes of `lit`, `off`, `len` and `cmd`.
    Streams([u64; 4]),
    /// Version 3.
    Fast {
        /// The length that a token's match field counts from.
        min_match: u32,
        /// The stored size of all blocks.
        payload: u64,
    },
}

impl Header {
    getters! {
        /// The bytes of the original.
        size: u64,
        /// The original bytes in each block but the last.
        block_size: u32,
        /// The number of blocks.
        blocks: u32,
        /// XXH3-64 of the original.
        hash: u64,
        /// What follows the block table.
        body: Body,
        /// Where the archive ends and a trailer may begin.
        end: u64,
    }

    /// Fetches the header into `bytes`, and checks it.
    #[inline(always)]
    pub(super) fn read(source: Source<'_>, bytes: &mut [u8; HEADER_LEN]) -> Result<Self, Fault> {
        Rule::H1.require(source.size() >= HEADER_LEN as u64)?;
        source.copy(0, bytes)?;
        Ok(Self::parse(bytes, source.size())?)
    }

    /// Checks the header of a file of `file_size` bytes.
    pub fn parse(bytes: &[u8; HEADER_LEN], file_size: u64) -> Result<Self, Rule> {
        Rule::H1.require(array_at(bytes, 0) == LOSSLESS_MAGIC)?;
        let version = u32_at(bytes, 8);
        Rule::H2.require(version == 2 || version == 3)?;
        let (size, block_size, blocks) = (u64_at(bytes, 12), u32_at(bytes, 20), u32_at(bytes, 24));
        Rule::H3.require(block_size != 0)?;
        // Dividing the size instead would cost a 32-bit target a kilobyte of library code.
        let unused = (u64::from(blocks) * u64::from(block_size)).checked_sub(size);
        Rule::H4.require(unused.is_some_and(|unused| unused < block_size.into()))?;

        let (body, stored, too_short) = if version == 2 {
            let stored =
                [u64_at(bytes, 36), u64_at(bytes, 44), u64_at(bytes, 52), u64_at(bytes, 60)];
            let total = stored.iter().fold(0, |total, &len| len.saturating_add(total));
            Rule::H5.require(blocks != 0 || total == 0)?;
            Rule::H7.require(block_size <= MAX_BLOCK_SIZE)?;
            (Body::Streams(stored), total, Rule::H6)
        } else {
            let (min_match, payload) = (u32_at(bytes, 40), u64_at(bytes, 44));
            Rule::F1.require(u32_at(bytes, 36) == 1 && (4..=32).contains(&min_match))?;
            Rule::F1.require(bytes[52..] == [0; 16])?;
            Rule::F1.require(size != 0 && block_size <= MAX_FAST_BLOCK_SIZE)?;
            (Body::Fast { min_match, payload }, payload, Rule::F2)
        };
        let mut header = Self { size, block_size, blocks, hash: u64_at(bytes, 28), body, end: 0 };
        header.end = header.data_start().saturating_add(stored);
        too_short.require(header.end <= file_size.min(u64::MAX - 1))?;
        Ok(header)
    }

    /// Where the block table ends and the streams or the payload begin.
    pub fn data_start(&self) -> u64 {
        // Version 3 has an offset for each block, and one more for the end.
        let (entry_len, more) = match self.body {
            Body::Streams(_) => (ENTRY_LEN, 0),
            Body::Fast { .. } => (8, 8),
        };
        (HEADER_LEN + more) as u64 + entry_len as u64 * u64::from(self.blocks)
    }

    /// Where `block` begins in the original.
    pub fn block_start(&self, block: u32) -> u64 {
        u64::from(block) * u64::from(self.block_size)
    }

    /// The original bytes of `block`.
    pub fn block_len(&self, block: u32) -> usize {
        (self.size - self.block_start(block)).min(self.block_size.into()) as usize
    }

    /// The block that holds byte `offset` of the original.
    pub fn block_at(&self, offset: u64) -> u32 {
        (offset / u64::from(self.block_size)) as u32
    }
}
