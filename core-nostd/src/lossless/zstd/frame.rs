//! The framing of zstd (RFC 8878).

use crate::lossless::Rule;

const MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];
/// A frame's window exponent counts from this.
pub(super) const MIN_WINDOW_LOG: u8 = 10;
/// The largest window exponent that libzstd takes on a 64-bit machine.
const MAX_WINDOW_LOG: u8 = 31;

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
    /// The exponent of its window, or the least one if it declares none.
    pub window_log: u8,
}

impl<'a> Frame<'a> {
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
            Self { bytes, len, blocks_at: bytes.len() - rest.len(), has_checksum, window_log };
        skip_blocks(&mut rest)?;
        take_number(&mut rest, if has_checksum { 4 } else { 0 })?;
        Rule::Z2.require(rest.is_empty())?;
        Rule::Z1.require(size_len == 0 || size == len as u64)?;
        Ok(frame)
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
