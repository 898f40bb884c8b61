//! The class of each symbol, from its column in its record.

use super::limits::{COLUMNS, lane_len};
use super::tables::Coding;
use super::wide::{self, MARGIN};
use crate::entropy::rans::LANES;

/// A byte for each column, and a margin.
pub type ByColumn = [u8; COLUMNS + MARGIN];

/// Writes a byte for each symbol of a track, record by record.
pub struct Classes<'a> {
    by_column: &'a ByColumn,
    out: &'a mut [u8],
    /// 1 for pairs.
    shift: usize,
    /// The track's values, and those that records have taken.
    len: usize,
    taken: usize,
}

impl<'a> Classes<'a> {
    /// For a coded track of `len` values. `out` holds its lanes and a margin.
    #[inline]
    pub fn new(coding: Coding, len: usize, by_column: &'a ByColumn, out: &'a mut [u8]) -> Self {
        Self { by_column, out, shift: usize::from(coding == Coding::Pairs), len, taken: 0 }
    }

    #[inline]
    fn symbols(&self) -> usize {
        (self.taken + self.shift) >> self.shift
    }

    /// Adds a record of `length` values, of which the first `hidden` are not in the track.
    #[inline(always)]
    pub fn push(&mut self, length: usize, hidden: usize) {
        let (start, column) = (self.symbols(), COLUMNS.min(hidden >> self.shift));
        self.taken += (length - hidden).min(self.len - self.taken);
        let end = self.symbols();
        let own = (end - start).min(COLUMNS - column);
        wide::copy::<MARGIN>(self.by_column, column, self.out, start, own);
        if start + own < end {
            self.out[start + own..end].fill(self.by_column[COLUMNS - 1]);
        }
    }

    /// Gives the padding 0, and says whether the records took every value.
    #[inline]
    pub fn finish(self) -> bool {
        let end = self.symbols();
        self.out[end..LANES * lane_len(end)].fill(0);
        self.taken == self.len
    }
}
