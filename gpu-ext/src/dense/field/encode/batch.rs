//! Codes the blocks of a field, as many at a time as the workspace allows.

#![allow(unsafe_code)]

use std::ops::Range;

use apexz::low_level::dense::Kind;
use apexz::low_level::dense::field::{LANE_LIMITS, Task};
use apexz_core::dense::field::FloatType as Element;
use apexz_core::low_level::dense::field::{self as format, Coding};
use bytemuck::{Zeroable, cast_slice};

use super::abi::{
    self, Batch, CODE_IS_LARGE, Code, CodeTiles, Draft, NO_TOKEN, PickResiduals, PlaceTiles,
    Quantiser, STATES_LEN, Window,
};
use crate::cuda::{Grid, Growing, Kernel, WARP};
use crate::dense::field::abi::{CONTEXTS_LEN, Cells, FloatType, Map, Model, SLOTS_AT};
use crate::dense::field::model::{Carver, choices, is_large, tables};
use crate::dense::field::stages::{Stage, warps_grid};
use crate::dense::write::{Block, Framer, Output, Part};
use crate::{Device, DeviceSlice, DeviceSliceMut, Result, Stream};

/// The kernels and their workspace.
#[derive(Debug)]
pub(super) struct Coder {
    pick: Kernel<PickResiduals>,
    pick_short: Kernel<PickResiduals>,
    pick_f32: Kernel<PickResiduals>,
    pick_f64: Kernel<PickResiduals>,
    pick_spilled: Kernel<PickResiduals>,
    code: Kernel<CodeTiles>,
    place: Kernel<PlaceTiles>,
    framer: Framer,
    tables: Growing,
    work: Growing,
    drafts: Growing<Draft>,
    lens: Growing<u32>,
    places: Growing<u64>,
    parts: Growing<Part>,
    fronts: Growing,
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
    /// The original bytes.
    size: usize,
}

impl Coder {
    pub(super) fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            pick: abi::pick_residuals(device)?,
            pick_short: abi::pick_short_residuals(device)?,
            pick_f32: abi::pick_f32_residuals(device)?,
            pick_f64: abi::pick_f64_residuals(device)?,
            pick_spilled: abi::pick_spilled_residuals(device)?,
            code: abi::code_tiles(device)?,
            place: abi::place_tiles(device)?,
            framer: Framer::new(device)?,
            tables: Growing::default(),
            work: Growing::default(),
            drafts: Growing::default(),
            lens: Growing::default(),
            places: Growing::default(),
            parts: Growing::default(),
            fronts: Growing::default(),
        })
    }

    /// Uploads the tables of `task`.
    pub(super) fn begin(&mut self, stream: &Stream, task: &Task<'_>) -> Result<Job> {
        let (parsed, rows) = (task.model(), task.block_rows());
        let mut tables = Vec::from_iter(choices(parsed.coding()));
        tables.extend_from_slice(cast_slice(&codes(parsed.coding())));
        let is_usual = parsed.header().element == Element::F32
            && matches!(parsed.scale().map, format::Map::Linear { .. });
        let model = Model::new(parsed, stream.device(), is_usual);
        let model = Model { tables_len: tables.len() as u32, ..model };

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

    /// Codes the `values` of one of the job's batches.
    pub(super) fn code(
        &mut self,
        stream: &Stream,
        job: &Job,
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
                    _ if stage.cells == Cells::SPILLED => &self.pick_spilled,
                    _ if stage.cells == Cells::SHORT => &self.pick_short,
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
        Ok(Coded { batch, lens: stream.to_host(lens.as_slice())?, size: values.len() })
    }

    /// Writes the records of the batch that was coded last: to their place in `out`, which is for the
    /// whole archive, or else to the output of `task`.
    ///
    /// # Safety
    ///
    /// `coded` must be what [`code`](Self::code) has just returned for `job`, and its values must
    /// still be there.
    pub(super) unsafe fn assemble(
        &mut self,
        stream: &Stream,
        (job, coded): (&Job, &Coded),
        task: &mut Task<'_>,
        out: Option<DeviceSliceMut<'_>>,
    ) -> Result<()> {
        let (model, batch) = (job.model, coded.batch);
        let (blocks, mut fronts) = (coded.lens.chunks(batch.each as usize), Vec::new());
        let front = |lens| {
            let start = fronts.len();
            task.push_front(lens, &mut fronts).map(|()| start..fronts.len())
        };
        let front_places = blocks.clone().map(front).collect::<apexz::Result<Vec<_>>>()?;
        let fronts = self.fronts.hold(stream, &fronts)?;

        let (ledger, host) = task.archive();
        let output = out.map_or(Output::Host(host), Output::Device);
        let mut framing = self.framer.begin(stream, ledger, output);
        let (mut places, mut parts) = (Vec::new(), Vec::new());
        let starts = (0..coded.size).step_by(job.block_size());
        for ((lens, front), start) in blocks.zip(front_places).zip(starts) {
            let (first, tiles_len) = (parts.len() as u32, lens.iter().sum());
            parts.extend([Part::of(fronts.slice(front.clone())), Part::in_place(tiles_len)]);
            let payload = framing.add(Block {
                kind: Kind::Field,
                span: job.block_size().min(coded.size - start) as u32,
                stored: front.len() as u32 + tiles_len,
                parts: first..first + 2,
            })?;
            lens.iter().fold(payload + front.len() as u64, |place, &len| {
                places.push(place);
                place + u64::from(len)
            });
        }
        let (places, parts) =
            (self.places.hold(stream, &places)?, self.parts.hold(stream, &parts)?);
        // SAFETY: the caller vouches for the batch, and the places follow from its lengths.
        unsafe {
            if let Some(out) = framing.origin()? {
                let arguments = PlaceTiles { model, batch, places: places.ptr(), out };
                self.place.launch(stream, Grid::warps(batch.count), arguments)?;
            }
            framing.flush(parts)
        }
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

/// For each table, the code of each token by its byte.
fn codes(coding: &Coding) -> Vec<[Code; 256]> {
    let of_table = |table: &format::Table| {
        let mut codes = [Code::zeroed(); 256];
        // What takes all the slots leaves a state as it is.
        let skipped = (NO_TOKEN as i8, 0, format::TABLE_SLOTS as u32);
        for (token, first, count) in table.symbols().chain([skipped]) {
            let first = first | if is_large(token) { CODE_IS_LARGE } else { 0 };
            codes[usize::from(token as u8)] =
                Code { first: first as u16, count: count as u16, inverse: u32::MAX / count };
        }
        codes
    };
    tables(coding).map(of_table).collect()
}
