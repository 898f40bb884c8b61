//! The encoder of the `reads` kind (`spec/apz-reads.md`).
//
//   parse                        finds the records of a block, and splits them into columns
//   encode → names               stores those
//          → track → symbols
//   train → model                learns the tables, and learns them again when the data drifts

mod encode;
mod model;
mod names;
mod parse;
mod ranks;
mod symbols;
mod track;
mod train;

pub(super) use encode::Encoder;
pub(super) use model::Model;
pub(super) use train::Trainer;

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
    (2 * fitting > probes && is_proven).then_some(match level {
        ..=4 => 32 << 10,
        5..=6 => 64 << 10,
        _ => 128 << 10,
    })
}
