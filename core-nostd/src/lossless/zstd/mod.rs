//! The chunks of the default profile, and the seam behind which any zstd decoder does their frames.

#[cfg(feature = "zstd")]
mod builtin;
mod frame;
mod pack;

#[cfg(feature = "zstd")]
pub(super) use builtin::Ruzstd;
pub use frame::Frame;
pub use pack::DnaPack;
pub(super) use pack::frames_len;

use super::Rule;
use super::stream::{Shape, Stream};
use crate::{Fault, Isa, trailer};

/// A zstd decoder.
pub trait Zstd {
    /// Fills `out`, which is [`Frame::len`] long, or fails with [`Rule::Z1`].
    fn decode(&mut self, frame: &Frame<'_>, out: &mut [u8]) -> Result<(), Rule>;

    /// Does `job`, with `frames` as room for its decoded frames.
    ///
    /// This is the only way into the module, so a program without a decoder links none of it.
    fn decode_chunk(&mut self, job: Job<'_>, frames: &mut [u8]) -> Result<(), Fault> {
        job.run(&mut |frame, out| self.decode(frame, out), frames)
    }
}

/// The room that the frames of any one chunk of `stream` need.
pub(super) fn frames_needed(stream: &Stream) -> u64 {
    let len = stream.max_chunk_len();
    if stream.shape == Shape::Tagged { frames_len(len) } else { len }
}

/// [`Zstd::decode`] of some decoder.
type DecodeFrame<'a> = &'a mut dyn FnMut(&Frame<'_>, &mut [u8]) -> Result<(), Rule>;

/// To fill `out` from byte `skip` of a chunk with frames, which decodes to `len` bytes.
pub struct Job<'a> {
    pub(super) isa: Isa,
    /// A DNA pack if `is_pack`, and otherwise one frame.
    pub(super) bytes: &'a [u8],
    pub(super) is_pack: bool,
    pub(super) len: usize,
    pub(super) skip: usize,
    pub(super) out: &'a mut [u8],
}

impl Job<'_> {
    fn run(self, decode_frame: DecodeFrame<'_>, frames: &mut [u8]) -> Result<(), Fault> {
        let Self { isa, bytes, is_pack, len, skip, out } = self;
        // A trailer that denies frames leaves no room. It is blamed only once the frames parse,
        // since a damaged mode byte also leads here.
        let room = trailer::Rule::A4.require(!frames.is_empty());
        if is_pack {
            let pack = DnaPack::parse(bytes, len)?;
            room?;
            return Ok(pack.decode(isa, decode_frame, frames, skip, out)?);
        }
        let frame = Frame::parse(bytes, len)?;
        room?;
        if out.len() == len {
            return Ok(decode_frame(&frame, out)?);
        }
        decode_frame(&frame, &mut frames[..len])?;
        out.copy_from_slice(&frames[skip..][..out.len()]);
        Ok(())
    }
}
