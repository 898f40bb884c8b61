//! Queues the kernels of one call.

#![allow(unsafe_code)]

use std::ops::Range;

use apexz::DecodeError;
use bytemuck::Zeroable;

use super::abi::{
    Blocks, ChainSpans, CheckHash, ChunkStreams, CutWindows, ListMarks, MarkWindows, SPAN, STREAMS,
    Selection, Status, SumSpans, Windows,
};
use super::plan::{BlockDecoder, Plan};
use super::scratch::Arena;
use super::tables::longest_prefix;
use crate::cuda::{Grid, Ptr, WARP};
use crate::{DeviceSlice, DeviceSliceMut, Error, Result, Stream};

/// The most thread blocks in a grid.
const MAX_GRID: u64 = (1 << 31) - 1;
/// The bytes of a window that one warp copies out.
const WINDOW_PART: u32 = 8 << 10;

/// For each stream: the device address that the first byte of its file would have.
#[derive(Clone, Copy, Debug)]
pub(super) struct Files([Ptr<u8>; STREAMS]);

impl Files {
    /// From each stream's bytes on the device and their offset in its file, if they cover `needed`.
    pub(super) fn new(
        held: [(DeviceSlice<'_>, u64); STREAMS],
        needed: &[Range<u64>; STREAMS],
    ) -> Result<Self> {
        for ((bytes, offset), Range { start, end }) in held.iter().zip(needed) {
            if start < end && (start < offset || end - offset > bytes.len() as u64) {
                let why = format!("the call needs bytes {start}..{end} of the archive on the GPU");
                return Err(Error::invalid(why));
            }
        }
        Ok(Self(held.map(|(bytes, offset)| Ptr::at(bytes.address().wrapping_sub(offset)))))
    }
}

/// One call: its stream, and its scratch with a cleared status.
pub(super) struct Call<'a> {
    plan: &'a Plan,
    stream: &'a Stream,
    scratch: DeviceSliceMut<'a>,
    arena: Arena,
}

impl<'a> Call<'a> {
    /// Starts a call that needs `least` bytes of scratch, which includes the status.
    pub(super) fn start(
        plan: &'a Plan,
        stream: &'a Stream,
        mut scratch: DeviceSliceMut<'a>,
        least: u64,
    ) -> Result<Self> {
        stream.require_on(&plan.device)?;
        if !scratch.address().is_multiple_of(16) {
            return Err(Error::invalid("the scratch buffer must be aligned to 16 bytes"));
        }
        require(least, &scratch)?;
        stream.fill(scratch.reborrow().slice(0..size_of::<Status>()), 0)?;
        Ok(Self { plan, stream, arena: Arena::at(scratch.address()), scratch })
    }

    /// Fills `out` from byte `offset` of the original, in as few passes as the scratch allows.
    ///
    /// # Safety
    ///
    /// The range must lie in the original, and `files` must cover what its blocks need.
    pub(super) unsafe fn range(
        &self,
        files: Files,
        offset: u64,
        out: &DeviceSliceMut,
    ) -> Result<()> {
        let tables = &self.plan.tables;
        let range = offset..offset + out.len() as u64;
        let needs = |blocks: &Range<u32>| Arena::measure(|arena| tables.pass(arena, blocks));
        let mut left = tables.blocks_of(&range);
        while !left.is_empty() {
            let blocks = longest_prefix(&left, |blocks| {
                needs(blocks) <= self.scratch.len() as u64 && blocks.len() as u64 <= MAX_GRID
            });
            require(needs(&blocks), &self.scratch)?;
            let pass = tables.pass(&mut { self.arena }, &blocks);
            let job = self.blocks(Selection::of(&blocks), out.as_slice().ptr(), &range);
            // SAFETY: `require` has shown that the pass fits the scratch. Its blocks are among
            // those of the range, which `files` cover.
            unsafe { self.decode(files, pass.streams, Blocks { edges: pass.edges, ..job }) }?;
            left.start = blocks.end;
        }
        Ok(())
    }

