//! Queues the kernels that decode an `.aet` archive.

#![allow(unsafe_code)]

use std::ops::Range;

use apexz::ReadAt;
use apexz::lossless::Archive;
use apexz_core::low_level::lossless::Body;
use apexz_core::{lossless, trailer};
use bytemuck::Zeroable;

use super::abi::{self, Blocks, ChunkStreams, CutWindows, MarkWindows};
use super::tables::Tables;
use super::{fast, streams};
use crate::call::abi::{ListMarks, Rule, STREAMS, Selection, Windows, code, list_marks};
use crate::call::arena::Arena;
use crate::call::decoder::Decoder;
use crate::call::launch::{Call, Files};
use crate::cuda::{Grid, Kernel, Ptr, WARP};
use crate::{DeviceBuffer, Error, Result, Stream};

/// For each stream: its bytes, if the host decoded it. They stand in for the file.
pub(crate) type HostStreams = [Option<Vec<u8>>; STREAMS];

#[derive(Debug)]
pub(crate) struct AetDecoder {
    tables: Tables,
    /// [`Tables::blocks`].
    places: DeviceBuffer<u64>,
    checksums: DeviceBuffer<u64>,
    decoder: BlockDecoder,
    mark_windows: Kernel<MarkWindows>,
    list_marks: Kernel<ListMarks>,
    cut_windows: Kernel<CutWindows>,
}

/// What decodes the blocks of each version.
#[derive(Debug)]
enum BlockDecoder {
    Streams(streams::decoder::Decoder),
    Fast(fast::Decoder),
}

impl AetDecoder {
    /// Checks the archive's framing and uploads its tables.
    pub(crate) fn new(
        stream: &Stream,
        archive: &Archive<impl ReadAt>,
    ) -> Result<(Self, HostStreams)> {
        let (device, (mut tables, uploads)) = (stream.device(), Tables::read(archive)?);
        let decoder = match tables.header.body() {
            Body::Streams(_) => BlockDecoder::Streams(streams::decoder::Decoder::new(
                stream,
                &tables,
                &uploads.chunks,
            )?),
            Body::Fast { min_match, .. } => {
                BlockDecoder::Fast(fast::Decoder::new(device, min_match)?)
            }
        };
        let decoded = tables.streams.each_mut().map(|index| index.decoded.take());
        let decoder = Self {
            places: stream.to_device(&tables.blocks)?,
            checksums: stream.to_device(&uploads.checksums)?,
            decoder,
            mark_windows: abi::mark_windows(device)?,
            list_marks: list_marks(device)?,
            cut_windows: abi::cut_windows(device)?,
            tables,
        };
        Ok((decoder, decoded))
    }

    /// The job of writing `range` of the original to `out`, but for the room for its edges.
    fn blocks(&self, selection: Selection, out: Ptr<u8>, range: &Range<u64>) -> Blocks {
        let Self { tables, places, checksums, .. } = self;
        let (table, size, block_size) = (places.as_slice().ptr(), self.size(), tables.block_size);
        let checksums = if checksums.is_empty() { Ptr::NULL } else { checksums.as_slice().ptr() };
        let (&Range { start, end }, rest) = (range, Blocks::zeroed());
        Blocks { selection, table, checksums, out, start, end, size, block_size, ..rest }
    }

    /// # Safety
    ///
    /// `streams` and `blocks` must point to room for their selections, and `files` cover them.
    unsafe fn decode(
        &self,
        call: &Call<'_>,
        Files(files): Files,
        streams: ChunkStreams,
        blocks: Blocks,
    ) -> Result<()> {
        let (on, status) = (call.stream, call.status());
        // SAFETY: both have this function's conditions, and a call has room for its status.
        unsafe {
            match &self.decoder {
                BlockDecoder::Streams(it) => it.launch(on, files, streams, blocks, status),
                BlockDecoder::Fast(it) => it.launch(on, files[0], blocks, status),
            }
        }
    }
}

impl Decoder for AetDecoder {
    fn size(&self) -> u64 {
        self.tables.header.size()
    }

    fn block_size(&self) -> u32 {
        self.tables.header.block_size()
    }

    fn is_verified(&self) -> bool {
        !self.checksums.is_empty()
    }

    fn blocks_of(&self, bytes: &Range<u64>) -> Range<u32> {
        self.tables.blocks_of(bytes)
    }

    fn bytes_of(&self, block: u32) -> Option<Range<u64>> {
        let header = &self.tables.header;
        let start = (block < header.blocks()).then(|| header.block_start(block))?;
        Some(start..start + header.block_len(block) as u64)
    }

    fn stored(&self, blocks: &Range<u32>) -> [Range<u64>; STREAMS] {
        self.tables.stored(blocks)
    }

    fn pass_len(&self, blocks: &Range<u32>) -> u64 {
        Arena::measure(|arena| self.tables.pass(arena, blocks))
    }

    fn most_for_pass(&self, len: u64) -> u64 {
        self.tables.most_for_pass(len)
    }

    fn take_batch(&self, arena: &mut Arena, count: u64, len: u64) {
        self.tables.batch(arena, count, len);
    }

    unsafe fn pass(
        &self,
        call: &Call<'_>,
        files: Files,
        blocks: &Range<u32>,
        range: &Range<u64>,
        out: Ptr<u8>,
    ) -> Result<()> {
        let pass = call.divide(|arena| self.tables.pass(arena, blocks))?;
        let job = Blocks { edges: pass.edges, ..self.blocks(Selection::of(blocks), out, range) };
        // SAFETY: `divide` has found room for the pass, and the caller vouches for `files`.
        unsafe { self.decode(call, files, pass.streams, job) }
    }

    unsafe fn windows(&self, call: &mut Call<'_>, files: Files, windows: Windows) -> Result<()> {
        let (tables, stream) = (&self.tables, call.stream);
        let (count, len) = (windows.count.into(), windows.len.into());
        let batch = call.divide(|arena| tables.batch(arena, count, len))?;
        call.zero(batch.zeroed)?;

        let slices = match self.decoder {
            BlockDecoder::Streams(_) => self.places.as_slice().ptr(),
            BlockDecoder::Fast(_) => Ptr::NULL,
        };
        let (all, decoded) = (batch.marks, batch.decoded);
        let blocks = all.of[STREAMS].selection();
        let mark = MarkWindows { windows, all, slices, status: call.status() };
        let cut = CutWindows { windows, blocks, block_size: tables.block_size, decoded };
        let listing = Grid::new(all.of.len() as u32, WARP * WARP);
        let job = self.blocks(blocks, decoded, &(0..self.size()));
        // SAFETY: `divide` has found room for the batch, and `most_touched` gave its lists room
        // for all that the windows touch. Kernels skip windows past `last_offset`.
        unsafe {
            self.mark_windows.launch(stream, windows.marking(), mark)?;
            self.list_marks.launch(stream, listing, ListMarks { all })?;
            self.decode(call, files, batch.streams, job)?;
            self.cut_windows.launch(stream, windows.cutting(), cut)
        }
    }

    fn refusal(&self, broken: Rule) -> Option<Error> {
        let &rule = lossless::Rule::ALL.iter().find(|&&rule| code(rule) == broken.0)?;
        Some(if self.tables.has_damaged_tables { trailer::Rule::A5.into() } else { rule.into() })
    }
}
