//! Decodes a sequence on a vector unit.

use super::planes::unpack;
use super::{Columns, prefetch_ahead};
use crate::array::element::Element;
use crate::float::sequence::Sequence;
use crate::float::tile::{BLOCK, BLOCKS, TILE};
use crate::simd::{Floats, Kernel, Lanes};

/// Gives `None` if the plain decoder must do it, as at the end of a file.
pub(in crate::float) struct Decode<'a, F> {
    pub(in crate::float) sequence: &'a Sequence<'a, F>,
    pub(in crate::float) out: &'a mut [F; TILE],
}

impl<F: Element> Kernel for Decode<'_, F> {
    type Output = Option<()>;

    #[inline(always)]
    fn run<V: Lanes>(self) -> Option<()> {
        let Sequence { records, ref starts, entry, step, mu } = *self.sequence;
        // An infinite step makes even a level ramp differ from the general formula.
        if step.into() == f64::INFINITY {
            return None;
        }
        let place = self.out.as_ptr();
        let out = self.out.as_chunks_mut::<8>().0;
        let (steps, mus) = (V::Floats::splat(step), V::Floats::splat(mu));
        let zero = V::splat(0);

        // Hidden from the compiler, which would compare the bytes and widen every result.
        let widths = core::hint::black_box(V::from_bytes(entry.widths));
        let mut columns = [zero; BLOCK];
        prefetch_ahead::<V, F, 2>(place, 0);
        match entry.plane_sets() {
            0 => {
                prefetch_ahead::<V, F, 2>(place, 1);
                out.fill(V::Floats::from_lanes(zero).fma(steps, mus).get());
                return Some(());
            }
            1 => unpack::<V, 8>(records, starts, widths, &mut columns)?,
            2 => unpack::<V, 16>(records, starts, widths, &mut columns)?,
            _ => unpack::<V, 32>(records, starts, widths, &mut columns)?,
        }

        // `d` and `z` are the decoder's state where each block begins.
        let (mut z, mut d) = (carries(&columns), zero);
        if entry.second_order {
            let mut sum = zero;
            for column in &mut columns {
                sum = sum + (*column + z);
                *column = sum;
            }
            (z, d) = (carries(&columns), z);
        }
        for quarter in 0..4 {
            prefetch_ahead::<V, F, 8>(place, 4 + quarter);
            // The next group's checksum would otherwise wait for memory with nothing else to do.
            for &start in &starts[2 * quarter..][..2] {
                V::prefetch(records.as_ptr_range().end.wrapping_add(start as usize));
            }
            let mut rows = [zero; BLOCKS];
            for k in 0..8 {
                rows[k] = columns[8 * quarter + k] + z;
            }
            let rows = V::transpose(rows);
            for b in 0..BLOCKS {
                out[4 * b + quarter] = V::Floats::from_lanes(rows[b]).fma(steps, mus).get();
            }
        }

        let mut sloping = !widths.nonzero() & d.nonzero();
        while sloping != 0 {
            let b = sloping.trailing_zeros() as usize;
            let values = ramp::<V, F>((z + d).get()[b], d.get()[b], step, mu);
            for quarter in 0..4 {
                out[4 * b + quarter] = values[quarter].get();
            }
            sloping &= sloping - 1;
        }
        Some(())
    }
}

/// What each block must add to its running sums to make them run through the tile.
#[inline(always)]
fn carries<V: Lanes>(sums: &Columns<V>) -> V {
    sums[BLOCK - 1].running_sum() - sums[BLOCK - 1]
}

/// The values of a ramp whose integers start at `first` and grow by `d`.
#[inline(always)]
pub fn ramp<V: Lanes, F: Element>(first: i32, d: i32, step: F, mu: F) -> [V::Floats<F>; 4] {
    let first = V::Floats::from_lanes(V::splat(first));
    let first = first.fma(V::Floats::splat(step), V::Floats::splat(mu));
    let slope = V::Floats::splat(F::from_i32(d) * step);
    let mut values = [first; 4];
    let mut k = V::new([0, 1, 2, 3, 4, 5, 6, 7]);
    for value in &mut values {
        *value = V::Floats::from_lanes(k).fma(slope, first);
        k = k + V::splat(8);
    }
    values
}
