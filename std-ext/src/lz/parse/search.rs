//! How to look for matches, and what a parser is given.

use super::table::TableSize;
use super::text::Text;
use crate::lz::prices::TimePrices;
use crate::lz::simd::Unit;
use crate::lz::write::Writer;

/// Which parser runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strategy {
    /// Has one table.
    Greedy,
    /// The same at only some positions, which suits long matches.
    Sparse,
    /// Has two tables.
    Lazy,
    /// Has up to three tables.
    Sweep,
    Optimal,
}

/// How to look for matches.
#[derive(Clone, Debug)]
pub(crate) struct Search {
    pub(crate) strategy: Strategy,
    /// The hash tables, shortest string first.
    pub(crate) tables: Vec<TableSize>,
    pub(crate) min_len: usize,
    pub(crate) max_distance: usize,
    /// After each 2 to this power unmatched bytes, the search gets sparser.
    pub(crate) skip_shift: u32,
    pub(crate) time: TimePrices,
    /// Whether literal bases and their line ends will be stored in two bits each.
    pub(crate) is_packed: bool,
}

/// A match that is too short is measured anew at each of its positions, so the time for a byte grows
/// with the shortest match. One of this length is always taken.
const LONG_ENOUGH: usize = 256;

impl Search {
    /// Sets the shortest match, and fits the tables to it.
    pub(crate) fn require(&mut self, min_len: usize) {
        // A longer string than this is missed too often when it is the only one.
        let len = min_len.min(16) as u32;
        if min_len < self.min_len {
            self.tables[0].len = self.tables[0].len.min(len);
        } else if self.strategy != Strategy::Sparse {
            self.tables.iter_mut().for_each(|table| table.len = table.len.max(len));
            self.tables.reverse();
            self.tables.dedup_by_key(|table| table.len);
            self.tables.reverse();
        }
        self.min_len = min_len.min(LONG_ENOUGH);
    }
}

pub(super) trait ParseBlock {
    /// `slots` are zeros, as many as the tables of `search` have.
    fn parse<U: Unit, W: Writer>(
        text: Text<'_, U>,
        search: &Search,
        slots: &mut [u32],
        writer: &mut W,
    );
}
