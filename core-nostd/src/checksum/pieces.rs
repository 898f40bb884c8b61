//! The checksum of data that is not in one place.

use super::plain::sum_plain;
use super::sum::{finish, sum_words};
use crate::Isa;

/// A checksum of data that arrives in pieces.
#[derive(Clone, Debug)]
pub struct Checksum {
    isa: Isa,
    seed: u64,
    sum: u64,
    len: u64,
    /// Starts with the last `len % 8` bytes.
    partial: [u8; 8],
}

impl Checksum {
    /// The state before any data.
    #[inline]
    pub fn new(isa: Isa, seed: u64) -> Self {
        Self { isa, seed, sum: 0, len: 0, partial: [0; 8] }
    }

    /// Takes the next bytes.
    pub fn update(&mut self, data: &[u8]) {
        let (head, rest) = data.split_at(data.len().min((self.len.wrapping_neg() % 8) as usize));
        let (words, tail) = rest.as_chunks();
        self.push_bytes(head);
        self.sum = self.sum.wrapping_add(sum_words(self.isa, self.len / 8, words));
        self.len += 8 * words.len() as u64;
        self.push_bytes(tail);
    }

    fn push_bytes(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.partial[(self.len % 8) as usize] = byte;
            if self.len % 8 == 7 {
                self.sum = self.sum.wrapping_add(sum_plain(self.len / 8, &[self.partial]));
            }
            self.len += 1;
        }
    }

    /// The checksum of the bytes so far.
    #[inline]
    pub fn finish(&self) -> u64 {
        finish(self.seed, self.len, self.sum, &self.partial[..(self.len % 8) as usize])
    }
}
