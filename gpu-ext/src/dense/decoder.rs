//! Queues the kernels that decode an `.apz` file.

#![allow(unsafe_code)]

use std::ops::Range;

use apexz::lossless::Archive;
use apexz::low_level::ReadOptionsExt;
use apexz::low_level::dense::Catalog;
use apexz::low_level::lossless::ArchiveExt;
use apexz::{DecodeError, ReadAt, float};
use apexz_core::dense;
use apexz_core::low_level::check_output;
use apexz_core::low_level::dense::Kind;
use apexz_core::low_level::float::SelectionExt;
use bytemuck::Zeroable;

use super::abi::{
    self, Blocks, CheckRecords, Checks, CutBlocks, KIND_LIMIT, MarkBlocks, Member, Place,
};
use super::field::Slicer;
use super::kind::KindDecoder;
use super::kinds;
use super::shared::SharedRecords;
use super::tables::Tables;
use crate::call::abi::{AllMarks, ListMarks, Marks, Rule, STREAMS, Selection, Windows, list_marks};
use crate::call::arena::Arena;
use crate::call::decoder::Decoder;
use crate::call::launch::{Call, Files};
use crate::cuda::{Grid, Kernel, Ptr, WARP};
use crate::{DeviceBuffer, DeviceSliceMut, Error, Result, Stream};

/// A record is checked by a warp for each so many bytes of its block.
const CHECKED_BY_WARP: u32 = 512 << 10;

/// Up to this many windows check their own blocks, if those are small. That repeats some checks, but
/// saves the four launches that would list and check the blocks.
const FEW_WINDOWS: u32 = 4096;
const SMALL_BLOCK: u32 = 256 << 10;

#[derive(Debug)]
pub(crate) struct ApzDecoder {
    tables: Tables,
    members: DeviceBuffer<Member>,
    places: DeviceBuffer<Place>,
    /// The largest that the directory gives, which a short member may not reach.
    block_size: u32,
    verifies: bool,
    /// One for each kind that the file has.
    kinds: Vec<Box<dyn KindDecoder>>,
    /// The scratch of a block. The kinds take turns at it.
    work_len: u64,
    /// Or why the original has no slices.
    slicer: Result<Slicer, DecodeError>,
    check_records: Kernel<CheckRecords>,
    mark_blocks: Kernel<MarkBlocks>,
    list_marks: Kernel<ListMarks>,
    cut_blocks: Kernel<CutBlocks>,
}

/// The room for a batch of windows.
struct Batch {
    blocks: Blocks,
    marks: Marks,
    zeroed: Range<usize>,
}

impl ApzDecoder {
    /// Uploads the indexes and the shared records of `archive`, whose framing is `catalog`.
    pub(crate) fn new(
        stream: &Stream,
        archive: &Archive<impl ReadAt>,
        catalog: &Catalog,
    ) -> Result<Self> {
        let (device, options, file_size) = (stream.device(), archive.options(), catalog.end());
        let (mut kinds, mut work_len) = (Vec::new(), 0);
        let tables = Tables::read(archive.input(), catalog.parts(), file_size)?;
        let slicer = with_source(archive, |source| {
            let (file, archives) = (archive.input(), &tables.archives);
            let shared = SharedRecords { source, file, catalog, options, archives, file_size };
            for kind in Kind::ALL {
                let members = tables.members.iter().filter(|member| member.kinds & kind.bit() != 0);
                let Some(largest) = members.map(|member| member.block_size).max() else { continue };
                let decoder = kinds::load((kind, largest), stream, &shared)?;
                work_len = decoder.work_len(largest).next_multiple_of(16).max(work_len);
                kinds.push(decoder);
            }
            Slicer::open(stream, &shared)
        })?;
        Ok(Self {
            members: stream.to_device(&tables.members)?,
            places: stream.to_device(&tables.places)?,
            tables,
            block_size: catalog.block_size(),
            verifies: options.verifies(),
            kinds,
            work_len,
            slicer,
            check_records: abi::check_records(device)?,
            mark_blocks: abi::mark_blocks(device)?,
            list_marks: list_marks(device)?,
            cut_blocks: abi::cut_blocks(device)?,
        })
    }

    /// Where to find the blocks of `selection`.
    fn blocks(&self, selection: Selection) -> Blocks {
        Blocks {
            selection,
            members: self.members.as_slice().ptr(),
            places: self.places.as_slice().ptr(),
            end: self.tables.size,
            member_count: self.members.len() as u32,
            block_size: self.tables.block_size,
            ..Blocks::zeroed()
        }
    }

