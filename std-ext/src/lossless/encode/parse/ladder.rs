//! The match finder of the priced parsers: hash tables for strings of several lengths.
//!
//! The matches worth pricing are the nearest one of each length, and each table holds just that.
//! Unlike a chain or a tree, a table answers with no branch and no dependent load, so a whole
//! stretch is searched at once and its cache misses overlap.

use std::ops::Range;

use super::table::{Rung, Table};
use super::text::Text;
use crate::lossless::encode::simd::{Unit, WIDTH};

/// The most positions that are searched at once.
pub(super) const STRETCH: usize = 1024;

/// For each position of a stretch, the distance to an earlier one that may match. Where a table
/// knows of none, it is the distance to the start of the block.
pub(super) type Distances = [u32; STRETCH];

/// What a ladder is built in.
#[derive(Default)]
pub(super) struct Memory {
    tables: Vec<Vec<u32>>,
    distances: Vec<Distances>,
}

pub(super) struct Ladder<'a> {
    tables: Vec<Table<'a>>,
    /// What each rung found in the last stretch.
    pub(super) distances: &'a mut [Distances],
}

impl<'a> Ladder<'a> {
    /// An empty ladder for a block of `len` bytes.
    pub(super) fn new(rungs: &[Rung], len: usize, memory: &'a mut Memory) -> Self {
        memory.tables.resize(memory.tables.len().max(rungs.len()), Vec::new());
        memory.distances.resize(rungs.len(), [0; STRETCH]);
        let tables = rungs.iter().zip(&mut memory.tables);
        let tables = tables.map(|(&rung, slots)| Table::new(rung, len, slots)).collect();
        Self { tables, distances: &mut memory.distances }
    }

    /// Fills `distances` for `stretch`, which starts at `min_distance` or later.
    #[inline(always)]
    pub(super) fn search<U: Unit>(
        &mut self,
        text: Text<'_, U>,
        stretch: Range<usize>,
        min_distance: usize,
    ) {
        for (table, distances) in self.tables.iter_mut().zip(&mut *self.distances) {
            let (table, distances) = (table.reborrow(), &mut distances[..stretch.len()]);
            #[allow(clippy::if_same_then_else, reason = "each arm is compiled for its own case")]
            if table.is_narrow() {
                search_rung(table, text, stretch.start, min_distance, distances);
            } else {
                search_rung(table, text, stretch.start, min_distance, distances);
            }
        }
    }
}

#[inline(always)]
fn search_rung<U: Unit>(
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
