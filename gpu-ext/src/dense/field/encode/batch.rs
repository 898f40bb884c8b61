//! Codes the blocks of a field, as many at a time as the workspace allows.

#![allow(unsafe_code)]

use std::ops::Range;

use apexz::low_level::dense::field::{Frame, LANE_LIMITS, Task};
use apexz_core::low_level::dense::field::{self as format, Coding};
use bytemuck::{Pod, Zeroable, cast_slice};

use super::abi::{
    self, Batch, Code, CodeTiles, Draft, PickResiduals, PlaceTiles, Quantiser, Record, STATES_LEN,
    SealRecords, Window,
};
use crate::cuda::{Grid, Kernel, WARP};
use crate::dense::field::abi::{CONTEXTS_LEN, FloatType, Map, Model, SLOTS_AT};
use crate::dense::field::model::{Carver, choices, tables};
use crate::dense::field::stages::{Stage, warps_grid};
use crate::{Device, DeviceBuffer, DeviceSlice, DeviceSliceMut, Result, Stream};

/// A buffer that is kept between calls, and grows when one needs more.
#[derive(Debug)]
pub(super) struct Growing<T = u8>(Option<DeviceBuffer<T>>);

impl<T> Default for Growing<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Pod> Growing<T> {
    pub(super) fn room(&mut self, device: &Device, len: usize) -> Result<DeviceSliceMut<'_, T>> {
        // The old one goes first, so that both need not fit.
        let kept = self.0.take().filter(|buffer| buffer.len() >= len);
        let buffer = kept.map_or_else(|| DeviceBuffer::new(device, len), Ok)?;
        Ok(self.0.insert(buffer).as_mut_slice().slice(0..len))
    }

    pub(super) fn hold(&mut self, stream: &Stream, items: &[T]) -> Result<DeviceSlice<'_, T>> {
        let mut room = self.room(stream.device(), items.len())?;
        stream.upload(items, room.reborrow())?;
        Ok(room.into_slice())
    }
}

/// The kernels and their workspace.
#[derive(Debug)]
pub(super) struct Coder {
    pick: Kernel<PickResiduals>,
    pick_f32: Kernel<PickResiduals>,
    pick_f64: Kernel<PickResiduals>,
    pick_spilled: Kernel<PickResiduals>,
    code: Kernel<CodeTiles>,
    place: Kernel<PlaceTiles>,
    seal: Kernel<SealRecords>,
    tables: Growing,
    work: Growing,
    drafts: Growing<Draft>,
    lens: Growing<u32>,
    places: Growing<u64>,
    records: Growing<Record>,
    fronts: Growing,
    checks: Growing<u32>,
}

/// What all batches of a field share.
pub(super) struct Job {
    model: Model,
    batch: Batch,
    grid: format::Grid,
}

/// A batch whose tiles are coded, and wait in the workspace for their places.
pub(super) struct Coded {
    batch: Batch,
    lens: Vec<u32>,
    pub(super) frames: Vec<Frame>,
}

