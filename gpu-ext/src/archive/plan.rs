//! An archive's checked tables on the device.

use std::ops::Range;

use apexz::ReadAt;
use apexz::float::Selection;
use apexz::lossless::Archive;
use apexz::low_level::ReadOptionsExt;
use apexz::low_level::lossless::{ArchiveExt, Framing};
use apexz_core::low_level::check_range;
use bytemuck::Zeroable;

use crate::call::abi::{STREAMS, Status};
use crate::call::arena::Arena;
use crate::call::decoder::Decoder;
use crate::call::launch::Call;
use crate::contigs::batch;
use crate::contigs::index::ContigIndex;
use crate::dense::decoder::ApzDecoder;
use crate::lossless::decoder::{AetDecoder, HostStreams};
use crate::lossless::hash::Hash;
use crate::sequence::reads::ReadIndex;
use crate::{Device, DeviceBuffer, DeviceSlice, DeviceSliceMut, Error, Result, Stream};

/// What the device has to know to decode one archive. Make it once, and share it between streams
/// and threads.
#[derive(Debug)]
pub struct Plan {
    /// The card that holds all the rest.
    device: Device,
    /// Kernels are loaded with the plan, so that calls only queue them.
    pub(super) decoder: Box<dyn Decoder>,
    /// Only an `.aet` archive has one.
    pub(super) hash: Option<Hash>,
    /// The streams that the host decoded.
    pub(super) decoded: [Option<DeviceBuffer>; STREAMS],
}

impl Plan {
    /// Checks the archive's framing and uploads its tables. The plan keeps nothing of `archive`.
    ///
    /// An `.aet` stream that is stored in a few large chunks, as four-part literals are, is decoded
    /// here by CPU threads and kept on the device in that form. So are the pool and the founders of
    /// a cohort in `.apz`, for which this reads and checks the cohort's blocks.
    pub fn new(stream: &Stream, archive: &Archive<impl ReadAt>) -> Result<Self> {
        let (mut plan, streams) = Self::without_streams(stream, archive)?;
        for (bytes, decoded) in streams.into_iter().zip(&mut plan.decoded) {
            *decoded = bytes.map(|bytes| stream.to_device(&bytes)).transpose()?;
        }
        Ok(plan)
    }

    /// A plan that leaves the streams that the host decoded to the caller.
    pub(super) fn without_streams(
        stream: &Stream,
        archive: &Archive<impl ReadAt>,
    ) -> Result<(Self, HostStreams)> {
        let (device, decoded) = (stream.device().clone(), Default::default());
        Ok(match archive.framing() {
            Framing::Lossless(layout) => {
                let (decoder, streams) = AetDecoder::new(stream, archive)?;
                let is_needed = archive.options().verifies() && !archive.is_verified();
                let hash = Some(Hash::new(&device, layout.header(), is_needed)?);
                (Self { device, decoder: Box::new(decoder), hash, decoded }, streams)
            }
            Framing::Dense(catalog) => {
                let decoder = Box::new(ApzDecoder::new(stream, archive, catalog)?);
                (Self { device, decoder, hash: None, decoded }, HostStreams::default())
            }
        })
    }

    /// The bytes of the original.
    pub fn size(&self) -> u64 {
        self.decoder.size()
    }

    /// The unit of decoding. Reads that cover whole blocks waste nothing.
    ///
    /// If members differ in it, this is the largest.
    pub fn block_size(&self) -> u32 {
        self.decoder.block_size()
    }

    /// Whether calls check each block that they decode against a checksum.
    pub fn is_verified(&self) -> bool {
        self.decoder.is_verified()
    }

    /// The scratch with which any range of `len` bytes decodes in one pass, which is fastest.
    pub fn scratch_len(&self, len: u64) -> usize {
        let pass = self.decoder.most_for_pass(len.max(1));
        (if len < self.size() { pass } else { pass.max(self.hashing_len()) }) as usize
    }

    /// The least scratch with which every range decodes, and the whole archive too. A call takes as
    /// many passes as its scratch forces on it.
    pub fn min_scratch_len(&self) -> usize {
        self.scratch_len(1).max(self.hashing_len() as usize)
    }

    /// The scratch for a batch of up to `count` windows of `len` bytes.
    pub fn windows_scratch_len(&self, count: usize, len: u32) -> usize {
        Arena::measure(|arena| self.decoder.take_batch(arena, count as u64, len.into())) as usize
    }

