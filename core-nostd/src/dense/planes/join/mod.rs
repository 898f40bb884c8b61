//! Interleaves planes into numbers.

mod avx2;

use super::word::Word;
use crate::isa::{Isa, dispatch};
use crate::vectorised::vectorised;

/// Fills `out` with what `map` makes of the numbers whose bytes are in `planes`.
#[inline]
pub fn join<T: Word<W>, const W: usize>(
    isa: Isa,
    planes: [&[u8]; W],
    out: &mut [[u8; W]],
    map: impl Fn(T) -> T + Copy,
) {
    let done = dispatch!(isa, [avx2]::join(planes, out, map), else 0);
    let out = &mut out[done..];
    vectorised(
        isa,
        #[inline(always)]
        || {
            let planes: [_; W] = core::array::from_fn(|plane| &planes[plane][done..][..out.len()]);
            for (i, value) in out.iter_mut().enumerate() {
                *value = map(T::join(|plane| planes[plane][i])).bytes();
            }
        },
    );
}
