//! The open DNA pack: two bits a base, then the case, then the exceptions over both.

use super::alphabet::{BASES, LOWER_CASE};
use super::piece::{PIECE_WORK_LEN, Piece, PieceReader};
use super::simd;
use crate::Isa;
use crate::bytes::u32_at;
use crate::entropy::leb;
use crate::lossless::Rule;
use crate::macros::getters;

/// Three counts and four stored sizes.
pub(super) const PACK_HEAD_LEN: usize = 28;

/// Mode 2, divided.
#[derive(Clone, Copy, Debug)]
pub struct OpenPack<'a> {
    /// The bytes that the pack decodes to.
    len: usize,
    pieces: [Piece<'a>; 4],
}

impl<'a> OpenPack<'a> {
    getters! {
        /// The bases, four a byte with the first in the top bits; the LEB lengths of upper case, lower
        /// case and so on; a LEB gap before each exception; and a byte for each exception.
        pieces: [Piece<'a>; 4],
    }

    /// Divides what follows the mode byte of a chunk of `len` bytes.
    pub fn parse(bytes: &'a [u8], len: usize) -> Result<Self, Rule> {
        let (head, mut rest) = bytes.split_first_chunk().ok_or(Rule::O1)?;
        let mut pieces = [Piece::Raw(&[]); 4];
        let sizes = piece_sizes(head, rest.len() as u64, len)?;
        for (piece, &(stored, decoded)) in pieces.iter_mut().zip(&sizes) {
            *piece = Piece::parse(rest.split_off(..stored).ok_or(Rule::O1)?, decoded)?;
        }
        Ok(Self { len, pieces })
    }

    /// Fills `out` from position `skip`, a multiple of 4. Its letters will be copied on to
    /// `destination`.
    pub(super) fn decode(
        &self,
        isa: Isa,
        work: &mut [u8],
        destination: Option<usize>,
        skip: usize,
        out: &mut [u8],
        check_rest: bool,
    ) -> Result<(), Rule> {
        let [bases, runs, gaps, values] = self.pieces;
        let mut bases = bases.reader(isa, work)?;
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

        self.set_case(runs.reader(isa, work)?, skip, out)?;
        let (first, second) = work.split_at_mut(PIECE_WORK_LEN);
        let (gaps, values) = (gaps.reader(isa, first)?, values.reader(isa, second)?);
        self.apply_exceptions(gaps, values, skip as u64, out)
    }

    fn set_case(&self, mut runs: PieceReader<'_>, skip: usize, out: &mut [u8]) -> Result<(), Rule> {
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

/// Checks the `head` of a pack that decodes to `len` bytes, which `stored` bytes follow. Returns the
/// stored and the decoded size of each piece.
pub(super) fn piece_sizes(
    head: &[u8; PACK_HEAD_LEN],
    stored: u64,
    len: usize,
) -> Result<[(usize, usize); 4], Rule> {
    let field = |i: usize| u32_at(head, 4 * i) as usize;
    let (count, runs_len, gaps_len) = (field(0), field(1), field(2));
    Rule::O1.require((3..7).map(|i| field(i) as u64).sum::<u64>() == stored && count <= len)?;
    // A LEB has one to five bytes, and there is at most one run more than there are letters.
    Rule::O1.require(runs_len > 0 && (runs_len - 1) / 5 <= len)?;
    Rule::O1.require(gaps_len >= count && gaps_len.div_ceil(5) <= count)?;
    Rule::O1.require((field(5) == 0) == (count == 0) && (field(6) == 0) == (count == 0))?;
    Ok([(field(3), len.div_ceil(4)), (field(4), runs_len), (field(5), gaps_len), (field(6), count)])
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
