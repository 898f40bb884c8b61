//! An archive's checked tables on the device.

use std::ops::Range;

use apexz::ReadAt;
use apexz::lossless::Archive;
use apexz_core::low_level::check_range;
use apexz_core::low_level::lossless::Body;
use bytemuck::Zeroable;

use super::abi::{self, STREAMS, Status};
use super::scratch::Arena;
use super::tables::Tables;
use super::{fast, streams};
use crate::cuda::Kernel;
use crate::{Device, DeviceBuffer, DeviceSlice, Error, Result, Stream};

/// What the device has to know to decode one archive. Make it once, and share it between streams
/// and threads.
#[derive(Debug)]
pub struct Plan {
    pub(super) tables: Tables,
    /// The card that holds all the rest.
    pub(super) device: Device,
    /// [`Tables::blocks`].
    pub(super) places: DeviceBuffer<u64>,
    pub(super) checksums: DeviceBuffer<u64>,
    /// The streams that the host decoded.
    pub(super) decoded: [Option<DeviceBuffer>; STREAMS],
    /// Kernels are loaded with the plan, so that calls only queue them.
    pub(super) decoder: BlockDecoder,
    pub(super) mark_windows: Kernel<abi::MarkWindows>,
    pub(super) list_marks: Kernel<abi::ListMarks>,
    pub(super) cut_windows: Kernel<abi::CutWindows>,
    pub(super) sum_spans: Kernel<abi::SumSpans>,
    pub(super) chain_spans: Kernel<abi::ChainSpans>,
    pub(super) check_hash: Kernel<abi::CheckHash>,
}

/// What decodes the blocks of each version.
#[derive(Debug)]
pub(super) enum BlockDecoder {
    Streams(streams::decoder::Decoder),
    Fast(fast::Decoder),
}

impl Plan {
    /// Checks the archive's framing and uploads its tables. The plan keeps nothing of `archive`.
    ///
    /// A stream that is stored in a few large chunks, as four-part literals are, is decoded here by
    /// CPU threads and kept on the device in that form.
    pub fn new(stream: &Stream, archive: &Archive<impl ReadAt>) -> Result<Self> {
        let mut plan = Self::without_streams(stream, archive)?;
        for (index, decoded) in plan.tables.streams.iter_mut().zip(&mut plan.decoded) {
            *decoded = index.decoded.take().map(|bytes| stream.to_device(&bytes)).transpose()?;
        }
        Ok(plan)
    }

    /// A plan that leaves the streams that the host decoded in its tables.
    pub(super) fn without_streams(stream: &Stream, archive: &Archive<impl ReadAt>) -> Result<Self> {
        let (device, (tables, uploads)) = (stream.device(), Tables::read(archive)?);
        let decoder = match tables.header.body() {
            Body::Streams(_) => BlockDecoder::Streams(streams::decoder::Decoder::new(
                stream,
                &tables.streams,
                &uploads.chunks,
            )?),
            Body::Fast { min_match, .. } => {
                BlockDecoder::Fast(fast::Decoder::new(device, min_match)?)
            }
        };
        Ok(Self {
            device: device.clone(),
            places: stream.to_device(&tables.blocks)?,
            checksums: stream.to_device(&uploads.checksums)?,
            decoded: Default::default(),
            decoder,
            mark_windows: abi::mark_windows(device)?,
            list_marks: abi::list_marks(device)?,
            cut_windows: abi::cut_windows(device)?,
            sum_spans: abi::sum_spans(device)?,
            chain_spans: abi::chain_spans(device)?,
            check_hash: abi::check_hash(device)?,
            tables,
        })
    }

    /// The bytes of the original.
    pub fn size(&self) -> u64 {
        self.tables.header.size()
    }

    /// The unit of decoding. Reads that cover whole blocks waste nothing.
    pub fn block_size(&self) -> u32 {
        self.tables.header.block_size()
    }

    /// Whether calls check each block that they decode against a checksum.
    pub fn is_verified(&self) -> bool {
        !self.checksums.is_empty()
    }

    /// The scratch with which any range of `len` bytes decodes in one pass, which is fastest.
    pub fn scratch_len(&self, len: u64) -> usize {
        let hashing = Arena::measure(|arena| self.tables.hashing(arena));
        let pass = self.tables.most_for_pass(len.max(1));
        (if len < self.size() { pass } else { pass.max(hashing) }) as usize
    }

    /// The least scratch with which every range decodes, and the whole archive too. A call takes as
    /// many passes as its scratch forces on it.
    pub fn min_scratch_len(&self) -> usize {
        self.scratch_len(1).max(Arena::measure(|arena| self.tables.hashing(arena)) as usize)
    }

    /// The scratch for a batch of up to `count` windows of `len` bytes.
    pub fn windows_scratch_len(&self, count: usize, len: u32) -> usize {
        Arena::measure(|arena| self.tables.batch(arena, count as u64, len.into())) as usize
    }

    /// The part of the archive's file that decoding `len` bytes from `offset` reads.
    pub fn input_range(&self, offset: u64, len: u64) -> Result<Range<u64>> {
        let stored = self.tables.stored(&self.tables.blocks_of(&self.range(offset, len)?));
        let in_file =
            stored.into_iter().zip(&self.decoded).filter(|(_, decoded)| decoded.is_none());
        let ranges = in_file.map(|(range, _)| range).filter(|range| !range.is_empty());
        Ok(ranges.reduce(|first, last| first.start..last.end).unwrap_or_default())
    }

    /// Waits for `stream`, and returns the verdict of the last call that was given `scratch`.
    ///
    /// Kernels can read the verdict too: the first `u32` of the scratch is zero if the call
    /// succeeded, and otherwise holds the bits that `docs/gpu.md` lists.
    pub fn verdict(&self, stream: &Stream, scratch: DeviceSlice<'_>) -> Result<()> {
        stream.require_on(&self.device)?;
        let (mut status, held) = ([Status::zeroed()], scratch.cast::<Status>());
        if held.is_empty() {
            return Err(Error::invalid("the scratch buffer holds no call's verdict"));
        }
        stream.download(held.slice(0..1), &mut status)?;
        status[0].verdict(&self.tables)
    }

    /// `len` bytes from `offset`, if they lie in the original.
    pub(super) fn range(&self, offset: u64, len: u64) -> Result<Range<u64>> {
        check_range(offset, len, self.size())?;
        Ok(offset..offset + len)
    }
}
