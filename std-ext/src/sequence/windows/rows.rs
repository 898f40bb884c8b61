//! Turns the letters of a window into its row.

use std::ops::Range;
use std::str::FromStr;

use apexz_core::low_level::simd;

use crate::lz::sample::{LOWER_CASE, code};
use crate::sequence::reverse_complement;
use crate::{Error, Isa, Result};

const OTHER: u8 = 4;
const PADDING: u8 = 5;

/// What stands in a row for each letter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// The letter as the file spells it. Padding is 0.
    #[default]
    Bytes,
    /// 0 to 3 for `ACGT` in either case, 4 for any other letter, and 5 for padding.
    Tokens,
    /// Four bytes, of which the token's is 1. All are 0 for other letters and for padding.
    OneHot,
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "bytes" => Ok(Self::Bytes),
            "tokens" => Ok(Self::Tokens),
            "one_hot" => Ok(Self::OneHot),
            _ => Err(Error::Invalid(format!(
                "encoding '{name}' is none of bytes, tokens and one_hot"
            ))),
        }
    }
}

/// The form of the rows in a batch of windows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Rows {
    pub(super) length: usize,
    encoding: Encoding,
    pub(super) pads: bool,
}

impl Rows {
    /// Rows of `length` letters, as the file spells them.
    pub fn new(length: usize) -> Self {
        Self { length, encoding: Encoding::Bytes, pads: false }
    }

    /// Sets the encoding.
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Sets whether a window may pass the ends of its contig. What lies outside is padding.
    pub fn pad(self, pads: bool) -> Self {
        Self { pads, ..self }
    }

    /// The bytes of one row.
    pub fn size(&self) -> usize {
        self.length.saturating_mul(if self.encoding == Encoding::OneHot { 4 } else { 1 })
    }

    pub(super) fn checked_size(&self) -> Result<usize> {
        match self.size() {
            0 => Err(Error::Invalid("a window has at least one base".into())),
            size => Ok(size),
        }
    }

    /// Fills `row` with `letters`, which it spoils. They lie `inside` the window as that is on the
    /// forward strand. Returns how many of them are no bases.
    pub(super) fn write(
        &self,
        isa: Isa,
        (letters, inside): (&mut [u8], Range<usize>),
        is_reverse: bool,
        row: &mut [u8],
    ) -> usize {
        let start = if is_reverse { self.length - inside.end } else { inside.start };
        let width = row.len() / self.length;
        let (before, rest) = row.split_at_mut(start * width);
        let (out, behind) = rest.split_at_mut(letters.len() * width);
        let padding = if self.encoding == Encoding::Tokens { PADDING } else { 0 };
        before.fill(padding);
        behind.fill(padding);
        simd::run(
            isa,
            #[inline(always)]
            || encode(self.encoding, letters, is_reverse, out),
        )
    }
}

/// Its loops have no branches and no tables, so that they become vector code.
#[inline(always)]
fn encode(encoding: Encoding, letters: &mut [u8], is_reverse: bool, out: &mut [u8]) -> usize {
    let others = |part: &[u8]| {
        part.iter().map(|&it| u8::from(token(it, 0) == OTHER)).fold(0, u8::wrapping_add)
    };
    let others = letters.chunks(128).map(|part| usize::from(others(part))).sum();
    let flip = if is_reverse { 3 } else { 0 };
    match encoding {
        Encoding::Bytes if is_reverse => reverse_complement(letters),
        _ if is_reverse => letters.reverse(),
        _ => {}
    }
    match encoding {
        Encoding::Bytes => out.copy_from_slice(letters),
        Encoding::Tokens => {
            out.iter_mut().zip(letters).for_each(|(out, it)| *out = token(*it, flip))
        }
        Encoding::OneHot => {
            letters.iter_mut().for_each(|letter| *letter = token(*letter, flip));
            for (out, &token) in out.as_chunks_mut().0.iter_mut().zip(&*letters) {
                *out = 1u32.unbounded_shl(8 * u32::from(token)).to_le_bytes();
            }
        }
    }
    others
}

/// The token of `letter`, or with a `flip` of 3 that of its complement.
#[inline(always)]
fn token(letter: u8, flip: u8) -> u8 {
    let upper = letter & !LOWER_CASE;
    let is_base = (upper == b'A') | (upper == b'C') | (upper == b'G') | (upper == b'T');
    if is_base { code(letter) ^ flip } else { OTHER }
}
