//! Turns the lanes, which are slices of a buffer, into rows that a vector can load, and back.

use crate::Isa;
use crate::bytes::{put, u32_at};
use crate::dense::reads::limits::STEPS;
use crate::entropy::rans::LANES;

/// The next [`STEPS`] bytes of each lane, the first one lowest.
pub type Row = [u32; LANES];

/// The rows that are turned together.
pub const ROWS: usize = 8;

/// Rows that follow one another.
#[repr(align(64))]
#[derive(Default)]
pub struct Tile(pub [Row; ROWS]);

#[cfg_attr(not(feature = "simd"), allow(unused_variables))]
impl Tile {
    /// The bytes of each lane in a tile. A buffer of lanes needs a margin of that many.
    pub const LEN: usize = ROWS * STEPS;

    /// Reads from lanes that start every `stride` bytes of `lanes`.
    #[inline]
    pub fn load(&mut self, isa: Isa, lanes: &[u8], stride: usize) {
        #[cfg(feature = "simd")]
        if crate::simd::try_run(isa, vectors::Load(self, lanes, stride)).is_some() {
            return;
        }
        for lane in 0..LANES {
            let bytes = &lanes[lane * stride..][..Self::LEN];
            (0..ROWS).for_each(|row| self.0[row][lane] = u32_at(bytes, row * STEPS));
        }
    }

    /// Writes all rows back. The last tile of a lane may reach into the next lane, which is harmless
    /// if those rows are as they were loaded, since that lane is written afterwards.
    #[inline]
    pub fn store(&self, isa: Isa, lanes: &mut [u8], stride: usize) {
        #[cfg(feature = "simd")]
        if crate::simd::try_run(isa, vectors::Store(self, lanes, stride)).is_some() {
            return;
        }
        for lane in 0..LANES {
            let bytes = &mut lanes[lane * stride..][..Self::LEN];
            (0..ROWS).for_each(|row| put(bytes, row * STEPS, self.0[row][lane].to_le_bytes()));
        }
    }
}

/// Every vector unit is little-endian.
#[cfg(feature = "simd")]
mod vectors {
    use bytemuck::cast;

    use super::*;
    use crate::bytes::array_at;
    use crate::simd::{Kernel, Lanes};

    pub(super) struct Load<'a>(pub(super) &'a mut Tile, pub(super) &'a [u8], pub(super) usize);

    impl Kernel for Load<'_> {
        type Output = ();

        #[inline(always)]
        fn run<V: Lanes>(self) {
            let Self(tile, lanes, stride) = self;
            for group in 0..LANES / ROWS {
                let mut square = [V::new([0; ROWS]); ROWS];
                for (i, vector) in square.iter_mut().enumerate() {
                    *vector =
                        V::new(cast(array_at::<{ Tile::LEN }>(lanes, (group * ROWS + i) * stride)));
                }
                for (row, vector) in tile.0.iter_mut().zip(V::transpose(square)) {
                    row.as_chunks_mut::<ROWS>().0[group] = cast(vector.get());
                }
            }
        }
    }

    pub(super) struct Store<'a>(pub(super) &'a Tile, pub(super) &'a mut [u8], pub(super) usize);

    impl Kernel for Store<'_> {
        type Output = ();

        #[inline(always)]
        fn run<V: Lanes>(self) {
            let Self(tile, lanes, stride) = self;
            for group in 0..LANES / ROWS {
                let mut square = [V::new([0; ROWS]); ROWS];
                for (vector, row) in square.iter_mut().zip(&tile.0) {
                    *vector = V::new(cast(row.as_chunks::<ROWS>().0[group]));
                }
                for (i, vector) in V::transpose(square).into_iter().enumerate() {
                    put::<{ Tile::LEN }>(lanes, (group * ROWS + i) * stride, cast(vector.get()));
                }
            }
        }
    }
}
