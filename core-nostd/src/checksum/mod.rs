//! The trailer's checksum (`spec/trailer.md`).
//!
//! It is a sum of one term for each 8-byte word, keyed by the word's position. A sum can
//! be taken in any order, so vector lanes and GPU threads split the words as they like, and its
//! 32×32→64-bit products are each a single instruction on AVX2, on a GPU and on a Cortex-M4.

mod avx2;
mod plain;

use plain::{KEY_STEP, sum_plain};

use crate::isa::{Isa, dispatch};

/// The checksum of `data`. The seed ties it to a place, so that moved data fails too.
pub fn checksum(isa: Isa, seed: u64, data: &[u8]) -> u64 {
    let (words, tail) = data.as_chunks();
    finish(seed, data.len() as u64, sum_words(isa, 0, words), tail)
}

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

/// The checksum of `len` bytes, from the `sum` of their whole words and the `tail` after those.
#[inline]
fn finish(seed: u64, len: u64, mut sum: u64, tail: &[u8]) -> u64 {
    if !tail.is_empty() {
        let mut word = [0; 8];
        word[..tail.len()].copy_from_slice(tail);
        sum = sum.wrapping_add(sum_plain(len / 8, &[word]));
    }
    mix(sum.wrapping_add(mix(seed.wrapping_mul(KEY_STEP).wrapping_add(len))))
}

/// SplitMix64's finaliser. It is one-to-one, so different sums give different checksums.
#[inline]
fn mix(mut x: u64) -> u64 {
    x = (x ^ (x >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    x ^ (x >> 31)
}

/// The terms of `words`, the first of which is word number `first`.
#[inline]
fn sum_words(isa: Isa, first: u64, words: &[[u8; 8]]) -> u64 {
    dispatch!(isa, [avx2]::sum_words(first, words), else sum_plain(first, words))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(len: usize) -> Vec<u8> {
        (0..len).map(|i| (i * i % 251) as u8).collect()
    }

    #[test]
    fn every_unit_and_every_split_agree() {
        let data = sample(300);
        for len in 0..data.len() {
            let expected = checksum(Isa::PORTABLE, 7, &data[..len]);
            for isa in Isa::available() {
                for cut in 0..=len {
                    let mut sum = Checksum::new(isa, 7);
                    sum.update(&data[..cut]);
                    sum.update(&data[cut..len]);
                    assert_eq!(sum.finish(), expected, "{isa:?}, {cut} of {len}");
                }
            }
        }
    }

    #[test]
    fn one_and_two_bit_flips_all_differ() {
        for base in [vec![0; 64], sample(64)] {
            let mut seen = std::collections::HashSet::from([checksum(Isa::best(), 0, &base)]);
            for a in 0..512 {
                for b in a..512 {
                    let mut data = base.clone();
                    data[a / 8] ^= 1 << (a % 8);
                    data[b / 8] ^= u8::from(a != b) << (b % 8);
                    assert!(seen.insert(checksum(Isa::best(), 0, &data)), "bits {a} and {b}");
                }
            }
        }
    }

    #[test]
    fn the_examples_of_the_specification() {
        assert_eq!(checksum(Isa::best(), 0, b""), 0);
        assert_eq!(checksum(Isa::best(), 1, b"apexz"), 0xBE77_25B9_B965_3724);
    }

    #[test]
    fn seed_and_length_count() {
        let sum = |seed, len| checksum(Isa::best(), seed, &[0; 8][..len]);
        assert_ne!(sum(0, 8), sum(1, 8));
        assert_ne!(sum(0, 8), sum(0, 7));
    }
}
