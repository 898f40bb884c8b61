//! Writes blocks of the `bytes` kind, as `spec/apz-bytes.md` says.

mod segments;
#[cfg(test)]
mod tests;

use apexz_core::low_level::dense::bytes::segment::MAX_DISTANCE;

use self::segments::{PieceCoder, Segments};
use crate::lz::sample::{self, Kind};
use crate::lz::write::Commands;
use crate::lz::{Parser, Search, levels};
use crate::{Isa, Result, memory};

const KIB: u32 = 1 << 10;
const MIB: u32 = 1 << 20;
/// This much of the middle of a large block is compressed first, to see whether it is repetitive.
const PROBE_LEN: usize = 48 << 10;
/// It is if it shrinks by this factor.
const REPETITIVE_RATIO: usize = 5;

/// The block size that suits an input which starts with `sample`.
pub(super) fn block_size(sample: &[u8], level: u8) -> u32 {
    match (level, Kind::of(sample)) {
        (9.., _) => 8 * MIB,
        (8, _) => 6 * MIB,
        (7, _) => 4 * MIB,
        (_, Kind::Other) => 2 * MIB,
        // Sequences are read by region.
        (_, Kind::Genome) => 16 * KIB,
        (_, Kind::Records | Kind::LongReads) => 64 * KIB,
    }
}

/// Turns blocks into payloads. A payload depends on its block and the level alone.
pub(super) struct Encoder {
    general: Search,
    dna: Search,
    /// Only the default level has a better search for repetitive blocks.
    repetitive: Option<Search>,
    buffers: Buffers,
}

struct Buffers {
    isa: Isa,
    parser: Parser,
    streams: [Vec<u8>; 4],
    coder: PieceCoder,
}

impl Encoder {
    /// `level` is 1 to 9.
    pub(super) fn new(isa: Isa, level: u8) -> Self {
        let near = |search| Search { max_distance: MAX_DISTANCE, ..search };
        let (parser, streams) = Default::default();
        Self {
            general: near(levels::general(level)),
            dna: near(levels::dna(level)),
            repetitive: (level == 3).then(|| near(levels::repetitive())),
            buffers: Buffers { isa, parser, streams, coder: PieceCoder::new(isa) },
        }
    }

    /// Appends the payload for `block`.
    pub(super) fn encode(&mut self, block: &[u8], out: &mut Vec<u8>) -> Result<()> {
        // No segment is larger than its streams and its head.
        memory::reserve(out, block.len() + block.len() / 64 + 64)?;
        memory::require_headroom(0)?;
        let search = match &self.repetitive {
            _ if sample::is_dna(block) => &self.dna,
            Some(search) if self.buffers.is_repetitive(search, block, out)? => search,
            _ => &self.general,
        };
        let start = out.len();
        self.buffers.append_segments(search, block, out)?;
        if out.len() - start >= block.len() {
            out.truncate(start);
            out.extend_from_slice(block);
        }
        Ok(())
    }
}

impl Buffers {
    fn append_segments(&mut self, search: &Search, block: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.streams.iter_mut().for_each(Vec::clear);
        let commands = Commands::new(block, &mut self.streams, None);
        let mut writer = Segments::new(commands, &mut self.coder, out);
        self.parser.parse(self.isa, search, block, &mut writer)?;
        writer.finish(block.len());
        Ok(())
    }

    /// Tries `search` on a sample, unless `block` is too small to repay that. `out` is left as it was.
    fn is_repetitive(&mut self, search: &Search, block: &[u8], out: &mut Vec<u8>) -> Result<bool> {
        if block.len() < 10 * PROBE_LEN {
            return Ok(false);
        }
        let start = out.len();
        self.append_segments(search, &block[block.len() / 2..][..PROBE_LEN], out)?;
        Ok(out.drain(start..).len() * REPETITIVE_RATIO <= PROBE_LEN)
    }
}
