//! The command loop, for each vector unit.

mod avx2;
mod commands;
mod neon;
mod simd128;
#[cfg(test)]
mod tests;

use super::commands::{Input, Progress};
use crate::isa::{Isa, dispatch};

/// The most distances that are read at a time.
pub(crate) const BATCH: usize = 512;

/// Runs commands while they are valid and far from any end.
///
/// `read_distances(off, out)` takes up to `BATCH` distances and returns their count. It may scribble
/// on 8 places after them. The result is how many of them no command used.
#[inline]
#[cfg_attr(not(feature = "simd"), allow(unused_variables))]
pub(crate) fn commands_with(
    isa: Isa,
    progress: &mut Progress,
    inputs: &mut [Input<'_>; 4],
    out: &mut [u8],
    read_distances: impl Fn(&mut Input<'_>, &mut [u32]) -> usize,
) -> usize {
    #[cfg(feature = "simd")]
    if isa != Isa::PORTABLE {
        use commands::{END, Job, are_wide};
        let (is_wide, mut batch) = (are_wide(inputs[3].rest()), [0; BATCH + 8]);
        loop {
            let count = read_distances(&mut inputs[1], &mut batch);
            let distances = &mut batch[..count + END.len()];
            distances[count..].copy_from_slice(&END);
            let job = Job { progress, inputs, out, distances, is_wide };
            let used = dispatch!(isa, [avx2, neon, simd128]::commands(job), else 0);
            if used < count || count == 0 {
                return count - used;
            }
        }
    }
    0
}

/// [`commands_with`], where the distances are LEBs.
///
/// A unit's `read_numbers(padded, len, out)` decodes the LEBs that fill `padded[..len]` and returns their
/// count. It may scribble on 8 places after them, and give any value of 2^28 or more for a LEB of
/// more than four bytes.
#[inline]
pub(crate) fn commands(
    isa: Isa,
    progress: &mut Progress,
    inputs: &mut [Input<'_>; 4],
    out: &mut [u8],
) {
    let mut unused = commands_with(isa, progress, inputs, out, |off, distances| {
        let bytes = &off.padded[off.used..];
        let whole = bytes[..BATCH.min(off.len - off.used)].iter().rposition(|&b| b < 0x80);
        let len = whole.map_or(0, |last| last + 1);
        off.used += len;
        dispatch!(isa, [avx2, neon, simd128]::read_numbers(bytes, len, distances), else 0)
    });
    let [_, off, ..] = inputs;
    while unused > 0 {
        off.used -= 1;
        unused -= usize::from(off.used == 0 || off.padded[off.used - 1] < 0x80);
    }
}
