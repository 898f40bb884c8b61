//! The two ways to unpack literals from DNA packs: to scratch, or in the block kernel.

#![allow(unsafe_code)]

use crate::call::abi::Selection;
use crate::cuda::{Grid, Kernel};
use crate::lossless::abi::{
    self, BusyBlocks, ChunkStream, ChunkStreams, DecodeCommands, DecodePacked, LIT, PACK_ROW,
    UNPACKED_ROWS, UnpackChunks,
};
use crate::lossless::tables::Tables;
use crate::{DeviceBuffer, Result, Stream};

#[derive(Debug)]
pub(super) struct Packs {
    to_scratch: Kernel<UnpackChunks>,
    in_blocks: Kernel<DecodePacked>,
    /// The most chunks that go to scratch.
    most_unpacked: u32,
    /// The blocks that have more than `usual_commands`, on the host and on the device.
    busy: (Vec<u32>, DeviceBuffer<u32>),
    usual_commands: u32,
}

impl Packs {
    pub(super) fn new(stream: &Stream, tables: &Tables) -> Result<Self> {
        let usual_commands = tables.usual_commands();
        let is_busy = |(block, count)| (count > usual_commands.into()).then_some(block);
        let busy: Vec<u32> = (0..).zip(tables.commands()).filter_map(is_busy).collect();
        let on_device = stream.to_device(&busy)?;
        Ok(Self {
            to_scratch: abi::unpack_chunks(stream.device())?,
            in_blocks: abi::decode_packed(stream.device())?,
            most_unpacked: tables.streams[LIT].most_unpacked,
            busy: (busy, on_device),
            usual_commands,
        })
    }

    /// Whether the selected literals are too many for scratch.
    pub(super) fn stay_packed(&self, streams: &ChunkStreams) -> bool {
        streams.of[LIT].selection.count > self.most_unpacked
    }

    /// Queues the unpacking of the selected chunks to scratch.
    ///
    /// # Safety
    ///
    /// `literals` must point to the chunks' decoded parts, and to room for the chunks.
    pub(super) unsafe fn unpack(&self, stream: &Stream, literals: ChunkStream) -> Result<()> {
        let len = u64::from(literals.selection.count) * u64::from(literals.chunk_size);
        let grid = Grid::warps(len.div_ceil((UNPACKED_ROWS * PACK_ROW).into()) as u32);
        // SAFETY: the grid covers that room and no more.
        unsafe { self.to_scratch.launch(stream, grid, UnpackChunks { stream: literals }) }
    }

    /// Queues the decoding of the selected blocks, straight from the packs.
    ///
    /// # Safety
    ///
    /// `job` must point to the decoded parts and token chunks of its blocks, and to room for those.
    pub(super) unsafe fn decode(&self, stream: &Stream, job: DecodeCommands) -> Result<()> {
        let DecodeCommands { blocks, streams, status } = job;
        let busy = self.busy_in(&blocks.selection);
        let grid = Grid::warps(busy.count + blocks.selection.count);
        // SAFETY: the busy blocks are among the selected ones, for which the caller vouches.
        unsafe {
            self.in_blocks.launch(stream, grid, DecodePacked { blocks, streams, busy, status })
        }
    }

    /// None for a list of blocks, which only the device knows.
    fn busy_in(&self, selection: &Selection) -> BusyBlocks {
        let (on_host, on_device) = &self.busy;
        let count = if selection.list.address() == 0 { selection.count } else { 0 };
        let [start, end] = [selection.first, selection.first + count]
            .map(|block| on_host.partition_point(|&busy| busy < block));
        let list = on_device.as_slice().slice(start..end).ptr();
        BusyBlocks { list, count: (end - start) as u32, commands: self.usual_commands }
    }
}
