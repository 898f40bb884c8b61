//! The trailer's checksum (`spec/trailer.md`).
//!
//! It is a sum of one term for each 8-byte word, keyed by the word's position. A sum can
//! be taken in any order, so vector lanes and GPU threads split the words as they like, and its
//! 32×32→64-bit products are each a single instruction on AVX2, on a GPU and on a Cortex-M4.

pub(crate) mod avx2;
mod avx512;
mod pieces;
mod plain;
mod sum;

pub use pieces::Checksum;
pub(crate) use sum::Prefix;
pub use sum::checksum;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Isa;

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
