//! The framing of zstd (RFC 8878).

use crate::Fault;
use crate::entropy::zstd::{MIN_WINDOW_LOG, Zstd, ZstdError};
use crate::lossless::Rule;
use crate::macros::getters;

const MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];
/// The largest window exponent that libzstd takes on a 64-bit machine.
const MAX_WINDOW_LOG: u8 = 31;

/// Exactly one frame, with no dictionary. The content of its blocks is not yet checked.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) decoded_len: usize,
    pub(super) blocks_at: usize,
    pub(super) has_checksum: bool,
}

impl<'a> Frame<'a> {
    getters! {
        /// The whole frame.
        bytes: &'a [u8],
        /// The bytes that it must decode to.
        decoded_len: usize,
        /// Where its first block starts.
        blocks_at: usize,
        /// Whether its last four bytes are a checksum.
        has_checksum: bool,
    }

    /// Checks the framing of `bytes`, which must decode to `len` bytes.
    pub fn parse(bytes: &'a [u8], len: usize) -> Result<Self, Rule> {
        let (magic, mut rest) = bytes.split_first_chunk().ok_or(Rule::Z1)?;
        Rule::Z2.require(*magic == MAGIC)?;
        let flags = take_number(&mut rest, 1)?;
        let (is_single_segment, has_checksum) = (flags & 0x20 != 0, flags & 0x04 != 0);
        let window = take_number(&mut rest, usize::from(!is_single_segment))?;
        let window_log = MIN_WINDOW_LOG + (window >> 3) as u8;
        let dictionary = take_number(&mut rest, [0, 1, 2, 4][flags as usize & 3])?;
        let size_len = [usize::from(is_single_segment), 2, 4, 8][flags as usize >> 6];
        let size = take_number(&mut rest, size_len)? + if size_len == 2 { 256 } else { 0 };
        Rule::Z1.require(flags & 0x08 == 0 && dictionary == 0 && window_log <= MAX_WINDOW_LOG)?;

        let frame =
            Self { bytes, decoded_len: len, blocks_at: bytes.len() - rest.len(), has_checksum };
        skip_blocks(&mut rest)?;
        take_number(&mut rest, if has_checksum { 4 } else { 0 })?;
        Rule::Z2.require(rest.is_empty())?;
        Rule::Z1.require(size_len == 0 || size == len as u64)?;
        Ok(frame)
    }

    /// Decodes into the front of `buf`, and returns that part.
    pub(super) fn decode<'b>(
        &self,
        zstd: &mut dyn Zstd,
        buf: &'b mut [u8],
    ) -> Result<&'b [u8], Fault> {
        let out = &mut buf[..self.decoded_len];
        match zstd.decode(self.bytes, out) {
            Ok(()) => Ok(out),
            Err(ZstdError::Invalid) => Err(Rule::Z1.into()),
            Err(ZstdError::Memory) => Err(Fault::ZstdMemory),
        }
    }
}

/// Takes blocks up to and with the last.
fn skip_blocks(bytes: &mut &[u8]) -> Result<(), Rule> {
    const RUN: u64 = 1;
    const RESERVED: u64 = 3;
    loop {
        let head = take_number(bytes, 3)?;
        let (is_last, kind, size) = (head & 1 != 0, head >> 1 & 3, head as usize >> 3);
        Rule::Z1.require(kind != RESERVED)?;
        bytes.split_off(..if kind == RUN { 1 } else { size }).ok_or(Rule::Z1)?;
        if is_last {
            return Ok(());
        }
    }
}

/// Takes a little-endian number of `len` bytes.
fn take_number(bytes: &mut &[u8], len: usize) -> Result<u64, Rule> {
    let field = bytes.split_off(..len).ok_or(Rule::Z1)?;
    Ok(field.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}

#[cfg(test)]
mod tests {
    use super::*;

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
                &mut crate::lossless::DefaultZstd::IF_ENABLED.unwrap(),
                #[cfg(feature = "libzstd")]
                &mut crate::lossless::Libzstd::default(),
            ];
            for decoder in decoders {
                assert_eq!(frame.decode(*decoder, &mut [0; 2]), Ok(&b"ok"[..]));
            }
        }
    }
}
