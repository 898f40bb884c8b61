//! Bases of two bits each, the first in the lowest bits of its byte.

use crate::Isa;
use crate::bytes::u64_at;
use crate::vectorised::vectorised;

/// The bases in a word of 64 bits.
pub const WORD_BASES: usize = 32;

/// The bytes of a buffer that `len` bases are written to. Writes are whole words, and overshoot.
pub const fn packed_room(len: usize) -> usize {
    (len / 4 + 24).next_multiple_of(64)
}

/// The other strand of a word of bases.
#[inline(always)]
pub fn reverse_complement(word: u64) -> u64 {
    const NIBBLES: u64 = 0x0F0F_0F0F_0F0F_0F0F;
    const PAIRS: u64 = 0x3333_3333_3333_3333;
    let word = (!word).swap_bytes();
    let word = (word & NIBBLES) << 4 | word >> 4 & NIBBLES;
    (word & PAIRS) << 2 | word >> 2 & PAIRS
}

/// A run of packed bases. It keeps the bytes around it, so that most loads are whole words.
#[derive(Clone, Copy, Debug, Default)]
pub struct Packed<'a> {
    bytes: &'a [u8],
    start: usize,
    len: usize,
}

impl<'a> Packed<'a> {
    /// The first `len` bases of `bytes`, which must have that many.
    #[inline]
    pub fn new(bytes: &'a [u8], len: usize) -> Self {
        assert!(len.div_ceil(4) <= bytes.len());
        Self { bytes, start: 0, len }
    }

    /// The number of bases.
    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The `len` bases from `at`, if there are that many.
    #[inline]
    pub fn get(self, at: usize, len: usize) -> Option<Self> {
        (len <= self.len.checked_sub(at)?).then(|| Self { start: self.start + at, len, ..self })
    }

    /// All but the first `count` bases, if it has that many, or else none.
    #[inline]
    pub fn skip(self, count: usize) -> Self {
        let count = count.min(self.len);
        Self { start: self.start + count, len: self.len - count, ..self }
    }

    /// The 32 bases from `at`. Those past the end mean nothing.
    #[inline(always)]
    pub fn word(self, at: usize) -> u64 {
        let (byte, shift) = ((self.start + at) / 4, (self.start + at) % 4 * 2);
        match self.bytes.get(byte..byte + 9) {
            Some(nine) => u64_at(nine, 0) >> shift | u64_at(nine, 1) << (8 - shift),
            None => self.last_word(byte) >> shift,
        }
    }

    #[cold]
    fn last_word(self, byte: usize) -> u64 {
        let bytes = self.bytes.get(byte..).unwrap_or_default();
        bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
    }

    /// The other strand of the 32 bases before `end`. Those before the start mean nothing.
    #[inline(always)]
    pub fn word_before(self, end: usize) -> u64 {
        match end.checked_sub(WORD_BASES) {
            Some(at) => reverse_complement(self.word(at)),
            None => reverse_complement(self.word(0).unbounded_shl(2 * (WORD_BASES - end) as u32)),
        }
    }

    /// The number of bases before the first whole byte, and the whole bytes.
    #[inline]
    pub(super) fn whole_bytes(self) -> (usize, &'a [u8]) {
        let lead = (self.start.wrapping_neg() % 4).min(self.len);
        (lead, &self.bytes[(self.start + lead) / 4..][..(self.len - lead) / 4])
    }

    /// Writes the bases, or those of the other strand, from base `at` of `out` on. It keeps the bases
    /// before, and spoils some behind: `out` has the [`packed_room`] for all.
    #[inline(always)]
    pub fn write(self, is_reverse: bool, out: &mut [u8], at: usize) {
        let first = if is_reverse { self.word_before(self.len) } else { self.word(0) };
        let (out, shift) = (&mut out[at / 4..], at % 4 * 2);
        let kept = u64::from(out[0]) & ((1 << shift) - 1);
        out[..8].copy_from_slice(&(kept | first << shift).to_le_bytes());

        let done = WORD_BASES - at % 4;
        let Some(left @ 1..) = self.len.checked_sub(done) else { return };
        let out = &mut out[8..][..left.div_ceil(WORD_BASES) * 8];
        if is_reverse {
            Self { len: left, ..self }.write_backward(out);
        } else {
            self.skip(done).write_forward(out);
        }
    }

