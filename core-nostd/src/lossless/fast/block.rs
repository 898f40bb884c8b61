//! The stored form of a block, and the plain loop over its tokens.

use core::slice::Iter;

use crate::bytes::u32_at;
use crate::lossless::Rule;
use crate::lz::copy_match;

/// A block starts with its token count, extension size and tail length.
pub const HEAD_LEN: usize = 12;
/// A block ends with this many bytes that are there to be over-read.
pub const PADDING: usize = 64;
/// The value of a 6-bit length field that calls for an extension.
pub const ESCAPE: usize = 63;
/// The length that a match extension counts from.
pub const LONG_MATCH: usize = 65;
/// The shortest distance.
pub const MIN_DISTANCE: usize = 64;

/// A stored block, divided.
pub(crate) struct Block<'a> {
    /// Each is some literals and then a match.
    pub(super) tokens: &'a [[u8; 4]],
    /// The extension bytes.
    pub(super) extensions: Iter<'a, u8>,
    /// The literals, then [`PADDING`].
    pub(super) padded_literals: &'a [u8],
    /// The literals after the last token.
    pub(super) tail: usize,
    /// A byte, so that no sum of lengths can overflow.
    pub(super) min_match: u8,
}

impl<'a> Block<'a> {
    /// Divides a stored block.
    pub(crate) fn parse(stored: &'a [u8], min_match: u32) -> Result<Self, Rule> {
        Rule::F2.require(stored.len() >= HEAD_LEN + PADDING)?;
        let [tokens, extensions, tail] = [u32_at(stored, 0), u32_at(stored, 4), u32_at(stored, 8)];
        let (tokens, rest) = stored[HEAD_LEN..]
            .split_at_checked((tokens as usize).saturating_mul(4))
            .ok_or(Rule::F3)?;
        let (extensions, padded_literals) =
            rest.split_at_checked(extensions as usize).ok_or(Rule::F3)?;
        Rule::F3.require(padded_literals.len() >= PADDING)?;
        let (extensions, tail, min_match) = (extensions.iter(), tail as usize, min_match as u8);
        Ok(Self { tokens: tokens.as_chunks().0, extensions, padded_literals, tail, min_match })
    }

    /// Runs the tokens that are left. `out` is the whole block, of which `produced` bytes are done.
    pub(super) fn finish(mut self, mut produced: usize, out: &mut [u8]) -> Result<(), Rule> {
        let mut literals = &self.padded_literals[..self.padded_literals.len() - PADDING];
        for &token in self.tokens {
            let (count, length, distance) =
                read_token(u32::from_le_bytes(token), self.min_match.into(), &mut self.extensions)?;
            let target = out[produced..].get_mut(..count).ok_or(Rule::F5)?;
            target.copy_from_slice(literals.split_off(..count).ok_or(Rule::F5)?);
            produced += count;
            Rule::F4.require(distance <= produced)?;
            Rule::F5.require(length <= out.len() - produced)?;
            copy_match(out, produced, distance, length);
            produced += length;
        }
        Rule::F6.require(literals.len() == self.tail && out.len() - produced == self.tail)?;
        out[produced..].copy_from_slice(literals);
        Ok(())
    }
}

/// The literal count, match length and distance of `token`.
#[inline(always)]
pub(super) fn read_token(
    token: u32,
    min_match: usize,
    extensions: &mut Iter<'_, u8>,
) -> Result<(usize, usize, usize), Rule> {
    let count = match token as usize & ESCAPE {
        ESCAPE => ESCAPE + read_extension(extensions)?,
        count => count,
    };
    let length = match (token >> 6) as usize & ESCAPE {
        ESCAPE => LONG_MATCH + read_extension(extensions)?,
        length => min_match + length,
    };
    Ok((count, length, (token >> 12) as usize + MIN_DISTANCE))
}

#[inline(always)]
fn read_extension(extensions: &mut Iter<'_, u8>) -> Result<usize, Rule> {
    let mut sum = 0;
    loop {
        let byte = *extensions.next().ok_or(Rule::F5)?;
        sum += usize::from(byte);
        Rule::F5.require(sum <= 1 << 30)?;
        if byte != u8::MAX {
            return Ok(sum);
        }
    }
}
