//! The `planes` kind (`spec/apz-planes.md`): numbers without loss, a byte of each at a time.

mod ahead;
pub(crate) mod join;
pub(crate) mod payload;
mod plane;
mod values;
pub(crate) mod word;

use core::ops::Range;

use self::ahead::Ahead;
use self::payload::{MAX_VALUES, MAX_WIDTH, Payload};
use self::word::with_word;
use super::Rule;
use crate::Isa;
use crate::entropy::rans::TABLE_LEN;

/// The scratch for a block: a table, and the planes.
pub(super) const fn work_len(block_size: usize) -> usize {
    let most = MAX_VALUES * MAX_WIDTH;
    TABLE_LEN + if block_size < most { block_size } else { most }
}

/// Decodes at least `out[wanted]`, where `out` is the whole block.
#[inline(never)] // The npm package splits its modules here.
pub(super) fn decode(
    isa: Isa,
    body: &[u8],
    work: &mut [u8],
    out: &mut [u8],
    wanted: Range<usize>,
) -> Result<(), Rule> {
    let Payload { transform, count, planes: stored } = Payload::parse(body, out.len())?;
    let width = transform.width;
    let first = if transform.strides().is_empty() { wanted.start / width } else { 0 };
    let values = first..wanted.end.div_ceil(width);

    let out = &mut out[values.start * width..values.end * width];
    // Finding symbols needs no memory, and joining and checking need little else.
    let (mut output, mut next_block) = (Ahead::of(out), Ahead::behind(body));
    let mut fetch = |values: usize| {
        output.fetch(values * width);
        next_block.fetch(values * width);
    };

    let (table, room) = work.split_first_chunk_mut().expect("`work_len` has a table");
    let mut planes = [&[][..]; MAX_WIDTH];
    for (i, room) in room.chunks_exact_mut(count).take(width).enumerate() {
        planes[i] = plane::decode(isa, stored[i], table, room, values.clone(), &mut fetch)?;
    }
    with_word!(width, values::restore(isa, &transform, &planes, out));
    Ok(())
}
