//! The first slots of each table, in a form that fits in registers.
//!
//! Looking up a slot for each lane takes longer than all else in a round. Small tokens are common
//! and have the first slots, so a kernel finds them by comparing with where each magnitude starts.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]

use crate::dense::field::token::{TABLE_BITS, TABLE_SLOTS, Table};

/// The most magnitudes that are searched.
pub(super) const MAX_DEPTH: usize = 28;
/// The bits that a slot leaves of 16. They hold a magnitude.
pub(super) const TAG_BITS: u32 = 16 - TABLE_BITS;
/// Stands for the magnitudes that a table lacks.
const NO_MAGNITUDE: u16 = (1 << TAG_BITS) - 1;

/// Each array is indexed by the number of a table.
pub(super) struct Search {
    /// The frequencies of the tokens 0 and 1.
    pub(super) commonest: [[u32; 16]; 2],
    /// Its highest bit is set if larger tokens are too common to hope for none.
    pub(super) is_loud: [u8; 16],
    /// How many magnitudes to search. It is above [`MAX_DEPTH`] if that would often be in vain.
    pub(super) depths: [u8; 16],
    /// For each magnitude from 1 on: its first slot in the high bits, less itself.
    ///
    /// Subtract these from a slot in the high bits. The least difference has the slot's magnitude in
    /// its low bits, and its place among the slots of that in the high. The greatest has wrapped, and
    /// so tells where the next magnitude starts.
    pub(super) starts: [[u16; 16]; MAX_DEPTH],
}

impl Search {
    pub(super) fn new(tables: &[Table]) -> Self {
        let (commonest, starts) = ([[0; 16]; 2], [[0; 16]; MAX_DEPTH]);
        let mut search = Self { commonest, is_loud: [0; 16], depths: [0; 16], starts };
        for (i, Table(counts)) in [&Table::CERTAIN].into_iter().chain(tables).enumerate() {
            [search.commonest[0][i], search.commonest[1][i]] = [counts[0].into(), counts[1].into()];
            search.is_loud[i] =
                if usize::from(counts[2]) > TABLE_SLOTS / 256 { u8::MAX } else { 0 };
            let mut start = counts[0];
            for (magnitude, starts) in (1..).zip(&mut search.starts) {
                let count = counts[usize::from(magnitude)];
                let tag = if count > 0 { magnitude } else { NO_MAGNITUDE };
                starts[i] = (start << TAG_BITS).wrapping_sub(tag);
                start += 2 * count;
            }
            // The rare magnitudes all have one slot, however rare they are.
            let last_common = counts[..MAX_DEPTH].iter().rposition(|&count| count > 1).unwrap_or(0);
            let is_in_vain = usize::from(counts[MAX_DEPTH]) > TABLE_SLOTS / 256;
            search.depths[i] = (last_common + 2).min(MAX_DEPTH) as u8 + u8::from(is_in_vain);
        }
        search
    }
}
