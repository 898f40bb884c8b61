//! How an array is cut into tiles (`spec/apz-field.md`, section 2).

use core::array::from_fn;
use core::ops::Range;

use super::level::{MAX_CELLS, cells};
use super::lines::{Lines, PIECE, Places};
use super::word::{piece, piece_mut, vectorised};
use crate::Isa;
use crate::array::shape::{MAX_RANK, Shape};

/// One more than an array can have, so that the last always has length 1.
pub const AXES: usize = MAX_RANK + 1;

/// An axis of the grid: one of the array's, or several that are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// Its positions.
    pub len: u64,
    /// The length of a tile.
    pub extent: u64,
    /// The values between neighbours.
    pub stride: u64,
    /// How many axes of the array it joins.
    pub joins: usize,
}

/// An array or a block of one, with its tiles. A *row* is one position along the slowest axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// Slowest first.
    pub(super) axes: [Axis; AXES],
    /// Those that are a tile's x, y and z.
    pub(super) spanned: [usize; 3],
}

/// A box of a grid.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    pub(super) start: [u64; AXES],
    /// The number of its first value.
    pub first: u64,
    /// Its length along x, y and z.
    pub size: [usize; 3],
    /// The values between neighbours along those.
    pub strides: [u64; 3],
}

impl Grid {
    /// The grid with these `extents`, slowest first, if tiles may have them. An extent of 0 joins its
    /// axis to the next.
    pub fn new(shape: &Shape, extents: &[u32]) -> Option<Self> {
        let mut axes = [Axis { len: 1, extent: 1, stride: 1, joins: 0 }; AXES];
        let (mut rank, mut stride) = (0, shape.len());
        for (&extent, len) in extents.iter().zip(shape.extents()) {
            let axis = &mut axes[rank];
            stride = stride.checked_div(len)?;
            *axis =
                Axis { len: axis.len * len, extent: extent.into(), stride, joins: axis.joins + 1 };
            rank += usize::from(extent > 0);
        }
        let mut long = (0..AXES).rev().filter(|&axis| axes[axis].extent > 1);
        let grid = Self { axes, spanned: from_fn(|_| long.next().unwrap_or(AXES - 1)) };
        let fits = |axis: &Axis| (1..=axis.len.min(MAX_CELLS as u64)).contains(&axis.extent);
        let is_sound = long.next().is_none() && axes.iter().all(fits);
        (is_sound && cells(grid.tile_size()) <= MAX_CELLS as u64).then_some(grid)
    }

    crate::macros::getters! {
        /// Its axes, slowest first.
        axes: [Axis; AXES],
        /// Those that are a tile's x, y and z.
        spanned: [usize; 3],
    }

    /// What [`new`](Self::new) was given.
    pub fn extents(&self) -> impl Iterator<Item = u32> {
        let of = |axis: Axis| {
            (0..axis.joins).rev().map(move |i| if i == 0 { axis.extent as u32 } else { 0 })
        };
        self.axes.into_iter().flat_map(of)
    }

    /// The length of a whole tile along x, y and z.
    pub fn tile_size(&self) -> [usize; 3] {
        self.spanned.map(|axis| self.axes[axis].extent as usize)
    }

    /// How many axes a tile spans.
    pub fn tile_rank(&self) -> usize {
        self.tile_size().iter().filter(|&&len| len > 1).count()
    }

    /// The cells of a whole tile.
    pub fn cells(&self) -> usize {
        cells(self.tile_size()) as usize
    }

    /// The number of rows.
    pub fn rows(&self) -> u64 {
        self.axes[0].len
    }

    /// The values of a row.
    pub fn row_len(&self) -> u64 {
        self.axes[0].stride
    }

    /// The rows of a whole tile.
    pub fn tile_rows(&self) -> u64 {
        self.axes[0].extent
    }

    /// The grid of a block with so many rows.
    #[must_use]
    pub fn with_rows(mut self, rows: u64) -> Self {
        self.axes[0].len = rows;
        self
    }

    /// The number of tiles.
    pub fn tiles(&self) -> u64 {
        self.axes.iter().map(|axis| axis.len.div_ceil(axis.extent)).product()
    }

