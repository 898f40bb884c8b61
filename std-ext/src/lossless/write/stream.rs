//! Collects the coded chunks of one stream.

use apexz_core::low_level::lossless::stream::{Chunk, Coding, Stream, StreamLayout};

use crate::Result;
use crate::io::spill::Spill;
use crate::lossless::encode::Coded;

/// The chunks of one stream so far.
pub(super) struct StoredStream {
    pub(super) shape: StreamLayout,
    pub(super) chunk_len: u64,
    /// The decoded bytes.
    pub(super) len: u64,
    /// Each chunk's coding and stored size.
    pub(super) entries: Vec<(Coding, u64)>,
    pub(super) bodies: Spill,
    pub(super) has_zstd: bool,
}

impl StoredStream {
    pub(super) fn new(shape: StreamLayout, chunk_len: u64, spill_limit: usize) -> Self {
        let bodies = Spill::new(spill_limit);
        Self { shape, chunk_len, len: 0, entries: Vec::new(), bodies, has_zstd: false }
    }

    /// Adds a chunk of `len` bytes.
    pub(super) fn push(&mut self, coded: &Coded, len: usize, body: &[u8]) -> Result<()> {
        self.len += len as u64;
        self.has_zstd |= coded.has_zstd;
        self.entries.push((coded.coding, body.len() as u64));
        self.bodies.push(body)
    }

    /// The stream's geometry, were it stored from `start`.
    pub(super) fn placed(&self, start: u64) -> Stream {
        Stream::new(self.shape, self.len, self.chunk_len, start, self.bodies.size())
    }

    /// The chunks, were the first body stored at `offset`.
    pub(super) fn chunks(&self, mut offset: u64) -> impl Iterator<Item = Chunk> + Clone {
        self.entries.iter().zip(0..).map(move |(&(coding, stored), index)| {
            offset += stored;
            let len = self.chunk_len.min(self.len - index * self.chunk_len);
            Chunk { index, len, coding, offset: offset - stored, stored }
        })
    }

    /// The head and the table, then the bodies.
    pub(super) fn into_parts(self) -> [Spill; 2] {
        let stream = self.placed(0);
        let (head, head_len) = stream.head();
        let mut front = head[..head_len].to_vec();
        let entries = self.entries.iter().map(|&(coding, stored)| coding.entry(stored));
        front.extend(entries.flat_map(u64::to_le_bytes));
        // Of four parts, the last may be empty.
        front.resize(stream.bodies() as usize, 0);
        [front.into(), self.bodies]
    }
}
