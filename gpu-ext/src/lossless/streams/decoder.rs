//! Queues the kernels that decode chunks, and then blocks.

#![allow(unsafe_code)]

use super::chunks::ChunkIndex;
use crate::call::abi::{STREAMS, Status};
use crate::cuda::{Grid, Kernel, Ptr};
use crate::lossless::abi::{
    self, Blocks, Chunk, ChunkStreams, DecodeCommands, DecodePieces, LIT, UnpackDna,
};
use crate::{DeviceBuffer, Result, Stream};

/// Few packs are each shared by several warps, up to about this many warps in all.
const UNPACK_WARPS: u32 = 2048;
const MAX_SPLIT: u32 = 16;

/// Each stream's table of chunks, and the kernels that they need.
#[derive(Debug)]
pub(crate) struct Decoder {
    chunks: Vec<DeviceBuffer<Chunk>>,
    pieces: Kernel<DecodePieces>,
    frames: Option<Kernel<DecodePieces>>,
    packs: Option<Kernel<UnpackDna>>,
    commands: Kernel<DecodeCommands>,
}

impl Decoder {
    pub(crate) fn new(
        stream: &Stream,
        indexes: &[ChunkIndex; STREAMS],
        chunks: &[Vec<Chunk>],
    ) -> Result<Self> {
        let device = stream.device();
        let has_frames = indexes.iter().any(|index| index.has_frames && index.decoded.is_none());
        Ok(Self {
            chunks: chunks.iter().map(|chunks| stream.to_device(chunks)).collect::<Result<_>>()?,
            pieces: abi::decode_pieces(device)?,
            frames: has_frames.then(|| abi::decode_frames(device)).transpose()?,
            packs: indexes[LIT].has_packs.then(|| abi::unpack_dna(device)).transpose()?,
            commands: abi::decode_commands(device)?,
        })
    }

    /// Queues the decoding of the selected chunks, and from them of the selected blocks.
    ///
    /// # Safety
    ///
    /// `streams` and `blocks` must point to room for their selections, and `files` cover them.
    pub(crate) unsafe fn launch(
        &self,
        stream: &Stream,
        files: [Ptr<u8>; STREAMS],
        mut streams: ChunkStreams,
        blocks: Blocks,
        status: Ptr<Status>,
    ) -> Result<()> {
        for ((stream, chunks), file) in streams.of.iter_mut().zip(&self.chunks).zip(files) {
            (stream.chunks, stream.file) = (chunks.as_slice().ptr(), file);
        }
        let literals = streams.of[LIT].selection.count;
        let first_pieces: u32 = streams.of.iter().map(|stream| stream.selection.count).sum();
        let pieces = Grid::warps(first_pieces + self.packs.as_ref().map_or(0, |_| 3 * literals));
        // SAFETY: `ChunkIndex::read` took each piece from inside its stored chunk, and rules
        // B1 and B2, which `Tables::read` checked, keep each block's slices inside their streams.
        unsafe {
            for kernel in [&self.pieces].into_iter().chain(&self.frames) {
                kernel.launch(stream, pieces, DecodePieces { streams, status })?;
            }
            if let Some(kernel) = &self.packs {
                let split = (UNPACK_WARPS / literals.max(1)).clamp(1, MAX_SPLIT);
                let arguments = UnpackDna { stream: streams.of[LIT], split, status };
                kernel.launch(stream, Grid::warps(split * literals), arguments)?;
            }
            let grid = Grid::warps(blocks.selection.count);
            self.commands.launch(stream, grid, DecodeCommands { blocks, streams, status })
        }
    }
}
