//! What symbols take under a table, from their counts.

use apexz_core::low_level::dense::reads::{SLOT_BITS, SLOTS};

use crate::entropy::{LOG_BITS, log2};

/// [`log2`] to within its unit. A symbol that is nearly sure takes less than that function's error.
fn fine_log2(n: u32) -> u32 {
    /// 1 / ln 2, in that unit.
    const SLOPE: u32 = 5909;
    if n < 512 {
        return log2(n);
    }
    let top = n << n.leading_zeros() >> 7;
    log2(n) + (top & 0xFFFF) * SLOPE / top
}

/// What each symbol takes under a table that is fitted to `counts`, in the unit of [`log2`].
pub(super) fn prices(counts: &[u32]) -> impl Iterator<Item = u32> {
    let total = fine_log2(4 * counts.iter().sum::<u32>() + counts.len() as u32);
    let price = move |count: &u32| total.saturating_sub(fine_log2(4 * count + 1));
    counts.iter().map(move |count| price(count).min(SLOT_BITS << LOG_BITS))
}

/// The bits that symbols with these `counts` take under these `frequencies`.
pub(super) fn cost(counts: &[u32], frequencies: &[u32]) -> u64 {
    let price = |frequency: u32| u64::from((SLOT_BITS << LOG_BITS) - fine_log2(frequency));
    let seen = counts.iter().zip(frequencies).filter(|pair| *pair.0 > 0);
    seen.map(|(&count, &frequency)| u64::from(count) * price(frequency)).sum::<u64>() >> LOG_BITS
}

/// The bits that the best table for each row of `counts` would take on more data like this. Fitting
/// a count saves about 0.72 bits on its own sample and no other, so that is added.
pub(super) fn ideal_cost(counts: &[u32], row_len: usize) -> u64 {
    let row_cost = |row: &[u32]| {
        // A rare symbol takes one slot, and the others share the rest.
        let total: u32 = row.iter().sum();
        let common = row.iter().filter(|&&count| count > total / SLOTS as u32);
        let (slots, shared) =
            (SLOTS - row_len + common.clone().count(), common.clone().sum::<u32>());
        let whole = fine_log2(shared.max(1)) + (SLOT_BITS << LOG_BITS) - fine_log2(slots as u32);
        let costs = common
            .map(|&count| u64::from(count) * u64::from(whole.saturating_sub(fine_log2(count))));
        costs.sum::<u64>() + u64::from(total - shared) * u64::from(SLOT_BITS << LOG_BITS)
    };
    let fitted = counts.iter().filter(|&&count| count > 0).count() as u64;
    (counts.chunks(row_len).map(row_cost).sum::<u64>() >> LOG_BITS) + fitted * 3 / 4
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fine_logarithm_is_within_two_units() {
        for n in (1..5000).chain((0..u32::MAX).step_by(1_000_003).skip(1)) {
            let exact = f64::from(n).log2() * f64::from(1 << LOG_BITS);
            assert!((f64::from(fine_log2(n)) - exact).abs() < 2.1, "{n}");
        }
    }

    #[test]
    fn the_ideal_cost_is_that_of_the_best_frequencies() {
        let (counts, best) = ([900_000, 122_000, 3, 0], [900, 122, 1, 1]);
        assert!(ideal_cost(&counts, 4).abs_diff(cost(&counts, &best)) < 600);
        assert_eq!(ideal_cost(&[0; 8], 4), 0);
    }
}
