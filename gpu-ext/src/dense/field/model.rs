//! Turns a checked model into what the kernels read.

use apexz_core::low_level::dense::field::{self as format, Coding, Level, Table, cells};
use apexz_core::low_level::dense::{CHECK_LEN, MAX_BLOCK_SIZE};
use bytemuck::Zeroable;

use super::abi::{
    Axis, Cells, DIRECT, ESCAPE, Filter, FloatType, GROUP, LEVEL_SLACK, Map, Model, NO_CONTEXT,
    NO_ROLE, Room, SLOT_COUNT_AT, SLOT_IS_LARGE, STATIC_SHARED_LEN, Scale, TIERS, Tap,
};
use crate::Device;

impl Model {
    /// A row of `model` must fit in a block. Its tables are left to the caller, who says whether it
    /// has a kernel for short cells.
    pub(super) fn new(model: &format::Model, device: &Device, takes_short: bool) -> Self {
        let (grid, coding, size) = (model.grid(), model.coding(), model.header().element.size());
        let (mut axes, spanned) = (grid.axes().map(|axis| Axis::new(axis, size)), grid.spanned());
        for (role, &axis) in spanned.iter().enumerate().take(grid.tile_rank()) {
            axes[axis].role = role as u32;
        }
        let filters = coding.filters.0.as_flattened();
        let mut own = Self {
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
            shared_cells: Cells::NARROW,
            axes,
            filters: std::array::from_fn(|pass| Filter::new(&filters[pass])),
            ..Self::zeroed()
        };
        let fits =
            |own: &Self, level| own.is_wide == 0 && own.lattice_len(level) <= shared_room(device);
        let short = Self { shared_cells: Cells::SHORT, ..own };
        // Sloped ghosts leave the range of the integers, and all levels must have the same width.
        if takes_short
            && own.scale.top <= i16::MAX.into()
            && own.has_sloped_ghosts == 0
            && fits(&short, 0)
        {
            own = short;
        }
        own.first_shared = (0..TIERS as u32).find(|&level| fits(&own, level)).unwrap_or(u32::MAX);
        Self { room: Room::new(&own, Self::slots(model)), ..own }
    }

    /// How the integers of a level are kept.
    pub(super) fn cells(&self, number: u32) -> Cells {
        if number < self.first_shared { Cells::SPILLED } else { self.shared_cells }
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
        let cell_size = if self.shared_cells == Cells::SHORT { 2 } else { self.word_size() };
        (cells(self.level_size(number)) as usize * cell_size) as u32
    }

    /// The bytes of that level's activities, as `activities.cuh` lays them out.
    fn activities_len(&self, number: u32) -> usize {
        let [x, y, z] = self.level_size(number);
        let rows = |len: usize| if len > 1 { len + len % 2 } else { 1 };
        x.min(2) * (x / 2 + 3).next_multiple_of(GROUP) * rows(y) * rows(z)
    }

    fn word_size(&self) -> usize {
        if self.is_wide == 0 { 4 } else { 8 }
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
    fn new(model: &Model, slots: usize) -> Self {
        let mask_len = model.level_size(0).iter().product::<usize>() / 8 + 8;
        let spilled_len = if model.first_shared > 0 { model.lattice_len(0) } else { 0 };
        let mut room = Carver::default();
        room.take(model.activities_len(0));
        Self {
            odd_activities: room.take(model.activities_len(1)),
            tokens: room.take(slots),
            exceptions: room.take(mask_len),
            signs: room.take(mask_len),
            residuals: room.take(slots * model.word_size()),
            spilled: room.take(spilled_len as usize),
            len: room.0,
        }
    }
}

/// For each pass, the table that each context leads to.
pub(super) fn choices(coding: &Coding) -> impl Iterator<Item = u8> {
    coding.choices.0.as_flattened().iter().flat_map(|choice| {
        let thresholds = &choice.thresholds[..choice.len];
        let reached = |context| thresholds.partition_point(|&it| usize::from(it) <= context);
        (0..NO_CONTEXT as usize)
            .map(move |context| choice.first + reached(context) as u8)
            .chain([0])
    })
}

/// The tables from number 0 on.
pub(super) fn tables(coding: &Coding) -> impl Iterator<Item = &Table> {
    [&Table::CERTAIN].into_iter().chain(&coding.tables[..coding.table_count])
}

/// Whether `token` has extra bits.
pub(super) fn is_large(token: i8) -> bool {
    (DIRECT..=ESCAPE).contains(&i32::from(token).abs())
}

/// Each slot of each table.
pub(super) fn slots(coding: &Coding) -> impl Iterator<Item = u32> {
    tables(coding).flat_map(Table::symbols).flat_map(|(token, _, count)| {
        let mark = if is_large(token) { SLOT_IS_LARGE } else { 0 };
        let shared = u32::from(token as u8) | mark | count << SLOT_COUNT_AT;
        (0..count).map(move |place| shared | place << 8)
    })
}

/// The most dynamic shared memory that a kernel of this kind asks for.
pub(super) fn shared_room(device: &Device) -> u32 {
    device.max_shared_memory() - STATIC_SHARED_LEN
}
