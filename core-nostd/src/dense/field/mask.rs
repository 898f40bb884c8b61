//! The masks of a tile, and the values of its exceptions (`spec/apz-field.md`, section 4).

use super::bits::BitReader;
use super::float_type::Format;
use super::lines::{PIECE, Places};
use super::word::{piece, piece_mut, widely_vectorised};
use crate::Isa;
use crate::dense::Rule;
use crate::entropy::fields::Fields;

/// How a mask is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MaskCoding {
    /// It is all 0.
    Empty,
    /// A bit for each value.
    Bitmap,
    /// Runs of where it differs from the row before.
    Rows,
    /// The same for the plane before, and in the first plane for the row before.
    Planes,
}

impl MaskCoding {
    pub(super) fn from_bits(bits: u8) -> Self {
        [Self::Empty, Self::Bitmap, Self::Rows, Self::Planes][usize::from(bits % 4)]
    }

    /// Stretches of a tile of this `size`, each with how far back it finds what it is compared with.
    pub fn references(self, [x, y, z]: [usize; 3]) -> [(core::ops::Range<usize>, usize); 2] {
        let turn = if self == Self::Planes { x * y } else { x * y * z };
        [(x..turn, x), (turn..x * y * z, x * y)]
    }

    /// Fills `mask`, which has a byte for each value, with 0 and 1.
    pub(super) fn read(
        self,
        input: &mut Fields<'_>,
        size: [usize; 3],
        mask: &mut [u8],
    ) -> Result<(), Rule> {
        let mut bits = BitReader::new(*input);
        match self {
            Self::Empty => mask.fill(0),
            Self::Bitmap => {
                for eight in mask.chunks_mut(8) {
                    let byte = bits.take(8) as u8;
                    eight.iter_mut().enumerate().for_each(|(i, flag)| *flag = byte >> i & 1);
                }
            }
            Self::Rows | Self::Planes => {
                read_runs(&mut bits, mask)?;
                for (stretch, back) in self.references(size) {
                    for at in stretch.step_by(back) {
                        let (before, now) = mask[at - back..at + back].split_at_mut(back);
                        now.iter_mut().zip(before).for_each(|(now, before)| *now ^= *before);
                    }
                }
            }
        }
        *input = bits.finish().or(Err(Rule::V11))?;
        Ok(())
    }
}

fn read_runs(bits: &mut BitReader<'_>, mask: &mut [u8]) -> Result<(), Rule> {
    let orders = [(); 2].map(|()| bits.take(4) as u32);
    let mut run = |flag: usize| bits.golomb(orders[flag]).map(|len| len as u64).or(Err(Rule::V12));
    mask.fill(0);
    let (mut at, len) = (run(0)?, mask.len() as u64);
    while at < len {
        let end = at + 1 + run(1)?;
        Rule::V12.require(end <= len)?;
        mask[at as usize..end as usize].fill(1);
        at = if end < len { end + 1 + run(0)? } else { end };
    }
    Rule::V12.require(at == len)
}

/// The stored values of a tile's exceptions: runs of equal ones, the last of which has no length.
#[derive(Clone, Copy)]
pub(super) struct Exceptions<'a> {
    runs: u32,
    input: Fields<'a>,
}

impl<'a> Exceptions<'a> {
    /// Takes them off `input`. A value has `size` bytes.
    pub(super) fn parse(input: &mut Fields<'a>, size: usize) -> Result<Self, Rule> {
        let runs = input.leb().or(Err(Rule::V11))?;
        let exceptions = Self { runs, input: *input };
        for _ in 0..runs {
            input.bytes(size).and_then(|_| input.leb()).or(Err(Rule::V11))?;
        }
        input.bytes(size).map(|_| exceptions).or(Err(Rule::V11))
    }

    /// Writes them to the `places` in `out` of those of `len` values for which `mask` is set. Where
    /// `signs` is set too, their sign is flipped. Uses up the mask.
    pub(super) fn apply<T: Format>(
        mut self,
        isa: Isa,
        (mask, signs, len): (&mut [u8], &[u8], usize),
        places: Places,
        out: &mut [T::Stored],
    ) -> Result<(), Rule> {
        let value = |input: &mut Fields<'_>| {
            let bytes = input.bytes(size_of::<T::Stored>()).or(Err(Rule::V11))?;
            Ok::<_, Rule>(T::bits(bytemuck::pod_read_unaligned(bytes)))
        };
        let signed = |bits: u64, sign: u8| bits ^ u64::from(sign).wrapping_mul(T::SIGN);
        let mut at = 0;
        for _ in 0..self.runs {
            let bits = value(&mut self.input)?;
            for _ in 0..=self.input.leb().or(Err(Rule::V11))? {
                at += mask[at..len].iter().position(|&flag| flag != 0).ok_or(Rule::V12)?;
                (out[places.of(at)], mask[at]) = (T::from_bits(signed(bits, signs[at])), 0);
            }
        }
        let bits = value(&mut self.input)?;
        widely_vectorised(
            isa,
            #[inline(always)]
            move || {
                places.for_each_piece(
                    #[inline(always)]
                    |from, to| {
                        let (mask, signs) =
                            (piece::<_, PIECE>(mask, from), piece::<_, PIECE>(signs, from));
                        let mut values = piece::<_, PIECE>(out, to);
                        for i in 0..PIECE {
                            // The compiler would make a branch of a choice.
                            let (kept, new) = (T::bits(values[i]), signed(bits, signs[i]));
                            values[i] = T::from_bits(
                                kept ^ (kept ^ new) & u64::from(mask[i]).wrapping_neg(),
                            );
                        }
                        *piece_mut(out, to) = values;
                    },
                );
            },
        );
        Ok(())
    }
}