impl Coder {
    pub(super) fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            pick: abi::pick_residuals(device)?,
            pick_f32: abi::pick_f32_residuals(device)?,
            pick_f64: abi::pick_f64_residuals(device)?,
            pick_spilled: abi::pick_spilled_residuals(device)?,
            code: abi::code_tiles(device)?,
            place: abi::place_tiles(device)?,
            seal: abi::seal_records(device)?,
            tables: Growing::default(),
            work: Growing::default(),
            drafts: Growing::default(),
            lens: Growing::default(),
            places: Growing::default(),
            records: Growing::default(),
            fronts: Growing::default(),
            checks: Growing::default(),
        })
    }

    /// Uploads the tables of `task`.
    pub(super) fn begin(&mut self, stream: &Stream, task: &Task<'_>) -> Result<Job> {
        let (parsed, rows) = (task.model(), task.block_rows());
        let mut tables = Vec::from_iter(choices(parsed.coding()));
        tables.extend_from_slice(cast_slice(&codes(parsed.coding())));
        let model =
            Model { tables_len: tables.len() as u32, ..Model::new(parsed, stream.device()) };

        let mut room = Carver(model.room.len);
        room.take(STATES_LEN);
        let symbols = room.take(2 * Model::slots(parsed));
        // A body may outgrow the raw one by the room for a length before it is given up.
        let front_len =
            (parsed.max_tile_len().max(model.lattice_len(1) as usize) + 8).next_multiple_of(128);
        let ((magnitudes, except), (bound, share)) = (task.window(), task.limit());
        let (window, per_unit) = (Window::new(magnitudes, except), 1.0 / model.scale.unit);
        let batch = Batch {
            quantiser: Quantiser { window, per_unit, bound, share },
            tables: self.tables.hold(stream, &tables)?.ptr(),
            each: parsed.grid().with_rows(rows).tiles() as u32,
            rows: rows as u32,
            symbols,
            front: room.take(front_len),
            front_len: front_len as u32,
            work_len: room.0,
            lane_limits: LANE_LIMITS.map(|limit| limit as u32),
            ..Batch::zeroed()
        };
        Ok(Job { model, batch, grid: *parsed.grid() })
    }

    /// Codes the next blocks of `task`. `values` are those of one of the job's batches.
    pub(super) fn code(
        &mut self,
        stream: &Stream,
        (job, task): (&Job, &Task<'_>),
        values: DeviceSlice<'_>,
    ) -> Result<Coded> {
        let (Job { model, batch, grid }, device) = (job, stream.device());
        let (block_size, row_len) = (job.block_size(), model.axes[0].stride as usize);
        let blocks = values.len().div_ceil(block_size);
        let last_rows = (values.len() - (blocks - 1) * block_size) / row_len;
        let count =
            (blocks - 1) * batch.each as usize + grid.with_rows(last_rows as u64).tiles() as usize;
        let lens = self.lens.room(device, count)?;
        let batch = Batch {
            values: values.ptr(),
            work: self
                .work
                .room(device, count * batch.work_len as usize + WARP as usize)?
                .as_slice()
                .ptr(),
            drafts: self.drafts.room(device, count)?.as_slice().ptr(),
            lens: lens.as_slice().ptr(),
            count: count as u32,
            blocks: blocks as u32,
            last_rows: last_rows as u32,
            ..*batch
        };
        let model = *model;
        // SAFETY: the batch has the whole rows of `values`, and room for each of their tiles.
        unsafe {
            for stage in Stage::all(&[model]) {
                let pick = match (model.scale.map, model.scale.element) {
                    _ if stage.is_spilled => &self.pick_spilled,
                    (Map::LINEAR, FloatType::F32) => &self.pick_f32,
                    (Map::LINEAR, FloatType::F64) => &self.pick_f64,
                    _ => &self.pick,
                };
                let Stage { coarse, fine, .. } = stage;
                let arguments = PickResiduals { model, batch, coarse, fine };
                pick.launch(stream, stage.grid(batch.count), arguments)?;
            }
            let grid =
                warps_grid(device, batch.count, CONTEXTS_LEN, model.tables_len - SLOTS_AT as u32);
            self.code.launch(stream, grid, CodeTiles { model, batch })?;
        }
        let lens = stream.to_host(lens.as_slice())?;
        let spans = (0..values.len())
            .step_by(block_size)
            .map(|at| block_size.min(values.len() - at) as u32);
        let frames = task.frames(spans.zip(lens.chunks(batch.each as usize)))?;
        Ok(Coded { batch, lens, frames })
    }

    /// Fills `out` with the records of the batch that was coded last, and returns their checksums.
    ///
    /// # Safety
    ///
    /// `coded` must be what [`code`](Self::code) has just returned for `job`, and its values must
    /// still be there. `out` must have the length of the records.
    pub(super) unsafe fn assemble(
        &mut self,
        stream: &Stream,
        (job, coded): (&Job, &Coded),
        out: DeviceSliceMut<'_>,
    ) -> Result<Vec<u32>> {
        let (mut places, mut records, mut fronts, mut at) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for (frame, lens) in coded.frames.iter().zip(coded.lens.chunks(coded.batch.each as usize)) {
            let (front_at, front_len) = (fronts.len() as u64, frame.front.len() as u32);
            records.push(Record {
                at,
                seed: frame.seed,
                front_at,
                front_len,
                len: frame.len as u32,
            });
            fronts.extend_from_slice(&frame.front);
            lens.iter().fold(at + u64::from(front_len), |place, &len| {
                places.push(place);
                place + u64::from(len)
            });
            at += frame.len;
        }
        let (model, batch, out) = (job.model, coded.batch, out.as_slice().ptr());
        let checks = self.checks.room(stream.device(), records.len())?;
        let place =
            PlaceTiles { model, batch, places: self.places.hold(stream, &places)?.ptr(), out };
        let seal = SealRecords {
            records: self.records.hold(stream, &records)?.ptr(),
            fronts: self.fronts.hold(stream, &fronts)?.ptr(),
            out,
            checks: checks.as_slice().ptr(),
        };
        // SAFETY: the caller vouches for the batch, and the places follow from its lengths.
        unsafe {
            self.place.launch(stream, Grid::warps(batch.count), place)?;
            self.seal.launch(stream, Grid::new(batch.blocks, WARP * WARP), seal)?;
        }
        stream.to_host(checks.as_slice())
    }
}

impl Job {
    fn block_size(&self) -> usize {
        self.batch.rows as usize * self.model.axes[0].stride as usize
    }

    /// Cuts the array's bytes into batches, each with one block or at most `limit` of workspace.
    pub(super) fn batches(&self, limit: u64) -> impl Iterator<Item = Range<usize>> + use<> {
        let size = self.grid.rows() as usize * self.model.axes[0].stride as usize;
        let most = (limit / (u64::from(self.batch.each) * u64::from(self.batch.work_len))).max(1);
        // A small last batch would leave most of the card idle.
        let blocks = size.div_ceil(self.block_size());
        let len = blocks.div_ceil(blocks.div_ceil(most as usize)) * self.block_size();
        (0..size).step_by(len).map(move |start| start..size.min(start + len))
    }
}

impl Coded {
    /// The bytes of its records.
    pub(super) fn len(&self) -> usize {
        self.frames.iter().map(|frame| frame.len as usize).sum()
    }
}

/// For each table, the code of each token by its byte.
fn codes(coding: &Coding) -> Vec<[Code; 256]> {
    let of_table = |table: &format::Table| {
        let mut codes = [Code::zeroed(); 256];
        for (token, first, count) in table.symbols() {
            codes[usize::from(token as u8)] =
                Code { first: first as u16, count: count as u16, inverse: u32::MAX / count };
        }
        codes
    };
    tables(coding).map(of_table).collect()
}
