//! The DNA pack of the default profile: two bits a base, a bit for its case, then the exceptions.

use super::frame::Frame;
use crate::bytes::u32_at;
use crate::entropy::zstd::Zstd;
use crate::lossless::Rule;
use crate::lossless::streams::alphabet::LOWER_CASE;
use crate::lossless::streams::dna::unpack;
use crate::lossless::streams::simd;
use crate::macros::getters;
use crate::{Fault, Isa};

/// The most that the frames of a DNA pack of `len` bytes need at once: its gaps and values.
pub(crate) fn frames_len(len: u64) -> u64 {
    5 * len
}

/// Mode 1, divided.
#[derive(Clone, Copy, Debug)]
pub struct DnaPack<'a> {
    bases: Frame<'a>,
    case: Frame<'a>,
    exceptions: Option<[Frame<'a>; 2]>,
}

impl<'a> DnaPack<'a> {
    getters! {
        /// Four bases a byte, the first in the top bits.
        bases: Frame<'a>,
        /// A bit for each position, the first in the top bit; set for lower case.
        case: Frame<'a>,
        /// A `u32` gap and a byte for each exception, if there are any.
        exceptions: Option<[Frame<'a>; 2]>,
    }

    /// Divides what follows the mode byte of a chunk of `len` bytes.
    pub fn parse(bytes: &'a [u8], len: usize) -> Result<Self, Rule> {
        let (head, mut rest) = bytes.split_at_checked(20).ok_or(Rule::D1)?;
        let mut take = |at| rest.split_off(..u32_at(head, at) as usize).ok_or(Rule::D1);
        let [bases, case, gaps, values] = [take(4)?, take(8)?, take(12)?, take(16)?];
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
    ) -> Result<(), Fault> {
        unpack(isa, &self.bases.decode(zstd, frames)?[skip / 4..], out);

        let case = self.case.decode(zstd, frames)?;
        let done = simd::lower_case(isa, &case[skip / 8..], out);
        for (letters, bits) in out[done..].chunks_mut(8).zip(&case[(skip + done) / 8..]) {
            for (i, letter) in letters.iter_mut().enumerate() {
                *letter |= (bits >> (7 - i) & 1) * LOWER_CASE;
            }
        }

        let Some([gaps, values]) = &self.exceptions else { return Ok(()) };
        let (front, rest) = frames.split_at_mut(gaps.decoded_len);
        let (gaps, values) = (gaps.decode(zstd, front)?, values.decode(zstd, rest)?);
        let mut at = (skip as u64).wrapping_neg();
        for (&gap, &value) in gaps.as_chunks().0.iter().zip(values) {
            at = at.wrapping_add(u32::from_le_bytes(gap).into());
            if at < out.len() as u64 {
                out[at as usize] = value;
            }
        }
        Ok(())
    }
}
