//! The float codec's vector kernels.
//!
//! A tile is handled as 32 *columns*: column `k` holds value `k` of each of the eight blocks, one
//! block to a lane. Differences, running sums and widths are then plain lane-wise operations, and no
//! branch depends on the width of a single block.

pub(crate) mod decode;
pub(crate) mod holes;
pub(crate) mod planes;

use super::tile::{BLOCK, TILE};
use crate::simd::Lanes;

/// The integers of a tile, by their place in their block.
pub type Columns<V> = [V; BLOCK];

/// Asks for the cache lines of a tile some way ahead, one of `PARTS` equal parts at a time.
///
/// Tiles alternate between touching memory and computing, which starves the hardware's prefetcher,
/// and a burst of requests for a whole tile would stall.
#[inline(always)]
pub fn prefetch_ahead<V: Lanes, F, const PARTS: usize>(tile: *const F, part: usize) {
    const AHEAD: usize = 4096;
    let lines = TILE * size_of::<F>() / 64 / PARTS;
    for line in 0..lines {
        V::prefetch(tile.cast::<u8>().wrapping_add(AHEAD + 64 * (part * lines + line)));
    }
}
