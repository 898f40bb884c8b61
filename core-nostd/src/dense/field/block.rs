//! A block of a field: its index, and its tiles (`spec/apz-field.md`, section 3).

use core::ops::Range;

use super::level::MAX_CELLS;
use super::model::{MAX_MODEL_LEN, Model};
use super::symbols::{self, SLOTS_LEN};
use super::tile::{TileDecoder, tile_work_len};
use super::token::Table;
use crate::Isa;
use crate::bytes::{put, u32_at};
use crate::dense::Rule;
use crate::dense::container::record::CHECK_LEN;

/// The scratch for the built tables.
pub const TABLES_LEN: usize = SLOTS_LEN;
/// The scratch of a reader of blocks for the model: its tables, its length and its stored form.
pub const MODEL_LEN: usize = TABLES_LEN + 4 + MAX_MODEL_LEN;
/// The scratch for the tiles of any model.
pub const WORK_LEN: usize = tile_work_len(MAX_CELLS, 8, 8);

/// The index at the front of a block: for each tile, where it ends.
#[derive(Clone, Copy, Debug)]
pub struct TileIndex {
    tiles: u64,
    width: u64,
    /// The bytes of the block.
    len: u64,
}

impl TileIndex {
    /// The bytes of each entry in a block of `len` bytes.
    pub fn width(len: u64) -> usize {
        len.max(1).ilog2() as usize / 8 + 1
    }

    /// The index of a block of `len` bytes with so many `tiles`.
    pub fn new(tiles: u64, len: u64) -> Result<Self, Rule> {
        let width = Self::width(len) as u64;
        Rule::V9.require(tiles * width <= len).map(|()| Self { tiles, width, len })
    }

    /// The part of the block that says where this tile lies.
    pub fn entries(&self, tile: u64) -> Range<u64> {
        tile.saturating_sub(1) * self.width..(tile + 1) * self.width
    }

    /// Where this tile lies in the block, given its [`entries`](Self::entries).
    pub fn place(&self, tile: u64, entries: &[u8]) -> Result<Range<u64>, Rule> {
        let number = |bytes: &[u8]| bytes.iter().rfold(0, |it, &byte| it << 8 | u64::from(byte));
        let (before, own) = entries.split_at(entries.len() - self.width as usize);
        let (first, end) = (self.tiles * self.width, number(own));
        let start = if tile == 0 { first } else { number(before) };
        let is_inside = first <= start && start + (CHECK_LEN as u64) < end && end <= self.len;
        Rule::V9.require(is_inside && (tile + 1 < self.tiles || end == self.len))?;
        Ok(start..end)
    }
}

impl Model {
    /// Builds the tables in `out`, which has [`TABLES_LEN`] bytes from a cache line on.
    pub fn build_tables(&self, out: &mut [u8]) {
        symbols::build(self.tables(), out);
    }

    /// Those that the model stores, from table 1 on.
    pub(super) fn tables(&self) -> &[Table] {
        &self.coding().tables[..self.coding().table_count]
    }

    /// The most bytes of a stored tile: those of a whole one that is raw.
    pub fn max_tile_len(&self) -> usize {
        let values: usize = self.grid().tile_size().iter().product();
        1 + values * self.header().element.size() + CHECK_LEN
    }

    /// The body of the `stored` tile with this `number`, and whether it matches its checksum.
    pub fn split_tile<'a>(&self, isa: Isa, number: u64, stored: &'a [u8]) -> (&'a [u8], bool) {
        let body = &stored[..stored.len() - CHECK_LEN];
        (body, self.tile_check(isa, number, body) == u32_at(stored, body.len()))
    }
}

/// Fills `model`, which has [`MODEL_LEN`] bytes, from a `stored` one.
#[inline(never)] // The npm package splits its modules here.
pub fn load(stored: &[u8], model: &mut [u8]) -> Result<(), Rule> {
    Model::parse(stored)?.build_tables(model);
    put(model, TABLES_LEN, (stored.len() as u32).to_le_bytes());
    model[TABLES_LEN + 4..][..stored.len()].copy_from_slice(stored);
    Ok(())
}

/// Decodes at least `out[wanted]`, where `out` is the whole block.
#[inline(never)] // Keeps the model off the stack frame that other kinds use too.
pub fn decode(
    isa: Isa,
    loaded: &[u8],
    block: &[u8],
    work: &mut [u8],
    out: &mut [u8],
    wanted: Range<usize>,
) -> Result<(), Rule> {
    let model = Model::parse(&loaded[TABLES_LEN + 4..][..u32_at(loaded, TABLES_LEN) as usize])?;
    let (grid, element) = (model.block_grid(out.len() as u64)?, model.header().element);
    let index = TileIndex::new(grid.tiles(), block.len() as u64)?;
    let wanted = (wanted.start / element.size()) as u64..wanted.end.div_ceil(element.size()) as u64;
    let part = |range: Range<u64>| &block[range.start as usize..range.end as usize];
    let mut decoder = TileDecoder::new(isa, &model, loaded, work);
    for number in 0..grid.tiles() {
        let tile = grid.tile(number);
        if tile.meets(wanted.clone()) {
            let stored = part(index.place(number, part(index.entries(number)))?);
            let (body, is_intact) = model.split_tile(isa, number, stored);
            Rule::V9.require(is_intact && stored.len() <= model.max_tile_len())?;
            decoder.decode_into(&tile, body, out)?;
        }
    }
    Ok(())
}
