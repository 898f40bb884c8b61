//! The two DNA packs: two bits a base, then the case, then the exceptions over both.

use super::chunk::PIECE_WORK_LEN;
use super::piece::{Piece, PieceReader};
use super::zstd::{Frame, Zstd};
use super::{Rule, leb, simd};
use crate::Isa;
use crate::bytes::u32_at;

/// The letter of each two-bit code.
pub const BASES: [u8; 4] = *b"ACGT";
const LOWER_CASE: u8 = 0x20;

/// Mode 1, divided.
#[derive(Clone, Copy, Debug)]
pub struct DnaPack<'a> {
    /// Four bases a byte, the first in the top bits.
    pub bases: Frame<'a>,
    /// A bit for each position, the first in the top bit; set for lower case.
    pub case: Frame<'a>,
    /// A `u32` gap and a byte for each exception, if there are any.
    pub exceptions: Option<[Frame<'a>; 2]>,
}

impl<'a> DnaPack<'a> {
    /// Divides what follows the mode byte of a chunk of `len` bytes.
    pub fn parse(bytes: &'a [u8], len: usize) -> Result<Self, Rule> {
        let (head, rest) = bytes.split_at_checked(20).ok_or(Rule::D1)?;
        let ([bases, case, gaps, values], _slack) = split_four(&head[4..], rest).ok_or(Rule::D1)?;
        let count = u32_at(head, 0) as usize;
        Rule::D1.require(count <= len)?;
        Rule::D2.require(gaps.is_empty() == (count == 0) && values.is_empty() == (count == 0))?;
        let (bases, case) =
            (Frame::parse(bases, len.div_ceil(4))?, Frame::parse(case, len.div_ceil(8))?);
        let exceptions = match count {
            0 => None,
            _ => Some([Frame::parse(gaps, count.saturating_mul(4))?, Frame::parse(values, count)?]),
        };
        Ok(Self { bases, case, exceptions })
    }

    /// Fills `out` from position `skip`, a multiple of 8.
    pub(super) fn decode(
        &self,
        isa: Isa,
        zstd: &mut dyn Zstd,
        frames: &mut [u8],
        skip: usize,
        out: &mut [u8],
    ) -> Result<(), Rule> {
        let bases = &mut frames[..self.bases.len];
        zstd.decode(&self.bases, bases)?;
        unpack(isa, &bases[skip / 4..], out);

        let case = &mut frames[..self.case.len];
        zstd.decode(&self.case, case)?;
        let done = simd::lower_case(isa, &case[skip / 8..], out);
        for (letters, bits) in out[done..].chunks_mut(8).zip(&case[(skip + done) / 8..]) {
            for (i, letter) in letters.iter_mut().enumerate() {
                *letter |= (bits >> (7 - i) & 1) * LOWER_CASE;
            }
        }

        let Some([gaps_frame, values_frame]) = &self.exceptions else { return Ok(()) };
        let (gaps, rest) = frames.split_at_mut(gaps_frame.len);
        let values = &mut rest[..values_frame.len];
        zstd.decode(gaps_frame, gaps)?;
        zstd.decode(values_frame, values)?;
        let mut at = (skip as u64).wrapping_neg();
        for (&gap, &value) in gaps.as_chunks().0.iter().zip(&*values) {
            at = at.wrapping_add(u32::from_le_bytes(gap).into());
            if at < out.len() as u64 {
                out[at as usize] = value;
            }
        }
        Ok(())
    }
}

/// Mode 2, divided.
#[derive(Clone, Copy, Debug)]
pub struct OpenPack<'a> {
    /// The bytes that the pack decodes to.
    pub len: usize,
    /// Four bases a byte, the first in the top bits.
    pub bases: Piece<'a>,
    /// LEB lengths of upper case, lower case, upper case, and so on.
    pub runs: Piece<'a>,
    /// A LEB gap before each exception.
    pub gaps: Piece<'a>,
    /// A byte for each exception.
    pub values: Piece<'a>,
}

