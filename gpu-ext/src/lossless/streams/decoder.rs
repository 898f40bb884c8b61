//! Queues the kernels that decode chunks, and then blocks.

#![allow(unsafe_code)]

use super::packs::Packs;
use crate::call::abi::{STREAMS, Status};
use crate::call::teams::Teams;
use crate::cuda::{Grid, Kernel, Ptr};
use crate::lossless::abi::{
    self, Blocks, Chunk, ChunkStreams, DecodeCommands, DecodePieces, LIT, PARTS,
};
use crate::lossless::tables::Tables;
use crate::{DeviceBuffer, Result, Stream};

/// Each stream's table of chunks, and the kernels that they need.
#[derive(Debug)]
pub(crate) struct Decoder {
    chunks: Vec<DeviceBuffer<Chunk>>,
    pieces: Kernel<DecodePieces>,
    /// Also, which streams have any.
    frames: Option<(Kernel<DecodePieces>, [bool; STREAMS])>,
    packs: Option<Packs>,
    commands: Teams<DecodeCommands>,
}

impl Decoder {
    pub(crate) fn new(stream: &Stream, tables: &Tables, chunks: &[Vec<Chunk>]) -> Result<Self> {
        let (device, indexes) = (stream.device(), &tables.streams);
        let framed = indexes.each_ref().map(|index| index.has_frames && index.decoded.is_none());
        let frames = framed.contains(&true).then(|| abi::decode_frames(device)).transpose()?;
        Ok(Self {
            chunks: chunks.iter().map(|chunks| stream.to_device(chunks)).collect::<Result<_>>()?,
            pieces: abi::decode_pieces(device)?,
            frames: frames.map(|kernel| (kernel, framed)),
            packs: indexes[LIT].has_packs.then(|| Packs::new(stream, tables)).transpose()?,
            commands: Teams::new(abi::decode_commands(device)?, abi::share_commands(device)?)?,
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
        // SAFETY: `ChunkIndex::read` took each piece from inside its stored chunk, and rules
        // B1 and B2, which `Tables::read` checked, keep each block's slices inside their streams.
        unsafe {
            self.pieces.launch(stream, each_piece(&streams), DecodePieces { streams, status })?;
            if let Some((kernel, framed)) = &self.frames {
                let mut streams = streams;
                for (stream, &has_frames) in streams.of.iter_mut().zip(framed) {
                    stream.selection.count *= u32::from(has_frames);
                }
                kernel.launch(stream, each_piece(&streams), DecodePieces { streams, status })?;
            }
            let job = DecodeCommands { blocks, streams, status };
            match &self.packs {
                Some(packs) if packs.stay_packed(&streams) => return packs.decode(stream, job),
                Some(packs) => packs.unpack(stream, streams.of[LIT])?,
                None => {}
            }
            self.commands.launch(stream, (blocks.selection.count, blocks.block_size), job)
        }
    }
}

/// A warp for each piece that the selected chunks may have.
fn each_piece(streams: &ChunkStreams) -> Grid {
    let pieces =
        streams.of.map(|it| it.selection.count * if it.parts_size > 0 { PARTS as u32 } else { 1 });
    Grid::warps(pieces.iter().sum())
}
