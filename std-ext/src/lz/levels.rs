//! What each level searches with. `docs/profiles.md` has the sizes and speeds that result.

use super::parse::Strategy::{Greedy, Lazy, Optimal, Sparse, Sweep};
use super::parse::{Search, Strategy, TableSize};
use super::prices::{BIT, TimePrices};

/// A row of a table below: the strategy, the shortest match, and each table's length and bits.
type Row = (Strategy, usize, &'static [(u32, u32)]);

/// Commands, levels 1 to 9.
const GENERAL: [Row; 9] = [
    (Sparse, 8, &[(7, 15)]),
    (Greedy, 7, &[(7, 17)]),
    (Sweep, 6, &[(6, 17)]),
    (Sweep, 6, &[(6, 17), (10, 18)]),
    (Sweep, 6, &[(6, 18), (9, 19), (16, 19)]),
    (Optimal, 6, &[(6, 18), (9, 19), (16, 19)]),
    (Optimal, 6, &[(6, 18), (8, 19), (11, 20), (16, 20)]),
    (Optimal, 6, &[(6, 18), (7, 19), (8, 20), (10, 20), (14, 20), (24, 20)]),
    (
        Optimal,
        6,
        &[(6, 18), (7, 19), (8, 19), (9, 20), (10, 20), (12, 20), (15, 21), (20, 20), (32, 20)],
    ),
];

/// For blocks that are mostly long matches, at level 3 and above it: as small as the sweep makes
/// them, and over twice as fast.
const REPETITIVE: [Row; 2] = [(Lazy, 6, &[(6, 17), (16, 17)]), (Lazy, 6, &[(6, 18), (32, 18)])];

/// Levels 1 to 9 for blocks of DNA, where a base costs two bits and so only a long match pays.
const DNA: [Row; 9] = [
    (Sparse, 32, &[(16, 12)]),
    (Sparse, 26, &[(16, 14)]),
    (Sparse, 20, &[(15, 17)]),
    (Greedy, 20, &[(16, 17)]),
    (Optimal, 10, &[(18, 18)]),
    (Optimal, 10, &[(16, 18), (24, 18)]),
    (Optimal, 10, &[(16, 21), (24, 21)]),
    (Optimal, 10, &[(16, 21), (20, 21), (32, 21)]),
    (Optimal, 10, &[(15, 21), (18, 21), (22, 21), (32, 21)]),
];

/// Version 3, levels 1 to 8.
const FAST: [Row; 8] = [
    (Sparse, 16, &[(13, 16)]),
    (Sweep, 12, &[(12, 18)]),
    (Sweep, 8, &[(8, 17), (14, 17)]),
    (Sweep, 5, &[(5, 15), (8, 17), (14, 18)]),
    (Optimal, 16, &[(16, 20), (32, 20)]),
    (Optimal, 12, &[(12, 20), (16, 20), (32, 20)]),
    (Optimal, 8, &[(8, 19), (10, 20), (12, 20), (16, 20), (32, 20)]),
    (Optimal, 5, &[(5, 18), (6, 19), (8, 19), (10, 20), (12, 20), (16, 20), (32, 20)]),
];

/// The bits that each of those spends to spare the decoder a token, and a branch.
/// Levels 4 and 8 are for size; the others give some of it up for speed.
const FAST_TIME: [[u32; 2]; 8] =
    [[0, 0], [32, 32], [28, 32], [1, 2], [40, 128], [40, 32], [40, 32], [1, 2]];

fn search((strategy, min_len, tables): Row, time: TimePrices) -> Search {
    Search {
        strategy,
        tables: tables.iter().map(|&(len, bits)| TableSize { len, bits }).collect(),
        min_len,
        max_distance: usize::MAX,
        skip_shift: if matches!(strategy, Greedy | Lazy) { 7 } else { 11 },
        time,
        is_packed: false,
    }
}

pub(crate) fn general(level: u8) -> Search {
    search(GENERAL[usize::from(level - 1)], TimePrices { command: 0, branch: BIT })
}

/// The quickest levels have none.
pub(crate) fn repetitive(level: u8) -> Option<Search> {
    (level >= 3).then(|| search(REPETITIVE[usize::from(level > 3)], TimePrices::default()))
}

pub(crate) fn dna(level: u8) -> Search {
    // A match also breaks the even gaps between line ends, which the prices do not see.
    let time = TimePrices { command: 6 * BIT, branch: 0 };
    // Unmatched DNA is the rule, and no reason to hurry past it.
    Search { skip_shift: 31, is_packed: true, ..search(DNA[usize::from(level - 1)], time) }
}

pub(crate) fn fast(level: u8) -> Search {
    let [command, branch] = FAST_TIME[usize::from(level - 1)].map(|bits| bits * BIT);
    search(FAST[usize::from(level - 1)], TimePrices { command, branch })
}
