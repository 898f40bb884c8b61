//! Seeded sample data.

use rand::rngs::SmallRng;
use rand::{Rng, RngCore, SeedableRng};

pub(crate) fn rng(seed: u64) -> SmallRng {
    SmallRng::seed_from_u64(seed)
}

pub(crate) fn noise(len: usize) -> Vec<u8> {
    let mut data = vec![0; len];
    rng(1).fill_bytes(&mut data);
    data
}

/// Skewed literals and copies of every length and distance, near ones overlapping themselves.
pub(crate) fn text(len: usize) -> Vec<u8> {
    let (mut rng, mut data) = (rng(2), vec![b'a']);
    while data.len() < len {
        let reach = data.len().min(1 << rng.random_range(1..20));
        let distance = rng.random_range(1..=reach);
        let longest = 1 << rng.random_range(3..9);
        for _ in 0..rng.random_range(0..longest) {
            data.push(data[data.len() - distance]);
        }
        let most = 1 << rng.random_range(0..8);
        for _ in 0..rng.random_range(0..most) {
            data.push(b' ' + rng.random_range(0..90).min(rng.random_range(0..90)));
        }
    }
    data.truncate(len);
    data
}

/// FASTA with soft-masked stretches and runs of N.
pub(crate) fn genome(len: usize) -> Vec<u8> {
    let (mut rng, mut data) = (rng(3), b">chr1 synthetic\n".to_vec());
    let mut column = 0;
    while data.len() < len {
        let letters = [b"AACGTT", b"AACGTT", b"aacgtt", b"NNNNNN"][rng.random_range(0..13) / 4];
        for _ in 0..rng.random_range(1..3000) {
            data.push(letters[rng.random_range(0..6)]);
            column += 1;
            if column % 60 == 0 {
                data.push(b'\n');
            }
        }
    }
    data.truncate(len);
    data
}
