//! How a call divides its scratch buffer. Sizes come from the same code, run at address 0.

use std::array;
use std::ops::Range;

use bytemuck::Zeroable;

use super::abi::{
    AllMarks, ChunkStream, ChunkStreams, Marks, SPAN, STREAMS, STRIPE, Selection, Status,
};
use super::streams::chunks::ChunkIndex;
use super::tables::Tables;
use crate::cuda::Ptr;

/// Kernels load whole vectors, up to this far past the bytes that they use.
const PADDING: u64 = 32;
const ALIGN: u64 = 256;
const MOST_HASH_SPANS: u64 = 1 << 16;

/// Hands out a scratch buffer from the front, behind the status.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arena {
    base: u64,
    used: u64,
}

impl Arena {
    pub(super) fn at(base: u64) -> Self {
        let mut arena = Self { base, used: 0 };
        arena.take::<Status>(size_of::<Status>() as u64);
        arena
    }

    /// The scratch that `divide` needs.
    pub(super) fn measure<T>(divide: impl FnOnce(&mut Self) -> T) -> u64 {
        let mut arena = Self::at(0);
        divide(&mut arena);
        arena.used
    }

    pub(super) fn status(&self) -> Ptr<Status> {
        Ptr::at(self.base)
    }

    /// Takes `len` bytes.
    fn take<T>(&mut self, len: u64) -> Ptr<T> {
        let address = Ptr::at(self.base + self.used);
        self.used += (len + PADDING).next_multiple_of(ALIGN);
        address
    }
}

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
    pub(super) blocks: Selection,
    pub(super) decoded: Ptr<u8>,
}

/// The room for hashing.
pub(super) struct Hashing {
    pub(super) state: Ptr<u64>,
    pub(super) sums: Ptr<u64>,
    pub(super) spans: u64,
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
        let start = arena.used as usize;
        let mut marks: [_; STREAMS + 1] = array::from_fn(|name| {
            let (units, unit_size, room) = match self.streams.get(name) {
                Some(stream) => (stream.chunks(), stream.chunk_size, chunks[name]),
                None => (self.header.blocks(), self.block_size, blocks),
            };
            let marks = arena.take(8 * (u64::from(units) / 32 + 1));
            Marks { marks, units, unit_size, room, ..Marks::zeroed() }
        });
        let zeroed = start..arena.used as usize;
        let selections = marks.each_mut().map(|it| {
            it.list = arena.take(4 * u64::from(it.room));
            Selection { list: it.list, marks: it.marks, first: it.units, count: it.room }
        });
        let of = array::from_fn(|name| {
            let parts = u64::from(chunks[name]) * u64::from(self.streams[name].parts_size);
            self.stream(arena, name, selections[name], parts)
        });
        let decoded = arena.take(u64::from(blocks) * u64::from(self.block_size));
        let (streams, marks) = (ChunkStreams { of }, AllMarks { of: marks });
        Batch { streams, marks, zeroed, blocks: selections[STREAMS], decoded }
    }

    pub(super) fn hashing(&self, arena: &mut Arena) -> Hashing {
        let (spans, stripe) =
            ((self.header.size() / u64::from(SPAN)).clamp(1, MOST_HASH_SPANS), STRIPE.into());
        Hashing { state: arena.take(stripe), sums: arena.take(spans * stripe), spans }
    }

    /// The addresses of the table and of the file are left for the launch to fill in.
    fn stream(
        &self,
        arena: &mut Arena,
        name: usize,
        selection: Selection,
        parts: u64,
    ) -> ChunkStream {
        let ChunkIndex { chunk_size, parts_size, .. } = self.streams[name];
        let decoded = arena.take(u64::from(selection.count) * u64::from(chunk_size));
        let parts = arena.take(parts);
        ChunkStream { selection, decoded, parts, chunk_size, parts_size, ..Zeroable::zeroed() }
    }
}