    /// Fills `out` with a window of `len` bytes for each offset.
    ///
    /// # Safety
    ///
    /// `files` must cover the whole archive, `out` must hold the windows, and `len` must be
    /// between 1 and the size of the original.
    pub(super) unsafe fn windows(
        &mut self,
        files: Files,
        offsets: DeviceSlice<'_, u64>,
        len: u32,
        out: &DeviceSliceMut,
    ) -> Result<()> {
        let (plan, tables, stream) = (self.plan, &self.plan.tables, self.stream);
        let (size, count) = (tables.header.size(), offsets.len() as u64);
        let parts = count * u64::from(len.div_ceil(WINDOW_PART));
        if parts > MAX_GRID || !offsets.address().is_multiple_of(8) {
            return Err(Error::invalid("the offsets are too many, or not aligned to 8 bytes"));
        }
        require(Arena::measure(|arena| tables.batch(arena, count, len.into())), &self.scratch)?;
        let batch = tables.batch(&mut { self.arena }, count, len.into());
        stream.fill(self.scratch.reborrow().slice(batch.zeroed), 0)?;

        let last_offset = size - u64::from(len);
        let windows = Windows { offsets: offsets.ptr(), last_offset, count: count as u32, len };
        let slices = match plan.decoder {
            BlockDecoder::Streams(_) => plan.places.as_slice().ptr(),
            BlockDecoder::Fast(_) => Ptr::NULL,
        };
        let (all, blocks, decoded) = (batch.marks, batch.blocks, batch.decoded);
        let (block_size, out) = (tables.block_size, out.as_slice().ptr());
        let mark = MarkWindows { windows, all, slices, status: self.arena.status() };
        let cut = CutWindows { windows, blocks, block_size, part_len: WINDOW_PART, decoded, out };
        let listing = Grid::new(all.of.len() as u32, WARP * WARP);
        // SAFETY: `require` has shown that the batch fits the scratch, and `most_touched` gave its
        // lists room for all that the windows touch. Kernels skip windows past `last_offset`.
        unsafe {
            plan.mark_windows.launch(stream, Grid::new(windows.count.div_ceil(128), 128), mark)?;
            plan.list_marks.launch(stream, listing, ListMarks { all })?;
            self.decode(files, batch.streams, self.blocks(blocks, decoded, &(0..size)))?;
            plan.cut_windows.launch(stream, Grid::warps(parts as u32), cut)
        }
    }

    /// Checks `data` against the header's hash.
    pub(super) fn hash(&self, data: DeviceSlice<'_>) -> Result<()> {
        let (plan, tables, stream) = (self.plan, &self.plan.tables, self.stream);
        require(Arena::measure(|arena| tables.hashing(arena)), &self.scratch)?;
        let room = tables.hashing(&mut { self.arena });
        let (sums, state, len) = (room.sums, room.state, data.len() as u64);
        let (spans, one_warp) = (len.saturating_sub(1) / u64::from(SPAN), Grid::warps(1));
        for before in (0..spans).step_by(room.spans as usize) {
            let data = data.ptr().byte_add(before * u64::from(SPAN));
            let count = (spans - before).min(room.spans) as u32;
            let summing = Grid::new(count.div_ceil(16), 4 * WARP);
            let chain = ChainSpans { sums, count, before, state };
            // SAFETY: `spans` counts whole spans of `data`, and `require` found room for the sums.
            unsafe {
                plan.sum_spans.launch(stream, summing, SumSpans { data, count, sums })?;
                plan.chain_spans.launch(stream, one_warp, chain)?;
            }
        }
        let (data, expected, status) = (data.ptr(), tables.header.hash(), self.arena.status());
        let check = CheckHash { data, len, state, expected, status };
        // SAFETY: `len` is that of `data`, and `require` found room for the state.
        unsafe { plan.check_hash.launch(stream, one_warp, check) }
    }

    /// The job of writing `range` of the original to `out`, but for the room for its edges.
    fn blocks(&self, selection: Selection, out: Ptr<u8>, range: &Range<u64>) -> Blocks {
        let Plan { tables, places, checksums, .. } = self.plan;
        let (table, size, block_size) =
            (places.as_slice().ptr(), self.plan.size(), tables.block_size);
        let checksums = if checksums.is_empty() { Ptr::NULL } else { checksums.as_slice().ptr() };
        let (&Range { start, end }, rest) = (range, Blocks::zeroed());
        Blocks { selection, table, checksums, out, start, end, size, block_size, ..rest }
    }

    /// # Safety
    ///
    /// `streams` and `blocks` must point to room for their selections, and `files` cover them.
    unsafe fn decode(&self, files: Files, streams: ChunkStreams, blocks: Blocks) -> Result<()> {
        let (Files(files), on, status) = (files, self.stream, self.arena.status());
        // SAFETY: both have this function's conditions, and `start` found room for the status.
        unsafe {
            match &self.plan.decoder {
                BlockDecoder::Streams(it) => it.launch(on, files, streams, blocks, status),
                BlockDecoder::Fast(it) => it.launch(on, files[0], blocks, status),
            }
        }
    }
}

fn require(needed: u64, scratch: &DeviceSliceMut<'_>) -> Result<()> {
    let given = scratch.len() as u64;
    if needed <= given { Ok(()) } else { Err(DecodeError::ScratchSize { needed, given }.into()) }
}
