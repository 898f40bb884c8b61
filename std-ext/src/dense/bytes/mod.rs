//! Writes blocks of the `bytes` kind, as `spec/apz-bytes.md` says.

mod segments;
#[cfg(test)]
mod tests;

use apexz_core::low_level::dense::bytes::segment::{MAX_DECODED, MAX_DISTANCE};

use self::segments::{PieceCoder, Segments};
use crate::lz::sample::{self, Kind};
use crate::lz::write::Commands;
use crate::lz::{Parser, Search, levels};
use crate::{Isa, Result, memory};

const KIB: u32 = 1 << 10;
const MIB: u32 = 1 << 20;

/// The block size that suits an input which starts with `sample`.
pub(super) fn block_size(sample: &[u8], level: u8) -> u32 {
    match (level, Kind::of(sample)) {
        (9.., _) => 8 * MIB,
        (8, _) => 6 * MIB,
        (7, _) => 4 * MIB,
        (_, Kind::Other) => 2 * MIB,
        (_, Kind::Genome) => 16 * KIB,
        (_, Kind::Records | Kind::LongReads) => 64 * KIB,
    }
}

/// Turns blocks into payloads. A payload depends on its block and the level alone.
pub(super) struct Encoder {
    isa: Isa,
    search: Search,
    dna_search: Search,
    parser: Parser,
    streams: [Vec<u8>; 4],
    coder: PieceCoder,
}

impl Encoder {
    /// `level` is 1 to 9.
    pub(super) fn new(isa: Isa, level: u8) -> Self {
        let near = |search| Search { max_distance: MAX_DISTANCE, ..search };
        Self {
            isa,
            search: near(levels::general(level)),
            dna_search: near(levels::dna(level)),
            parser: Parser::default(),
            streams: Default::default(),
            coder: PieceCoder::new(isa),
        }
    }

    /// Appends the payload for `block`.
    pub(super) fn encode(&mut self, block: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        // No segment is larger than its streams and its head.
        memory::reserve(out, block.len() + block.len() / 64 + 64)?;
        memory::require_headroom(8 * MAX_DECODED.min(block.len()))?;
        self.streams.iter_mut().for_each(Vec::clear);
        let commands = Commands::new(block, &mut self.streams, None);
        let mut writer = Segments::new(commands, &mut self.coder, out);
        let search = if sample::is_dna(block) { &self.dna_search } else { &self.search };
        self.parser.parse(self.isa, search, block, &mut writer)?;
        writer.finish(block.len());
        if out.len() - start >= block.len() {
            out.truncate(start);
            out.extend_from_slice(block);
        }
        Ok(())
    }
}