    /// The job of decoding `selection`, with its scratch, but without its input and output.
    fn job(&self, arena: &mut Arena, selection: Selection) -> Blocks {
        let work = arena.take(self.work_len.saturating_mul(selection.count.into()));
        Blocks { work, work_len: self.work_len, ..self.blocks(selection) }
    }

    fn pass_job(&self, arena: &mut Arena, blocks: &Range<u32>) -> Blocks {
        let edges = arena.take(2 * u64::from(self.tables.block_size));
        Blocks { edges, ..self.job(arena, Selection::of(blocks)) }
    }

    fn batch(&self, arena: &mut Arena, count: u64, len: u64) -> Batch {
        let (size, room) = (self.tables.block_size, self.tables.most_touched(count, len));
        let ([marks], zeroed) = arena.take_marks([(self.places.len() as u32, size, room)]);
        let decoded = if self.whole_kinds().next().is_some() { room } else { 0 };
        let out = arena.take(u64::from(decoded) * u64::from(size));
        Batch { blocks: Blocks { out, ..self.job(arena, marks.selection()) }, marks, zeroed }
    }

    /// What decodes `selection`. An empty array has no model, and needs nothing.
    fn slicer(&self, selection: &float::Selection) -> Result<Option<&Slicer>> {
        match &self.slicer {
            Err(_) if self.tables.size == 0 && selection.parent().is_empty() => Ok(None),
            slicer => Ok(Some(slicer.as_ref().map_err(|&why| why)?)),
        }
    }

    /// The kinds whose windows are cut out of whole blocks.
    fn whole_kinds(&self) -> impl Iterator<Item = &dyn KindDecoder> {
        self.kinds.iter().map(|kind| &**kind).filter(|kind| kind.cuts() == 0)
    }

    fn checks(&self) -> Checks {
        let known = Kind::ALL.iter().fold(0, |known, kind| known | kind.bit());
        Checks { known, verifies: self.verifies.into() }
    }

    /// Checks the records of `blocks`, and decodes those of `kinds`.
    ///
    /// # Safety
    ///
    /// `blocks` must point to the file's bytes and to the room for its selection.
    unsafe fn decode<'a>(
        &self,
        call: &Call<'_>,
        blocks: Blocks,
        mut kinds: impl Iterator<Item = &'a dyn KindDecoder>,
    ) -> Result<()> {
        let mut checks = Some(self.checks());
        // SAFETY: the caller vouches for `blocks`.
        kinds.try_for_each(|kind| unsafe { kind.launch(call, blocks, &mut checks) })?;
        let Some(checks) = checks else { return Ok(()) };
        let check = CheckRecords { blocks, checks, status: call.status() };
        let warps = blocks.block_size.div_ceil(CHECKED_BY_WARP).min(WARP);
        let grid = Grid::new(blocks.selection.count, warps * WARP);
        // SAFETY: `Tables::read` kept each place inside the file, and the caller vouches for
        // the rest.
        unsafe { self.check_records.launch(call.stream, grid, check) }
    }

    /// Checks each block that `windows` touch once, and cuts them out of those that decode whole.
    ///
    /// # Safety
    ///
    /// `batch` must point to the file's bytes and be the room for `windows`.
    unsafe fn decode_touched(
        &self,
        call: &mut Call<'_>,
        Batch { blocks, marks, zeroed }: Batch,
        windows: Windows,
    ) -> Result<()> {
        call.zero(zeroed)?;
        let mark = MarkBlocks { windows, blocks, marks, status: call.status() };
        let (all, stream) = (AllMarks { of: [marks; STREAMS + 1] }, call.stream);
        // SAFETY: `most_touched` gave the batch's list room for all that the windows touch.
        unsafe {
            self.mark_blocks.launch(stream, windows.marking(), mark)?;
            self.list_marks.launch(stream, Grid::new(1, WARP * WARP), ListMarks { all })?;
            self.decode(call, blocks, self.whole_kinds())?;
            if self.whole_kinds().next().is_some() {
                self.cut_blocks.launch(stream, windows.cutting(), CutBlocks { windows, blocks })?;
            }
        }
        Ok(())
    }
}

impl Decoder for ApzDecoder {
    fn size(&self) -> u64 {
        self.tables.size
    }

