//! Draws a sample of records that a seed fixes on every machine.

use std::collections::HashSet;

use crate::{Result, memory};

/// Draws `count` different numbers below `total`, or all if there are no more, in rising order.
///
/// Every such sample is equally likely. The result depends on the arguments alone, in every
/// release, so two mate files that are sampled with one seed stay in step. Memory follows `count`.
///
/// ```
/// assert_eq!(apexz::sequence::subsample(1_000_000, 3, 11)?, [262_364, 316_243, 638_042]);
/// # Ok::<(), apexz::Error>(())
/// ```
pub fn subsample(total: u64, count: u64, seed: u64) -> Result<Vec<u64>> {
    let count = count.min(total);
    let mut numbers = memory::zeroed(count)?;
    let mut drawn = HashSet::new();
    drawn.try_reserve(numbers.len()).map_err(|_| memory::refused(count.saturating_mul(9)))?;
    let mut random = SplitMix64(seed);
    // Floyd's algorithm.
    for (number, last) in numbers.iter_mut().zip(total - count..total) {
        let pick = random.below(last + 1);
        *number = if drawn.insert(pick) { pick } else { last };
        drawn.insert(*number);
    }
    numbers.sort_unstable();
    Ok(numbers)
}

/// The generator of Steele, Lea and Flood. Those of `rand` do not promise to keep their output.
pub(super) struct SplitMix64(pub(super) u64);

impl SplitMix64 {
    pub(super) fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    /// Lemire's method, which rejects the few draws that would favour some numbers.
    pub(super) fn below(&mut self, bound: u64) -> u64 {
        loop {
            let scaled = u128::from(self.next()) * u128::from(bound);
            if scaled as u64 >= bound.wrapping_neg() % bound {
                return (scaled >> 64) as u64;
            }
        }
    }
}
