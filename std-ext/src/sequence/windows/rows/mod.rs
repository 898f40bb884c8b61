//! Turns the letters of a window into its row.

mod avx512;

use std::ops::Range;
use std::str::FromStr;

use apexz_core::low_level::{dispatch, simd};

use crate::lz::sample::{LOWER_CASE, code};
use crate::sequence::strand::{COMPLEMENT, reverse_complement};
use crate::{Error, Isa, Result};

const OTHER: u8 = 4;
const PADDING: u8 = 5;

/// The token of each letter of ASCII, and that of its complement.
const TOKENS: [[u8; 128]; 2] = {
    let (mut tables, mut letter) = ([[0; 128]; 2], 0);
    while letter < 128 {
        tables[0][letter] = token(letter as u8, 0);
        tables[1][letter] = token(letter as u8, 3);
        letter += 1;
    }
    tables
};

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
    pub(super) encoding: Encoding,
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

    /// Fills `row` with `letters`, which lie `inside` the window as that is on the
    /// forward strand.
    pub(super) fn write(
        &self,
        isa: Isa,
        (letters, inside): (&[u8], Range<usize>),
        is_reverse: bool,
        row: &mut [u8],
    ) {
        let start = if is_reverse { self.length - inside.end } else { inside.start };
        let width = row.len() / self.length;
        let (before, rest) = row.split_at_mut(start * width);
        let (out, behind) = rest.split_at_mut(letters.len() * width);
        let padding = if self.encoding == Encoding::Tokens { PADDING } else { 0 };
        [before, behind].into_iter().filter(|it| !it.is_empty()).for_each(|it| it.fill(padding));
        let table = match self.encoding {
            Encoding::Bytes if is_reverse => COMPLEMENT.first_chunk(),
            Encoding::Tokens => Some(&TOKENS[usize::from(is_reverse)]),
            _ => None,
        };
        let done = table.map_or(
            0,
            |table| dispatch!(isa, [avx512]::translate(table, letters, is_reverse, out), else 0),
        );
        let letters = if is_reverse { &letters[..letters.len() - done] } else { &letters[done..] };
        simd::run_plain(
            isa,
            #[inline(always)]
            || encode(self.encoding, letters, is_reverse, &mut out[done..]),
        );
    }
}

/// How many of `letters` are no bases.
pub(super) fn count_others(isa: Isa, letters: &[u8]) -> usize {
    simd::run_plain(
        isa,
        #[inline(always)]
        || {
            let mut count = 0;
            // So few letters are counted in bytes.
            for part in letters.chunks(128) {
                let others = part.iter().map(|&letter| u8::from(token(letter, 0) == OTHER));
                count += usize::from(others.fold(0, u8::wrapping_add));
            }
            count
        },
    )
}

/// Its loops have no branches and no tables, so that they become vector code.
#[inline(always)]
fn encode(encoding: Encoding, letters: &[u8], is_reverse: bool, out: &mut [u8]) {
    let one_hot = |token: u8| 1u32.unbounded_shl(8 * u32::from(token)).to_le_bytes();
    match (encoding, is_reverse) {
        (Encoding::Bytes, false) => out.copy_from_slice(letters),
        (Encoding::Bytes, true) => {
            out.copy_from_slice(letters);
            reverse_complement(out);
        }
        (Encoding::Tokens, _) => map(letters, is_reverse, out, |token| token),
        (Encoding::OneHot, _) => map(letters, is_reverse, out.as_chunks_mut().0, one_hot),
    }
}

/// Fills `out` with what `convert` makes of each token.
#[inline(always)]
fn map<T>(letters: &[u8], is_reverse: bool, out: &mut [T], convert: impl Fn(u8) -> T) {
    let out = &mut out[..letters.len()];
    if is_reverse {
        for (out, &letter) in out.iter_mut().zip(letters.iter().rev()) {
            *out = convert(token(letter, 3));
        }
    } else {
        for (out, &letter) in out.iter_mut().zip(letters) {
            *out = convert(token(letter, 0));
        }
    }
}

/// The token of `letter`, or with a `flip` of 3 that of its complement.
#[inline(always)]
const fn token(letter: u8, flip: u8) -> u8 {
    let upper = letter & !LOWER_CASE;
    let is_base = (upper == b'A') | (upper == b'C') | (upper == b'G') | (upper == b'T');
    if is_base { code(letter) ^ flip } else { OTHER }
}
