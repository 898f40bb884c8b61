//! The index of a member: where each of its blocks is stored.

use core::ops::Range;

use super::record::{OFFSET_LEN, offset_at};

/// The blocks of each page but the last.
pub const PAGE_BLOCKS: u64 = 64;
/// The bytes of an entry that repeat the start of its block's checksum.
pub const TAG_LEN: usize = 2;
/// The longest page.
pub const MAX_PAGE_LEN: usize = index_len(PAGE_BLOCKS, OFFSET_LEN as u8) as usize;

/// The bytes that index so many `blocks`, with distances of `width` bytes.
pub const fn index_len(blocks: u64, width: u8) -> u64 {
    blocks.div_ceil(PAGE_BLOCKS) * OFFSET_LEN as u64 + blocks * (width as u64 + TAG_LEN as u64)
}

/// What a page says of one block.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The part of the archive that starts with the block's record. Shared records may follow it.
    pub place: Range<u64>,
    /// The low bits of its checksum.
    pub tag: u16,
}

/// The entries of a whole page. They are not checked: the blocks that they lead to are.
#[inline]
pub fn entries(page: &[u8], width: u8) -> impl Iterator<Item = Entry> + Clone {
    let mut end = offset_at(page, 0);
    page[OFFSET_LEN..].chunks_exact(usize::from(width) + TAG_LEN).map(move |entry| {
        let (tag, distance) = entry.split_at(TAG_LEN);
        let start = end;
        end += distance.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
        Entry { place: start..end, tag: u16::from_le_bytes([tag[0], tag[1]]) }
    })
}
