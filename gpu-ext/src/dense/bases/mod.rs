//! The `bases` and `copies` kinds: one kernel each, whose warps write any part of a block.

#![allow(unsafe_code)]

mod abi;
mod sources;

use apexz_core::low_level::dense::Kind;
use bytemuck::Zeroable;

use self::abi::{PART_LEN, Piece, Scope, Source, Sources, WriteText};
use self::sources::Tables;
use super::abi::Blocks;
use super::kind::KindDecoder;
use super::shared::SharedRecords;
use crate::call::abi::Windows;
use crate::call::launch::{Call, MAX_GRID};
use crate::cuda::{Grid, Kernel};
use crate::{DeviceBuffer, Result, Stream};

/// The most warps for one block. Each reads the block's lists up to its own part.
const MAX_PARTS: u32 = 64;

#[derive(Debug)]
pub(super) struct Decoder {
    kernel: Kernel<WriteText>,
    /// Only `copies` has them.
    sources: Option<Uploaded>,
}

/// [`Tables`] on the device.
#[derive(Debug)]
struct Uploaded {
    scopes: DeviceBuffer<Scope>,
    sources: DeviceBuffer<Source>,
    pool: DeviceBuffer<[u8; 8]>,
    pieces: DeviceBuffer<Piece>,
    patches: DeviceBuffer<u32>,
}

impl Decoder {
    /// For `copies`, this reads, checks and uploads all that a block may copy from. So a call needs
    /// no more of the file than its own blocks.
    pub(super) fn new(kind: Kind, stream: &Stream, shared: &SharedRecords<'_>) -> Result<Self> {
        if kind == Kind::Bases {
            return Ok(Self { kernel: abi::write_bases(stream.device())?, sources: None });
        }
        let tables = Tables::read(shared)?;
        let sources = Uploaded {
            scopes: stream.to_device(&tables.scopes)?,
            sources: stream.to_device(&tables.sources)?,
            pool: stream.to_device(&tables.pool)?,
            pieces: stream.to_device(&tables.pieces)?,
            patches: stream.to_device(&tables.patches)?,
        };
        Ok(Self { kernel: abi::write_copies(stream.device())?, sources: Some(sources) })
    }

    fn job(&self, call: &Call<'_>, blocks: Blocks) -> WriteText {
        let sources = self.sources.as_ref().map_or(Sources::zeroed(), |it| Sources {
            scopes: it.scopes.as_slice().ptr(),
            sources: it.sources.as_slice().ptr(),
            pool: it.pool.as_slice().ptr().cast(),
            pieces: it.pieces.as_slice().ptr(),
            patches: it.patches.as_slice().ptr(),
        });
        WriteText { blocks, windows: Windows::zeroed(), sources, parts: 1, status: call.status() }
    }
}

impl KindDecoder for Decoder {
    fn work_len(&self, _: u32) -> u64 {
        0
    }

    unsafe fn launch(&self, call: &Call<'_>, blocks: Blocks) -> Result<()> {
        let count = blocks.selection.count;
        let most = MAX_PARTS.min(MAX_GRID as u32 / count.max(1));
        let parts = blocks.block_size.div_ceil(PART_LEN).min(most);
        let job = WriteText { parts, ..self.job(call, blocks) };
        // SAFETY: a warp writes only its part of the range, and `Tables::read` kept every loan and
        // piece inside the pool. A kind that cuts windows is never given a list.
        unsafe { self.kernel.launch(call.stream, Grid::warps(count * parts), job) }
    }

    fn cuts_windows(&self) -> bool {
        true
    }

    unsafe fn cut(&self, call: &Call<'_>, blocks: Blocks, windows: Windows) -> Result<()> {
        let job = WriteText { windows, ..self.job(call, blocks) };
        // SAFETY: as in `launch`, for a part of a window.
        unsafe { self.kernel.launch(call.stream, windows.cutting(), job) }
    }
}
