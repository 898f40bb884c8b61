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

/// The tokens from −3 to 3.
pub(super) const FEW: usize = 7;
pub(super) const TOKEN_SHIFT: i32 = TABLE_BITS as i32 + 1;
pub(super) const PLACE_SHIFT: i32 = 32 - TABLE_BITS as i32;

/// Each array is indexed by the number of a table.
pub(super) struct Search {
    /// For each of the first tokens: its first slot in the high bits, less its frequency and itself.
    ///
    /// Subtract these from a slot in the high bits. The least difference has the slot's place among
    /// its token's from [`PLACE_SHIFT`] on, the token from [`TOKEN_SHIFT`] on, and the frequency
    /// below. If the place is not below that, the slot belongs to a later token.
    pub(super) commonest: [[u32; 16]; FEW],
    /// The frequency of the token 0.
    pub(super) zeros: [u32; 16],
    /// How many of `commonest` mostly have the slot: 1, 3, all, or one more if they seldom have it.
    pub(super) needs: [u8; 16],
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
        let (commonest, starts) = ([[0; 16]; FEW], [[0; 16]; MAX_DEPTH]);
        let mut search =
            Self { commonest, zeros: [0; 16], needs: [0; 16], depths: [0; 16], starts };
        for (i, table @ Table(counts)) in [&Table::CERTAIN].into_iter().chain(tables).enumerate() {
            // A table that has fewer tokens repeats them.
            for (entries, (token, first, count)) in
                search.commonest.iter_mut().zip(table.symbols().cycle())
            {
                let tag = u32::from(token as u8) << TOKEN_SHIFT | count;
                entries[i] = (first << PLACE_SHIFT).wrapping_sub(tag);
            }
            search.zeros[i] = counts[0].into();
            let is_rare = |magnitude: usize| usize::from(counts[magnitude]) <= TABLE_SLOTS / 256;
            let last = (0..=FEW / 2).find(|&magnitude| is_rare(magnitude + 1));
            search.needs[i] = last.map_or(FEW + 1, |magnitude| 2 * magnitude + 1) as u8;
            let mut start = counts[0];
            for (magnitude, starts) in (1..).zip(&mut search.starts) {
                let count = counts[usize::from(magnitude)];
                let tag = if count > 0 { magnitude } else { NO_MAGNITUDE };
                starts[i] = (start << TAG_BITS).wrapping_sub(tag);
                start += 2 * count;
            }
            // The rare magnitudes all have one slot, however rare they are.
            let last_common = counts[..MAX_DEPTH].iter().rposition(|&count| count > 1).unwrap_or(0);
            search.depths[i] =
                (last_common + 2).min(MAX_DEPTH) as u8 + u8::from(!is_rare(MAX_DEPTH));
        }
        search
    }
}
