//! Decodes tiles: one kernel reads their tokens, and another makes values of those.

#![allow(unsafe_code)]

use apexz::low_level::memory;
use apexz_core::dense::Rule as Spec;
use apexz_core::low_level::dense::Kind;
use apexz_core::low_level::dense::field::{self as format, MAX_MODEL_LEN};
use bytemuck::Zeroable;

use super::abi::{
    self, Cells, GrowTiles, Model, ReadTiles, SLOTS_AT, Summary, TOKEN_WARPS, Tiles,
    WARP_SHARED_LEN,
};
use super::model::{choices, shared_room, slots};
use super::stages::{Stage, warps_grid};
use crate::call::launch::{Call, MAX_GRID};
use crate::cuda::Kernel;
use crate::dense::abi::{Blocks, Checks, code};
use crate::dense::kind::KindDecoder;
use crate::dense::shared::SharedRecords;
use crate::{Device, DeviceBuffer, Error, Result, Stream};

/// Models and their tables, on their way to the card.
#[derive(Default)]
pub(super) struct Models {
    all: Vec<Model>,
    tables: Vec<u8>,
}

impl Models {
    /// Adds `model`, a row of which must fit in a block. Returns the scratch for one of its tiles.
    pub(super) fn add(&mut self, model: &format::Model, device: &Device) -> Result<u64> {
        let mut tables = Vec::from_iter(choices(model.coding()));
        tables.extend(slots(model.coding()).flat_map(u32::to_le_bytes));
        let (tables_at, tables_len) = (self.tables.len() as u64, tables.len() as u32);
        let model = Model { tables_at, tables_len, ..Model::new(model, device, true) };
        memory::extend(&mut self.tables, &tables)?;
        memory::extend(&mut self.all, &[model])?;
        Ok(model.room.len.into())
    }

    fn add_broken(&mut self, rule: Spec) -> Result<()> {
        Ok(memory::extend(&mut self.all, &[Model { broken: code(rule), ..Model::zeroed() }])?)
    }

    fn byte_len(&self) -> u64 {
        (size_of_val(&self.all[..]) + self.tables.len()) as u64
    }
}

/// The kernels, and the models that they decode with.
#[derive(Debug)]
pub(super) struct TileDecoder {
    models: DeviceBuffer<Model>,
    tables: DeviceBuffer,
    staged_len: u32,
    stages: Vec<Stage>,
    read: Kernel<ReadTiles>,
    grow_short: Kernel<GrowTiles>,
    grow: Kernel<GrowTiles>,
    grow_spilled: Kernel<GrowTiles>,
}

impl TileDecoder {
    pub(super) fn new(stream: &Stream, Models { all, tables }: &Models) -> Result<Self> {
        let device = stream.device();
        let lens = all.iter().map(|model| model.tables_len.saturating_sub(SLOTS_AT as u32));
        // Half of the warps may give way to the tables.
        let room = shared_room(device).saturating_sub(TOKEN_WARPS / 2 * WARP_SHARED_LEN);
        Ok(Self {
            models: stream.to_device(all)?,
            tables: stream.to_device(tables)?,
            staged_len: lens.filter(|&len| len <= room).max().unwrap_or(0),
            stages: Stage::all(all).collect(),
            read: abi::read_tiles(device)?,
            grow_short: abi::grow_short_tiles(device)?,
            grow: abi::grow_tiles(device)?,
            grow_spilled: abi::grow_spilled_tiles(device)?,
        })
    }

