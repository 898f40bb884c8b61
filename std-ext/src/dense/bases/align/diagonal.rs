//! Compares a block with a source, 32 bases at a time.

use std::ops::Range;

use apexz_core::low_level::dense::bases::{Packed, WORD_BASES};

/// The lower bit of each base.
const LOW_BITS: u64 = 0x5555_5555_5555_5555;

/// A block that is laid along a source, on either strand, with no gaps.
#[derive(Clone, Copy)]
pub(super) struct Diagonal<'a> {
    pub(super) block: Packed<'a>,
    pub(super) source: Packed<'a>,
    /// Where in the source the cursor would be at the block's first base.
    pub(super) origin: i64,
    pub(super) is_reverse: bool,
}

impl Diagonal<'_> {
    /// What tells it from the others along the same source.
    pub(super) fn key(&self) -> (i64, bool) {
        (self.origin, self.is_reverse)
    }

    /// Where in the source the cursor is at this base of the block.
    #[inline(always)]
    pub(super) fn place(&self, at: usize) -> i64 {
        self.origin + if self.is_reverse { -(at as i64) } else { at as i64 }
    }

    /// The bases of the block that lie on the source.
    #[inline]
    pub(super) fn range(&self) -> Range<usize> {
        let first =
            if self.is_reverse { self.origin - self.source.len() as i64 } else { -self.origin };
        let clip = |at: i64| at.clamp(0, self.block.len() as i64) as usize;
        clip(first)..clip(first + self.source.len() as i64)
    }

    /// The 32 bases that a copy gives from `place` on, which lies in the source.
    #[inline(always)]
    pub(super) fn source_word(&self, place: i64) -> u64 {
        let place = place as usize;
        if self.is_reverse { self.source.word_before(place) } else { self.source.word(place) }
    }

    /// The XOR of the two sides for the 32 bases from `at`, which lies in the [`range`](Self::range).
    #[inline(always)]
    pub(super) fn difference(&self, at: usize) -> u64 {
        self.block.word(at) ^ self.source_word(self.place(at))
    }

    /// The lower bit of each base that differs, of up to 32 that `range` starts with.
    #[inline(always)]
    fn differing(&self, range: Range<usize>) -> u64 {
        let difference = self.difference(range.start);
        (difference | difference >> 1) & LOW_BITS >> (2 * WORD_BASES.saturating_sub(range.len()))
    }

    /// The bases in `range` that differ, in order.
    #[inline]
    pub(super) fn mismatches(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let (mut next, mut bits) = (range.start, 0u64);
        std::iter::from_fn(move || {
            while bits == 0 {
                if next >= range.end {
                    return None;
                }
                (bits, next) = (self.differing(next..range.end), next + WORD_BASES);
            }
            let at = next - WORD_BASES + bits.trailing_zeros() as usize / 2;
            bits &= bits - 1;
            Some(at)
        })
    }

    /// The same, last first.
    #[inline]
    pub(super) fn mismatches_back(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let (mut start, mut bits) = (range.end, 0u64);
        std::iter::from_fn(move || {
            while bits == 0 {
                if start <= range.start {
                    return None;
                }
                let end = start;
                start = end.saturating_sub(WORD_BASES).max(range.start);
                bits = self.differing(start..end);
            }
            let bit = bits.ilog2();
            bits ^= 1 << bit;
            Some(start + bit as usize / 2)
        })
    }

    /// How many bases in `range` differ.
    #[inline]
    pub(super) fn distance(&self, range: Range<usize>) -> u32 {
        range.clone().step_by(WORD_BASES).map(|at| self.differing(at..range.end).count_ones()).sum()
    }
}
