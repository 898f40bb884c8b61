//! Learns the model of a track from a sample of blocks.

use apexz_core::low_level::dense::reads::{ByColumn, MAX_TABLES};

use super::alphabet::Census;
use super::automaton::{self, BIN_OF_COLUMN, Effort};
use crate::Isa;
use crate::dense::reads::model::{Alphabet, TrackModel};
use crate::dense::reads::parse::Columns;
use crate::dense::reads::track::Track;
use crate::entropy::{LOG_BITS, log2};

/// What a level spends on its tables.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    /// The bytes of text to learn from.
    pub(super) sample_len: usize,
    rounds: usize,
    /// The thousandths that rANS must save of two bits a value, since it decodes more slowly.
    pub(super) least_saving: u64,
    /// The thousandths of a bit a value that the speed of pairs is worth.
    pair_allowance: u64,
}

impl Settings {
    pub(super) fn of(level: u8) -> Self {
        let (sample_len, rounds, least_saving, pair_allowance) = match level {
            ..=1 => (128 << 10, 0, 80, 40),
            2 => (256 << 10, 1, 80, 40),
            3..=4 => (512 << 10, 2, 80, 40),
            5..=6 => (1 << 20, 4, 40, 20),
            _ => (2 << 20, 8, 5, 20),
        };
        Self { sample_len, rounds, least_saving, pair_allowance }
    }
}

/// Track `number` of each block of `sample` as symbols of `alphabet`, with the bytes of `by_column`.
pub(super) fn split(
    isa: Isa,
    sample: &[Columns],
    number: usize,
    alphabet: &Alphabet,
    by_column: &ByColumn,
) -> Vec<Track> {
    let split = |columns: &Columns| {
        let mut track = Track::default();
        track.split(isa, alphabet, &columns.tracks[number]);
        track.classify(columns, number, alphabet.coding, by_column);
        track
    };
    sample.iter().map(split).collect()
}

/// The bits that an ideal table for each row of `counts` would take on more data like this. Fitting
/// a count saves about 0.72 bits on its own sample and no other, so that is added.
pub(super) fn ideal_cost(counts: &[u32], row_len: usize) -> u64 {
    let weigh = |count: u32| u64::from(count) * u64::from(log2(count.max(1)));
    let row_cost =
        |row: &[u32]| weigh(row.iter().sum()) - row.iter().map(|&count| weigh(count)).sum::<u64>();
    let fitted = counts.iter().filter(|&&count| count > 0).count() as u64;
    (counts.chunks(row_len).map(row_cost).sum::<u64>() >> LOG_BITS) + fitted * 3 / 4
}

/// The model for track `number`, and for a coded one the counts that its tables were fitted to.
pub(super) fn learn(
    isa: Isa,
    settings: &Settings,
    sample: &[Columns],
    number: usize,
) -> (TrackModel, Vec<u32>) {
    let census = Census::new(sample.iter().map(|columns| &columns.tracks[number][..]));
    let packed = (TrackModel { alphabet: census.packed(), coder: None }, Vec::new());
    let packed_bits = 2 * census.len + census.run_bits(4);
    let saves = |bits: u64, thousandths: u64| bits * 1000 < packed_bits * (1000 - thousandths);

    let alphabet = census.coded(settings.pair_allowance);
    let (symbols, run_bits) = (alphabet.symbols(), census.run_bits(alphabet.letters.len()));
    let mut tracks = split(isa, sample, number, &alphabet, &BIN_OF_COLUMN);
    // Most bases are nearly random, which the last symbol is enough to show.
    let rough_bits = ideal_cost(&automaton::count_by_symbol(&tracks, symbols), symbols) + run_bits;
    if !saves(rough_bits, settings.least_saving / 2) {
        return packed;
    }
    let effort = Effort { tables: MAX_TABLES, contexts: [32, 16][number], rounds: settings.rounds };
    let (coder, counts) = automaton::learn(&mut tracks, symbols, effort);
    // The tables themselves take about a byte for each count.
    if !saves(coder.cost(&counts) + run_bits + 4 * counts.len() as u64, settings.least_saving) {
        return packed;
    }
    (TrackModel { alphabet, coder: Some(coder) }, counts)
}
