//! The trailer's checksum (`spec/trailer.md`).
//!
//! It is a sum of one term for each 8-byte word, keyed by the word's position. A sum can
//! be taken in any order, so vector lanes and GPU threads split the words as they like, and its
//! 32×32→64-bit products are each a single instruction on AVX2, on a GPU and on a Cortex-M4.

#[cfg(all(feature = "simd", target_arch = "x86_64"))]
mod avx2;
mod pieces;

pub use pieces::Checksum;

use crate::Isa;

/// The key of word `i` is made from `(i + 1) * KEY_STEP`.
const KEY_STEP: u64 = 0x9E37_79B9_7F4A_7C15;

/// The checksum of `data`. The seed ties it to a place, so that moved data fails too.
pub fn checksum(isa: Isa, seed: u64, data: &[u8]) -> u64 {
    let (words, tail) = data.as_chunks();
    finish(seed, data.len() as u64, sum_words(isa, 0, words), tail)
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
    match isa.unit() {
        #[cfg(all(feature = "simd", target_arch = "x86_64"))]
        #[allow(unsafe_code)]
        // SAFETY: the `Isa` proves that the CPU has AVX2.
        crate::isa::Unit::Avx2 => unsafe { avx2::sum_words(first, words) },
        _ => sum_plain(first, words),
    }
}

#[inline]
fn sum_plain(first: u64, words: &[[u8; 8]]) -> u64 {
    let product = |x: u64| (x & 0xFFFF_FFFF) * (x >> 32);
    let mut key = first.wrapping_mul(KEY_STEP);
    let mut sum = 0u64;
    for &word in words {
        key = key.wrapping_add(KEY_STEP);
        // With evenly spaced keys, evenly spaced errors in constant data would cancel.
        let v = u64::from_le_bytes(word) ^ key ^ product(key);
        // Adding the swapped halves keeps one half visible when the other is zero.
        sum = sum.wrapping_add(product(v)).wrapping_add(v.rotate_left(32));
    }
    sum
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
