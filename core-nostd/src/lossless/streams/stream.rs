//! The four stored streams of version 2: a head, a table of chunks, then their bodies.

use crate::bytes::u64_at;
use crate::lossless::Rule;
use crate::macros::getters;

/// The place of the literal stream among the four.
pub const LIT: usize = 0;
/// The place of the distances.
pub const OFF: usize = 1;
/// The place of the long lengths.
pub const LEN: usize = 2;
/// The place of the commands.
pub const CMD: usize = 3;

/// Chunk sizes are multiples of this.
pub const CHUNK_UNIT: u64 = 4096;
/// The largest token chunk.
pub const MAX_TOKEN_CHUNK: u64 = 16 << 20;
/// The smallest literal chunk.
pub const MIN_LITERAL_CHUNK: u64 = 1 << 16;
/// The most chunks that a literal stream may have.
pub const MAX_LITERAL_CHUNKS: u64 = 65535;

const LOW_48: u64 = (1 << 48) - 1;
pub(crate) const RANS_BIT: u64 = 1 << 62;
pub(crate) const RAW_BIT: u64 = 1 << 63;

/// How a stream's head and table are laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)] // Leaves no odd padding to copy.
pub enum StreamLayout {
    /// Each entry names its chunk's coding. All token streams, and literals with top nibble 0.
    #[default]
    Tokens,
    /// Literals in four zstd frames.
    Parts,
    /// Literals in zstd frames of a fixed size.
    Frames,
    /// Literals in chunks that each start with a mode byte.
    Tagged,
}

/// How a chunk's body is coded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)] // Leaves no odd padding to copy.
pub enum Coding {
    /// The bytes as they are.
    Raw,
    /// A rANS body.
    Rans,
    /// One zstd frame.
    Zstd,
    /// A mode byte and what it announces.
    Tagged,
}

/// One chunk, whose body lies inside its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunk {
    /// Its place in the stream.
    pub index: u64,
    /// The bytes that it decodes to.
    pub len: u64,
    /// How its body is coded.
    pub coding: Coding,
    /// Where the body starts in the file.
    pub offset: u64,
    /// The bytes of the body.
    pub stored: u64,
}

/// A stream whose head has been checked and whose table fits in it. The default is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stream {
    pub(crate) layout: StreamLayout,
    pub(crate) len: u64,
    pub(crate) chunk_len: u64,
    /// Whether the head records no chunk length, though the stream is long enough for it to matter.
    pub(crate) is_assumed: bool,
    pub(crate) chunks: u64,
    /// Where the table starts in the file.
    pub(crate) table: u64,
    pub(crate) bodies: u64,
    pub(crate) end: u64,
}

#[expect(clippy::len_without_is_empty, reason = "a stream is no collection")]
impl Stream {
    getters! {
        /// The layout of head and table.
        layout: StreamLayout,
        /// The bytes that it decodes to.
        len: u64,
        /// The decoded bytes of each chunk but the last.
        chunk_len: u64,
        /// The chunks that hold any bytes.
        chunks: u64,
        /// Where the first body starts.
        bodies: u64,
        /// Where the stored stream ends.
        end: u64,
    }

    /// Checks stream number `which` of an original of `size` bytes.
    ///
    /// It is stored at `start..end` and begins with `head`, whose bytes past `end` mean nothing.
    /// `old_chunk_len` stands in where an early writer recorded no chunk size.
    pub(crate) fn parse(
        which: usize,
        head: &[u8; 16],
        (start, end): (u64, u64),
        size: u64,
        old_chunk_len: u64,
    ) -> Result<Self, Rule> {
        if end - start < 8 {
            return Ok(Self::default());
        }
        let word = u64_at(head, 0);
        let (layout, len, chunk_len) = if which == LIT {
            let len = word & (u64::MAX >> 4);
            let (layout, chunk_len) = match word >> 60 {
                0 if len <= LOW_48 => (StreamLayout::Tokens, old_chunk_len),
                4 => (StreamLayout::Parts, len.div_ceil(4).max(1)),
                6 => (StreamLayout::Frames, u64_at(head, 8)),
                7 => (StreamLayout::Tagged, u64_at(head, 8)),
                _ => return Err(Rule::L1),
            };
            Rule::L4.require(len <= size)?;
            if matches!(layout, StreamLayout::Frames | StreamLayout::Tagged) {
                Rule::L3.require(end - start >= 16)?;
                Rule::L2.require(chunk_len >= MIN_LITERAL_CHUNK)?;
                Rule::L2.require(chunk_len.is_multiple_of(CHUNK_UNIT))?;
            }
            (layout, len, chunk_len)
        } else {
            Rule::T1.require(word >> 63 == 0)?;
            let (len, chunk_len) = (word & LOW_48, (word >> 48) * CHUNK_UNIT);
            Rule::T2.require(chunk_len <= MAX_TOKEN_CHUNK)?;
            Rule::T5.require(len <= 4 * size + (1 << 20))?;
            (StreamLayout::Tokens, len, if chunk_len == 0 { old_chunk_len } else { chunk_len })
        };
        let is_assumed = word >> 48 == 0 && len > CHUNK_UNIT;
        let stream = Self { end, is_assumed, ..Self::new(layout, len, chunk_len, start, 0) };
        Rule::L2.require(layout == StreamLayout::Tokens || stream.chunks <= MAX_LITERAL_CHUNKS)?;
        stream.overrun().require(stream.bodies <= end)?;
        Ok(stream)
    }

    /// The geometry of a stream that starts at `start`, and whose bodies take `stored` bytes.
    pub fn new(layout: StreamLayout, len: u64, chunk_len: u64, start: u64, stored: u64) -> Self {
        let chunks = len.div_ceil(chunk_len);
        let (head_len, entries) = match layout {
            StreamLayout::Tokens => (8, chunks),
            StreamLayout::Parts => (8, 4),
            StreamLayout::Frames | StreamLayout::Tagged => (16, chunks),
        };
        let table = start + head_len;
        let bodies = table + 8 * entries;
        let end = bodies + stored;
        Self { layout, len, chunk_len, is_assumed: false, chunks, table, bodies, end }
    }

    /// The decoded bytes of the longest chunk.
    pub fn max_chunk_len(&self) -> u64 {
        self.chunk_len.min(self.len)
    }

    /// Checks the table `entry` of chunk `index`, whose body starts at `offset`.
    pub(crate) fn chunk(&self, index: u64, entry: u64, offset: u64) -> Result<Chunk, Rule> {
        let len = self.chunk_len.min(self.len - index * self.chunk_len);
        let (coding, stored) = match self.layout {
            StreamLayout::Tokens => match entry & !LOW_48 {
                0 => (Coding::Zstd, entry),
                RANS_BIT => (Coding::Rans, entry & LOW_48),
                RAW_BIT => (Coding::Raw, len),
                _ => return Err(Rule::T3),
            },
            _ if entry == 0 => return Err(Rule::L3),
            StreamLayout::Parts | StreamLayout::Frames => (Coding::Zstd, entry),
            StreamLayout::Tagged => (Coding::Tagged, entry),
        };
        self.overrun().require(offset <= self.end && stored <= self.end - offset)?;
        Ok(Chunk { index, len, coding, offset, stored })
    }

    /// The rule that running past the stored stream breaks.
    fn overrun(&self) -> Rule {
        if self.layout == StreamLayout::Tokens { Rule::T4 } else { Rule::L3 }
    }
}
