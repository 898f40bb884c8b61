//! Spells bases in their case, with the runs of other bytes among them.

use super::packed::Packed;
use super::payload::Payload;
use super::values::{Values, take_row};
use crate::Isa;
use crate::dense::Rule;
use crate::dense::spell::spell_ranks;

const BASES: &[u8; 16] = b"ACGT\0\0\0\0\0\0\0\0\0\0\0\0";
const LOWER_CASE: u8 = 0x20;

/// The letters of a block, from front to back.
pub(super) struct Letters<'a> {
    /// The block's bases and bytes.
    len: usize,
    span: usize,
    /// The next base.
    at: usize,
    runs: [Values<'a>; 3],
    /// The next run stands before this base, and has so many letters left. After the last, none.
    run_at: usize,
    run: (usize, u8),
    case: Values<'a, 16>,
    /// The case changes before this base.
    case_end: usize,
    is_lower: bool,
}

impl<'a> Letters<'a> {
    #[inline]
    pub(super) fn new(isa: Isa, payload: &Payload<'a>) -> Result<Self, Rule> {
        let mut letters = Self {
            len: payload.bases(),
            span: payload.span(),
            at: 0,
            runs: payload.runs.map(|list| list.values(isa)),
            run_at: 0,
            run: (0, 0),
            case: payload.case.values(isa),
            case_end: 0,
            is_lower: true,
        };
        letters.next_run()?;
        letters.next_case()?;
        Ok(letters)
    }

    /// Passes over `count` letters, and returns the number of the next base.
    pub(super) fn skip(&mut self, mut count: usize) -> Result<usize, Rule> {
        while count > 0 {
            count -= self.take(count)?.0;
        }
        Ok(self.at)
    }

    /// Fills `out`. `bases` are those from base `first` on.
    pub(super) fn write(
        &mut self,
        isa: Isa,
        (bases, first): (Packed<'_>, usize),
        mut out: &mut [u8],
    ) -> Result<(), Rule> {
        while !out.is_empty() {
            let (at, (len, other), part);
            (at, (len, other)) = (self.at, self.take(out.len())?);
            (part, out) = out.split_at_mut(len);
            match other {
                Some(byte) => part.fill(byte),
                None => {
                    spell(isa, bases.get(at - first, len).ok_or(Rule::G5)?, part);
                    self.set_case(at, part)?;
                }
            }
        }
        Ok(())
    }

    /// Checks that nothing is left.
    pub(super) fn finish(&mut self) -> Result<(), Rule> {
        Rule::G5.require(self.at == self.len && self.run.0 == 0)?;
        while self.case_end != usize::MAX {
            self.next_case()?;
        }
        Ok(())
    }

    /// Takes from 1 to `most` letters that are all bases, or all this other byte.
    #[inline]
    fn take(&mut self, most: usize) -> Result<(usize, Option<u8>), Rule> {
        if self.at < self.run_at {
            let len = most.min(self.run_at - self.at);
            self.at += len;
            return Ok((len, None));
        }
        let (len, byte) = (most.min(self.run.0), self.run.1);
        Rule::G5.require(len > 0)?;
        self.run.0 -= len;
        if self.run.0 == 0 {
            self.next_run()?;
        }
        Ok((len, Some(byte)))
    }

    #[inline]
    fn next_run(&mut self) -> Result<(), Rule> {
        let Some([gap, size, byte]) = take_row(&mut self.runs)? else {
            self.run_at = self.len;
            return Ok(());
        };
        let (gap, size) = (gap as usize, size as usize);
        let fits = gap <= self.len - self.run_at && (1..=self.span).contains(&size);
        Rule::G3.require(fits && byte < 256)?;
        (self.run_at, self.run) = (self.run_at + gap, (size, byte as u8));
        Ok(())
    }

    #[inline]
    fn next_case(&mut self) -> Result<(), Rule> {
        self.is_lower = !self.is_lower;
        self.case_end = match self.case.take()? {
            Some(gap) if gap as usize <= self.len - self.case_end => self.case_end + gap as usize,
            Some(_) => return Err(Rule::G3),
            None => usize::MAX,
        };
        Ok(())
    }

    /// Lowers some of `letters`, which are the bases from `at` on.
    #[inline]
    fn set_case(&mut self, mut at: usize, mut letters: &mut [u8]) -> Result<(), Rule> {
        while !letters.is_empty() {
            while self.case_end <= at {
                self.next_case()?;
            }
            let part;
            (part, letters) = letters.split_at_mut(letters.len().min(self.case_end - at));
            if self.is_lower {
                part.iter_mut().for_each(|letter| *letter |= LOWER_CASE);
            }
            at += part.len();
        }
        Ok(())
    }
}

/// Writes a capital for each of `bases`.
#[inline]
fn spell(isa: Isa, bases: Packed<'_>, out: &mut [u8]) {
    let (lead, bytes) = bases.whole_bytes();
    let end = lead + 4 * bytes.len();
    spell_ranks(isa, BASES, bytes, &mut out[lead..end]);
    for at in (0..lead).chain(end..out.len()) {
        out[at] = BASES[bases.word(at) as usize & 3];
    }
}
