//! Turns the values of a track into runs, and ranks or symbols.

use apexz_core::low_level::dense::reads::{ByColumn, Classes, Coding, MARGIN, lane_len};
use apexz_core::low_level::rans::LANES;

use super::model::{Alphabet, FOREIGN};
use super::parse::Columns;
use super::ranks;
use crate::Isa;
use crate::entropy::{push_leb, push_list};

/// One track of one block.
#[derive(Default)]
pub(super) struct Track {
    len: usize,
    /// The gaps, sizes and bytes of the runs.
    runs: [Vec<u32>; 3],
    /// The symbols of each lane, then a margin. For a packed track, the stored ranks.
    pub(super) symbols: Vec<u8>,
    /// Likewise, a byte for the column of each symbol.
    pub(super) classes: Vec<u8>,
    pub(super) lane_len: usize,
}

impl Track {
    /// Takes the `values` of a track.
    pub(super) fn split(&mut self, isa: Isa, alphabet: &Alphabet, values: &[u8]) {
        self.len = values.len();
        self.lane_len = lane_len(values.len().div_ceil(alphabet.coding.width().max(1)));
        self.symbols.resize(LANES * self.lane_len * alphabet.coding.width().max(1) + MARGIN, 0);
        let (ranks, padding) = self.symbols.split_at_mut(values.len());
        padding.fill(0);
        self.runs.iter_mut().for_each(Vec::clear);
        if ranks::look_up(isa, &alphabet.ranks, values, ranks) {
            find_runs(values, ranks, &mut self.runs);
        }
        match alphabet.coding {
            Coding::Singles => {}
            Coding::Pairs => ranks::join(isa, &mut self.symbols, alphabet.letters.len() as u8),
            Coding::Packed => {
                ranks::join(isa, &mut self.symbols, 4);
                ranks::join(isa, &mut self.symbols, 16);
                self.symbols.truncate(values.len().div_ceil(4));
            }
        }
    }

    /// Gives each symbol of coded track `number` of `columns` the byte for its column.
    pub(super) fn classify(
        &mut self,
        columns: &Columns,
        number: usize,
        coding: Coding,
        by_column: &ByColumn,
    ) {
        self.classes.resize(LANES * self.lane_len + MARGIN, 0);
        let mut classes = Classes::new(coding, self.len, by_column, &mut self.classes);
        classes.push(columns.first.shape.length, columns.hidden(number));
        columns.lengths.iter().for_each(|&length| classes.push(length as usize, 0));
        let is_whole = classes.finish();
        debug_assert!(is_whole, "the values come from these records");
    }

    pub(super) fn run_count(&self) -> usize {
        self.runs[0].len()
    }

    /// Appends all but the symbols.
    pub(super) fn write(&self, coding: Coding, out: &mut Vec<u8>) {
        push_leb(out, self.len as u32);
        push_leb(out, self.run_count() as u32);
        if self.run_count() > 0 {
            self.runs.iter().for_each(|list| push_list(out, list));
        }
        if coding == Coding::Packed {
            out.extend_from_slice(&self.symbols);
        }
    }
}

/// Notes the runs of the values whose rank is foreign, and gives those the commonest rank.
fn find_runs(values: &[u8], ranks: &mut [u8], [gaps, sizes, bytes]: &mut [Vec<u32>; 3]) {
    let mut end = 0;
    while let Some(gap) = memchr::memchr(FOREIGN, &ranks[end..]) {
        let start = end + gap;
        let size = values[start..].iter().take_while(|&&value| value == values[start]).count();
        end = start + size;
        ranks[start..end].fill(0);
        gaps.push(gap as u32);
        sizes.push(size as u32);
        bytes.push(values[start].into());
    }
}
