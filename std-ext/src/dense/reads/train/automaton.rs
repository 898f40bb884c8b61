//! Learns what chooses the table of each symbol.
//!
//! At first a context is a group of symbols, so it tells of the last symbol alone. Columns are grouped
//! into classes, and pairs of a class and a context into tables. Then each round lets every symbol of
//! every table pick its next context, which gives the contexts a memory, and groups the tables afresh.

use apexz_core::low_level::dense::reads::{ByColumn, COLUMNS, MAP_LEN, MAX_TABLES};

use super::cluster::{Items, group_count};
use super::cost::ideal_cost;
use super::counts::{count_by_place, count_by_table, walk};
use super::successors;
use crate::Isa;
use crate::dense::reads::model::Chooser;
use crate::dense::reads::track::Track;

/// Columns are counted in this many bins.
const BINS: usize = 256;

/// The bin of each column: early ones have their own.
pub(super) const BIN_OF_COLUMN: ByColumn = {
    const OWN: usize = 192;
    let (mut bins, mut column) = ([0; size_of::<ByColumn>()], 0);
    while column < COLUMNS {
        bins[column] = if column < OWN { column } else { OWN + (column - OWN) / 5 } as u8;
        column += 1;
    }
    bins
};

/// How large an automaton may grow, and how long it is trained.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub(super) contexts: usize,
    pub(super) rounds: usize,
    /// The thousandths that classes must save, since symbols decode faster without.
    pub(super) least_class_saving: u64,
    pub(super) threads: usize,
}

/// Learns a chooser for `tracks`, whose class bytes are bins, and are the new classes afterwards.
/// `by_symbol` counts each symbol by the one before. Returns the chooser and its counts by table.
pub(super) fn learn(
    isa: Isa,
    tracks: &mut [Track],
    by_symbol: &[u32],
    effort: Effort,
) -> (Chooser, Vec<u32>) {
    let symbols = by_symbol.len().isqrt();
    // A table takes about a byte a symbol to store, and a small sample overrates what it saves.
    let least_gain = 8 * symbols as u64;
    let groups = Items::new(by_symbol, symbols, symbols).cluster(effort.contexts, least_gain);
    let contexts = effort.contexts.min(2 * group_count(&groups));

    let mut by_bin = vec![0; BINS * contexts * symbols];
    walk(tracks, |context: &mut usize, bin, symbol| {
        by_bin[(bin * contexts + *context) * symbols + symbol] += 1;
        *context = groups[symbol].into();
    });
    let bins = Items::new(&by_bin, contexts * symbols, symbols);
    let mut classes = bins.cluster(MAP_LEN / contexts, 4 * least_gain);
    let cost = |classes: &[u8]| ideal_cost(&bins.sums(classes), symbols);
    if cost(&classes) * 1000 > cost(&[0; BINS]) * (1000 - effort.least_class_saving) {
        classes.fill(0);
    }
    let start = |bin: u8| classes[usize::from(bin)] * contexts as u8;
    tracks.iter_mut().flat_map(|track| &mut track.classes).for_each(|byte| *byte = start(*byte));

    let by_place = bins.sums(&classes);
    let map = Items::new(&by_place, symbols, symbols).cluster(MAX_TABLES, least_gain);
    let next = groups.repeat(group_count(&map));
    let mut chooser =
        Chooser { symbols, contexts, class_starts: BIN_OF_COLUMN.map(start), map, next };
    let mut by_table = Items::new(&by_place, symbols, symbols).sums(&chooser.map);
    // A round makes many changes at once, and may lose. Later ones often gain by that.
    let mut best = (chooser.clone(), by_table.clone());
    for _ in 0..effort.rounds {
        successors::choose(isa, &mut chooser, &by_table, (tracks, effort.threads), least_gain);
        let by_place = count_by_place(&chooser, tracks, effort.threads);
        regroup(&mut chooser, &by_place, least_gain);
        by_table = count_by_table(&chooser, tracks, effort.threads);
        if ideal_cost(&by_table, symbols) < ideal_cost(&best.1, symbols) {
            best = (chooser.clone(), by_table.clone());
        }
    }
    best
}

/// Groups the places of the map into tables afresh. Each new table goes on as its largest place did.
fn regroup(chooser: &mut Chooser, by_place: &[u32], least_gain: u64) {
    let symbols = chooser.symbols;
    let map = Items::new(by_place, symbols, symbols).cluster(MAX_TABLES, least_gain);
    let mut best = vec![(0, 0); group_count(&map) * symbols];
    for ((counts, &new), &old) in by_place.chunks(symbols).zip(&map).zip(&chooser.map) {
        let offers = counts.iter().zip(&chooser.next[usize::from(old) * symbols..]);
        for (best, (&count, &next)) in best[usize::from(new) * symbols..].iter_mut().zip(offers) {
            if count >= best.0 {
                *best = (count, next);
            }
        }
    }
    (chooser.map, chooser.next) = (map, best.into_iter().map(|best| best.1).collect());
}
