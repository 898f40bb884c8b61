//! Unsigned LEB128: seven bits a byte, lowest first, the top bit set on all but the last.

/// The value at the start of `bytes` and its length, if it has at most 31 bits and `max_len` bytes.
#[inline]
pub(crate) fn read(bytes: &[u8], max_len: usize) -> Option<(u32, usize)> {
    let mut value = 0;
    for (i, &byte) in bytes.iter().take(max_len.min(5)).enumerate() {
        value |= u32::from(byte & 0x7F) << (7 * i);
        if byte < 0x80 {
            return (i < 4 || byte < 8).then_some((value, i + 1));
        }
    }
    None
}

/// The bytes of the longest value that [`take`] accepts.
#[cfg(any(feature = "bytes", feature = "sequence"))]
pub(crate) const MAX_LEN: usize = 9;

/// Takes a value off the front of `bytes`. It is below 2⁶³, so two can be added.
#[cfg(any(feature = "bytes", feature = "sequence"))]
#[cfg_attr(not(feature = "bytes"), allow(unreachable_pub))]
#[inline]
pub fn take(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for i in 0..MAX_LEN {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7F) << (7 * i);
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

/// Reads values of at most five bytes and 32 bits from bytes that arrive one at a time.
#[derive(Default)]
pub(crate) struct Decoder {
    value: u32,
    shift: u32,
}

/// A value that is too long or too large.
pub(crate) struct Overflow;

impl Decoder {
    /// Takes `byte`, and returns the value if that was its last.
    #[inline]
    pub(crate) fn push(&mut self, byte: u8) -> Result<Option<u32>, Overflow> {
        if self.shift == 0 && byte < 0x80 {
            return Ok(Some(byte.into()));
        }
        if self.shift == 28 && byte > 0x0F {
            return Err(Overflow);
        }
        self.value |= u32::from(byte & 0x7F) << self.shift;
        self.shift += 7;
        Ok((byte < 0x80).then(|| core::mem::take(self).value))
    }

    /// Whether no value is half read.
    pub(crate) fn is_idle(&self) -> bool {
        self.shift == 0
    }
}
