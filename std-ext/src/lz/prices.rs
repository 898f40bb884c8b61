//! What a parser's choices cost: the bits that they take, and the decoder's time as if in bits.

use std::ops::Range;

use apexz_core::low_level::commands::MAX_LITERALS;

use crate::entropy::{Counts, LOG_BITS, log2};

const PRICE_BITS: u32 = 4;
/// The price of one bit.
pub(crate) const BIT: u32 = 1 << PRICE_BITS;
/// Matches up to this long have a price. A longer one is always worth taking.
pub(crate) const PRICED_LEN: usize = 192;

/// The decoder copies up to this many bytes with no branch on their count.
const ONE_MOVE: usize = 62;

/// The bits that are worth spending to spare the decoder some work.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TimePrices {
    /// Any command or token.
    pub(crate) command: u32,
    /// One that leaves the decoder's branch-free path.
    pub(crate) branch: u32,
}

impl TimePrices {
    /// For a command that copies `len` bytes. `is_odd` if it takes a branch even when short.
    pub(crate) fn of_command(self, len: usize, is_odd: bool) -> u32 {
        self.command + if is_odd || len > ONE_MOVE { self.branch } else { 0 }
    }
}

/// The price of everything that a parser can write.
pub(crate) struct Prices {
    pub(crate) time: TimePrices,
    pub(crate) literal: [u32; 256],
    /// What a run of literals costs besides its bytes, by its length.
    pub(crate) run: [u32; MAX_LITERALS + 1],
    /// The same for a run whose length is not known yet.
    pub(crate) first_run: u32,
    /// A match by its length: with a new distance, then with each remembered one.
    pub(crate) length: [[u32; PRICED_LEN + 1]; 5],
    /// A new distance, by the number of its highest bit.
    pub(crate) distance: [u32; 32],
}

impl Prices {
    pub(crate) fn new(time: TimePrices) -> Self {
        Self {
            time,
            literal: [0; _],
            run: [0; _],
            first_run: 0,
            length: [[0; _]; _],
            distance: [0; _],
        }
    }

    #[inline(always)]
    pub(crate) fn of_distance(&self, distance: u32) -> u32 {
        self.distance[(distance | 1).ilog2() as usize]
    }
}

/// What a byte that was seen counts for, beside the weights of a guess.
const WEIGHT: u32 = 4;
/// Counts are halved when they add up to more than this.
const MEMORY: u32 = 1 << 17;

/// The recent bytes of one stream, as the entropy stage will see them.
#[derive(Clone, Copy)]
pub(crate) struct Statistics {
    /// None is 0.
    counts: Counts,
    total: u32,
}

impl Statistics {
    /// Starts from a `weight` of at least 1 for each byte.
    pub(crate) fn guess(weight: impl Fn(u8) -> u32) -> Self {
        let counts = std::array::from_fn(|byte| weight(byte as u8));
        Self { counts, total: counts.iter().sum() }
    }

    /// Adds `counts`, and lets older ones fade.
    pub(crate) fn learn(&mut self, counts: &Counts) {
        let fade = u32::from(self.total > MEMORY);
        for (old, new) in self.counts.iter_mut().zip(counts) {
            *old = ((*old + fade) >> fade) + new * WEIGHT;
        }
        self.total = self.counts.iter().sum();
    }

    pub(crate) fn prices(&self) -> [u32; 256] {
        let total = log2(self.total);
        self.counts.map(|count| ((total - log2(count)) >> (LOG_BITS - PRICE_BITS)).min(13 * BIT))
    }

    /// The mean price of those `bytes`.
    pub(crate) fn mean(&self, bytes: Range<usize>) -> u32 {
        let (mut count, mut logs) = (0, 0);
        for &n in &self.counts[bytes] {
            (count, logs) = (count + u64::from(n), logs + u64::from(n) * u64::from(log2(n)));
        }
        (log2(self.total) - (logs / count) as u32) >> (LOG_BITS - PRICE_BITS)
    }
}
