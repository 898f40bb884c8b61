//! Explains the bases of a block as copies with patches.
//!
//! [`to_pool`] aligns them to the pool. [`to_founders`] starts from that alignment, which tells what
//! parts of the founders are worth a look.

mod diagonal;
mod mosaic;
mod pairwise;

use std::ops::Range;

use apexz_core::low_level::dense::bases::Cursor;
use diagonal::Diagonal;
pub(super) use mosaic::{founder_depth, to_founders};
pub(super) use pairwise::to_pool;

/// Some bases of the block that come from one source block.
#[derive(Clone, Debug)]
pub(super) struct Stretch {
    pub(super) range: Range<usize>,
    /// Where the first of them comes from.
    pub(super) cursor: Cursor,
}

/// The bases that no copy gives are literals.
#[derive(Default)]
pub(super) struct Alignment {
    /// In order, and none is empty.
    pub(super) copies: Vec<Stretch>,
    /// The place of each, in order, and what its base is XORed with.
    pub(super) patches: Vec<(u32, u8)>,
}

impl Alignment {
    /// Adds a copy of `range` from `cursor`, whose bases `diagonal` has.
    fn push(&mut self, range: Range<usize>, cursor: Cursor, diagonal: &Diagonal<'_>) {
        let patch = |at: usize| (at as u32, diagonal.difference(at) as u8 & 3);
        self.patches.extend(diagonal.mismatches(range.clone()).map(patch));
        self.copies.push(Stretch { range, cursor });
    }
}

/// How far the cursor advances from `from` to `to`, with so many `literals` between, if that is
/// cheaper to say than a jump in the block at `start`.
pub(super) fn near_shift(start: u64, from: Cursor, literals: usize, to: Cursor) -> Option<i32> {
    if (from.is_reverse, from.is_founder) != (to.is_reverse, to.is_founder) {
        return None;
    }
    let by = (to.address - from.address) * if to.is_reverse { -1 } else { 1 };
    // A Golomb code takes two bits for each of its number's. Literals take a step of their own.
    let bits = (start.max(1 << 20).ilog2() / 2 + 1).min(20) - if literals > 0 { 6 } else { 0 };
    (by.abs().min((by - literals as i64).abs()) < 1 << bits).then_some(by as i32)
}
