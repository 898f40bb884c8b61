//! Turns decoded planes back into values.

use super::join::join;
use super::payload::{MAX_WIDTH, Transform};
use super::word::Word;
use crate::Isa;
use crate::vectorised::vectorised;

/// Fills `out` from the `planes` of its values. With deltas, they must be the first of their block.
pub(super) fn restore<T: Word<W>, const W: usize>(
    isa: Isa,
    transform: &Transform,
    planes: &[&[u8]; MAX_WIDTH],
    out: &mut [u8],
) {
    let out = out.as_chunks_mut::<W>().0;
    let planes = core::array::from_fn(|plane| planes[plane]);
    let bias = if transform.deltas == 0 { T::default() } else { T::BIAS };
    if transform.is_rotated {
        join(isa, planes, out, T::unrotated);
    } else {
        join(isa, planes, out, move |residual: T| residual.minus(bias));
    }
    for &stride in transform.strides() {
        vectorised(
            isa,
            #[inline(always)]
            || accumulate::<T, W>(out, stride),
        );
    }
}

/// Adds to each value, from the front, the one that is `stride` before it.
#[inline(always)]
fn accumulate<T: Word<W>, const W: usize>(values: &mut [[u8; W]], stride: usize) {
    if stride == 1 {
        let mut sum = T::default();
        for value in values {
            sum = sum.plus(T::load(*value));
            *value = sum.bytes();
        }
        return;
    }
    let mut rows = values.chunks_mut(stride);
    let Some(mut before) = rows.next() else { return };
    for row in rows {
        for (value, &above) in row.iter_mut().zip(&*before) {
            *value = T::load(*value).plus(T::load(above)).bytes();
        }
        before = row;
    }
}
