//! The match finder of the priced parsers: hash tables for strings of several lengths.
//!
//! The matches worth pricing are the nearest one of each length, and each table holds just that.
//! Unlike a chain or a tree, a table answers with no branch and no dependent load, so a whole
//! stretch is searched at once and its cache misses overlap.

use std::ops::Range;

use super::table::{Table, TableSize};
use super::text::Text;
use crate::lz::simd::{Unit, WIDTH};

/// The most positions that are searched at once.
pub(super) const STRETCH: usize = 1024;

/// For each position of a stretch, the distance to an earlier one that may match. Where a table
/// knows of none, it is the distance to the start of the block.
pub(super) type Distances = [u32; STRETCH];

pub(super) struct MatchFinder<'a> {
    tables: Vec<Table<'a>>,
    /// What each table found in the last stretch.
    pub(super) distances: Vec<Distances>,
}

impl<'a> MatchFinder<'a> {
    /// Empty tables for a block of `len` bytes. `slots` has [`TableSize::slots`] zeros for each.
    pub(super) fn new(sizes: &[TableSize], len: usize, mut slots: &'a mut [u32]) -> Self {
        let table = |&size: &TableSize| {
            let slots = slots.split_off_mut(..size.slots(len)).expect("room for each table");
            Table::new(size, len, slots)
        };
        Self {
            tables: sizes.iter().map(table).collect(),
            distances: vec![[0; STRETCH]; sizes.len()],
        }
    }

    /// Fills `distances` for `stretch`, which starts at `min_distance` or later.
    #[inline(always)]
    pub(super) fn search<U: Unit>(
        &mut self,
        text: Text<'_, U>,
        stretch: Range<usize>,
        min_distance: usize,
    ) {
        for (table, distances) in self.tables.iter_mut().zip(&mut self.distances) {
            let (table, distances) = (table.reborrow(), &mut distances[..stretch.len()]);
            #[allow(clippy::if_same_then_else, reason = "each arm is compiled for its own case")]
            if table.is_narrow() {
                search_table(table, text, stretch.start, min_distance, distances);
            } else {
                search_table(table, text, stretch.start, min_distance, distances);
            }
        }
    }
}

#[inline(always)]
fn search_table<U: Unit>(
    mut table: Table<'_>,
    text: Text<'_, U>,
    start: usize,
    min_distance: usize,
    distances: &mut [u32],
) {
    let bytes = &text.bytes[start..][..distances.len() + WIDTH - 1];
    for ((distance, window), at) in distances.iter_mut().zip(bytes.array_windows()).zip(start..) {
        *distance = if min_distance == 1 {
            table.exchange(window, at)
        } else {
            // A position enters the table only once it is far enough behind to be of use.
            table.insert(text.window(at - min_distance), at - min_distance);
            table.find(window, at)
        };
    }
    for (i, distance) in distances.iter_mut().enumerate() {
        *distance = (*distance).min(start as u32 + i as u32);
    }
}
