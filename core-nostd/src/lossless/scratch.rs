//! How the scratch buffer is divided.

use super::header::Body;
use super::layout::Layout;
use super::streams::{chunk, window, zstd};
use crate::SourceKind;

/// The length of each part of the scratch buffer, in the order in which they lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScratchLayout(pub(super) [u64; 9]);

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
    /// A lean layout holds a quarter of each chunk at a time, so a chunk is decoded up to four times.
    pub(super) fn new(layout: &Layout, source: SourceKind, has_zstd: bool, is_lean: bool) -> Self {
        let mut lens = [0; 9];
        let [page, stored, work, windows @ .., block, frames] = &mut lens;
        *block = layout.header.size.min(layout.header.block_size.into());
        *page = if_read(source, layout.page_buffer_len());
        *stored = if_read(source, layout.max_stored);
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
        Self(lens)
    }

    /// The bytes of the whole buffer.
    pub const fn total(&self) -> u64 {
        let (mut total, mut i) = (LINE, 0);
        while i < self.0.len() {
            total = total.saturating_add(self.0[i].next_multiple_of(LINE));
            i += 1;
        }
        total
    }

    /// The [`total`](Self::total), or a length that no buffer has.
    pub(super) const fn len(&self) -> usize {
        if self.total() > usize::MAX as u64 { usize::MAX } else { self.total() as usize }
    }

    /// Divides `scratch`, which has at least [`total`](Self::total) bytes.
    pub(super) fn split<'a>(&self, scratch: &'a mut [u8]) -> Buffers<'a> {
        let skip = misalignment(scratch);
        let mut rest = &mut scratch[skip..];
        let [page, stored, work, windows @ .., block, frames] = self.0.each_ref().map(|&len| {
            rest.split_off_mut(..(len as usize).next_multiple_of(LINE as usize)).expect("the total")
        });
        Buffers { page, stored, block, work, frames, windows }
    }
}

/// The bytes before the first cache line of `scratch`.
pub(super) fn misalignment(scratch: &[u8]) -> usize {
    scratch.as_ptr().addr().wrapping_neg() % LINE as usize
}

/// `len`, for a part that a slice does without.
pub(super) const fn if_read(source: SourceKind, len: u64) -> u64 {
    match source {
        SourceKind::Slice => 0,
        SourceKind::Reader => len,
    }
}