    /// Queues the jobs of `tiles`, whose models and tables are filled in here.
    ///
    /// # Safety
    ///
    /// `blocks` must point to the file's bytes, and `tiles` to its output. Each slot must have room
    /// for its summaries, and for the arrays of all the tiles that it can have.
    pub(super) unsafe fn launch(
        &self,
        call: &Call<'_>,
        blocks: Blocks,
        tiles: Tiles,
    ) -> Result<()> {
        let (models, tables) = (self.models.as_slice().ptr(), self.tables.as_slice().ptr());
        let tiles = Tiles { models, tables, model_count: self.models.len() as u32, ..tiles };
        let (stream, staged_len) = (call.stream, self.staged_len);
        let grid = warps_grid(stream.device(), tiles.count, WARP_SHARED_LEN, staged_len);
        // SAFETY: the caller vouches for the buffers, and the stages were made for these models.
        unsafe {
            let status = call.status();
            self.read.launch(stream, grid, ReadTiles { blocks, tiles, staged_len, status })?;
            self.stages.iter().try_for_each(|stage| {
                let Stage { coarse, fine, cells, .. } = *stage;
                let grow = match cells {
                    Cells::SHORT => &self.grow_short,
                    Cells::NARROW => &self.grow,
                    _ => &self.grow_spilled,
                };
                grow.launch(stream, stage.grid(tiles.count), GrowTiles { tiles, coarse, fine })
            })
        }
    }
}

/// Decodes whole blocks.
#[derive(Debug)]
pub(in crate::dense) struct Decoder {
    tiles: TileDecoder,
    /// The most tiles of a block, and the most scratch for their arrays.
    each: u32,
    arrays_len: u64,
}

impl Decoder {
    /// Builds each model for blocks of up to `block_size`. A bad one fails only those that name it.
    pub(in crate::dense) fn new(
        stream: &Stream,
        shared: &SharedRecords<'_>,
        block_size: u32,
    ) -> Result<Self> {
        let (mut models, mut each, mut arrays_len) = (Models::default(), 1, 0);
        shared.for_each(Kind::Field, MAX_MODEL_LEN, |stored| {
            let parsed = stored.ok_or(Spec::C8).and_then(format::Model::parse);
            match parsed.and_then(|model| Ok((most_tiles(&model, block_size)?, model))) {
                Ok((tiles, model)) => {
                    let tile_len = models.add(&model, stream.device())?;
                    (each, arrays_len) = (each.max(tiles), arrays_len.max(tiles * tile_len));
                }
                Err(rule) => models.add_broken(rule)?,
            }
            shared.check_memory(models.byte_len())
        })?;
        let decoder =
            Self { tiles: TileDecoder::new(stream, &models)?, each: each as u32, arrays_len };
        Ok(decoder)
    }
}

/// The tiles of the largest block of up to `block_size` bytes that `model` can have.
fn most_tiles(model: &format::Model, block_size: u32) -> Result<u64, Spec> {
    let (grid, values) = (model.grid(), block_size as usize / model.header().element.size());
    let rows = grid.rows().min(values as u64 / grid.row_len());
    Spec::V8.require(rows > 0).map(|()| grid.with_rows(rows).tiles())
}

impl KindDecoder for Decoder {
    fn work_len(&self, _: u32) -> u64 {
        u64::from(self.each) * size_of::<Summary>() as u64 + self.arrays_len
    }

    unsafe fn launch(&self, call: &Call<'_>, blocks: Blocks, _: &mut Option<Checks>) -> Result<()> {
        let Blocks { selection, out, work, work_len, .. } = blocks;
        let count = u64::from(selection.count) * u64::from(self.each);
        if count > MAX_GRID {
            return Err(Error::invalid("the call has too many tiles for a GPU"));
        }
        let out_len = match selection.list.address() {
            0 => blocks.end - blocks.start,
            _ => u64::from(selection.count) * u64::from(blocks.block_size),
        };
        // As on the CPU, a block's tiles are checked even if its record is not.
        let (count, each, verifies) = (count as u32, self.each, 1);
        let tiles =
            Tiles { out, out_len, work, work_len, count, each, verifies, ..Tiles::zeroed() };
        // SAFETY: the caller vouches for the blocks, each of which has `work_len`.
        unsafe { self.tiles.launch(call, blocks, tiles) }
    }
}
