//! Bytes, numbers and bit strings that follow one another in untrusted input.

use super::leb;

/// A field passes the end of the input, or a number is too long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cut;

/// The input that is yet to be read.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    /// One byte.
    #[inline]
    pub fn byte(&mut self) -> Result<u8, Cut> {
        self.0.split_off_first().copied().ok_or(Cut)
    }

    /// LEB128 of at most five bytes and 32 bits.
    #[inline]
    pub fn leb(&mut self) -> Result<u32, Cut> {
        let mut decoder = leb::Decoder::default();
        loop {
            if let Some(value) = decoder.push(self.byte()?).map_err(|_| Cut)? {
                return Ok(value);
            }
        }
    }

    /// The next `len` bytes.
    #[inline]
    pub fn bytes(&mut self, len: usize) -> Result<&'a [u8], Cut> {
        self.0.split_off(..len).ok_or(Cut)
    }

    /// A size, and that many bytes.
    #[inline]
    pub fn string(&mut self) -> Result<&'a [u8], Cut> {
        let len = self.leb()?;
        self.bytes(len as usize)
    }

    /// A string of `len` bits, which is padded to whole bytes.
    #[inline]
    pub fn bits(&mut self, len: u64) -> Result<Bits<'a>, Cut> {
        let bits = Bits(self.0);
        self.bytes(u32::try_from(len).map_err(|_| Cut)?.div_ceil(8) as usize)?;
        Ok(bits)
    }
}

/// A bit string, lowest bit first. It keeps the input behind it, so that most loads are whole words.
#[derive(Clone, Copy, Default)]
pub struct Bits<'a>(&'a [u8]);

impl<'a> Bits<'a> {
    /// The bits that [`word`](Self::word) is sure to give.
    #[cfg(any(feature = "bases", feature = "reads"))]
    pub const WORD: u32 = 56;

    /// The bits from `place` on. Those past the input are 0.
    #[inline(always)]
    pub fn word(self, place: u32) -> u64 {
        let at = place as usize / 8;
        let word = match self.0.get(at..at + 8) {
            Some(bytes) => crate::bytes::u64_at(bytes, 0),
            None => self.last_word(place),
        };
        word >> (place % 8)
    }

    /// The input from the byte with the bit at `place` on.
    #[inline(always)]
    pub(crate) fn bytes_from(self, place: u32) -> &'a [u8] {
        self.0.get(place as usize / 8..).unwrap_or_default()
    }

    #[cold]
    fn last_word(self, place: u32) -> u64 {
        self.bytes_from(place).iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
    }

    /// The number of `width` bits at `place`, where `width` is at most [`WORD`](Self::WORD).
    #[inline(always)]
    pub fn number(self, place: u32, width: u32) -> u64 {
        self.word(place) & ((1 << width) - 1)
    }

    /// The ones among the `len` bits at `place`.
    #[cfg(any(feature = "bases", feature = "reads"))]
    #[inline(always)]
    pub fn ones(self, mut place: u32, mut len: u32) -> u32 {
        let mut ones = 0;
        while len > 0 {
            let width = len.min(Self::WORD);
            ones += self.number(place, width).count_ones();
            (place, len) = (place + width, len - width);
        }
        ones
    }
}
