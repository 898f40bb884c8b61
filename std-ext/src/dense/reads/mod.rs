//! The encoder of the `reads` kind (`spec/apz-reads.md`).
//
//   parse                        finds the records of a block, and splits them into columns
//   encode → names               stores those
//          → track → symbols
//   repeats                      finds the blocks that may be smaller as bytes
//   train → model                learns the tables, and learns them again when the data drifts

mod encode;
mod model;
mod names;
mod parse;
mod ranks;
mod repeats;
mod symbols;
mod track;
mod train;

pub(super) use encode::Encoder;
pub(super) use model::Model;
pub(super) use train::Trainer;

use apexz_core::low_level::dense::reads::MAX_BLOCK_LEN;
use parse::Columns;

/// The default block size for a member that starts with `sample`, if that is FASTQ.
pub(super) fn block_size(sample: &[u8], level: u8) -> Option<u32> {
    const PROBES: usize = 5;
    const PROBE_LEN: usize = 1 << 16;
    let (mut columns, mut probes, mut fitting, mut is_proven) = (Columns::default(), 0, 0, false);
    for piece in sample.chunks(sample.len().div_ceil(PROBES).max(PROBE_LEN)) {
        let fits = columns.parse(&piece[..piece.len().min(PROBE_LEN)]);
        (probes, fitting) = (probes + 1, fitting + usize::from(fits));
        is_proven |= fits && columns.tracks.iter().all(|track| !track.is_empty());
    }
    // Any very long line could be part of a read, so somewhere bases must lead to qualities.
    is_proven = is_proven || 2 * fitting > probes && parse::has_record(sample);
    (2 * fitting > probes && is_proven).then(|| {
        // Copies reach only within a block, so repeated reads get the largest.
        let middle = sample.chunks(MAX_BLOCK_LEN).nth(sample.len() / MAX_BLOCK_LEN / 2);
        let repeats = middle.is_some_and(|it| columns.parse(it) && repeats::are_common(&columns));
        match level {
            ..=4 if !repeats => 32 << 10,
            5..=6 if !repeats => 64 << 10,
            _ => MAX_BLOCK_LEN as u32,
        }
    })
}

/// The level of the `bytes` kind for repeated reads. A quicker one is larger than bgzip there.
pub(super) fn level_for_repeats(level: u8) -> u8 {
    if level < 3 { level } else { level.max(5) }
}
