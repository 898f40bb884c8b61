//! The lines of a tile in memory: where they lie, and how they are prefetched.

use super::word::along;

/// The values that are written at a time.
pub(super) const PIECE: usize = 16;

/// A part of a line that is prefetched has at least so many values, if the line has.
const PART: usize = 48;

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

    /// Where the last piece of a line starts.
    pub(super) fn last_piece(&self) -> usize {
        self.last.min((self.size[0] - 1) / PIECE * PIECE)
    }

    /// The place of the value with this number.
    pub(super) fn of(&self, number: usize) -> usize {
        let (x, line) = (number % self.size[0], number / self.size[0]);
        x + line % self.size[1] * self.strides[0] + line / self.size[1] * self.strides[1]
    }

    /// Shows `visit` the point, the number and the place of the first value of each piece.
    #[inline(always)]
    pub(super) fn for_each_piece(&self, mut visit: impl FnMut([usize; 3], usize, usize)) {
        let (Self { size: [width, height, depth], strides, .. }, last) = (*self, self.last_piece());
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
/// long as missing them, so the passes do it as they compute, a part of a line at a time.
#[derive(Clone, Copy, Debug)]
pub struct Lines {
    /// The bytes of a part.
    len: usize,
    /// The parts of a line, the lines of a plane and the planes, and how many of each are left.
    counts: [usize; 3],
    left: [usize; 3],
    /// What moves the address from the end of a line to the next, and then on to the next plane.
    gaps: [usize; 2],
    address: usize,
    /// The parts that have about [`PART`] values.
    many: usize,
}

impl Lines {
    /// Nothing to prefetch.
    pub const NONE: Self =
        Self { len: 0, counts: [0; 3], left: [0; 3], gaps: [0; 2], address: 0, many: 0 };

    /// Those of a tile of this `size` at `address`. The `strides` count bytes.
    pub(super) fn new(address: usize, size: [usize; 3], [x, y, z]: [usize; 3]) -> Self {
        let parts = (size[0] / PART).max(1);
        let (len, counts) = ((size[0] * x).div_ceil(parts), [parts, size[1], size[2]]);
        let gaps = [y.wrapping_sub(parts * len), z.wrapping_sub(size[1].wrapping_mul(y))];
        Self { len, counts, left: counts, gaps, address, many: (PART + size[0] * 2 / 3) / size[0] }
    }

    /// Prefetches enough for a step of prediction.
    #[inline(always)]
    pub(super) fn fetch_many(&mut self) {
        along::<1>(
            self.many,
            #[inline(always)]
            |_| self.fetch(),
        );
    }

    /// Prefetches the next part, if there is one.
    #[inline(always)]
    pub(super) fn fetch(&mut self) {
        if !cfg!(feature = "simd") || self.left[2] == 0 {
            return;
        }
        prefetch(self.address, self.len);
        (self.address, self.left[0]) = (self.address.wrapping_add(self.len), self.left[0] - 1);
        for axis in 0..2 {
            if self.left[axis] > 0 {
                return;
            }
            self.address = self.address.wrapping_add(self.gaps[axis]);
            (self.left[axis], self.left[axis + 1]) = (self.counts[axis], self.left[axis + 1] - 1);
        }
    }
}

/// Asks for the cache lines of `len` bytes at `address`. They need not exist.
#[inline(always)]
#[cfg_attr(not(feature = "simd"), allow(unused_variables))]
pub(super) fn prefetch(address: usize, len: usize) {
    #[cfg(feature = "simd")]
    {
        let line = |at: usize| {
            crate::simd::memory::prefetch(core::ptr::without_provenance(address.wrapping_add(at)))
        };
        // The count does not depend on the address, so that the loop's end is foreseen.
        along::<64>(len, line);
        line(len.wrapping_sub(1));
    }
}
