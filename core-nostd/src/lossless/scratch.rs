//! How the scratch buffer is divided.

use super::header::Body;
use super::layout::Layout;
use super::streams::{chunk, window, zstd};
use crate::SourceKind;

/// The length of each part of the scratch buffer, in the order in which they lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScratchLayout([u64; 9]);

/// The scratch buffer, divided.
pub(super) struct Buffers<'a> {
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

/// Buffers start on cache lines.
const LINE: u64 = 64;

impl ScratchLayout {
    /// For full speed, by a decoder with zstd or without: each chunk is decoded once.
    pub fn full(layout: &Layout, source: SourceKind, has_zstd: bool) -> Self {
        Self::new(layout, source, has_zstd, false)
    }

    /// Holds a quarter of each chunk at a time, so a chunk is decoded up to four times.
    pub fn lean(layout: &Layout, source: SourceKind, has_zstd: bool) -> Self {
        Self::new(layout, source, has_zstd, true)
    }

    /// The fastest that fits in `len` bytes, or else the smallest.
    pub(super) fn best(layout: &Layout, source: SourceKind, has_zstd: bool, len: usize) -> Self {
        let full = Self::full(layout, source, has_zstd);
        if full.len() <= len { full } else { Self::lean(layout, source, has_zstd) }
    }

    pub(super) fn new(layout: &Layout, source: SourceKind, has_zstd: bool, is_lean: bool) -> Self {
        let mut lens = [0; 9];
        let [page, stored, work, windows @ .., block, frames] = &mut lens;
        *block = layout.header.size.min(layout.header.block_size.into());
        if source == SourceKind::Reader {
            (*page, *stored) = (layout.page_buffer_len(), layout.max_stored);
        }
        match layout.header.body {
            Body::Fast { .. } => {}
            Body::Streams(_) => {
                *stored *= if is_lean { 1 } else { 2 };
                *work = chunk::WORK_LEN as u64;
                for (window, stream) in windows.iter_mut().zip(&layout.streams) {
                    let len = stream.max_chunk_len();
                    *window = window::buffer_len(if is_lean { len.div_ceil(4) } else { len });
                }
                if has_zstd && layout.index.as_ref().is_none_or(|index| index.has_zstd) {
                    *frames = layout.streams.iter().map(zstd::frames_needed).fold(0, u64::max);
                }
            }
        }
        Self(lens.map(|len| len.next_multiple_of(LINE)))
    }

    /// The bytes of the whole buffer.
    pub fn total(&self) -> u64 {
        self.0.iter().fold(LINE, |sum, &len| sum.saturating_add(len))
    }

    /// The [`total`](Self::total), or a length that no buffer has.
    pub(super) fn len(&self) -> usize {
        usize::try_from(self.total()).unwrap_or(usize::MAX)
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
    pub(super) fn split<'a>(&self, scratch: &'a mut [u8]) -> Buffers<'a> {
        let skip = misalignment(scratch);
        let mut rest = &mut scratch[skip..];
        let [page, stored, work, windows @ .., block, frames] =
            self.0.each_ref().map(|&len| rest.split_off_mut(..len as usize).expect("the total"));
        Buffers { page, stored, block, work, frames, windows }
    }
}

/// The bytes before the first cache line of `scratch`.
pub(super) fn misalignment(scratch: &[u8]) -> usize {
    scratch.as_ptr().addr().wrapping_neg() % LINE as usize
}
