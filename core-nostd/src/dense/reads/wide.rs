//! Copies in moves of a fixed width, which is faster than stopping at the exact end.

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
