//! The chunks of the default profile, and the seam behind which any zstd decoder does their frames.

#[cfg(feature = "zstd")]
mod builtin;
mod frame;
#[cfg(feature = "libzstd")]
mod libzstd;
mod pack;

#[cfg(feature = "zstd")]
pub(super) use builtin::Ruzstd;
pub use frame::Frame;
#[cfg(feature = "libzstd")]
pub use libzstd::Libzstd;
pub use pack::DnaPack;
pub(super) use pack::frames_len;

use super::stream::{Shape, Stream};
use crate::{Fault, Isa, trailer};

/// A zstd decoder.
pub trait Zstd {
    /// Fills `out`, which is [`Frame::len`] long, or fails with rule Z1.
    fn decode(&mut self, frame: &Frame<'_>, out: &mut [u8]) -> Result<(), Fault>;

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
type DecodeFrame<'a> = &'a mut dyn FnMut(&Frame<'_>, &mut [u8]) -> Result<(), Fault>;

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
            return pack.decode(isa, decode_frame, frames, skip, out);
        }
        let frame = Frame::parse(bytes, len)?;
        room?;
        if out.len() == len {
            return decode_frame(&frame, out);
        }
        decode_frame(&frame, &mut frames[..len])?;
        out.copy_from_slice(&frames[skip..][..out.len()]);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lossless::Rule;

    #[test]
    fn a_window_exponent_may_be_31_and_no_more() {
        for window in 0..=u8::MAX {
            // One raw block of two bytes.
            let bytes = [0x28, 0xB5, 0x2F, 0xFD, 0, window, 2 << 3 | 1, 0, 0, b'o', b'k'];
            let frame = Frame::parse(&bytes, 2);
            assert_eq!(frame.err(), (10 + window / 8 > 31).then_some(Rule::Z1));
            let Ok(frame) = frame else { continue };
            let decoders: &mut [&mut dyn Zstd] = &mut [
                #[cfg(feature = "zstd")]
                &mut Ruzstd,
                #[cfg(feature = "libzstd")]
                &mut Libzstd::default(),
            ];
            for decoder in decoders {
                let mut out = [0; 2];
                assert_eq!(decoder.decode(&frame, &mut out).map(|()| out), Ok(*b"ok"));
            }
        }
    }
}
