//! Damaged archives get the CPU's verdict.

use apexz::lossless::Profile;
use apexz::low_level::lossless::{ArchiveExt, Tuning};
use apexz_gpu::Stream;
use rand::Rng;

use crate::common::Test;
use crate::data::{genome, noise, options, rng};
use crate::harness::{
    Loaded, Outcome, Sample, assert_same, fixtures, mutations, on_cpu, on_gpu, open, samples,
    small_blocks,
};
use crate::packs::with_repeats;

pub(crate) const TESTS: &[Test] = &[
    ("archives_get_the_verdict_of_the_cpu", archives_get_the_verdict_of_the_cpu),
    ("mutants_get_the_verdict_of_the_cpu", mutants_get_the_verdict_of_the_cpu),
    ("a_checksum_names_the_damaged_block", a_checksum_names_the_damaged_block),
    ("ranges_beside_a_damaged_chunk_decode", ranges_beside_a_damaged_chunk_decode),
];

fn archives_get_the_verdict_of_the_cpu(stream: &Stream) -> Outcome {
    let mut archives = fixtures("aet");
    for Sample { name, mut bytes, .. } in samples(3000, |profile| options(profile).trailer(false)) {
        archives.push((format!("{name}, cut"), bytes[..bytes.len() - 1].to_vec()));
        bytes[28] ^= 1;
        archives.push((format!("{name}, wrong hash"), bytes));
    }
    for (i, (name, bytes)) in archives.iter().enumerate() {
        match (on_gpu(stream, bytes, true, i % 4), on_cpu(bytes, true)) {
            (Ok(gpu), Ok(cpu)) => assert_same(&gpu, &cpu, name),
            (gpu, cpu) => assert_eq!(gpu.err(), cpu.err(), "{name}"),
        }
    }
    Ok(())
}

fn mutants_get_the_verdict_of_the_cpu(stream: &Stream) -> Outcome {
    let mut seeds = samples(20_000, small_blocks);
    // These blocks are large enough for a team of warps.
    seeds.extend(samples(20_000, |profile| small_blocks(profile).block_size(16 << 10)));
    seeds.extend([8 << 10, 32 << 10].map(|size| {
        let options = small_blocks(Profile::Open).block_size(size);
        Sample::new("few repeats", with_repeats(40_000, 3000), &options)
    }));
    seeds.extend(samples(9000, |profile| small_blocks(profile).zstd_level(9).trailer(false)));
    for (name, bytes) in fixtures("aet") {
        let original =
            on_cpu(&bytes, true).ok().filter(|original| (1..70_000).contains(&original.len()));
        seeds.extend(original.map(|original| Sample { name, original, bytes }));
    }
    let count = mutations();
    let (mut rng, mut refused) = (rng(7), 0);
    for i in 0..count {
        let seed = &seeds[i % seeds.len()];
        let mut bytes = seed.bytes.clone();
        for _ in 0..rng.random_range(1..3) {
            // The token streams come last, and hold most of the structure.
            let reach = bytes.len() >> rng.random_range(0..2);
            let at = bytes.len() - 1 - rng.random_range(0..reach);
            bytes[at] = [bytes[at] ^ 1 << rng.random_range(0..8), rng.random(), 0, 0xFF][i % 7 % 4];
        }
        // Without verification nothing but the rules themselves stands between damage and success.
        let (verify, name) = (rng.random(), format!("mutant {i} of {}", seed.name));
        match (on_gpu(stream, &bytes, verify, i % 4), on_cpu(&bytes, verify)) {
            (Ok(gpu), _) if verify => assert_same(&gpu, &seed.original, &name),
            (Ok(gpu), Ok(cpu)) => assert_same(&gpu, &cpu, &name),
            (Err(_), Err(_)) => refused += 1,
            // The GPU goes by the streams' own chunk tables, and the CPU by the trailer's copies.
            (Err(_), Ok(_)) if verify && open(&bytes, true)?.verify().is_err() => {}
            // zstd decoders differ in how much damage inside a block they notice.
            (Err(why), Ok(_)) | (Ok(_), Err(why)) => {
                assert!(why.contains("rule Z1"), "{name}: {why}")
            }
        }
    }
    assert!(refused > count / 3, "only {refused} were refused");
    Ok(())
}

fn a_checksum_names_the_damaged_block(stream: &Stream) -> Outcome {
    for profile in [Profile::Open, Profile::Fast] {
        let Sample { original, mut bytes, .. } =
            Sample::new("", noise(30_000), &small_blocks(profile));
        let at = bytes.windows(16).position(|stored| stored == &original[10_000..][..16]).unwrap();
        bytes[at] ^= 4;
        let loaded = Loaded::new(stream, &bytes, true, 0)?;
        for error in [loaded.decompress().err(), loaded.windows(&[0, 16_000], 9)?.1.err()] {
            assert!(
                error.unwrap().to_string().starts_with("original bytes 8192..16384 are damaged")
            );
        }
        assert_same(&loaded.read(16_384, 9000)?, &original[16_384..][..9000], "the next blocks");
    }
    Ok(())
}

fn ranges_beside_a_damaged_chunk_decode(stream: &Stream) -> Outcome {
    let parts = small_blocks(Profile::Default).four_part_literals(true);
    for options in [small_blocks(Profile::Default), small_blocks(Profile::Open), parts] {
        let Sample { original, mut bytes, .. } = Sample::new("", genome(500_000), &options);
        let first_body = open(&bytes, true)?.layout()?.streams()[0].bodies() as usize;
        bytes[first_body..][..32].fill(0xEE);
        let loaded = Loaded::new(stream, &bytes, true, 0)?;
        assert_eq!(loaded.read(0, 10).map_err(|error| error.to_string()), on_cpu(&bytes, true));
        assert_same(&loaded.read(400_000, 9000)?, &original[400_000..][..9000], "a later range");
    }
    Ok(())
}
