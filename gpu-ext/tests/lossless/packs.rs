//! Genomes, whose literals are unpacked to scratch or in the block kernel.

use apexz::lossless::Profile;
use apexz::low_level::lossless::Tuning;
use apexz_gpu::Stream;
use rand::Rng;

use crate::common::Test;
use crate::data::{noise, options, rng};
use crate::harness::{Loaded, Outcome, Sample, assert_same};

pub(crate) const TESTS: &[Test] = &[
    ("repeats_of_any_density_decode", repeats_of_any_density_decode),
    (
        "many_matches_take_their_literals_from_scratch",
        many_matches_take_their_literals_from_scratch,
    ),
    ("many_blocks_need_no_scratch_for_literals", many_blocks_need_no_scratch_for_literals),
];

/// Lines of bases in both cases, with a repeat or a run of N about every `spacing` bytes.
pub(crate) fn with_repeats(len: usize, spacing: usize) -> Vec<u8> {
    let (mut rng, mut text) = (rng(9), b">chromosome\n".to_vec());
    let mut letters = b"ACGT";
    while text.len() < len {
        for _ in 0..rng.random_range(0..2 * spacing) {
            if rng.random_ratio(1, 400) {
                letters = [b"ACGT", b"acgt"][rng.random_range(0..2)];
            }
            text.push(if text.len() % 61 == 0 { b'\n' } else { letters[rng.random_range(0..4)] });
        }
        if rng.random_ratio(1, 8) {
            text.push(b'N');
        }
        let reach = [1, 40, 600, 15_000][rng.random_range(0..4)];
        let distance = rng.random_range(1..=reach.min(text.len()));
        for _ in 0..[70, 70, 200, spacing][rng.random_range(0..4)] {
            text.push(text[text.len() - distance]);
        }
    }
    text
}

fn whole_scratch(loaded: &Loaded) -> usize {
    loaded.plan.scratch_len(loaded.plan.size())
}

fn repeats_of_any_density_decode(stream: &Stream) -> Outcome {
    // The noise gives chunks that are no packs.
    let original =
        [with_repeats(600_000, 3000), noise(140_000), with_repeats(100_000, 60)].concat();
    // Open packs, packs with coded bases, and packs of zstd frames.
    let usual = options(Profile::Default);
    let codings = [options(Profile::Open), usual.clone().level(5), usual.zstd_level(9)];
    for (i, options) in codings.iter().enumerate() {
        // Small blocks unpack their own literals, and a few large ones take them from scratch.
        for (block_size, skew) in [(5000, 0), (8192, 3), (16_384, 0), (70_001, 5)] {
            let name = format!("coding {i}, blocks of {block_size}");
            let sample =
                Sample::new(&name, original.clone(), &options.clone().block_size(block_size));
            let loaded = Loaded::new(stream, &sample.bytes, true, skew)?;
            assert_eq!(whole_scratch(&loaded) > original.len() / 2, block_size > 8192, "{name}");
            assert_same(&loaded.decompress()?, &original, &name);
            assert_same(&loaded.read(60_001, 90_000)?, &original[60_001..][..90_000], &name);
            let offsets = [800_000, 65_000];
            let (windows, verdict) = loaded.windows(&offsets, 9000)?;
            verdict?;
            let expected = offsets.map(|at| &original[at as usize..][..9000]);
            assert_same(&windows, &expected.concat(), &name);
        }
    }
    Ok(())
}

fn many_matches_take_their_literals_from_scratch(stream: &Stream) -> Outcome {
    // Each line has 20 new bases, and then repeats 20 of an earlier line.
    let (bases, mut original) = (with_repeats(600_000, 600_000), Vec::new());
    for at in (100..500_100).step_by(20) {
        original.extend([&bases[at..][..20], &bases[at - 100..][..20]].concat());
    }
    let sample = Sample::new("reads", original, &options(Profile::Open).block_size(8192));
    let loaded = Loaded::new(stream, &sample.bytes, true, 0)?;
    assert!(whole_scratch(&loaded) > 500_000);
    assert_same(&loaded.decompress()?, &sample.original, &sample.name);
    Ok(())
}

fn many_blocks_need_no_scratch_for_literals(stream: &Stream) -> Outcome {
    let original = with_repeats(1 << 20, 3000).repeat(40);
    let sample = Sample::new("genome", original, &options(Profile::Open).block_size(16 << 10));
    let loaded = Loaded::new(stream, &sample.bytes, true, 0)?;
    assert!(whole_scratch(&loaded) < sample.original.len() / 2);
    assert_same(&loaded.decompress()?, &sample.original, &sample.name);
    Ok(())
}
