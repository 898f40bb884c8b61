//! The lines of a tile in memory: where they lie, and how they are prefetched.

use super::word::along;

/// The values that are written at a time.
pub(super) const PIECE: usize = 16;

/// Where the values of a tile go: lines of neighbours.
#[derive(Clone, Copy, Debug)]
pub struct Places {
    size: [usize; 3],
    /// The values from a line to the next, and from a plane to the next.
    strides: [usize; 2],
    /// No piece of a line starts later than this.
    last: usize,
}

impl Places {
    /// For the values of a tile of this `size` in order, in an array with slack.
    pub fn in_order(size: [usize; 3]) -> Self {
        Self { size, strides: [size[0], size[0] * size[1]], last: usize::MAX }
    }

    /// For a tile with these `strides`, if each line is at least a piece of neighbours. Its last piece
    /// then overlaps the one before.
    pub(super) fn new(size: [usize; 3], [x, y, z]: [usize; 3]) -> Option<Self> {
        let last = size[0].checked_sub(PIECE).filter(|_| x == 1)?;
        Some(Self { size, strides: [y, z], last })
    }

    /// The place of the value with this number.
    pub(super) fn of(&self, number: usize) -> usize {
        let (x, line) = (number % self.size[0], number / self.size[0]);
        x + line % self.size[1] * self.strides[0] + line / self.size[1] * self.strides[1]
    }

    /// Shows `visit` the point, the number and the place of the first value of each piece.
    #[inline(always)]
    pub(super) fn for_each_piece(&self, mut visit: impl FnMut([usize; 3], usize, usize)) {
        let Self { size: [width, height, depth], strides, last } = *self;
        for z in 0..depth {
            for y in 0..height {
                let (number, place) = ((z * height + y) * width, y * strides[0] + z * strides[1]);
                along::<PIECE>(
                    width,
                    #[inline(always)]
                    |x| visit([x.min(last), y, z], number + x.min(last), place + x.min(last)),
                );
            }
        }
    }
}

/// The lines of a tile, and how far they have been prefetched.
///
/// They are too short and too far apart for the CPU to foresee. Fetching them all at once would take as
/// long as missing them, so the passes do it as they compute.
#[derive(Clone, Copy, Debug)]
pub struct Lines {
    size: [usize; 3],
    /// The bytes between neighbours along x, y and z.
    strides: [usize; 3],
    start: usize,
    next: [usize; 3],
}

impl Lines {
    /// Nothing to prefetch.
    pub const NONE: Self = Self::new(0, [0; 3], [0; 3]);

    /// Those of a tile of this `size` at the address `start`. The `strides` count bytes.
    pub(super) const fn new(start: usize, size: [usize; 3], strides: [usize; 3]) -> Self {
        Self { size, strides, start, next: [0; 3] }
    }

    /// Prefetches about the next `count` values.
    #[inline(always)]
    pub(super) fn fetch(&mut self, mut count: usize) {
        let (Self { size: [width, height, depth], strides, start, .. }, [x, y, z]) =
            (*self, &mut self.next);
        while cfg!(feature = "simd") && count > 0 && *z < depth {
            // A short line is not worth cutting.
            let len = if width - *x < 2 * count { width - *x } else { count };
            prefetch(start + *x * strides[0] + *y * strides[1] + *z * strides[2], len * strides[0]);
            (*x, count) = (*x + len, count.saturating_sub(len));
            if *x == width {
                (*x, *y) = (0, *y + 1);
                if *y == height {
                    (*y, *z) = (0, *z + 1);
                }
            }
        }
    }
}

/// Asks for the cache lines of `len` bytes at `address`. They need not exist.
#[inline(always)]
#[cfg_attr(not(feature = "simd"), allow(unused_variables))]
pub(super) fn prefetch(address: usize, len: usize) {
    #[cfg(feature = "simd")]
    along::<64>(
        address % 64 + len,
        #[inline(always)]
        |at| crate::simd::memory::prefetch(core::ptr::without_provenance(address.wrapping_add(at))),
    );
}
