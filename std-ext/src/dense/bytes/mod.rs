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
/// From here on the general search is mostly the better one even then, and so slow that trying both
/// costs little.
const THOROUGH_LEVEL: u8 = 5;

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
    repetitive: Option<Search>,
    /// Whether a repetitive block gets the general search too.
    tries_both: bool,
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
            repetitive: levels::repetitive(level).map(near),
            tries_both: level >= THOROUGH_LEVEL,
            buffers: Buffers { isa, parser, streams, coder: PieceCoder::new(isa) },
        }
    }

    /// Appends the payload for `block`.
    pub(super) fn encode(&mut self, block: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let Self { general, dna, repetitive, tries_both, buffers } = self;
        let (search, rival) = match repetitive {
            _ if sample::is_dna(block) => (&*dna, None),
            Some(search) if buffers.is_repetitive(search, block, out)? => {
                (&*search, tries_both.then_some(&*general))
            }
            _ => (&*general, None),
        };
        let start = out.len();
        buffers.append_segments(search, block, out)?;
        if let Some(rival) = rival {
            let middle = out.len();
            buffers.append_segments(rival, block, out)?;
            let end = out.len();
            out.drain(if end - middle < middle - start { start..middle } else { middle..end });
        }
        if out.len() - start >= block.len() {
            out.truncate(start);
            out.extend_from_slice(block);
        }
        Ok(())
    }
}

impl Buffers {
    fn append_segments(&mut self, search: &Search, block: &[u8], out: &mut Vec<u8>) -> Result<()> {
        // No segment is larger than its streams and its head.
        memory::reserve(out, block.len() + block.len() / 64 + 64)?;
        memory::require_headroom(0)?;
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