    /// The same, but it also keeps the bases behind.
    #[inline(never)]
    pub(super) fn write_between(self, isa: Isa, is_reverse: bool, out: &mut [u8], at: usize) {
        let (last, shift) = ((at + self.len) / 4, (at + self.len) % 4 * 2);
        let behind = u64_at(out, last) >> shift << shift;
        vectorised(
            isa,
            #[inline(always)]
            || self.write(is_reverse, out, at),
        );
        let written = u64::from(out[last]) & ((1 << shift) - 1);
        out[last..][..8].copy_from_slice(&(written | behind).to_le_bytes());
    }

    /// The loop over bytes, with its one shift, becomes vector code.
    #[inline(always)]
    fn write_forward(self, out: &mut [u8]) {
        let (from, shift) = (&self.bytes[self.start / 4..], self.start % 4 * 2);
        let (out, mut done) = (out.as_chunks_mut::<8>().0, 0);
        let (low, high) = (from.as_chunks().0, from.get(1..).unwrap_or_default().as_chunks().0);
        for ((out, &low), &high) in out.iter_mut().zip(low).zip(high) {
            let word = u64::from_le_bytes(low) >> shift | u64::from_le_bytes(high) << (8 - shift);
            (*out, done) = (word.to_le_bytes(), done + 1);
        }
        for (i, out) in out.iter_mut().enumerate().skip(done) {
            *out = self.word(i * WORD_BASES).to_le_bytes();
        }
    }

    #[inline(always)]
    fn write_backward(self, out: &mut [u8]) {
        let end = self.start + self.len;
        let (from, shift) = (&self.bytes[..self.bytes.len().min(end / 4 + 1)], end % 4 * 2);
        let (out, mut done) = (out.as_chunks_mut::<8>().0, 0);
        if from.len() > end / 4 {
            let (low, high) = (from[..end / 4].as_rchunks().1, from[1..].as_rchunks().1);
            for ((out, &low), &high) in out.iter_mut().zip(low.iter().rev()).zip(high.iter().rev())
            {
                let word =
                    u64::from_le_bytes(low) >> shift | u64::from_le_bytes(high) << (8 - shift);
                (*out, done) = (reverse_complement(word).to_le_bytes(), done + 1);
            }
        }
        for (i, out) in out.iter_mut().enumerate().skip(done) {
            *out = self.word_before(self.len - i * WORD_BASES).to_le_bytes();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_alignment_is_written_on_both_strands() {
        let base = |bytes: &[u8], at: usize| bytes[at / 4] >> (at % 4 * 2) & 3;
        let source: Vec<u8> = (0..40u32).map(|i| (i * i * 37 + i * 101) as u8).collect();
        for (start, at, is_reverse) in (0..9 * 5 * 2).map(|i| (i % 9, i / 9 % 5, i >= 45)) {
            for len in 0..=160 - start {
                let mut out = [0xE4; packed_room(165)];
                let from = Packed::new(&source, 160).get(start, len).unwrap();
                from.write_between([Isa::PORTABLE, Isa::best()][len % 2], is_reverse, &mut out, at);
                let mut others = (0..at).chain(at + len..4 * out.len());
                assert!(others.all(|i| usize::from(base(&out, i)) == i % 4));
                for i in 0..len {
                    let expected = match is_reverse {
                        true => 3 - base(&source, start + len - 1 - i),
                        false => base(&source, start + i),
                    };
                    assert_eq!(base(&out, at + i), expected, "{start} {len} {at} {is_reverse}");
                }
            }
        }
    }
}
