//! Turns a checked model into what the kernels read.

use apexz_core::low_level::dense::field::{self as format, Coding, Level, Table, cells};
use apexz_core::low_level::dense::{CHECK_LEN, MAX_BLOCK_SIZE};
use bytemuck::Zeroable;

use super::abi::{
    Axis, CONTEXTS, Filter, FloatType, LEVEL_SLACK, Map, Model, NO_ROLE, Room, STATIC_SHARED_LEN,
    Scale, TIERS, Tap,
};
use crate::Device;

impl Model {
    /// A row of `model` must fit in a block. Its tables are left to the caller.
    pub(super) fn new(model: &format::Model, device: &Device) -> Self {
        let (grid, coding, size) = (model.grid(), model.coding(), model.header().element.size());
        let (mut axes, spanned) = (grid.axes().map(|axis| Axis::new(axis, size)), grid.spanned());
        for (role, &axis) in spanned.iter().enumerate().take(grid.tile_rank()) {
            axes[axis].role = role as u32;
        }
        let filters = coding.filters.0.as_flattened();
        let shared = Self {
            scale: Scale::new(model),
            seed: model.seed(),
            is_wide: model.scale().is_wide().into(),
            has_sloped_ghosts: coding.layout.has_sloped_ghosts.into(),
            longest_body: (model.max_tile_len() - CHECK_LEN) as u32,
            rank: grid.axes().iter().filter(|axis| axis.joins > 0).count().max(1) as u32,
            spanned: spanned.map(|axis| axis as u32),
            size: grid.tile_size().map(|len| len as u32),
            strides: spanned.map(|axis| axes[axis].stride),
            lags: coding.layout.lags.map(u32::from),
            steps: coding.steps.map(u32::from),
            room: Room::new(model, device),
            axes,
            filters: std::array::from_fn(|pass| Filter::new(&filters[pass])),
            ..Self::zeroed()
        };
        let fits =
            |&level: &u32| shared.is_wide == 0 && shared.lattice_len(level) <= shared_room(device);
        Self { first_shared: (0..TIERS as u32).find(fits).unwrap_or(u32::MAX), ..shared }
    }

    /// The slots of a whole tile's tokens.
    pub(super) fn slots(model: &format::Model) -> usize {
        let size = model.grid().tile_size();
        let levels = Level::coarsest(size, model.coding().layout.lags).number;
        size.iter().product::<usize>() + LEVEL_SLACK as usize * (levels + 1)
    }

    /// The points of a whole tile at this level.
    pub(super) fn level_size(&self, number: u32) -> [usize; 3] {
        let spacing = |axis: usize| 1 << number.saturating_sub(self.lags[axis]);
        std::array::from_fn(|axis| self.size[axis].div_ceil(spacing(axis)) as usize)
    }

    /// The bytes of that level's integers, with their ghosts.
    pub(super) fn lattice_len(&self, number: u32) -> u32 {
        cells(self.level_size(number)) as u32 * if self.is_wide == 0 { 4 } else { 8 }
    }
}

impl Axis {
    fn new(axis: format::Axis, value_size: usize) -> Self {
        Self {
            len: axis.len.min(MAX_BLOCK_SIZE.into()) as u32,
            extent: axis.extent as u32,
            stride: axis.stride as u32 * value_size as u32,
            role: NO_ROLE,
        }
    }
}

impl Scale {
    fn new(model: &format::Model) -> Self {
        let format::Scale { map, top, min, max } = model.scale();
        let (map, origin, unit) = match map {
            format::Map::Linear { unit } => (Map::LINEAR, 0, unit),
            format::Map::Log { origin, unit } => (Map::LOG, origin.to_bits(), unit),
            format::Map::Exact { origin } => (Map::EXACT, origin, 0.0),
        };
        Self { top, origin, unit, min, max, map, element: FloatType(model.header().element as u32) }
    }
}

impl Filter {
    fn new(filter: &format::Filter) -> Self {
        let tap =
            |tap: format::Tap| Tap { offset: tap.offset, is_one_sided: tap.is_one_sided.into() };
        Self {
            taps: filter.taps.map(tap),
            weights: filter.weights.map(i32::from),
            context: filter.context.map(tap),
            len: filter.len as u32,
        }
    }
}

/// Hands out a tile's scratch from the front.
#[derive(Default)]
pub(super) struct Carver(pub(super) u32);

impl Carver {
    /// Returns where `len` bytes start. Each array has its own sectors of the cache.
    pub(super) fn take(&mut self, len: usize) -> u32 {
        let start = self.0;
        self.0 += len.next_multiple_of(32) as u32;
        start
    }
}

impl Room {
    fn new(model: &format::Model, device: &Device) -> Self {
        let (size, slots) = (model.grid().tile_size(), Model::slots(model));
        let word_size = if model.scale().is_wide() { 8 } else { 4 };
        let lattice_len = model.grid().cells() * word_size;
        let is_spilled = model.scale().is_wide() || lattice_len > shared_room(device) as usize;
        let (mut room, mask_len) = (Carver::default(), size.iter().product::<usize>() / 8 + 8);
        room.take(size.iter().map(|&len| if len > 1 { len + len % 2 } else { 1 }).product());
        Self {
            tokens: room.take(slots),
            exceptions: room.take(mask_len),
            signs: room.take(mask_len),
            residuals: room.take(slots * word_size),
            spilled: room.take(if is_spilled { lattice_len } else { 0 }),
            len: room.0,
        }
    }
}

/// For each pass, the table that each context leads to.
pub(super) fn choices(coding: &Coding) -> impl Iterator<Item = u8> {
    coding.choices.0.as_flattened().iter().flat_map(|choice| {
        let thresholds = &choice.thresholds[..choice.len];
        let reached = |context| thresholds.partition_point(|&it| usize::from(it) <= context);
        (0..CONTEXTS).map(move |context| choice.first + reached(context) as u8)
    })
}

/// The tables from number 0 on.
pub(super) fn tables(coding: &Coding) -> impl Iterator<Item = &Table> {
    [&Table::CERTAIN].into_iter().chain(&coding.tables[..coding.table_count])
}

/// For each slot of each table: its token's frequency in bits 0-11, its place among that token's
/// slots in bits 12-23, and the token in bits 24-31.
pub(super) fn slots(coding: &Coding) -> impl Iterator<Item = u32> {
    tables(coding).flat_map(Table::symbols).flat_map(|(token, _, count)| {
        (0..count).map(move |place| count | place << 12 | u32::from(token as u8) << 24)
    })
}

/// The most dynamic shared memory that a kernel of this kind asks for.
pub(super) fn shared_room(device: &Device) -> u32 {
    device.max_shared_memory() - STATIC_SHARED_LEN
}
