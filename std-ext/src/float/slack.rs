//! Bare streams in buffers that are too long, which FSZ's interfaces accept.

use apexz_core::low_level::float::{Entry, TILE};

use super::ElementType;

/// The bare stream of `count` values at the start of `buffer`, or all of a buffer that is too short.
pub fn without_slack(buffer: &[u8], element: ElementType, count: u64) -> &[u8] {
    let tiles = count.div_ceil(TILE as u64).try_into().unwrap_or(usize::MAX);
    let tile_len =
        |entry: &_| size_of_val(entry) + Entry::from_v1(*entry).stored_len(element.size());
    let table = buffer.as_chunks().0.get(..tiles);
    table.and_then(|table| buffer.get(..table.iter().map(tile_len).sum())).unwrap_or(buffer)
}
