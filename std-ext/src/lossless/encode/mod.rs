//! Everything that decides the bytes of a block or a chunk.
//
//   settings                    what to do, once for an archive
//   BlockEncoder                a block becomes commands or tokens, through `lz`
//   chunk → dna, frames         a chunk of a stream becomes a body

mod chunk;
pub(crate) mod dna;
mod frames;
mod settings;
#[cfg(test)]
mod tests;

use apexz_core::low_level::lossless::Body;
pub(super) use chunk::{ChunkEncoder, Coded};
pub(super) use settings::{SAMPLE_LEN, Settings};

use crate::lz::Parser;
use crate::lz::write::{Commands, Flattener, Lebs, TokenBuffers, Tokens};
use crate::{Result, memory};

/// Covers heads, padding, and the vectors that are written past the end of a stream.
const SLACK: usize = 256;

/// Turns blocks into commands or tokens. A block's bytes depend on it and the settings alone.
pub(super) struct BlockEncoder {
    settings: Settings,
    parser: Parser,
    flattener: Option<Flattener>,
    buffers: TokenBuffers,
}

impl BlockEncoder {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            settings: settings.clone(),
            parser: Parser::default(),
            flattener: settings.flatten.then(|| Flattener::new(settings.search.max_distance)),
            buffers: TokenBuffers::default(),
        }
    }

    /// Appends a block to `streams`: its four slices in version 2, and in version 3 all of it to the
    /// first.
    pub(super) fn encode(&mut self, block: &[u8], streams: &mut [Vec<u8>; 4]) -> Result<()> {
        match self.settings.body {
            Body::Streams(_) => self.encode_commands(block, streams),
            Body::Fast { .. } => self.encode_tokens(block, &mut streams[0]),
        }
    }

    fn encode_commands(&mut self, block: &[u8], streams: &mut [Vec<u8>; 4]) -> Result<()> {
        // A match covers at least six bytes, and brings a distance of at most four and two commands.
        let most = [block.len(), block.len() / 6 * 4, block.len() / 16, block.len() / 3];
        for (stream, most) in streams.iter_mut().zip(most) {
            memory::reserve(stream, most + SLACK)?;
        }
        let mut writer = Commands::<Lebs>::new(block, streams, self.flattener.as_mut());
        self.parser.parse(
            self.settings.isa,
            self.settings.search_for(block),
            block,
            &mut writer,
        )?;
        writer.finish();
        Ok(())
    }

    fn encode_tokens(&mut self, block: &[u8], out: &mut Vec<u8>) -> Result<()> {
        memory::reserve(out, block.len() + block.len() / 64 + SLACK)?;
        let Settings { isa, search, .. } = &self.settings;
        let flattener = self.flattener.as_mut();
        let mut writer = Tokens::new(block, search.min_len, out, &mut self.buffers, flattener);
        self.parser.parse(*isa, search, block, &mut writer)?;
        writer.finish();
        Ok(())
    }
}
