//! Learns the model of a track from a sample of blocks.

use apexz_core::low_level::dense::reads::ByColumn;

use super::alphabet::Census;
use super::automaton::{self, BIN_OF_COLUMN, Effort};
use super::cost::{cost, ideal_cost};
use super::counts::count_by_symbol;
use crate::Isa;
use crate::dense::reads::model::{Alphabet, Coder, TrackModel};
use crate::dense::reads::parse::Columns;
use crate::dense::reads::track::Track;

/// What a level spends on its tables.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    /// The bytes of text to learn from.
    pub(super) sample_len: usize,
    rounds: usize,
    /// The thousandths that rANS must save of two bits a value, since it decodes more slowly.
    pub(super) least_saving: u64,
    least_class_saving: u64,
    /// The thousandths of a bit a value that the speed of pairs is worth.
    pair_allowance: u64,
}

impl Settings {
    pub(super) fn of(level: u8) -> Self {
        let (sample_len, rounds, least_saving, least_class_saving, pair_allowance) = match level {
            ..=1 => (128 << 10, 0, 80, 20, 40),
            2 => (256 << 10, 1, 80, 20, 40),
            3..=4 => (512 << 10, 3, 80, 10, 40),
            5..=6 => (1 << 20, 6, 40, 5, 20),
            7..=8 => (2 << 20, 12, 5, 3, 20),
            _ => (2 << 20, 20, 5, 3, 20),
        };
        Self { sample_len, rounds, least_saving, least_class_saving, pair_allowance }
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

/// The model for track `number` of `sample`. It does not depend on the `threads`.
pub(super) fn learn(
    isa: Isa,
    settings: &Settings,
    (sample, number): (&[Columns], usize),
    threads: usize,
) -> TrackModel {
    let Settings { rounds, least_saving, least_class_saving, .. } = *settings;
    let census = Census::new(sample.iter().map(|columns| &columns.tracks[number][..]));
    let packed = TrackModel { alphabet: census.packed(), coder: None };
    let packed_bits = 2 * census.len + census.run_bits(4);
    let saves = |bits: u64, thousandths: u64| bits * 1000 < packed_bits * (1000 - thousandths);

    let alphabet = census.coded(settings.pair_allowance);
    let (symbols, run_bits) = (alphabet.symbols(), census.run_bits(alphabet.letters.len()));
    let mut tracks = split(isa, sample, number, &alphabet, &BIN_OF_COLUMN);
    // Most bases are nearly random, which the last symbol is enough to show.
    let by_symbol = count_by_symbol(&tracks, symbols);
    if !saves(ideal_cost(&by_symbol, symbols) + run_bits, least_saving / 2) {
        return packed;
    }
    // Bases gain more by a long memory, and qualities by their column.
    let effort = Effort { contexts: [32, 16][number], rounds, least_class_saving, threads };
    let (chooser, counts) = automaton::learn(isa, &mut tracks, &by_symbol, effort);
    let coder = Coder::new(chooser, &counts);
    let table_bits = 4 * counts.len() as u64;
    let pays = saves(cost(&counts, &coder.frequencies) + run_bits + table_bits, least_saving);
    if pays { TrackModel { alphabet, coder: Some(coder) } } else { packed }
}
