//! How a call on an `.aet` archive divides its scratch buffer.

use std::array;
use std::ops::Range;

use bytemuck::Zeroable;

use super::abi::{ChunkStream, ChunkStreams};
use super::streams::chunks::ChunkIndex;
use super::tables::Tables;
use crate::call::abi::{AllMarks, Selection};
use crate::call::arena::Arena;
use crate::cuda::Ptr;

/// The room for one pass over consecutive blocks.
pub(super) struct Pass {
    pub(super) streams: ChunkStreams,
    pub(super) edges: Ptr<u8>,
}

/// The room for a batch of windows.
pub(super) struct Batch {
    pub(super) streams: ChunkStreams,
    pub(super) marks: AllMarks,
    /// Where in the scratch the marks lie, which start out as zeros.
    pub(super) zeroed: Range<usize>,
    pub(super) decoded: Ptr<u8>,
}

impl Tables {
    pub(super) fn pass(&self, arena: &mut Arena, blocks: &Range<u32>) -> Pass {
        let chunks = self.chunks_of(blocks);
        self.pass_of(arena, |name| {
            (chunks[name].clone(), self.streams[name].parts_len(&chunks[name]))
        })
    }

    /// At least the scratch of a [`pass`](Self::pass) over any `len` bytes of the original.
    pub(super) fn most_for_pass(&self, len: u64) -> u64 {
        let (chunks, _) = self.most_touched(1, len);
        Arena::measure(|arena| {
            self.pass_of(arena, |name| {
                let stream = &self.streams[name];
                let parts = u64::from(chunks[name]) * u64::from(stream.parts_size);
                (0..chunks[name], parts.min(stream.parts_len(&(0..stream.chunks()))))
            })
        })
    }

    /// `needs` gives a stream's chunks and the room of their parts.
    fn pass_of(&self, arena: &mut Arena, needs: impl Fn(usize) -> (Range<u32>, u64)) -> Pass {
        let of = array::from_fn(|name| {
            let (chunks, parts) = needs(name);
            self.stream(arena, name, Selection::of(&chunks), parts)
        });
        Pass { streams: ChunkStreams { of }, edges: arena.take(2 * u64::from(self.block_size)) }
    }

    pub(super) fn batch(&self, arena: &mut Arena, count: u64, len: u64) -> Batch {
        let (chunks, blocks) = self.most_touched(count, len);
        let (marks, zeroed) =
            arena.take_marks(array::from_fn(|name| match self.streams.get(name) {
                Some(stream) => (stream.chunks(), stream.chunk_size, chunks[name]),
                None => (self.header.blocks(), self.block_size, blocks),
            }));
        let of = array::from_fn(|name| {
            let parts = u64::from(chunks[name]) * u64::from(self.streams[name].parts_size);
            self.stream(arena, name, marks[name].selection(), parts)
        });
        let decoded = arena.take(u64::from(blocks) * u64::from(self.block_size));
        let (streams, marks) = (ChunkStreams { of }, AllMarks { of: marks });
        Batch { streams, marks, zeroed, decoded }
    }

    /// The addresses of the table and of the file are left for the launch to fill in.
    fn stream(
        &self,
        arena: &mut Arena,
        name: usize,
        selection: Selection,
        parts: u64,
    ) -> ChunkStream {
        let ChunkIndex { chunk_size, parts_size, has_packs, most_unpacked, .. } =
            self.streams[name];
        let whole = if has_packs { selection.count.min(most_unpacked) } else { selection.count };
        let decoded = arena.take(u64::from(whole) * u64::from(chunk_size));
        let parts = arena.take(parts);
        ChunkStream { selection, decoded, parts, chunk_size, parts_size, ..Zeroable::zeroed() }
    }
}
