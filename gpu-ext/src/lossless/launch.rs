//! Queues the kernels of one call.

#![allow(unsafe_code)]

use std::ffi::CStr;
use std::ops::Range;

use apexz::DecodeError;
use apexz_core::lossless::format::Body;
use apexz_core::lossless::format::stream::LIT;

use super::Plan;
use super::jobs::{self, Blocks, STREAMS, Selection, Windows};
use super::scratch::{Arena, HASH_SPAN};
use super::status::Status;
use super::tables::{Tables, longest_prefix};
use crate::{Device, DeviceSlice, DeviceSliceMut, Error, Kernel, Launch, Ptx, Result, Stream, ptx};

const WARP: u32 = 32;
/// The most thread blocks in a grid.
const MAX_GRID: u64 = (1 << 31) - 1;
/// Few packs are each shared by several warps, up to about this many warps in all.
const UNPACK_WARPS: u32 = 2048;
const MAX_SPLIT: u32 = 16;
/// The bytes of a window that one warp copies out.
const WINDOW_PART: u32 = 8 << 10;

/// The kernels that an archive needs. Loading them is part of planning, so that calls only enqueue.
#[derive(Debug)]
pub(super) struct Kernels {
    pieces: Option<Kernel>,
    frames: Option<Kernel>,
    packs: Option<Kernel>,
    blocks: Kernel,
    mark_windows: Kernel,
    list_marks: Kernel,
    cut_windows: Kernel,
    sum_spans: Kernel,
    chain_spans: Kernel,
    check_hash: Kernel,
}

impl Kernels {
    pub(super) fn load(device: &Device, tables: &Tables) -> Result<Self> {
        let load = |ptx: Ptx, name: &CStr| Kernel::load(device, &ptx, name);
        let load_if = |is_needed: bool, ptx, name| is_needed.then(|| load(ptx, name)).transpose();
        let has_frames = tables.streams.iter().any(|stream| stream.has_frames);
        let has_packs = tables.streams[LIT].has_packs;
        let (windows, hash) = (ptx!("lossless/windows"), ptx!("lossless/hash"));
        Ok(Self {
            pieces: load_if(!tables.is_fast(), ptx!("lossless/pieces", 75, 90), c"decode_pieces")?,
            frames: load_if(has_frames, ptx!("lossless/frames", 75, 90), c"decode_frames")?,
            packs: load_if(has_packs, ptx!("lossless/packs", 75, 90), c"unpack_dna")?,
            blocks: if tables.is_fast() {
                load(ptx!("lossless/tokens", 75, 90), c"decode_tokens")?
            } else {
                load(ptx!("lossless/commands", 75, 90), c"decode_commands")?
            },
            mark_windows: load(windows, c"mark_windows")?,
            list_marks: load(windows, c"list_marks")?,
            cut_windows: load(windows, c"cut_windows")?,
            sum_spans: load(hash, c"sum_spans")?,
            chain_spans: load(hash, c"chain_spans")?,
            check_hash: load(hash, c"check_hash")?,
        })
    }
}

