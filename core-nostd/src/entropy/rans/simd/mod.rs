//! The rANS kernels, for each vector unit.

pub(crate) mod avx2;
pub(crate) mod avx512;
pub(crate) mod gathering;
pub(crate) mod neon;
pub(crate) mod simd128;

use super::table::{Body, Error, LANES, Table, build, fill_slots};
use crate::isa::{Isa, dispatch};

/// [`build`], in the instructions of `isa`.
#[cfg_attr(not(feature = "simd"), allow(unused_variables))]
pub(super) fn build_table<'a>(
    isa: Isa,
    bytes: &'a [u8],
    table: &mut Table,
) -> Result<Body<'a>, Error> {
    #[cfg(feature = "simd")]
    if let Some(built) = crate::simd::try_run(
        isa,
        #[inline(always)]
        || build(bytes, table, fill_runs::<8>),
    ) {
        return built;
    }
    build(bytes, table, fill_slots)
}

/// Writes `count` entries that go up from `first` by 2^`SHIFT`.
///
/// Most symbols have few slots. Writing too many, which the next symbol mends, saves a branch.
#[cfg(any(feature = "simd", feature = "planes", feature = "reads"))]
#[inline(always)]
pub(crate) fn fill_runs<const SHIFT: u32>(slots: &mut [[u8; 4]], count: usize, first: u32) {
    const RUN: usize = 32;
    let mut run: [u32; RUN] = core::array::from_fn(|place| first + ((place as u32) << SHIFT));
    let (runs, rest) = slots.as_chunks_mut::<RUN>();
    let needed = count.div_ceil(RUN);
    for slots in runs.iter_mut().take(needed) {
        *slots = bytemuck::cast(run);
        run.iter_mut().for_each(|slot| *slot = slot.wrapping_add((RUN as u32) << SHIFT));
    }
    if runs.len() < needed {
        rest.iter_mut().zip(run).for_each(|(slot, value)| *slot = value.to_ne_bytes());
    }
}

/// Decodes whole groups of `LANES` bytes into the front of `out`, and returns the byte count.
///
/// It may prefetch four bytes from address `prefetch` on for each byte that it decodes.
#[inline]
pub(super) fn read_groups(
    isa: Isa,
    table: &Table,
    states: &mut [u32; LANES],
    words: &mut &[[u8; 2]],
    out: &mut [u8],
    prefetch: Option<usize>,
) -> Result<usize, Error> {
    #[allow(unused_mut, reason = "without a vector unit it changes nothing")]
    let mut run = |words: &mut &[[u8; 2]], out: &mut [u8], prefetch: Option<usize>| dispatch!(isa, [avx512, avx2, neon, simd128]::groups(table, states, words, out, prefetch), else 0);
    let mut count = run(words, out, prefetch);
    // Kernels stop a group's worth of words early, and skewed data can spend most groups there.
    if cfg!(feature = "simd") && words.len() < LANES && out.len() - count >= LANES {
        let mut padded = [[0; 2]; 2 * LANES];
        padded[..words.len()].copy_from_slice(words);
        let mut left = &padded[..];
        count += run(
            &mut left,
            &mut out[count..],
            prefetch.map(|address| address.wrapping_add(4 * count)),
        );
        *words = words.get(padded.len() - left.len()..).ok_or(Error::WordCount)?;
    }
    Ok(count)
}

/// Decodes equally many whole groups of two bodies, and returns the byte count of each.
///
/// Only the kernels that gather wait on latency, so only they have this form.
#[cfg(feature = "bytes")]
pub(super) fn read_pairs(
    isa: Isa,
    tables: [&Table; 2],
    states: [&mut [u32; LANES]; 2],
    words: [&mut &[[u8; 2]]; 2],
    outs: [&mut [u8]; 2],
) -> usize {
    dispatch!(isa, [avx512, avx2]::side_by_side(tables, states, words, outs, None::<usize>), else 0)
}
