//! How the caller's scratch buffer is divided.

use super::chunk::WORK_LEN;
use super::header::Body;
use super::layout::Layout;
use super::{window, zstd};

/// The length of each part of the scratch buffer, in the order in which they lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan([u64; 9]);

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
        let mut lens = [0; 9];
        let [page, stored, work, windows @ .., block, frames] = &mut lens;
        *block = layout.header.size.min(layout.header.block_size.into());
        if !is_slice {
            *page = layout.page_buffer_len();
            *stored = layout.max_stored * if lean || !has_streams { 1 } else { 2 };
        }
        if has_streams {
            *work = WORK_LEN as u64;
            for (which, window) in windows.iter_mut().enumerate() {
                let len = layout.streams[which].max_chunk_len();
                *window = window::buffer_len(if lean { len.div_ceil(4) } else { len });
            }
        }
        if has_zstd {
            *frames = layout.streams.iter().map(zstd::frames_needed).fold(0, u64::max);
        }
        Self(lens.map(|len| len.next_multiple_of(LINE)))
    }

    /// The bytes that the plan needs.
    pub fn total(&self) -> u64 {
        self.0.iter().fold(LINE, |sum, &len| sum.saturating_add(len))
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
        let [page, stored, work, windows @ .., block, frames] = self
            .0
            .each_ref()
            .map(|&len| rest.split_off_mut(..len as usize).expect("the plan's total"));
        Parts { page, stored, block, work, frames, windows }
    }
}