/// For each stream: the device address that the first byte of its file would have.
#[derive(Clone, Copy, Debug)]
pub(super) struct Files([u64; STREAMS]);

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
        Ok(Self(held.map(|(bytes, offset)| bytes.address().wrapping_sub(offset))))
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
            let job = self.blocks(Selection::of(&blocks), out.address(), pass.edges, &range);
            // SAFETY: the pass fits the scratch, and the caller vouches for the files.
            unsafe { self.decode(files, pass.streams, &job) }?;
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
        let Plan { tables, kernels, places, .. } = self.plan;
        let (size, count) = (tables.header.size, offsets.len() as u64);
        let parts = count * u64::from(len.div_ceil(WINDOW_PART));
        if parts > MAX_GRID || !offsets.address().is_multiple_of(8) {
            return Err(Error::invalid("the offsets are too many, or not aligned to 8 bytes"));
        }
        require(Arena::measure(|arena| tables.batch(arena, count, len.into())), &self.scratch)?;
        let batch = tables.batch(&mut { self.arena }, count, len.into());
        let inside = |address| (address - self.arena.status()) as usize;
        let zeroed = inside(batch.zeroed.start)..inside(batch.zeroed.end);
        self.stream.fill(self.scratch.reborrow().slice(zeroed), 0)?;

        let last_offset = size - u64::from(len);
        let windows = Windows { offsets: offsets.address(), last_offset, count: count as u32, len };
        let slices = if tables.is_fast() { 0 } else { places.as_slice().address() };
        let job = self.blocks(batch.blocks, batch.decoded, 0, &(0..size));
        let (stream, status, out) = (self.stream, self.arena.status(), out.address());
        let marking = Launch { blocks: windows.count.div_ceil(128), threads: 128, shared: 0 };
        let listing = Launch { blocks: batch.marks.len() as u32, threads: WARP * WARP, shared: 0 };
        // SAFETY: the batch fits the scratch, and its lists have room for all that windows of this
        // length can touch. The kernels skip windows past the end. The caller vouches for the rest.
        unsafe {
            kernels.mark_windows.launch(
                stream,
                marking,
                [&windows, &batch.marks, &slices, &status],
            )?;
            kernels.list_marks.launch(stream, listing, [&batch.marks])?;
            self.decode(files, batch.streams, &job)?;
            kernels.cut_windows.launch(
                stream,
                warps(parts as u32),
                [&windows, &batch.blocks, &tables.block_size, &WINDOW_PART, &batch.decoded, &out],
            )
        }
    }

    /// Checks `data` against the header's hash.
    pub(super) fn hash(&self, data: DeviceSlice<'_>) -> Result<()> {
        let Plan { tables, kernels, .. } = self.plan;
        require(Arena::measure(|arena| tables.hashing(arena)), &self.scratch)?;
        let room = tables.hashing(&mut { self.arena });
        let (stream, status, len) = (self.stream, self.arena.status(), data.len() as u64);
        let spans = len.saturating_sub(1) / HASH_SPAN;
        for done in (0..spans).step_by(room.spans as usize) {
            let (from, count) =
                (data.address() + done * HASH_SPAN, (spans - done).min(room.spans) as u32);
            let summing = Launch { blocks: count.div_ceil(16), threads: 4 * WARP, shared: 0 };
            // SAFETY: the spans lie in `data`, and their sums and the state in the scratch.
            unsafe {
                kernels.sum_spans.launch(stream, summing, [&from, &count, &room.sums])?;
                kernels.chain_spans.launch(
                    stream,
                    warps(1),
                    [&room.sums, &count, &done, &room.state],
                )?;
            }
        }
        let (data, hash) = (data.address(), tables.header.hash);
        // SAFETY: as above.
        unsafe {
            kernels.check_hash.launch(stream, warps(1), [&data, &len, &room.state, &hash, &status])
        }
    }

    fn blocks(&self, selection: Selection, out: u64, edges: u64, range: &Range<u64>) -> Blocks {
        let Plan { tables, places, checksums, .. } = self.plan;
        Blocks {
            selection,
            table: places.as_slice().address(),
            checksums: if checksums.is_empty() { 0 } else { checksums.as_slice().address() },
            out,
            edges,
            start: range.start,
            end: range.end,
            size: tables.header.size,
            block_size: tables.block_size,
            min_match: match tables.header.body {
                Body::Fast { min_match, .. } => min_match,
                Body::Streams(_) => 0,
            },
        }
    }

    /// Decodes the selected chunks, and from them the selected blocks.
    ///
    /// # Safety
    ///
    /// `streams` and `blocks` must point to room for their selections, and `files` cover them.
    unsafe fn decode(
        &self,
        Files(files): Files,
        mut streams: [jobs::Stream; STREAMS],
        blocks: &Blocks,
    ) -> Result<()> {
        let Plan { kernels, chunks, .. } = self.plan;
        let (stream, status, grid) =
            (self.stream, self.arena.status(), warps(blocks.selection.count));
        if self.plan.tables.is_fast() {
            // SAFETY: the caller's promise; the planner has checked where each block lies.
            return unsafe { kernels.blocks.launch(stream, grid, [blocks, &files[0], &status]) };
        }
        for ((stream, chunks), file) in streams.iter_mut().zip(chunks).zip(files) {
            (stream.chunks, stream.file) = (chunks.as_slice().address(), file);
        }
        let literals = streams[LIT].selection.count;
        let first_pieces: u32 = streams.iter().map(|stream| stream.selection.count).sum();
        let pieces = warps(first_pieces + if kernels.packs.is_some() { 3 * literals } else { 0 });
        // SAFETY: the caller's promise; the planner has checked where each piece and slice lies.
        unsafe {
            for kernel in [&kernels.pieces, &kernels.frames].into_iter().flatten() {
                kernel.launch(stream, pieces, [&streams, &status])?;
            }
            if let Some(kernel) = &kernels.packs {
                let split = (UNPACK_WARPS / literals.max(1)).clamp(1, MAX_SPLIT);
                kernel.launch(stream, warps(split * literals), [&streams[LIT], &split, &status])?;
            }
            kernels.blocks.launch(stream, grid, [blocks, &streams, &status])
        }
    }
}

fn warps(count: u32) -> Launch {
    Launch { blocks: count, threads: WARP, shared: 0 }
}

fn require(needed: u64, scratch: &DeviceSliceMut<'_>) -> Result<()> {
    let given = scratch.len() as u64;
    if needed <= given { Ok(()) } else { Err(DecodeError::ScratchSize { needed, given }.into()) }
}
