//! A block, as the parsers look at it.

use apexz_core::low_level::bytes::u64_at;

use crate::lz::simd::{Unit, WIDTH, Windows};
use crate::lz::write::Match;

/// A block, and the unit that compares its bytes.
#[derive(Clone, Copy)]
pub(super) struct Text<'a, U> {
    pub(super) bytes: &'a [u8],
    pub(super) unit: U,
    windows: Windows<'a>,
    max_distance: usize,
}

impl<'a, U: Unit> Text<'a, U> {
    #[inline(always)]
    pub(super) fn new(bytes: &'a [u8], unit: U, max_distance: usize) -> Self {
        Self { bytes, unit, windows: Windows::new(bytes), max_distance }
    }

    /// The end of the positions that are searched: those with a whole vector after them.
    #[inline(always)]
    pub(super) fn search_end(self) -> usize {
        self.windows.count()
    }

    /// The vector at a position that is searched.
    #[inline(always)]
    pub(super) fn window(self, at: usize) -> &'a [u8; WIDTH] {
        self.windows.get(at).expect("the position is before the end of the search")
    }

    /// The longest match at `at` with this `distance`. Its length is 0 if that is too far.
    #[inline(always)]
    pub(super) fn match_at(self, at: usize, distance: usize) -> Match {
        let len = if distance <= self.max_distance { self.len(at - distance, at) } else { 0 };
        Match { at, len, distance }
    }

    #[inline(always)]
    fn len(self, source: usize, at: usize) -> usize {
        let mut len = 0;
        while let Some((a, b)) = self.windows.get(source + len).zip(self.windows.get(at + len)) {
            let more = self.unit.common(a, b);
            len += more;
            if more < WIDTH {
                return len;
            }
        }
        std::hint::cold_path();
        while self.bytes.get(at + len).is_some_and(|&byte| byte == self.bytes[source + len]) {
            len += 1;
        }
        len
    }

    /// `found`, grown backwards as far as it goes, but not past `anchor`.
    #[inline(always)]
    pub(super) fn grown_back(self, mut found: Match, anchor: usize) -> Match {
        let least = anchor.max(found.distance);
        while found.at >= found.distance + 8 {
            let word = |end: usize| u64_at(self.bytes, end - 8);
            let equal = (word(found.at) ^ word(found.at - found.distance)).leading_zeros() / 8;
            let more = (equal as usize).min(found.at - least);
            (found.at, found.len) = (found.at - more, found.len + more);
            if more < 8 {
                return found;
            }
        }
        while found.at > least
            && self.bytes[found.at - 1] == self.bytes[found.at - 1 - found.distance]
        {
            (found.at, found.len) = (found.at - 1, found.len + 1);
        }
        found
    }
}
