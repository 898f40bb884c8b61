//! Each kernel against the plain loop, on random tokens.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::Isa;
use crate::checksum::checksum;
use crate::lossless::Rule;
use crate::lossless::fast::block::{Block, ESCAPE, MIN_DISTANCE, PADDING, read_token};
use crate::lossless::fast::run;

/// A valid stored block, and the length of its output.
fn block(rng: &mut SmallRng, min_match: u32) -> (Vec<u8>, usize) {
    let longest = *[12, 40, ESCAPE as u32].choose(rng).unwrap();
    let extensions: Vec<u8> = rng.random_iter().take(4000).collect();
    let (mut tokens, mut unread, mut literals, mut len) = (Vec::new(), extensions.iter(), 0, 0);
    let most = *[20, 1500].choose(rng).unwrap();
    for _ in 0..rng.random_range(0..most) {
        let count = if len == 0 { ESCAPE as u32 } else { rng.random_range(0..=longest) };
        let fields = count | rng.random_range(0..=longest) << 6;
        let mut after = unread.clone();
        let (count, length, _) = read_token(fields, min_match as usize, &mut after).unwrap();
        let Some(farthest) = (len + count).checked_sub(MIN_DISTANCE) else { break };
        let farthest = if rng.random() { farthest } else { farthest.min(40) };
        tokens.push(fields | (rng.random_range(0..=farthest) as u32) << 12);
        (unread, literals, len) = (after, literals + count, len + count + length);
    }
    let tail = rng.random_range(0..300);
    let head = [tokens.len(), extensions.len(), tail].map(|field| field as u32);
    let words = head.into_iter().chain(tokens).flat_map(u32::to_le_bytes);
    let rest = rng.random_iter::<u8>().take(literals + tail + PADDING);
    (words.chain(extensions).chain(rest).collect(), len + tail)
}

#[test]
fn kernels_agree_with_the_plain_loop_on_bytes_and_checksums() {
    for seed in 0..300 {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let min_match = rng.random_range(4..=32);
        let (mut stored, len) = block(rng, min_match);
        for damages in 0..4 {
            let decode = |isa, should_sum| -> Result<_, Rule> {
                let mut out = vec![0; len];
                let summed = run(isa, Block::parse(&stored, min_match)?, &mut out, should_sum)?;
                assert_eq!(summed.checksum(isa, 7, &out), checksum(Isa::PORTABLE, 7, &out));
                if should_sum && isa.name().starts_with("avx") && damages == 0 && len > 40_000 {
                    assert!(8 * summed.words > len / 2, "{isa:?} summed little, seed {seed}");
                }
                Ok(out)
            };
            let expected = decode(Isa::PORTABLE, false);
            assert!(damages > 0 || expected.is_ok(), "seed {seed}");
            for isa in Isa::available() {
                assert!(
                    decode(isa, false) == expected && decode(isa, true) == expected,
                    "{isa:?}, seed {seed}"
                );
            }
            let at = rng.random_range(0..stored.len() / 8);
            stored[at] = rng.random();
        }
    }
}
