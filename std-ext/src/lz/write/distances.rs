//! The two ways to store the new distances of commands, and what each costs.

use std::array::from_fn;

use super::push_first;
use crate::entropy::{Counts, count};
use crate::lz::prices::{BIT, Statistics};

/// How a new distance goes into its stream.
pub(crate) trait DistanceCode {
    fn push(out: &mut Vec<u8>, distance: u32);

    /// The statistics of a stream of which nothing is written yet.
    fn guess() -> Statistics;

    /// What `stream` adds to the statistics.
    fn count(stream: &[u8]) -> Counts;

    /// The price of a distance, by the number of its highest bit.
    fn prices(statistics: &Statistics) -> [u32; 32];
}

/// A LEB for each distance, which is under 2^28.
pub(crate) struct Lebs;

impl DistanceCode for Lebs {
    /// There is no branch on the length.
    #[inline(always)]
    fn push(out: &mut Vec<u8>, distance: u32) {
        let more = (distance | 1).ilog2() / 7;
        let digits = (0..4).fold(0, |digits, i| digits | (distance & 0x7F << (7 * i)) << i);
        let flags = 0x0080_8080 >> (24 - 8 * more);
        push_first(out, &(digits | flags).to_le_bytes(), more as usize + 1);
    }

    fn guess() -> Statistics {
        Statistics::guess(|byte| if byte < 16 { 8 } else { 2 })
    }

    fn count(stream: &[u8]) -> Counts {
        count(stream)
    }

    fn prices(statistics: &Statistics) -> [u32; 32] {
        let more = statistics.mean(0x80..0x100);
        let last: [u32; 7] = from_fn(|bit| statistics.mean(1 << bit..2 << bit));
        from_fn(|bit| (bit / 7) as u32 * more + last[bit % 7])
    }
}

/// A little-endian `u32` for each distance, whose bytes will be coded as planes.
///
/// The statistics count highest bits. The bits below are taken to be random.
pub(crate) struct Planes;

impl DistanceCode for Planes {
    #[inline(always)]
    fn push(out: &mut Vec<u8>, distance: u32) {
        out.extend_from_slice(&distance.to_le_bytes());
    }

    fn guess() -> Statistics {
        Statistics::guess(|bit| if bit < 24 { 64 } else { 1 })
    }

    fn count(stream: &[u8]) -> Counts {
        let mut counts = [0; 256];
        for &distance in stream.as_chunks().0 {
            counts[(u32::from_le_bytes(distance) | 1).ilog2() as usize] += 1;
        }
        counts
    }

    fn prices(statistics: &Statistics) -> [u32; 32] {
        let highest = statistics.prices();
        from_fn(|bit| highest[bit] + bit as u32 * BIT)
    }
}
