//! Brings memory into the cache while the vector unit is busy with what is there.

use core::ops::Range;

const LINE_LEN: usize = 64;

/// Addresses that are yet to be fetched.
pub(super) struct Ahead(Range<usize>);

impl Ahead {
    /// Those of `bytes`.
    pub(super) fn of(bytes: &[u8]) -> Self {
        let Range { start, end } = bytes.as_ptr_range();
        Self(start.addr()..end.addr())
    }

    /// As many as `bytes` has, from its end on. They need not exist.
    pub(super) fn behind(bytes: &[u8]) -> Self {
        let end = Self::of(bytes).0.end;
        Self(end..end.saturating_add(bytes.len()))
    }

    /// Fetches the next `len` bytes, in whole cache lines.
    #[inline(always)]
    pub(super) fn fetch(&mut self, len: usize) {
        let end = self.0.end.min(self.0.start.saturating_add(len));
        while self.0.start < end {
            #[cfg(feature = "simd")]
            crate::simd::memory::prefetch(core::ptr::without_provenance(self.0.start));
            self.0.start = self.0.start.saturating_add(LINE_LEN);
        }
    }
}
