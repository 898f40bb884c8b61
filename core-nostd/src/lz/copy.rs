//! The plain copy of a match.

/// Copies `length` bytes to `at` from `distance` before it, as if byte by byte.
pub(crate) fn copy_match(out: &mut [u8], at: usize, distance: usize, length: usize) {
    let (from, end) = (at - distance, at + length);
    let mut done = at;
    // A match that overlaps itself repeats a pattern, and each pass doubles what is there to copy.
    while done < end {
        let count = (done - from).min(end - done);
        out.copy_within(from..from + count, done);
        done += count;
    }
}
