//! The `bases` and `copies` kinds: one kernel each, whose warps write any part of a block.

#![allow(unsafe_code)]

mod abi;
pub(crate) mod encode;
mod sources;

use apexz_core::low_level::dense::Kind;
use bytemuck::Zeroable;

use self::abi::{Piece, Scope, Source, Sources, WriteText};
use self::sources::Tables;
use super::abi::{Blocks, Checks};
use super::kind::KindDecoder;
use super::shared::SharedRecords;
use crate::call::abi::Windows;
use crate::call::launch::{Call, MAX_GRID};
use crate::cuda::{Grid, Kernel, WARP};
use crate::{DeviceBuffer, Result, Stream};

/// Each warp reads its block's lists up to its own part, so no block has more warps than this.
const MAX_PARTS: u32 = 64;
/// The bytes that a warp writes when the card has work enough.
const PART_LEN: u32 = 64 << 10;
/// Shorter parts would not end sooner, since each warp first has to find its place.
const LEAST_PART_LEN: u32 = 1 << 10;

#[derive(Debug)]
pub(super) struct Decoder {
    kernel: Kernel<WriteText>,
    /// How many of its warps the card runs at once.
    resident: u32,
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

impl Uploaded {
    fn new(stream: &Stream, shared: &SharedRecords<'_>) -> Result<Self> {
        let tables = Tables::read(shared)?;
        Ok(Self {
            scopes: stream.to_device(&tables.scopes)?,
            sources: stream.to_device(&tables.sources)?,
            pool: stream.to_device(&tables.pool)?,
            pieces: stream.to_device(&tables.pieces)?,
            patches: stream.to_device(&tables.patches)?,
        })
    }
}

impl Decoder {
    /// For `copies`, this reads, checks and uploads all that a block may copy from. So a call needs
    /// no more of the file than its own blocks.
    pub(super) fn new(kind: Kind, stream: &Stream, shared: &SharedRecords<'_>) -> Result<Self> {
        let (kernel, sources) = match kind {
            Kind::Bases => (abi::write_bases(stream.device())?, None),
            _ => (abi::write_copies(stream.device())?, Some(Uploaded::new(stream, shared)?)),
        };
        Ok(Self { resident: kernel.resident_blocks(WARP, 0)?, kernel, sources })
    }

    /// The bytes for a warp, of `count` blocks or windows of `len`. Few are spread over half the
    /// card, which leaves room for the warps that check them.
    fn part_len(&self, (count, len): (u32, u32), block_size: u32) -> u32 {
        let to_fill = len.div_ceil((self.resident / 2 / count.max(1)).max(1));
        let least = LEAST_PART_LEN.max(block_size.min(len) / MAX_PARTS);
        let most_parts = (MAX_GRID / u64::from(count.max(1))).max(2) as u32 - 1;
        to_fill.min(PART_LEN).max(least).max(len.div_ceil(most_parts))
    }

    /// Launches the warps for `count` blocks or windows of `len` bytes.
    ///
    /// # Safety
    ///
    /// As for [`KindDecoder::cut`], or if there are no `windows`, for [`KindDecoder::launch`].
    unsafe fn write(
        &self,
        call: &Call<'_>,
        (blocks, windows): (Blocks, Windows),
        (count, len): (u32, u32),
        checks: Option<Checks>,
    ) -> Result<()> {
        let sources = self.sources.as_ref().map_or(Sources::zeroed(), |it| Sources {
            scopes: it.scopes.as_slice().ptr(),
            sources: it.sources.as_slice().ptr(),
            pool: it.pool.as_slice().ptr().cast(),
            pieces: it.pieces.as_slice().ptr(),
            patches: it.patches.as_slice().ptr(),
        });
        let part_len = self.part_len((count, len), blocks.block_size);
        let grid = Grid::warps(count * (len.div_ceil(part_len) + u32::from(checks.is_some())));
        let checks = checks.unwrap_or(Checks::zeroed());
        let job = WriteText { blocks, windows, sources, checks, part_len, status: call.status() };
        // SAFETY: a warp writes only its part of the range or of a window, and `Tables::read` kept
        // every loan and piece inside the pool. A kind that cuts windows is never given a list.
        unsafe { self.kernel.launch(call.stream, grid, job) }
    }
}

impl KindDecoder for Decoder {
    fn work_len(&self, _: u32) -> u64 {
        0
    }

    unsafe fn launch(
        &self,
        call: &Call<'_>,
        blocks: Blocks,
        checks: &mut Option<Checks>,
    ) -> Result<()> {
        let sizes = (blocks.selection.count, blocks.block_size);
        // SAFETY: the caller vouches for `blocks`.
        unsafe { self.write(call, (blocks, Windows::zeroed()), sizes, checks.take()) }
    }

    fn cuts(&self) -> u32 {
        Kind::Bases.bit() | self.sources.as_ref().map_or(0, |_| Kind::Copies.bit())
    }

    unsafe fn cut(
        &self,
        call: &Call<'_>,
        blocks: Blocks,
        windows: Windows,
        checks: Option<Checks>,
    ) -> Result<()> {
        // SAFETY: the caller vouches for `blocks` and `windows`.
        unsafe { self.write(call, (blocks, windows), (windows.count, windows.len), checks) }
    }
}
