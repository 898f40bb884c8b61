//! Learns what chooses the table of each symbol.
//!
//! At first a context is a group of symbols, so it tells of the last symbol alone. Columns are grouped
//! into classes, and pairs of a class and a context into tables. Then each round lets every symbol of
//! every table pick the context that codes its successors best, which gives the contexts a memory.

use apexz_core::low_level::dense::reads::{ByColumn, COLUMNS, MAP_LEN, MAX_TABLES};
use apexz_core::low_level::rans::LANES;

use super::cluster::{Items, group_count, prices};
use crate::dense::reads::model::{Chooser, Coder};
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
    pub(super) tables: usize,
    pub(super) contexts: usize,
    pub(super) rounds: usize,
}

/// Calls `visit` with the lane, the class byte and the symbol at each place of `tracks`, in the order of
/// decoding. A lane's state is the default at its start.
#[inline(always)]
fn walk<State: Copy + Default>(tracks: &[Track], mut visit: impl FnMut(&mut State, usize, usize)) {
    /// Lanes that run together, so that none waits for its own look-ups.
    const ABREAST: usize = 4;
    for track in tracks {
        let len = track.lane_len;
        for first in (0..LANES).step_by(ABREAST) {
            let lane = |bytes, i: usize| -> &[u8] { &(bytes as &[u8])[(first + i) * len..][..len] };
            let lanes: [_; ABREAST] =
                std::array::from_fn(|i| (lane(&track.classes, i), lane(&track.symbols, i)));
            let mut states = [State::default(); ABREAST];
            for at in 0..len {
                for (state, (classes, symbols)) in states.iter_mut().zip(lanes) {
                    visit(state, classes[at].into(), symbols[at].into());
                }
            }
        }
    }
}

/// Counts the symbols of `tracks`, whose classes are those of `chooser`, by place in its map.
fn count_by_place(chooser: &Chooser, tracks: &[Track]) -> Vec<u32> {
    let Chooser { symbols, map, next, .. } = chooser;
    let (symbols, map, next) = (*symbols, &map[..], &next[..]);
    let mut counts = vec![0; map.len() * symbols];
    walk(tracks, |context: &mut usize, class_start, symbol| {
        let place = class_start + *context;
        counts[place * symbols + symbol] += 1;
        *context = next[usize::from(map[place]) * symbols + symbol].into();
    });
    counts
}

/// The same by table.
pub(super) fn count_by_table(chooser: &Chooser, tracks: &[Track]) -> Vec<u32> {
    let mut counts = vec![0; chooser.next.len()];
    for (row, &table) in count_by_place(chooser, tracks).chunks(chooser.symbols).zip(&chooser.map) {
        let sums = &mut counts[usize::from(table) * chooser.symbols..];
        sums.iter_mut().zip(row).for_each(|(sum, count)| *sum += count);
    }
    counts
}

/// Counts the symbols of `tracks` by the symbol before.
pub(super) fn count_by_symbol(tracks: &[Track], symbols: usize) -> Vec<u32> {
    let mut counts = vec![0; symbols * symbols];
    walk(tracks, |before: &mut usize, _, symbol| {
        counts[std::mem::replace(before, symbol) * symbols + symbol] += 1;
    });
    counts
}

/// Learns the tables for `tracks`, whose class bytes are bins, and are the new classes afterwards.
/// Returns them with the counts that they were fitted to.
pub(super) fn learn(tracks: &mut [Track], symbols: usize, effort: Effort) -> (Coder, Vec<u32>) {
    // A table takes about a byte a symbol to store, and a small sample overrates what it saves.
    let least_gain = 8 * symbols as u64;
    let by_symbol = count_by_symbol(tracks, symbols);
    let groups = Items::new(&by_symbol, symbols, symbols).cluster(effort.contexts, least_gain);
    let contexts = effort.contexts.min(2 * group_count(&groups));

    let mut by_bin = vec![0; BINS * contexts * symbols];
    walk(tracks, |context: &mut usize, bin, symbol| {
        by_bin[(bin * contexts + *context) * symbols + symbol] += 1;
        *context = groups[symbol].into();
    });
    let bins = Items::new(&by_bin, contexts * symbols, symbols);
    let classes = bins.cluster(MAP_LEN / effort.contexts, 4 * least_gain);
    let start = |bin: u8| classes[usize::from(bin)] * contexts as u8;
    tracks.iter_mut().flat_map(|track| &mut track.classes).for_each(|byte| *byte = start(*byte));

    let mut by_place = bins.sums(&classes);
    let map = Items::new(&by_place, symbols, symbols).cluster(effort.tables, least_gain);
    let next = groups.repeat(group_count(&map));
    let mut chooser =
        Chooser { symbols, contexts, class_starts: BIN_OF_COLUMN.map(start), map, next };
    for _ in 0..effort.rounds {
        chooser.next = choose_next(&chooser, &by_place, tracks);
        by_place = count_by_place(&chooser, tracks);
        regroup(&mut chooser, &by_place, effort.tables, least_gain);
    }
    let counts = count_by_table(&chooser, tracks);
    (Coder::new(chooser, &counts), counts)
}

/// For each table and symbol, the context that codes what follows it best.
fn choose_next(chooser: &Chooser, by_place: &[u32], tracks: &[Track]) -> Vec<u8> {
    /// Prices lose this many bits, so that their sums fit.
    const COARSER: u32 = 6;
    let Chooser { symbols, contexts, map, next, .. } = chooser;
    let (symbols, contexts, map, next) = (*symbols, *contexts, &map[..], &next[..]);
    let by_table = Items::new(by_place, symbols, symbols).sums(map);
    let table_prices: Vec<u32> = by_table.chunks(symbols).flat_map(prices).collect();
    // For each class start and symbol, its price under each context.
    let mut offers = vec![[0; MAX_TABLES]; map.len() / contexts * symbols];
    let mut class_of = [0; 256];
    for (place, &table) in map.iter().enumerate() {
        class_of[place] = place / contexts * symbols;
        for (symbol, price) in
            table_prices[usize::from(table) * symbols..][..symbols].iter().enumerate()
        {
            offers[class_of[place] + symbol][place % contexts] = price >> COARSER;
        }
    }
    // The first of these is for the start of a lane.
    let mut costs = vec![[0u32; MAX_TABLES]; 1 + next.len()];
    walk(tracks, |(context, before): &mut (usize, usize), class_start, symbol| {
        let (sums, offer) = (&mut costs[*before], &offers[class_of[class_start] + symbol]);
        (0..MAX_TABLES / 2).for_each(|i| sums[i] += offer[i]);
        if contexts > MAX_TABLES / 2 {
            (MAX_TABLES / 2..MAX_TABLES).for_each(|i| sums[i] += offer[i]);
        }
        let key = usize::from(map[class_start + *context]) * symbols + symbol;
        (*context, *before) = (next[key].into(), 1 + key);
    });
    // A change must save some bits, or rare symbols would follow the noise.
    let inertia = 4 << (crate::entropy::LOG_BITS - COARSER);
    let choose = |(costs, &old): (&[u32; MAX_TABLES], &u8)| {
        let (least, best) = costs[..contexts].iter().copied().zip(0..).min().unwrap_or_default();
        if least + inertia < costs[usize::from(old)] { best } else { old }
    };
    costs[1..].iter().zip(next).map(choose).collect()
}

/// Groups the places of the map into tables afresh. Each new table goes on as its largest place did.
fn regroup(chooser: &mut Chooser, by_place: &[u32], most: usize, least_gain: u64) {
    let symbols = chooser.symbols;
    let map = Items::new(by_place, symbols, symbols).cluster(most, least_gain);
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