impl<'a> OpenPack<'a> {
    /// Divides what follows the mode byte of a chunk of `len` bytes.
    pub fn parse(bytes: &'a [u8], len: usize) -> Result<Self, Rule> {
        let (head, rest) = bytes.split_at_checked(28).ok_or(Rule::O1)?;
        let ([bases, runs, gaps, values], slack) = split_four(&head[12..], rest).ok_or(Rule::O1)?;
        let [count, runs_len, gaps_len] = [0, 4, 8].map(|at| u64::from(u32_at(head, at)));
        Rule::O1.require(slack.is_empty() && count <= len as u64)?;
        Rule::O1.require((1..=5 * len as u64 + 5).contains(&runs_len))?;
        Rule::O1.require((count..=5 * count).contains(&gaps_len))?;
        Rule::O1.require(gaps.is_empty() == (count == 0) && values.is_empty() == (count == 0))?;
        Ok(Self {
            len,
            bases: Piece::parse(bases, len.div_ceil(4))?,
            runs: Piece::parse(runs, runs_len as usize)?,
            gaps: Piece::parse(gaps, gaps_len as usize)?,
            values: Piece::parse(values, count as usize)?,
        })
    }

    /// Fills `out` from position `skip`, a multiple of 4. `destination` is a hint: the address that
    /// `out` will probably be copied to.
    pub(super) fn decode(
        &self,
        isa: Isa,
        work: &mut [u8],
        skip: usize,
        out: &mut [u8],
        check_rest: bool,
        destination: Option<usize>,
    ) -> Result<(), Rule> {
        let mut bases = self.bases.reader(isa, work)?;
        bases.skip(skip / 4)?;
        if let PieceReader::Rans(decoder, _) = &mut bases {
            decoder.warm = destination.map(|address| address.wrapping_sub(skip));
        }
        let mut done = 0;
        while done < out.len() {
            let tile = bases.tile((out.len() - done).div_ceil(4))?;
            let end = out.len().min(done + 4 * tile.len());
            unpack(isa, tile, &mut out[done..end]);
            done = end;
        }
        bases.finish(check_rest)?;

        self.apply_runs(self.runs.reader(isa, work)?, skip as u64, out)?;
        let (first, second) = work.split_at_mut(PIECE_WORK_LEN);
        let (gaps, values) = (self.gaps.reader(isa, first)?, self.values.reader(isa, second)?);
        self.apply_exceptions(gaps, values, skip as u64, out)
    }

    fn apply_runs(&self, mut runs: PieceReader<'_>, skip: u64, out: &mut [u8]) -> Result<(), Rule> {
        let (mut number, mut at, mut count) = (leb::Decoder::default(), 0u64, 0u64);
        let clip = |at: u64, len: usize| at.saturating_sub(skip).min(len as u64) as usize;
        while runs.left() > 0 {
            for &byte in runs.tile(runs.left())? {
                let Some(run) = number.push(byte).map_err(|_| Rule::O2)? else { continue };
                let end = at + u64::from(run);
                Rule::O2.require((run != 0 || count == 0) && end <= self.len as u64)?;
                if count % 2 == 1 {
                    let lower = clip(at, out.len())..clip(end, out.len());
                    out[lower].iter_mut().for_each(|letter| *letter |= LOWER_CASE);
                }
                (at, count) = (end, count + 1);
            }
        }
        Rule::O2.require(number.is_idle() && at == self.len as u64)?;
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
fn split_four<'a>(sizes: &[u8], mut bytes: &'a [u8]) -> Option<([&'a [u8]; 4], &'a [u8])> {
    let mut part = |i: usize| bytes.split_off(..u32_at(sizes, 4 * i) as usize);
    Some(([part(0)?, part(1)?, part(2)?, part(3)?], bytes))
}

/// Fills `out` with the upper-case letters of `packed`.
fn unpack(isa: Isa, packed: &[u8], out: &mut [u8]) {
    let done = simd::unpack_bases(isa, packed, out);
    for (letters, codes) in out[done..].chunks_mut(4).zip(&packed[done / 4..]) {
        for (i, letter) in letters.iter_mut().enumerate() {
            *letter = BASES[usize::from(codes >> (6 - 2 * i) & 3)];
        }
    }
}
