//! Lists of integers (`spec/apz-reads.md`, section 1).

mod avx512;

use super::fields::{Bits, Cut, Fields};
use crate::isa::{Isa, dispatch};

/// The values are not all the same. Without this bit, a mode has no other.
pub const VARIES: u8 = 1;
/// A term is added to the value before, not to the start.
pub const DELTA: u8 = 2;
/// A code is signed.
pub const ZIGZAG: u8 = 4;
/// Only flagged values have a term.
pub const SPARSE: u8 = 8;
/// Codes differ in width.
pub const GOLOMB: u8 = 16;

/// The most bits of a code.
pub const MAX_WIDTH: u32 = 31;

/// Why a list was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// It passes the end of the input.
    Cut,
    /// Its fields contradict each other.
    Malformed,
}

impl From<Cut> for Error {
    fn from(_: Cut) -> Self {
        Self::Cut
    }
}

/// Reads a list from front to back. The default is a list of zeros.
#[derive(Clone, Copy, Default)]
pub struct List<'a> {
    bits: Bits<'a>,
    mode: u8,
    width: u8,
    /// The start, or with `DELTA` the last value read.
    base: u32,
    step: u32,
    /// The places of the next flag, width and code.
    flag: u32,
    unary: u32,
    code: u32,
}

impl<'a> List<'a> {
    /// Takes a list of `count` values from `fields`.
    #[inline]
    pub fn parse(fields: &mut Fields<'a>, count: usize) -> Result<Self, Error> {
        let (mode, base) = (fields.byte()?, fields.leb()?);
        if mode == 0 {
            Ok(Self { base, ..Self::default() })
        } else {
            Self::varying(fields, count as u32, mode, base)
        }
    }

    fn varying(fields: &mut Fields<'a>, count: u32, mode: u8, base: u32) -> Result<Self, Error> {
        let require = |holds: bool| if holds { Ok(()) } else { Err(Error::Malformed) };
        require(mode & VARIES != 0 && mode < 2 * GOLOMB)?;
        let (step, width) = (unzigzag(fields.leb()?), fields.byte()?);
        let (flags, codes) = if mode & SPARSE != 0 { (count, fields.leb()?) } else { (0, count) };
        require(u32::from(width) <= MAX_WIDTH && codes <= count)?;
        let extra = if mode & GOLOMB != 0 { u64::from(fields.leb()?) } else { 0 };
        let widths = if mode & GOLOMB != 0 { u64::from(codes) + extra } else { 0 };
        let len = u64::from(flags) + widths + u64::from(codes) * u64::from(width) + extra;
        let bits = fields.bits(len)?;
        let code = flags + widths as u32;
        require(mode & SPARSE == 0 || bits.ones(0, flags) == codes)?;
        if widths > 0 {
            require(bits.ones(flags, widths as u32) == codes && bits.number(code - 1, 1) == 1)?;
        }
        Ok(Self { bits, mode, width, base, step, flag: 0, unary: flags, code })
    }

    /// Every value, if the list stores just one.
    #[inline]
    pub fn constant(&self) -> Option<u32> {
        (self.mode == 0).then_some(self.base)
    }

    /// Reads the next values, of which the list must have that many.
    #[inline(always)]
    pub fn read(&mut self, out: &mut [u32]) -> Result<(), Error> {
        self.read_with(Isa::PORTABLE, out)
    }

    /// The same with a kernel of `isa`, which pays for long runs of Golomb codes.
    // Inlined, it takes its caller's vector instructions. Without those, each copy only costs flash.
    #[cfg_attr(feature = "simd", inline(always))]
    pub fn read_with(&mut self, isa: Isa, out: &mut [u32]) -> Result<(), Error> {
        if self.mode == 0 {
            out.fill(self.base);
            return Ok(());
        }
        let flags = if self.mode & SPARSE != 0 { out.len() as u32 } else { 0 };
        let unflagged = (flags - self.bits.ones(self.flag, flags)) as usize;
        // The terms go to the end, so that spreading them never overwrites one that is yet to come.
        let terms = &mut out[unflagged..];
        if self.mode & GOLOMB != 0 {
            let (bits, least) = (self.bits, u32::from(self.width));
            let (unary, code) = (&mut self.unary, &mut self.code);
            let done =
                dispatch!(isa, [avx512]::read_golomb(bits, least, unary, code, terms), else 0);
            self.read_golomb(&mut terms[done..])?;
        } else {
            self.read_fixed(terms);
        }
        if self.mode & ZIGZAG != 0 {
            terms.iter_mut().for_each(|term| *term = unzigzag(*term));
        }
        terms.iter_mut().for_each(|term| *term = term.wrapping_add(self.step));
        self.spread(out, unflagged);
        self.flag += flags;

        let mut base = self.base;
        if self.mode & DELTA != 0 {
            for value in out {
                base = base.wrapping_add(*value);
                *value = base;
            }
            self.base = base;
        } else {
            out.iter_mut().for_each(|value| *value = value.wrapping_add(base));
        }
        Ok(())
    }

    #[inline(always)]
    fn read_fixed(&mut self, out: &mut [u32]) {
        let (bits, width, mut code) = (self.bits, u32::from(self.width), self.code);
        if width == 0 {
            return out.fill(0);
        }
        for value in out {
            *value = bits.number(code, width) as u32;
            code += width;
        }
        self.code = code;
    }

    #[inline(always)]
    fn read_golomb(&mut self, mut out: &mut [u32]) -> Result<(), Error> {
        let (bits, least, mut code) = (self.bits, u32::from(self.width), self.code);
        while !out.is_empty() {
            // Parsing counted the ones, so a word without any is a code that is too wide.
            let mut ones = bits.number(self.unary, Bits::WORD);
            let count = out.len().min(ones.count_ones() as usize);
            let (now, later) = out.split_at_mut(count);
            let (mut used, mut widest) = (0, 0);
            for value in now {
                let end = ones.trailing_zeros();
                let width = least + end - used;
                let top = 1u32.wrapping_shl(width) - 1;
                *value =
                    (bits.word(code) as u32 & top).wrapping_add(top).wrapping_sub((1 << least) - 1);
                (ones, used, code) = (ones & (ones - 1), end + 1, code.wrapping_add(width));
                widest |= width;
            }
            if count == 0 || widest > MAX_WIDTH {
                return Err(Error::Malformed);
            }
            (self.unary, out) = (self.unary + used, later);
        }
        self.code = code;
        Ok(())
    }

    /// Moves the terms in `out[next..]` to the flagged places, and clears the others.
    #[inline(always)]
    fn spread(&self, out: &mut [u32], mut next: usize) {
        let (mut i, mut flags) = (0, 0);
        while i < next {
            if i % 32 == 0 {
                flags = self.bits.word(self.flag + i as u32) as u32;
            }
            out[i] = out.get(next).unwrap_or(&0) * (flags & 1);
            (i, next, flags) = (i + 1, next + (flags & 1) as usize, flags >> 1);
        }
    }
}

#[inline(always)]
fn unzigzag(code: u32) -> u32 {
    code >> 1 ^ (code & 1).wrapping_neg()
}
