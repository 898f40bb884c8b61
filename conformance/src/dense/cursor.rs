//! How the judges take fields from the front of some bytes.

use crate::bytes::number;

/// A value, or the name of the rule that is broken.
pub type Verdict<T> = Result<T, &'static str>;

/// Refuses under `rule` unless the condition holds.
pub(super) fn require(holds: bool, rule: &'static str) -> Verdict<()> {
    if holds { Ok(()) } else { Err(rule) }
}

/// The bytes that are left, and the rule that a field breaks if it does not fit in them.
pub(super) struct Cursor<'a> {
    pub(super) rest: &'a [u8],
    rule: &'static str,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(bytes: &'a [u8], rule: &'static str) -> Self {
        Self { rest: bytes, rule }
    }

    pub(super) fn take(&mut self, len: usize) -> Verdict<&'a [u8]> {
        self.rest.split_off(..len).ok_or(self.rule)
    }

    /// A little-endian number of `len` bytes.
    pub(super) fn int(&mut self, len: usize) -> Verdict<usize> {
        Ok(number(self.take(len)?) as usize)
    }

    /// A LEB that breaks `rule` if it has more than `most_bytes`.
    pub(super) fn leb_or(&mut self, most_bytes: usize, rule: &'static str) -> Verdict<usize> {
        let mut value = 0;
        for place in 0..most_bytes {
            let byte = self.int(1)?;
            value += (byte % 128) << (7 * place);
            if byte < 128 {
                return Ok(value);
            }
        }
        Err(rule)
    }

    /// A LEB of at most this many bits, and no more bytes than those need.
    pub(super) fn leb(&mut self, bits: usize) -> Verdict<usize> {
        let value = self.leb_or(bits.div_ceil(7), self.rule)?;
        require(value >> bits == 0, self.rule).map(|()| value)
    }

    /// A LEB of at most `bits`, and then as many bytes as it says.
    pub(super) fn sized(&mut self, bits: usize) -> Verdict<&'a [u8]> {
        let len = self.leb(bits)?;
        self.take(len)
    }
}
