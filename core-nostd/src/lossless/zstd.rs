//! The framing of zstd (RFC 8878), and the seam behind which any zstd decoder does the rest.

use super::Rule;

const MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];

/// A zstd decoder.
pub trait Zstd {
    /// Fills `out`, which is [`Frame::len`] long, or fails with [`Rule::Z1`].
    fn decode(&mut self, frame: &Frame<'_>, out: &mut [u8]) -> Result<(), Rule>;
}

/// Exactly one frame, with no dictionary. The content of its blocks is not yet checked.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    /// The whole frame.
    pub bytes: &'a [u8],
    /// The bytes that it must decode to.
    pub len: usize,
    /// Where its first block starts.
    pub blocks_at: usize,
    /// Whether its last four bytes are a checksum.
    pub has_checksum: bool,
}

/// One block of a frame.
#[derive(Clone, Copy, Debug)]
pub enum Block<'a> {
    /// These bytes.
    Raw(&'a [u8]),
    /// One byte, so many times.
    Run(u8, usize),
    /// Literals and sequences.
    Compressed(&'a [u8]),
}

impl<'a> Frame<'a> {
    /// Checks the framing of `bytes`, which must decode to `len` bytes.
    pub fn parse(bytes: &'a [u8], len: usize) -> Result<Self, Rule> {
        let (magic, mut rest) = bytes.split_first_chunk().ok_or(Rule::Z1)?;
        Rule::Z2.require(*magic == MAGIC)?;
        let flags = take_number(&mut rest, 1)?;
        let (is_single_segment, has_checksum) = (flags & 0x20 != 0, flags & 0x04 != 0);
        take_number(&mut rest, usize::from(!is_single_segment))?;
        let dictionary = take_number(&mut rest, [0, 1, 2, 4][flags as usize & 3])?;
        let size_len = [usize::from(is_single_segment), 2, 4, 8][flags as usize >> 6];
        let size = take_number(&mut rest, size_len)? + if size_len == 2 { 256 } else { 0 };
        Rule::Z1.require(flags & 0x08 == 0 && dictionary == 0)?;

        let frame = Self { bytes, len, blocks_at: bytes.len() - rest.len(), has_checksum };
        let mut rest = frame.for_each_block(|_| ())?;
        take_number(&mut rest, if has_checksum { 4 } else { 0 })?;
        Rule::Z2.require(rest.is_empty())?;
        Rule::Z1.require(size_len == 0 || size == len as u64)?;
        Ok(frame)
    }

    /// Shows `visit` each block, and returns the bytes after the last.
    pub fn for_each_block(&self, mut visit: impl FnMut(Block<'a>)) -> Result<&'a [u8], Rule> {
        let mut rest = &self.bytes[self.blocks_at..];
        loop {
            let head = take_number(&mut rest, 3)?;
            let size = head as usize >> 3;
            visit(match head >> 1 & 3 {
                0 => Block::Raw(rest.split_off(..size).ok_or(Rule::Z1)?),
                1 => Block::Run(take_number(&mut rest, 1)? as u8, size),
                2 => Block::Compressed(rest.split_off(..size).ok_or(Rule::Z1)?),
                _ => return Err(Rule::Z1),
            });
            if head & 1 != 0 {
                return Ok(rest);
            }
        }
    }
}

/// Takes a little-endian number of `len` bytes.
fn take_number(bytes: &mut &[u8], len: usize) -> Result<u64, Rule> {
    let field = bytes.split_off(..len).ok_or(Rule::Z1)?;
    Ok(field.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}

/// The core's own decoder.
#[cfg(feature = "zstd")]
pub(super) struct Ruzstd;

#[cfg(feature = "zstd")]
impl Zstd for Ruzstd {
    fn decode(&mut self, frame: &Frame<'_>, out: &mut [u8]) -> Result<(), Rule> {
        use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
        use ruzstd::io::Read;

        // A reused decoder would reserve the window that the frame declares; a new one grows with
        // the output, which the limit below stops within a block of the expected length.
        let mut decoder = FrameDecoder::new();
        decoder.set_max_window_size(u64::MAX);
        let mut input = frame.bytes;
        decoder.init(&mut input).map_err(|_| Rule::Z1)?;
        let limit = BlockDecodingStrategy::UptoBytes(out.len() + 1);
        let is_whole = decoder.decode_blocks(&mut input, limit).map_err(|_| Rule::Z1)?;
        Rule::Z1.require(is_whole && decoder.can_collect() == out.len())?;
        decoder.read_exact(out).map_err(|_| Rule::Z1)?;
        let stated = decoder.get_checksum_from_data();
        Rule::Z1.require(stated.is_none() || stated == decoder.get_calculated_checksum())
    }
}
