//! Chooses the letters of a track.

use apexz_core::low_level::dense::reads::{Coding, MAX_PAIR_LETTERS, MAX_SYMBOLS};

use crate::dense::reads::model::Alphabet;

/// About the bits of a run.
pub(super) const RUN_BITS: u64 = 20;

/// How often each byte occurs in a sample of a track.
pub(super) struct Census {
    /// The bytes that can be letters, by the runs that they would otherwise take, most first.
    candidates: Vec<u8>,
    runs: [u64; 256],
    counts: [u64; 256],
    pub(super) len: u64,
}

impl Census {
    pub(super) fn new<'a>(tracks: impl Iterator<Item = &'a [u8]>) -> Self {
        // Neighbours are counted apart, so that a run does not wait on its own stores.
        let mut tallies = [[0u64; 256]; 4];
        for values in tracks {
            for (i, pair) in values.windows(2).enumerate() {
                tallies[i % 4][usize::from(pair[1])] += u64::from(pair[0] != pair[1]) << 32 | 1;
            }
        }
        let tally = |byte: usize| tallies.iter().map(|tally| tally[byte]).sum::<u64>();
        let runs: [u64; 256] = std::array::from_fn(|byte| tally(byte) >> 32);
        let counts: [u64; 256] = std::array::from_fn(|byte| tally(byte) & u64::from(u32::MAX));
        let mut candidates: Vec<u8> = (0..MAX_SYMBOLS as u8).collect();
        let worth = |byte: u8| {
            (runs[usize::from(byte)], counts[usize::from(byte)], b"ACGT".contains(&byte))
        };
        candidates.sort_by_key(|&byte| std::cmp::Reverse(worth(byte)));
        Self { candidates, runs, counts, len: counts.iter().sum() }
    }

    /// The bits of the runs that all but the first `count` candidates take.
    pub(super) fn run_bits(&self, count: usize) -> u64 {
        RUN_BITS
            * self.candidates[count..].iter().map(|&byte| self.runs[usize::from(byte)]).sum::<u64>()
    }

    fn alphabet(&self, coding: Coding, count: usize) -> Alphabet {
        let mut letters = self.candidates[..count].to_vec();
        letters.sort_by_key(|&byte| std::cmp::Reverse(self.counts[usize::from(byte)]));
        Alphabet::new(coding, letters)
    }

    pub(super) fn packed(&self) -> Alphabet {
        self.alphabet(Coding::Packed, 4)
    }

    /// The alphabet for rANS. Pairs decode twice as fast, and are chosen unless they would waste more
    /// than `allowance` thousandths of a bit a value.
    pub(super) fn coded(&self, allowance: u64) -> Alphabet {
        // A rare symbol still takes a slot, which costs the others 1/710 of a bit.
        let waste = |count: usize, width: u64| {
            self.run_bits(count) + self.len * (count as u64).pow(width as u32) / (710 * width)
        };
        let best = |most: usize, width: u64| {
            (2..=most).map(|count| (waste(count, width), count)).min().unwrap_or_default()
        };
        let (singles, pairs) = (best(MAX_SYMBOLS, 1), best(MAX_PAIR_LETTERS, 2));
        if pairs.0 <= singles.0 + self.len * allowance / 1000 {
            self.alphabet(Coding::Pairs, pairs.1)
        } else {
            self.alphabet(Coding::Singles, singles.1)
        }
    }
}
