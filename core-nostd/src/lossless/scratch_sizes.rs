//! How much scratch each way of reading takes, for an open archive and at compile time.

use super::fast::block as fast;
use super::header::{Body, ENTRY_LEN};
use super::index::{MARK, page_blocks};
use super::layout::Layout;
use super::scratch::{ScratchLayout, if_read};
use super::streams::stream::CHUNK_UNIT;
use super::streams::{cursor, window};
use crate::SourceKind;

impl ScratchLayout {
    /// For full speed, by a decoder with zstd or without: each chunk is decoded once.
    pub fn full(layout: &Layout, source: SourceKind, has_zstd: bool) -> Self {
        Self::new(layout, source, has_zstd, false)
    }

    /// The least that an [`Archive`](super::Archive) can read with.
    pub fn lean(layout: &Layout, source: SourceKind, has_zstd: bool) -> Self {
        Self::new(layout, source, has_zstd, true)
    }

    /// The least that a [`Decoder`](super::Decoder) can read with.
    pub fn least(layout: &Layout, source: SourceKind, has_zstd: bool) -> Self {
        Self::for_cursors(layout, source).unwrap_or_else(|| Self::lean(layout, source, has_zstd))
    }

    /// Holds no chunk at all, if the archive allows that: the open profile, with checksums.
    pub(super) fn for_cursors(layout: &Layout, source: SourceKind) -> Option<Self> {
        let is_open = match layout.header.body {
            Body::Streams(_) => layout.index.as_ref().is_some_and(|index| !index.has_zstd),
            Body::Fast { .. } => false,
        };
        let block = layout.header.size.min(layout.header.block_size.into());
        is_open.then(|| Self::cursors(source, layout.page_buffer_len(), block))
    }

    const fn cursors(source: SourceKind, page: u64, block: u64) -> Self {
        let (work, window) = (cursor::MEMORY_LEN as u64, window::buffer_len(1));
        Self([if_read(source, page), 0, work, window, window, window, window, block, 0])
    }

    /// The most scratch that a file of `file_size` bytes may ask for, unless the caller says.
    pub const fn default_limit(file_size: u64) -> u64 {
        /// Covers the largest block and token chunks.
        const FREE: u64 = 192 << 20;
        /// Only literal chunks have no largest size, and real literals shrink far less than this.
        const PER_BYTE: u64 = 4096;
        file_size.saturating_mul(PER_BYTE).saturating_add(FREE)
    }
}

/// Scratch that is enough for a [`Decoder`](super::Decoder) of any archive that apexz writes in the
/// open profile, with checksums and with blocks of this size.
///
/// ```
/// use apexz_core::{SourceKind, lossless::open_scratch_len};
///
/// let scratch = [0u8; open_scratch_len(4096, SourceKind::Reader)];
/// assert!(scratch.len() < 18 << 10);
/// ```
pub const fn open_scratch_len(block_size: u32, source: SourceKind) -> usize {
    // The four slices of a block take under twice its size, and a chunk has at least `CHUNK_UNIT`
    // bytes. Each stream may have two more chunks, at the page's ends.
    let chunks = 2 * page_blocks(block_size) as u64 * block_size as u64 / CHUNK_UNIT + 4 * 2;
    let page = page_len(block_size) + 4 * 8 + 4 * chunks;
    ScratchLayout::cursors(source, page, block_size as u64).len()
}

/// The same for the fast profile, with checksums or without.
pub const fn fast_scratch_len(block_size: u32, source: SourceKind) -> usize {
    // At worst, every 63 literals take an extension byte.
    let (block, framing) = (block_size as u64, fast::HEAD_LEN + fast::PADDING + MARK.len());
    let stored = block + block / 63 + framing as u64;
    let (page, stored) = (if_read(source, page_len(block_size)), if_read(source, stored));
    ScratchLayout([page, stored, 0, 0, 0, 0, 0, block, 0]).len()
}

/// A page of the block table, and its record in the index without any chunks.
const fn page_len(block_size: u32) -> u64 {
    (ENTRY_LEN + 8) as u64 * (page_blocks(block_size) as u64 + 2)
}
