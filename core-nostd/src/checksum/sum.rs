//! The checksum of data in one place.

use super::plain::{KEY_STEP, sum_plain};
#[cfg(all(feature = "simd", target_arch = "x86_64"))]
use super::{avx2, avx512};
use crate::isa::{Isa, dispatch};

/// The checksum of `data`. The seed ties it to a place, so that moved data fails too.
pub fn checksum(isa: Isa, seed: u64, data: &[u8]) -> u64 {
    Prefix::default().checksum(isa, seed, data)
}

/// The first words of some data, already summed. The default is none.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Prefix {
    pub(crate) words: usize,
    pub(crate) sum: u64,
}

impl Prefix {
    /// The checksum of `data`, which starts with these words.
    pub(crate) fn checksum(self, isa: Isa, seed: u64, data: &[u8]) -> u64 {
        let (words, tail) = data.as_chunks();
        let sum = sum_words(isa, self.words as u64, &words[self.words..]);
        finish(seed, data.len() as u64, self.sum.wrapping_add(sum), tail)
    }
}

/// The checksum of `len` bytes, from the `sum` of their whole words and the `tail` after those.
#[inline]
pub(super) fn finish(seed: u64, len: u64, mut sum: u64, tail: &[u8]) -> u64 {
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
pub(super) fn sum_words(isa: Isa, first: u64, words: &[[u8; 8]]) -> u64 {
    dispatch!(isa, [avx512, avx2]::sum_words(first, words), else sum_plain(first, words))
}