    /// The scratch for a batch of up to `count` reads.
    pub fn reads_scratch_len(&self, index: &ReadIndex, count: usize) -> usize {
        index.scratch_len(&*self.decoder, count) as usize
    }

    /// The scratch for a batch of up to `count` windows of contigs, with `length` letters each.
    pub fn contigs_scratch_len(&self, index: &ContigIndex, count: usize, length: usize) -> usize {
        batch::scratch_len((index, &*self.decoder), count as u64, length as u64) as usize
    }

    /// The scratch with which `selection` of a field decodes in one pass. It grows with the tiles
    /// that are touched. [`min_scratch_len`](Self::min_scratch_len) will do for any selection.
    ///
    /// That is about 6 bytes for each of their values, or 20 if the bound divides the range into more
    /// than two million steps.
    pub fn selection_scratch_len(&self, selection: &Selection) -> Result<usize> {
        self.decoder.slice_len(selection).map(|len| len as usize)
    }

    /// The part of the archive's file that decoding `len` bytes from `offset` reads.
    pub fn input_range(&self, offset: u64, len: u64) -> Result<Range<u64>> {
        let stored = self.decoder.stored(&self.decoder.blocks_of(&self.range(offset, len)?));
        let in_file =
            stored.into_iter().zip(&self.decoded).filter(|(_, decoded)| decoded.is_none());
        let ranges = in_file.map(|(range, _)| range).filter(|range| !range.is_empty());
        Ok(ranges.reduce(|first, last| first.start..last.end).unwrap_or_default())
    }

    /// Waits for `stream`, and returns the verdict of the last call that was given `scratch`.
    ///
    /// Kernels can read the verdict too: the first `u32` of the scratch is zero if the call
    /// succeeded, and otherwise holds these bits, which are ACEAPEX's.
    ///
    /// | bit | fault |
    /// |--:|---|
    /// | 1 | a rANS body, or the framing of a chunk |
    /// | 2 | an open DNA pack |
    /// | 4 | a zstd frame |
    /// | 8 | a block's content |
    /// | 16 | a checksum or the hash |
    /// | 64 | a window or a read past the end |
    ///
    /// Damage fails only the calls that touch it, with the error that the CPU gives. Where a block
    /// breaks several rules, the GPU may name another. In `.aet` it goes by the streams' own chunk
    /// tables, so it may refuse what the CPU reads through the trailer's copies of them.
    pub fn verdict(&self, stream: &Stream, scratch: DeviceSlice<'_>) -> Result<()> {
        stream.require_on(&self.device)?;
        let (mut status, held) = ([Status::zeroed()], scratch.cast::<Status>());
        if held.is_empty() {
            return Err(Error::invalid("the scratch buffer holds no call's verdict"));
        }
        stream.download(held.slice(0..1), &mut status)?;
        status[0].verdict(&*self.decoder)
    }

    /// `len` bytes from `offset`, if they lie in the original.
    pub(super) fn range(&self, offset: u64, len: u64) -> Result<Range<u64>> {
        check_range(offset, len, self.size())?;
        Ok(offset..offset + len)
    }

    /// Starts a call that needs `least` bytes of scratch.
    pub(super) fn start<'a>(
        &self,
        stream: &'a Stream,
        scratch: DeviceSliceMut<'a>,
        least: usize,
    ) -> Result<Call<'a>> {
        stream.require_on(&self.device)?;
        Call::start(stream, scratch, least as u64)
    }

    /// The hash, if it is wanted and nothing else would check the content.
    pub(super) fn needed_hash(&self) -> Option<&Hash> {
        self.hash.as_ref().filter(|hash| hash.is_needed)
    }

    fn hashing_len(&self) -> u64 {
        self.hash.as_ref().map_or(0, Hash::scratch_len)
    }
}

/// What the command and Python need of a [`Plan`].
pub trait PlanExt {
    /// The scratch worth giving to a range or a slice that needs `one_pass` for one pass.
    ///
    /// A pass with 1 GiB keeps a card busy, so it is no more than that, unless the archive needs more.
    fn modest_scratch_len(&self, one_pass: usize) -> usize;
}

impl PlanExt for Plan {
    fn modest_scratch_len(&self, one_pass: usize) -> usize {
        one_pass.min(1 << 30).max(self.min_scratch_len())
    }
}
