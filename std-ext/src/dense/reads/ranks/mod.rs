//! Turns letters into ranks, and ranks into symbols.

mod avx2;

use apexz_core::low_level::dense::reads::MARGIN;
use apexz_core::low_level::{dispatch, simd};

use super::model::FOREIGN;
use crate::Isa;

/// Writes the rank of each of `values`, and says whether any is [`FOREIGN`].
pub(super) fn look_up(isa: Isa, table: &[u8; 256], values: &[u8], ranks: &mut [u8]) -> bool {
    let done = dispatch!(isa, [avx2]::look_up(table, values, ranks), else 0);
    ranks[done..]
        .iter_mut()
        .zip(&values[done..])
        .for_each(|(rank, &value)| *rank = table[usize::from(value)]);
    memchr::memchr(FOREIGN, ranks).is_some()
}

/// Replaces each two of `digits` by one, with the second `base` times as weighty. Before and
/// afterwards, they end with a margin of zeros.
pub(super) fn join(isa: Isa, digits: &mut Vec<u8>, base: u8) {
    const GROUP: usize = 32;
    let len = (digits.len() - MARGIN) / 2;
    let bytes = &mut digits[..];
    simd::run_plain(
        isa,
        #[inline(always)]
        || {
            for at in (0..len).step_by(GROUP) {
                let pairs: [[u8; 2]; GROUP] = bytes[2 * at..].as_chunks().0.as_chunks().0[0];
                for (joined, pair) in bytes[at..at + GROUP].iter_mut().zip(pairs) {
                    let pair = u16::from_le_bytes(pair);
                    *joined = pair.wrapping_add((pair >> 8) * u16::from(base)) as u8;
                }
            }
        },
    );
    digits.truncate(len);
    digits.resize(len + MARGIN, 0);
}
