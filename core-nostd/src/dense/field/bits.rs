//! Reads numbers from a bit string, one after another.

use crate::entropy::fields::{Bits, Cut, Fields};

/// The most zeros that start a Golomb code.
pub const MAX_GOLOMB_PREFIX: u32 = 16;

/// A place in a bit string. Bits past its end read as 0, and [`finish`](Self::finish) notices.
#[derive(Clone, Copy)]
pub(super) struct BitReader<'a> {
    input: Fields<'a>,
    bits: Bits<'a>,
    at: u32,
}

impl<'a> BitReader<'a> {
    pub(super) fn new(input: Fields<'a>) -> Self {
        Self { input, bits: { input }.bits(0).unwrap_or_default(), at: 0 }
    }

    /// A number of `width` bits, at most 56.
    #[inline(always)]
    pub(super) fn take(&mut self, width: u32) -> u64 {
        let number = self.bits.number(self.at, width);
        self.skip(width);
        number
    }

    #[inline(always)]
    pub(super) fn flag(&mut self) -> bool {
        self.take(1) != 0
    }

    /// The `N` bytes from the one with the next bit on, if they exist, and the bits before that one.
    #[cfg_attr(not(all(feature = "simd", target_arch = "x86_64")), allow(dead_code))]
    #[inline(always)]
    pub(super) fn ahead<const N: usize>(&self) -> Option<(&'a [u8; N], u8)> {
        Some((self.bits.bytes_from(self.at).first_chunk()?, self.at as u8 % 8))
    }

    #[inline(always)]
    pub(super) fn skip(&mut self, width: u32) {
        self.at += width;
    }

    /// An exponential Golomb code of an `order` below 16.
    #[inline(always)]
    pub(super) fn golomb(&mut self, order: u32) -> Result<u32, Cut> {
        let word = self.bits.word(self.at);
        let zeros = word.trailing_zeros();
        if zeros > MAX_GOLOMB_PREFIX {
            return Err(Cut);
        }
        self.at += 2 * zeros + 1 + order;
        let lead = 1 << (zeros + order);
        Ok((lead - (1 << order) + (word >> (zeros + 1) & (lead - 1))) as u32)
    }

    /// What follows the byte in which the reading ended.
    pub(super) fn finish(mut self) -> Result<Fields<'a>, Cut> {
        self.input.bits(self.at.into()).map(|_| self.input)
    }
}
