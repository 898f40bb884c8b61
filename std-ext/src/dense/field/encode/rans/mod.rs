//! Codes the symbols of a tile with rANS.

mod avx2;

use apexz_core::low_level::dense::field::TABLE_BITS;
use apexz_core::low_level::dispatch;
use apexz_core::low_level::rans::{LANES, MIN_STATE};

use crate::Isa;
use crate::entropy::rans::words::Words;

/// Appends the states of so many `lanes`, and the words. `symbols` is whole rounds of [`LANES`].
pub(super) fn encode(
    isa: Isa,
    symbols: &[u32],
    lanes: usize,
    buffer: &mut Vec<[u8; 2]>,
    out: &mut Vec<u8>,
) {
    // A symbol gives up at most one word.
    let room = symbols.len() + LANES;
    buffer.resize(buffer.len().max(room), [0; 2]);
    let (mut words, mut states) =
        (Words { buffer: &mut buffer[..room], start: room }, [MIN_STATE; LANES]);
    dispatch!(isa, [avx2]::encode(symbols.as_chunks::<LANES>().0, lanes, &mut states, &mut words), else {
        for (i, &symbol) in symbols.iter().enumerate().rev() {
            words.encode::<TABLE_BITS>(&mut states[i & (lanes - 1)], symbol);
        }
    });
    out.extend(states[..lanes].iter().flat_map(|state| state.to_le_bytes()));
    out.extend_from_slice(words.buffer[words.start..].as_flattened());
}