    fn block_size(&self) -> u32 {
        self.block_size
    }

    fn is_verified(&self) -> bool {
        self.verifies
    }

    fn blocks_of(&self, bytes: &Range<u64>) -> Range<u32> {
        self.tables.blocks_of(bytes)
    }

    fn bytes_of(&self, block: u32) -> Option<Range<u64>> {
        self.tables.bytes_of(block)
    }

    fn stored(&self, blocks: &Range<u32>) -> [Range<u64>; STREAMS] {
        [self.tables.stored(blocks), 0..0, 0..0, 0..0]
    }

    fn pass_len(&self, blocks: &Range<u32>) -> u64 {
        Arena::measure(|arena| self.pass_job(arena, blocks))
    }

    fn most_for_pass(&self, len: u64) -> u64 {
        self.pass_len(&(0..self.tables.most_touched(1, len)))
    }

    fn take_batch(&self, arena: &mut Arena, count: u64, len: u64) {
        self.batch(arena, count, len);
    }

    unsafe fn pass(
        &self,
        call: &Call<'_>,
        Files([file, ..]): Files,
        blocks: &Range<u32>,
        &Range { start, end }: &Range<u64>,
        out: Ptr<u8>,
    ) -> Result<()> {
        let job = call.divide(|arena| self.pass_job(arena, blocks))?;
        let kinds = self.kinds.iter().map(|kind| &**kind);
        // SAFETY: `divide` has found room for the pass, and the caller vouches for the file.
        unsafe { self.decode(call, Blocks { file, out, start, end, ..job }, kinds) }
    }

    unsafe fn windows(&self, call: &mut Call<'_>, files: Files, windows: Windows) -> Result<()> {
        let (count, len) = (windows.count.into(), windows.len.into());
        let mut batch = call.divide(|arena| self.batch(arena, count, len))?;
        batch.blocks.file = files.0[0];
        let selection = Selection::of(&(0..self.places.len() as u32));
        let every = Blocks { selection, ..batch.blocks };
        let is_light = windows.count <= FEW_WINDOWS
            && (windows.len..=SMALL_BLOCK).contains(&self.tables.block_size)
            && self.whole_kinds().next().is_none()
            && !self.kinds.is_empty();
        let mut checks = is_light.then(|| self.checks());
        // SAFETY: `divide` has found room for the batch, and the caller vouches for the file and
        // the windows. Kernels skip windows past `last_offset`.
        unsafe {
            if !is_light {
                self.decode_touched(call, batch, windows)?;
            }
            // These write over what was copied from blocks that nobody decoded.
            let mut done = 0;
            for kind in self.kinds.iter().rev() {
                if kind.cuts() & !done != 0 {
                    kind.cut(call, every, windows, checks.take())?;
                    done |= kind.cuts();
                }
            }
        }
        Ok(())
    }

    fn slice_len(&self, selection: &float::Selection) -> Result<u64> {
        self.slicer(selection)?.map_or(Ok(Arena::measure(|_| ())), |it| it.scratch_len(selection))
    }

    unsafe fn slice(
        &self,
        call: &Call<'_>,
        Files([file, ..]): Files,
        selection: &float::Selection,
        out: &DeviceSliceMut<'_>,
    ) -> Result<()> {
        let every = Selection::of(&(0..self.places.len() as u32));
        let blocks = Blocks { file, ..self.blocks(every) };
        let Some(slicer) = self.slicer(selection)? else { return Ok(check_output(0, out.len())?) };
        // SAFETY: the caller vouches for the file, all of whose blocks are the field's.
        unsafe { slicer.launch(call, blocks, selection, out) }
    }

    fn refusal(&self, broken: Rule) -> Option<Error> {
        if (1..KIND_LIMIT).contains(&broken.0) {
            return Some(DecodeError::UnknownKind(broken.0 as u8).into());
        }
        dense::Rule::ALL.iter().find(|&&rule| abi::code(rule) == broken).map(|&rule| rule.into())
    }
}

/// As [`ArchiveExt::with_source`], for code that may also fail on the device.
fn with_source<T>(
    archive: &Archive<impl ReadAt>,
    run: impl FnOnce(apexz_core::Source<'_>) -> Result<T>,
) -> Result<T> {
    // The archive turns a failed read into the I/O error behind it.
    archive.with_source(|source| match run(source) {
        Err(Error::Codec(error)) => Err(error),
        result => Ok(result),
    })?
}
