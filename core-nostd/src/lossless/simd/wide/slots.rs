//! Fills the table of a rANS body a run of slots at a time.

use crate::lossless::Rule;
use crate::lossless::rans::{Body, Table, build_table};

/// Most symbols have few slots. Writing too many, which the next symbol mends, saves a branch.
const RUN: usize = 32;

/// [`build_table`], to be compiled in each unit's own instructions.
#[inline(always)]
pub(in crate::lossless::simd) fn rans_table<'a>(
    bytes: &'a [u8],
    table: &mut Table,
) -> Result<Body<'a>, Rule> {
    build_table(
        bytes,
        table,
        #[inline(always)]
        |slots, count, first| {
            let mut run: [u32; RUN] = core::array::from_fn(|place| first + ((place as u32) << 8));
            let (runs, rest) = slots.as_chunks_mut::<RUN>();
            let needed = count.div_ceil(RUN);
            for slots in runs.iter_mut().take(needed) {
                *slots = bytemuck::cast(run);
                run.iter_mut().for_each(|slot| *slot = slot.wrapping_add((RUN as u32) << 8));
            }
            if runs.len() < needed {
                rest.iter_mut().zip(run).for_each(|(slot, value)| *slot = value.to_ne_bytes());
            }
        },
    )
}
