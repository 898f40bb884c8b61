//! Everything that decides the bytes of a block or a chunk.

mod chunk;
mod emit;
mod rans;
mod settings;

pub(super) use chunk::{ChunkEncoder, Coded};
use emit::Sequence;
pub(super) use settings::{SAMPLE_LEN, Settings};

/// Turns blocks into commands or tokens. A block's bytes depend on it and the settings alone.
pub(super) struct BlockEncoder {
    fast_min_match: Option<u32>,
    table: Vec<u32>,
    sequences: Vec<Sequence>,
}

impl BlockEncoder {
    pub(super) fn new(settings: &Settings) -> Self {
        let fast_min_match = settings.fast_min_match;
        Self { fast_min_match, table: vec![0; 1 << 14], sequences: Vec::new() }
    }

    /// Appends the four slices of a version 2 block.
    pub(super) fn encode(&mut self, block: &[u8], streams: &mut [Vec<u8>; 4]) {
        self.parse(block, 12, 1);
        emit::commands(block, &self.sequences, streams);
    }

    /// Appends a version 3 block as it is stored.
    pub(super) fn encode_fast(&mut self, block: &[u8], out: &mut Vec<u8>) {
        let min_match = self.fast_min_match.expect("the settings are the fast profile's") as usize;
        self.parse(block, min_match, 64);
        emit::tokens(block, &self.sequences, min_match, out);
    }

    fn parse(&mut self, block: &[u8], min_len: usize, min_distance: usize) {
        self.table.fill(0);
        self.sequences.clear();
        let (mut at, mut anchor) = (0, 0);
        while let Some(&word) = block[at..].first_chunk() {
            let hash = u64::from_le_bytes(word).wrapping_mul(0x9E37_79B1_85EB_CA87) >> 50;
            let from = self.table[hash as usize] as usize;
            let mut len = 0;
            if at - from >= min_distance {
                self.table[hash as usize] = at as u32;
                len = block[at..].iter().zip(&block[from..]).take_while(|(a, b)| a == b).count();
            }
            if len < min_len {
                at += 1;
                continue;
            }
            let [literals, len, distance] = [at - anchor, len, at - from].map(|n| n as u32);
            self.sequences.push(Sequence { literals, len, distance });
            at += len as usize;
            anchor = at;
        }
    }
}
