//! The chunks of the default profile, which hold zstd frames.

pub(crate) mod frame;
pub(crate) mod pack;

use frame::Frame;
use pack::DnaPack;

use super::stream::{Stream, StreamLayout};
use crate::entropy::zstd::Zstd;
use crate::{Fault, Isa, trailer};

/// The only way into this module, so that a program without a zstd decoder links none of it.
pub(crate) trait ZstdChunks {
    /// Decodes `part`, with `frames` as room for its decoded frames.
    fn decode_chunk(&mut self, part: ChunkPart<'_>, frames: &mut [u8]) -> Result<(), Fault>;
}

impl<Z: Zstd> ZstdChunks for Z {
    fn decode_chunk(&mut self, part: ChunkPart<'_>, frames: &mut [u8]) -> Result<(), Fault> {
        part.decode(self, frames)
    }
}

/// The room that the frames of any one chunk of `stream` need.
pub(crate) fn frames_needed(stream: &Stream) -> u64 {
    let len = stream.max_chunk_len();
    if stream.layout == StreamLayout::Tagged { pack::frames_len(len) } else { len }
}

/// The bytes from `skip` on, which fill `out`, of a chunk with frames that decodes to `len` bytes.
pub(crate) struct ChunkPart<'a> {
    pub(super) isa: Isa,
    /// A DNA pack if `is_pack`, and otherwise one frame.
    pub(super) bytes: &'a [u8],
    pub(super) is_pack: bool,
    pub(super) len: usize,
    pub(super) skip: usize,
    pub(super) out: &'a mut [u8],
}

impl ChunkPart<'_> {
    fn decode(self, zstd: &mut dyn Zstd, frames: &mut [u8]) -> Result<(), Fault> {
        let Self { isa, bytes, is_pack, len, skip, out } = self;
        // A trailer that denies frames leaves no room. It is blamed only once the frames parse,
        // since a damaged mode byte also leads here.
        let room = trailer::Rule::A4.require(!frames.is_empty());
        if is_pack {
            let pack = DnaPack::parse(bytes, len)?;
            room?;
            return pack.decode(isa, zstd, frames, skip, out);
        }
        let frame = Frame::parse(bytes, len)?;
        room?;
        if out.len() == len {
            return frame.decode(zstd, out).map(drop);
        }
        out.copy_from_slice(&frame.decode(zstd, frames)?[skip..][..out.len()]);
        Ok(())
    }
}
