//! Short copies in moves of a fixed width, which is faster than calling `memcpy`.

use crate::bytes::{array_at, put};

/// The bytes past its end that a copy may read and overwrite.
pub const MARGIN: usize = 64;

/// Copies `len` bytes, `WIDTH` at a time. Both slices have a [`MARGIN`] after them.
#[inline(always)]
pub(super) fn copy<const WIDTH: usize>(
    from: &[u8],
    source: usize,
    to: &mut [u8],
    at: usize,
    len: usize,
) {
    let mut done = 0;
    loop {
        to[at + done..at + done + WIDTH]
            .copy_from_slice(&from[source + done..source + done + WIDTH]);
        done += WIDTH;
        if done >= len {
            return;
        }
    }
}

/// Copies `from` to `to`, which is as long, and touches nothing else.
#[inline(always)]
pub(super) fn copy_exact(from: &[u8], to: &mut [u8]) {
    /// Two moves, which may overlap.
    #[inline(always)]
    fn both_ends<const WIDTH: usize>(from: &[u8], to: &mut [u8]) {
        let last = from.len() - WIDTH;
        put(to, 0, array_at::<WIDTH>(from, 0));
        put(to, last, array_at::<WIDTH>(from, last));
    }
    let to = &mut to[..from.len()];
    match from.len() {
        32..=64 => both_ends::<32>(from, to),
        65..=128 => both_ends::<64>(from, to),
        129..=192 => both_ends::<96>(from, to),
        _ => to.copy_from_slice(from),
    }
}
