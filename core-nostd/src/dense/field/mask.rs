//! The masks of a tile, and the values of its exceptions (`spec/apz-field.md`, section 4).

use super::bits::BitReader;
use super::float_type::Format;
use super::lines::Places;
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
    /// The bits of the last.
    pub(super) last: u64,
}

impl<'a> Exceptions<'a> {
    /// Takes them off `input`. A value has `size` bytes.
    pub(super) fn parse(input: &mut Fields<'a>, size: usize) -> Result<Self, Rule> {
        let runs = input.leb().or(Err(Rule::V11))?;
        let start = *input;
        for _ in 0..runs {
            value(input, size)?;
            input.leb().or(Err(Rule::V11))?;
        }
        Ok(Self { runs, input: start, last: value(input, size)? })
    }

    /// Writes all but the last run to the `places` in `out` of the values for which `mask` is set.
    /// Where there are `signs` and that is set too, their sign is flipped.
    pub(super) fn apply<T: Format>(
        mut self,
        (mask, signs): (&[u8], Option<&[u8]>),
        places: Places,
        out: &mut [T::Stored],
    ) -> Result<(), Rule> {
        let mut marked = (0..mask.len()).filter(|&at| mask[at] != 0);
        for _ in 0..self.runs {
            let bits = value(&mut self.input, size_of::<T::Stored>())?;
            for _ in 0..=self.input.leb().or(Err(Rule::V11))? {
                let at = marked.next().ok_or(Rule::V12)?;
                let sign = signs.map_or(0, |signs| u64::from(signs[at]) * T::SIGN);
                out[places.of(at)] = T::from_bits(bits ^ sign);
            }
        }
        Ok(())
    }
}

/// Takes the bits of a value of `size` bytes off `input`.
fn value(input: &mut Fields<'_>, size: usize) -> Result<u64, Rule> {
    let bytes = input.bytes(size).or(Err(Rule::V11))?;
    Ok(bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
}
