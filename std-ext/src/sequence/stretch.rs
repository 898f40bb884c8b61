//! Text of which the indexer is told only the layout.

use apexz_core::low_level::sequence::Lines;

/// Alphabetic letters in even lines. It may start and end anywhere in a line, or in its end.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stretch {
    /// Its bytes.
    pub len: u64,
    /// Twice the letters of a line, and 1 more for CR LF. With 0 there are no line ends.
    pub style: u32,
    /// That of its first byte.
    pub column: u32,
}

impl Stretch {
    #[inline]
    pub(super) fn lines(self) -> Option<Lines> {
        let width = u64::from(self.style / 2);
        (width > 0).then_some(Lines { width, stride: width + 1 + u64::from(self.style % 2) })
    }

    /// Takes in `next` if that continues it.
    #[inline]
    pub(crate) fn join(&mut self, next: Self) -> bool {
        let end =
            self.lines().map_or(0, |lines| (u64::from(self.column) + self.len) % lines.stride);
        let continues = self.len > 0 && (self.style, end) == (next.style, next.column.into());
        self.len += if continues { next.len } else { 0 };
        continues
    }
}
