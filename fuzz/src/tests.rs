//! Runs each property on its regression inputs, its seeds, and seeded mutations of those.
//!
//! `APEXZ_EFFORT` multiplies the number of mutations.

use std::panic::catch_unwind;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::*;

fn run(target: &Target, mutants: usize) {
    let effort = std::env::var("APEXZ_EFFORT").map_or(1, |text| text.parse().expect("a number"));
    let (seeds, mut rng) = ((target.seeds)(), SmallRng::seed_from_u64(effort as u64));
    let mutants = (0..effort * mutants).map(|_| mutate(&seeds, &mut rng));
    for input in target.regressions().into_iter().chain(seeds.clone()).chain(mutants) {
        if catch_unwind(|| target.check(&input)).is_err() {
            let folder = in_repository("fuzz/artifacts").join(target.name);
            let path = folder.join("test-failure");
            fs::create_dir_all(folder).and_then(|()| fs::write(&path, input)).unwrap();
            panic!("the input is in {}", path.display());
        }
    }
}

fn mutate(seeds: &[Vec<u8>], rng: &mut SmallRng) -> Vec<u8> {
    let mut input = seeds.choose(rng).expect("every target has seeds").clone();
    for _ in 0..rng.random_range(1..4) {
        let Some(last) = input.len().checked_sub(1) else { break };
        let (at, other) = (rng.random_range(0..=last), rng.random_range(0..=last));
        match rng.random_range(0..8) {
            0 => input.insert(at, input[other]),
            1 => drop(input.remove(at)),
            2 => input[at] = input[other],
            3 => input[at] = input[at].wrapping_add(1),
            4 => input[at] ^= 1 << rng.random_range(0..8),
            5 => input[at] = [0, 0xFF][other % 2],
            _ => input[at] = rng.random(),
        }
    }
    input
}

macro_rules! tests {
    ($($name:ident: $target:ident, $mutants:literal;)*) => {$(
        #[test]
        fn $name() {
            run(&$target, $mutants);
        }
    )*};
}

// Each takes about half a second.
tests! {
    apz: APZ, 2000;
    apz_block: APZ_BLOCK, 2000;
    apz_round_trip: APZ_ROUND_TRIP, 200;
    archive: ARCHIVE, 2000;
    array: ARRAY, 2000;
    blocks: BLOCKS, 2000;
    fasta: FASTA, 2000;
    minimal: MINIMAL, 2000;
    npy: NPY, 20_000;
    field: FIELD, 300;
    promise: PROMISE, 2000;
    region: REGION, 20_000;
    round_trip: ROUND_TRIP, 300;
    salvage: SALVAGE, 1000;
    sequence_index: SEQUENCE_INDEX, 2000;
    tensor_file: TENSOR_FILE, 2000;
    trailer: TRAILER, 2000;
}
