//! Bit strings, a bit at a time.

use crate::dense::cursor::{Cursor, Verdict, require};

/// Takes bits from the front of a cursor's bytes. Running out breaks that cursor's rule.
pub(super) struct Reader<'a, 'b> {
    cursor: &'b mut Cursor<'a>,
    /// What is left of the byte in hand, behind a marker bit.
    byte: usize,
}

impl<'a, 'b> Reader<'a, 'b> {
    pub(super) fn new(cursor: &'b mut Cursor<'a>) -> Self {
        Self { cursor, byte: 1 }
    }

    pub(super) fn take(&mut self, width: usize) -> Verdict<usize> {
        let mut number = 0;
        for place in 0..width {
            if self.byte == 1 {
                self.byte = self.cursor.int(1)? + 256;
            }
            number += (self.byte % 2) << place;
            self.byte /= 2;
        }
        Ok(number)
    }

    pub(super) fn signed(&mut self, width: usize) -> Verdict<i64> {
        let number = self.take(width)? as i64;
        Ok(if number >> (width - 1) == 0 { number } else { number - (1 << width) })
    }

    /// A code that breaks `rule` if it starts with too many zeros.
    pub(super) fn golomb(&mut self, order: usize, rule: &'static str) -> Verdict<usize> {
        let mut zeros = 0;
        while self.take(1)? == 0 {
            zeros += 1;
            require(zeros <= 16, rule)?;
        }
        Ok((1 << (zeros + order)) - (1 << order) + self.take(zeros + order)?)
    }
}

/// A bit string in the making.
#[derive(Clone, Default)]
pub(super) struct Writer(Vec<bool>);

impl Writer {
    /// Appends the low bits of `number`.
    pub(super) fn push(&mut self, number: usize, width: usize) {
        self.0.extend((0..width).map(|place| number >> place & 1 == 1));
    }

    pub(super) fn golomb(&mut self, number: usize, order: usize) {
        let width = (number + (1 << order)).ilog2() as usize;
        self.push(1 << (width - order), width - order + 1);
        self.push(number + (1 << order), width);
    }

    /// The bytes. Their padding is ones, which must mean nothing.
    pub(super) fn bytes(&self) -> Vec<u8> {
        let byte =
            |eight: &[bool]| eight.iter().rfold(0xFF, |byte, &bit| byte << 1 | u8::from(bit));
        self.0.chunks(8).map(byte).collect()
    }
}