    /// Tiles count in the order of their first values.
    pub fn tile(&self, mut number: u64) -> Tile {
        let (mut start, mut first) = ([0; AXES], 0);
        for (start, axis) in start.iter_mut().zip(&self.axes).rev().filter(|it| it.1.len > 1) {
            let count = axis.len.div_ceil(axis.extent);
            (*start, number) = (number % count * axis.extent, number / count);
            first += *start * axis.stride;
        }
        let len = |axis: usize| self.axes[axis].extent.min(self.axes[axis].len - start[axis]);
        let size = self.spanned.map(|axis| len(axis) as usize);
        Tile { start, first, size, strides: self.spanned.map(|axis| self.axes[axis].stride) }
    }
}

impl Tile {
    /// The number of values.
    pub fn values(&self) -> usize {
        self.size.iter().product()
    }

    /// The same values in the same order, with one line for each plane if its lines follow each other.
    #[must_use]
    pub fn merged(mut self) -> Self {
        if self.size[0] as u64 * self.strides[0] == self.strides[1] {
            self.size = [self.size[0] * self.size[1], 1, self.size[2]];
        }
        self
    }

    /// The number of the first value of each line along x, in order.
    #[inline]
    pub fn lines(&self) -> impl Iterator<Item = u64> + use<> {
        let Self { first, size: [_, height, depth], strides: [_, y_stride, z_stride], .. } = *self;
        let planes = (0..depth as u64).map(move |z| first + z * z_stride);
        planes.flat_map(move |plane| (0..height as u64).map(move |y| plane + y * y_stride))
    }

    /// Where it lies in a `block` whose values have so many bytes.
    pub fn lines_in(&self, block: &[u8], value_size: usize) -> Lines {
        let [x, y, z] = self.strides.map(|it| it as usize * value_size);
        let start = block.as_ptr().addr() + self.first as usize * value_size;
        // Lines whose values are far apart would not fit the cache.
        if x > 4 * value_size {
            Lines::NONE
        } else {
            Lines::new(start, self.merged().size, [x, y, z])
        }
    }

    /// Whether it has one of these values.
    pub(super) fn meets(&self, values: Range<u64>) -> bool {
        let (stride, width) = (self.strides[0], self.size[0] as u64);
        self.lines().take_while(|&line| line < values.end).any(|line| {
            let x = values.start.saturating_sub(line).div_ceil(stride);
            x < width && line + x * stride < values.end
        })
    }

    /// Fills `out`, which has slack, with its values in `block`.
    pub fn gather<T: Copy>(&self, isa: Isa, block: &[T], out: &mut [T]) {
        let tile = self.merged();
        let Some(places) = tile.places() else {
            let step = tile.strides[0] as usize;
            for (at, line) in tile.lines().zip(out.chunks_exact_mut(tile.size[0])) {
                line.iter_mut().enumerate().for_each(|(x, it)| *it = block[at as usize + x * step]);
            }
            return;
        };
        let block = &block[self.first as usize..];
        vectorised(
            isa,
            #[inline(always)]
            move || {
                places.for_each_piece(
                    #[inline(always)]
                    |_, to, from| *piece_mut::<_, PIECE>(out, to) = piece(block, from),
                )
            },
        );
    }

    /// The places of its values from the first on, if its lines can be written in pieces.
    pub(super) fn places(&self) -> Option<Places> {
        Places::new(self.size, self.strides.map(|it| it as usize))
    }

    /// Copies its `values` to their places in `out`.
    pub fn scatter<T: Copy>(&self, values: &[T], out: &mut [T]) {
        let tile = self.merged();
        let (mut lines, step) = (values.chunks_exact(tile.size[0]), tile.strides[0] as usize);
        tile.lines().for_each(|at| {
            let (line, out) = (lines.next().unwrap_or_default(), &mut out[at as usize..]);
            match step {
                1 => out[..line.len()].copy_from_slice(line),
                2 => spread::<_, 2>(line, out),
                3 => spread::<_, 3>(line, out),
                4 => spread::<_, 4>(line, out),
                _ => line.iter().enumerate().for_each(|(x, &it)| out[x * step] = it),
            }
        });
    }
}

/// Copies `line`, which is not empty, to every `N`th place of `out`.
fn spread<T: Copy, const N: usize>(line: &[T], out: &mut [T]) {
    let last = line.len() - 1;
    out[last * N] = line[last];
    out.as_chunks_mut::<N>().0.iter_mut().zip(line).for_each(|(out, &value)| out[0] = value);
}
