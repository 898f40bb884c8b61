//! Runs commands whose distances lie in three planes: all low bytes, all middle, all high.
//!
//! Their [`Input`] counts distances, and has the planes back to back.

use crate::Isa;
use crate::lz::commands::{Error, Input, Progress};
use crate::lz::simd::{BATCH, commands_with};

/// Runs commands until `out` is full or the literals run low.
pub(super) fn run_commands(
    isa: Isa,
    progress: &mut Progress,
    inputs: &mut [Input<'_>; 4],
    out: &mut [u8],
) -> Result<(), Error> {
    let unused = commands_with(
        isa,
        progress,
        inputs,
        out,
        #[inline(always)]
        |off, distances| take(off, &mut distances[..BATCH]),
    );
    inputs[1].used -= unused;
    progress.run(inputs, out, |off| {
        let mut distance = [0];
        if take(off, &mut distance) == 1 { Ok(distance[0]) } else { Err(Error::Number) }
    })
}

/// Fills the front of `distances`, and returns how many there were.
#[inline(always)]
fn take(off: &mut Input<'_>, distances: &mut [u32]) -> usize {
    let count = distances.len().min(off.len - off.used);
    let plane = |i: usize| &off.padded[i * off.len + off.used..][..count];
    let (low, middle, high) = (plane(0), plane(1), plane(2));
    for (i, distance) in distances[..count].iter_mut().enumerate() {
        *distance = u32::from(low[i]) | u32::from(middle[i]) << 8 | u32::from(high[i]) << 16;
    }
    off.used += count;
    count
}
