//! How the caller's scratch buffer is divided.

use super::chunk::{self, WORK_LEN};
use super::header::Body;
use super::layout::Layout;
use super::stream::{LIT, Shape};
use super::window;

/// The length of each part of the scratch buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    page: u64,
    stored: u64,
    block: u64,
    work: u64,
    frames: u64,
    windows: [u64; 4],
}

/// The scratch buffer, divided.
pub(super) struct Parts<'a> {
    /// A page of the block table and of the index.
    pub(super) page: &'a mut [u8],
    /// A block, or one or two chunks, as stored.
    pub(super) stored: &'a mut [u8],
    /// A decoded block of which only a part is wanted.
    pub(super) block: &'a mut [u8],
    /// rANS tables and tiles.
    pub(super) work: &'a mut [u8],
    /// Decoded zstd frames.
    pub(super) frames: &'a mut [u8],
    /// The decoded bytes of each stream.
    pub(super) windows: [&'a mut [u8]; 4],
}

/// Parts start on cache lines.
const LINE: u64 = 64;

impl Plan {
    /// The plan for `layout`, read from a slice or not, by a decoder with zstd or without.
    ///
    /// A `lean` plan holds a quarter of each chunk at a time, so a chunk is decoded up to four times.
    pub fn new(layout: &Layout, is_slice: bool, has_zstd: bool, lean: bool) -> Self {
        let has_streams = matches!(layout.header.body, Body::Streams(_));
        let has_zstd = has_zstd && layout.index.as_ref().is_none_or(|index| index.has_zstd);
        let only_if = |needed: bool, len: u64| if needed { len.next_multiple_of(LINE) } else { 0 };
        let chunk_len = |which: usize| layout.streams[which].max_chunk_len();

        let mut frames = (0..4).map(chunk_len).fold(0, u64::max);
        if layout.streams[LIT].shape == Shape::Tagged {
            frames = frames.max(chunk::frames_len(chunk_len(LIT)));
        }
        let window =
            |which| window::buffer_len(chunk_len(which).div_ceil(if lean { 4 } else { 1 }));
        Self {
            page: only_if(!is_slice, layout.page_buffer_len()),
            stored: only_if(
                !is_slice,
                layout.max_stored * if lean || !has_streams { 1 } else { 2 },
            ),
            block: only_if(true, layout.header.size.min(layout.header.block_size.into())),
            work: only_if(has_streams, WORK_LEN as u64),
            frames: only_if(has_zstd, frames),
            windows: [0, 1, 2, 3].map(|which| only_if(has_streams, window(which))),
        }
    }

    /// The bytes that the plan needs.
    pub fn total(&self) -> u64 {
        let parts = [self.page, self.stored, self.block, self.work, self.frames];
        parts.iter().chain(&self.windows).fold(LINE, |sum, &len| sum.saturating_add(len))
    }

    /// The most scratch that a file of `file_size` bytes may ask for, unless the caller says.
    pub const fn default_limit(file_size: u64) -> u64 {
        /// Covers the largest block and token chunks.
        const FREE: u64 = 192 << 20;
        /// Only literal chunks have no largest size, and real literals shrink far less than this.
        const PER_BYTE: u64 = 4096;
        file_size.saturating_mul(PER_BYTE).saturating_add(FREE)
    }

    /// Divides `scratch`, which has at least [`total`](Self::total) bytes.
    pub(super) fn split<'a>(&self, scratch: &'a mut [u8]) -> Parts<'a> {
        let skip = scratch.as_ptr().addr().wrapping_neg() % LINE as usize;
        let mut rest = &mut scratch[skip..];
        let mut take = |len: u64| {
            let (part, tail) = core::mem::take(&mut rest).split_at_mut(len as usize);
            rest = tail;
            part
        };
        Parts {
            page: take(self.page),
            stored: take(self.stored),
            work: take(self.work),
            windows: self.windows.map(&mut take),
            block: take(self.block),
            frames: take(self.frames),
        }
    }
}
