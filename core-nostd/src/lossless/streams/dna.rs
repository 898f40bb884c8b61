//! The open DNA pack: two bits a base, then the case, then the exceptions over both.

use super::alphabet::{BASES, LOWER_CASE};
use super::piece::{PIECE_WORK_LEN, Piece, PieceReader};
use super::simd;
use crate::Isa;
use crate::bytes::u32_at;
use crate::entropy::leb;
use crate::lossless::Rule;
use crate::macros::getters;

/// Mode 2, divided.
#[derive(Clone, Copy, Debug)]
pub struct OpenPack<'a> {
    /// The bytes that the pack decodes to.
    len: usize,
    bases: Piece<'a>,
    runs: Piece<'a>,
    gaps: Piece<'a>,
    values: Piece<'a>,
}

impl<'a> OpenPack<'a> {
    getters! {
        /// Four bases a byte, the first in the top bits.
        bases: Piece<'a>,
        /// LEB lengths of upper case, lower case, upper case, and so on.
        runs: Piece<'a>,
        /// A LEB gap before each exception.
        gaps: Piece<'a>,
        /// A byte for each exception.
        values: Piece<'a>,
    }

    /// Divides what follows the mode byte of a chunk of `len` bytes.
    pub fn parse(bytes: &'a [u8], len: usize) -> Result<Self, Rule> {
        let (head, rest) = bytes.split_at_checked(28).ok_or(Rule::O1)?;
        let ([bases, runs, gaps, values], slack) = split_four(&head[12..], rest).ok_or(Rule::O1)?;
        let field = |at| u32_at(head, at) as usize;
        let (count, runs_len, gaps_len) = (field(0), field(4), field(8));
        Rule::O1.require(slack.is_empty() && count <= len)?;
        // A LEB has one to five bytes, and there is at most one run more than there are letters.
        Rule::O1.require(runs_len > 0 && (runs_len - 1) / 5 <= len)?;
        Rule::O1.require(gaps_len >= count && gaps_len.div_ceil(5) <= count)?;
        Rule::O1.require(gaps.is_empty() == (count == 0) && values.is_empty() == (count == 0))?;
        Ok(Self {
            len,
            bases: Piece::parse(bases, len.div_ceil(4))?,
            runs: Piece::parse(runs, runs_len)?,
            gaps: Piece::parse(gaps, gaps_len)?,
            values: Piece::parse(values, count)?,
        })
    }

    /// Fills `out` from position `skip`, a multiple of 4. Its letters will be copied on to `destination`.
    pub(super) fn decode(
        &self,
        isa: Isa,
        work: &mut [u8],
        destination: Option<usize>,
        skip: usize,
        out: &mut [u8],
        check_rest: bool,
    ) -> Result<(), Rule> {
        let mut bases = self.bases.reader(isa, work)?;
        bases.skip(skip / 4)?;
        if let PieceReader::Rans(decoder, _) = &mut bases {
            decoder.prefetch = destination.map(|address| address.wrapping_sub(skip));
        }
        let mut done = 0;
        while done < out.len() {
            let tile = bases.tile((out.len() - done).div_ceil(4))?;
            let end = out.len().min(done + 4 * tile.len());
            unpack(isa, tile, &mut out[done..end]);
            done = end;
        }
        bases.finish(check_rest)?;

        self.apply_runs(self.runs.reader(isa, work)?, skip, out)?;
        let (first, second) = work.split_at_mut(PIECE_WORK_LEN);
        let (gaps, values) = (self.gaps.reader(isa, first)?, self.values.reader(isa, second)?);
        self.apply_exceptions(gaps, values, skip as u64, out)
    }

    fn apply_runs(
        &self,
        mut runs: PieceReader<'_>,
        skip: usize,
        out: &mut [u8],
    ) -> Result<(), Rule> {
        let (mut number, mut at, mut count) = (leb::Decoder::default(), 0, 0usize);
        while runs.left() > 0 {
            for &byte in runs.tile(runs.left())? {
                let Some(run) = number.push(byte).map_err(|_| Rule::O2)? else { continue };
                Rule::O2.require((run != 0 || count == 0) && run as usize <= self.len - at)?;
                let end = at + run as usize;
                if count % 2 == 1 {
                    let clip = |at: usize| at.saturating_sub(skip).min(out.len());
                    let lower = clip(at)..clip(end);
                    out[lower].iter_mut().for_each(|letter| *letter |= LOWER_CASE);
                }
                (at, count) = (end, count + 1);
            }
        }
        Rule::O2.require(number.is_idle() && at == self.len)?;
        runs.finish(true)
    }

    fn apply_exceptions(
        &self,
        mut gaps: PieceReader<'_>,
        mut values: PieceReader<'_>,
        skip: u64,
        out: &mut [u8],
    ) -> Result<(), Rule> {
        let (mut number, mut at, mut least_gap) = (leb::Decoder::default(), 0u64, 0);
        while gaps.left() > 0 {
            let tile = gaps.tile(gaps.left())?;
            let count = tile.iter().map(|&byte| u16::from(byte < 0x80)).sum::<u16>().into();
            Rule::O3.require(count <= values.left())?;
            let values = values.tile(count)?;
            let mut overwrite = |gap: u32, value: u8| {
                at += u64::from(gap);
                if at.wrapping_sub(skip) < out.len() as u64 {
                    out[at.wrapping_sub(skip) as usize] = value;
                }
            };
            // Line ends give a gap of one byte each, and are nearly all that there is.
            let is_plain = tile.iter().fold(true, |all, byte| all & (1..0x80).contains(byte));
            if is_plain && number.is_idle() {
                tile.iter().zip(values).for_each(|(&gap, &value)| overwrite(gap.into(), value));
                least_gap = 1;
            } else {
                let mut values = values.iter();
                for &byte in tile {
                    let Some(gap) = number.push(byte).map_err(|_| Rule::O3)? else { continue };
                    Rule::O3.require(gap >= least_gap)?;
                    overwrite(gap, *values.next().ok_or(Rule::O3)?);
                    least_gap = 1;
                }
            }
            Rule::O3.require(at < self.len as u64)?;
        }
        Rule::O3.require(number.is_idle() && values.left() == 0)?;
        gaps.finish(true)?;
        values.finish(true)
    }
}

/// Cuts four parts off `bytes` by four `u32` sizes, and returns them with the rest.
pub(super) fn split_four<'a>(
    sizes: &[u8],
    mut bytes: &'a [u8],
) -> Option<([&'a [u8]; 4], &'a [u8])> {
    let mut parts = [&[][..]; 4];
    for (part, &size) in parts.iter_mut().zip(sizes.as_chunks().0) {
        (*part, bytes) = bytes.split_at_checked(u32::from_le_bytes(size) as usize)?;
    }
    Some((parts, bytes))
}

/// Fills `out` with the upper-case letters of `packed`.
pub(super) fn unpack(isa: Isa, packed: &[u8], out: &mut [u8]) {
    let done = simd::unpack_bases(isa, packed, out);
    for (letters, codes) in out[done..].chunks_mut(4).zip(&packed[done / 4..]) {
        for (i, letter) in letters.iter_mut().enumerate() {
            *letter = BASES[usize::from(codes >> (6 - 2 * i) & 3)];
        }
    }
}
