//! Every level and every tuning option, through the public interface.

mod common;

use apexz::Error;
use apexz::lossless::{Archive, Options, Profile, compress, compress_bound, decompress};
use apexz::low_level::lossless::Tuning;
use apexz::low_level::{Isa, WithIsa};
use common::{PROFILES, genome, noise, options, rng, text};
use rand::Rng;

fn levels(profile: Profile) -> impl Iterator<Item = Options> {
    let last = if profile == Profile::Fast { 8 } else { 9 };
    (1..=last).map(move |level| options(profile).level(level))
}

/// The archive of `data`, which decodes and is within the bound.
fn packed(data: &[u8], options: &Options) -> Vec<u8> {
    let archive = compress(data, options).unwrap();
    assert!(decompress(&archive).unwrap() == data, "{options:?}");
    assert!(archive.len() as u64 <= compress_bound(data.len() as u64, options).unwrap());
    archive
}

fn field(archive: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(archive[at..at + 4].try_into().unwrap())
}

fn block_size(archive: &[u8]) -> u32 {
    field(archive, 20)
}

/// Text, DNA, noise and runs of several periods, so that blocks change kind on the way.
fn medley() -> Vec<u8> {
    let runs = [1, 3, 63, 64, 65].map(|period| noise(period).repeat(1500 / period));
    [text(50_000), genome(50_000), noise(20_000), runs.concat(), noise(20_000), text(999)].concat()
}

/// Words of a small language, where the longest match is often not the nearest.
fn prose(len: usize) -> Vec<u8> {
    let (mut rng, letters, mut data) = (rng(4), noise(4096), Vec::new());
    let mut word = 0;
    while data.len() < len {
        word = (word * 31 + rng.random_range(0..6).min(rng.random_range(0..6))) % 997;
        data.extend(letters[4 * word..][..2 + word % 7].iter().map(|byte| b'a' + byte % 26));
        data.push(b' ');
    }
    data
}

#[test]
fn every_level_round_trips_with_the_same_bytes_on_every_unit_and_thread_count() {
    let data = medley();
    for options in PROFILES.into_iter().flat_map(levels) {
        for options in [options.clone().block_size(4096), options.block_size(70_001)] {
            let archive = packed(&data, &options);
            for isa in Isa::available() {
                let other = compress(&data, &options.clone().with_isa(isa).threads(3)).unwrap();
                assert!(other == archive, "{options:?}");
            }
        }
    }
}

#[test]
fn every_level_takes_matches_that_touch_the_ends_of_a_block() {
    let inputs = [vec![0; 330], noise(70).repeat(5), b"ACGTTGCA".repeat(42), text(330)];
    for options in [Profile::Open, Profile::Fast].into_iter().flat_map(levels) {
        for data in &inputs {
            (1..=330).step_by(7).for_each(|len| drop(packed(&data[..len], &options)));
        }
    }
}

#[test]
fn each_level_is_smaller_than_the_one_before() {
    let data = prose(1 << 19);
    let sizes: Vec<_> =
        levels(Profile::Default).map(|options| packed(&data, &options).len()).collect();
    assert!(sizes.is_sorted_by(|a, b| a > b), "{sizes:?}");

    let sizes: Vec<_> =
        levels(Profile::Fast).map(|options| packed(&data, &options).len()).collect();
    let (quick, optimal) = sizes.split_at(4);
    assert!(quick.is_sorted_by(|a, b| a > b) && optimal.is_sorted_by(|a, b| a > b), "{sizes:?}");
    assert!(quick.iter().zip(optimal).all(|(quick, optimal)| optimal < quick), "{sizes:?}");
}

#[test]
fn fast_levels_have_two_numbers_and_their_minimum_matches() {
    let data = text(20_000);
    for (level, min_match) in (1..).zip([16, 12, 8, 5, 16, 12, 8, 5]) {
        let archive = packed(&data, &options(Profile::Fast).level(level));
        assert_eq!((field(&archive, 8), field(&archive, 40)), (3, min_match));
        for profile in [Profile::Default, Profile::Fast] {
            assert!(packed(&data, &options(profile).level(level + 10)) == archive);
        }
    }
}

#[test]
fn sequence_data_gets_small_blocks_until_level_7() {
    let unknown = format!("{}\n", "N".repeat(60)).repeat(30_000);
    let fasta = [b">chr1\n", unknown.as_bytes(), &genome(9000)].concat();
    let fastq = b"@read\nACGTACGT\n+\nIIIIIIII\n".repeat(99);
    for data in [fasta, fastq] {
        assert!(block_size(&packed(&data, &Options::new())) <= 16 << 10);
        assert!(block_size(&packed(&data, &Options::new().level(7))) >= 1 << 20);
    }
    assert!(block_size(&packed(&text(9000), &Options::new())) >= 1 << 20);
}

#[test]
fn dna_costs_little_over_two_bits_a_base() {
    let data = genome(1 << 20);
    for profile in [Profile::Default, Profile::Open] {
        assert!(packed(&data, &options(profile)).len() * 8 < data.len() * 22 / 10);
    }
}

#[test]
fn the_open_profile_needs_no_zstd_at_any_level() {
    let data = medley().repeat(2);
    for options in levels(Profile::Open) {
        let archive =
            packed(&data, &options.block_size(4096).four_part_literals(true).zstd_level(3));
        assert_eq!(Archive::new(&archive[..]).unwrap().info().unwrap().profile, Profile::Open);
    }
}

/// Either could take time quadratic in the length of the repeats that it rules out.
#[test]
fn limits_on_matches_stay_cheap_on_long_repeats() {
    let data = noise(300).repeat(200);
    for options in [1, 2, 3, 6].map(|level| options(Profile::Open).level(level)) {
        let longest = packed(&data, &options.clone().min_match(65_535));
        assert!(longest == packed(&data, &options.clone().min_match(256)));
        assert!(longest.len() < data.len() / 4, "the repeats are matched");
        assert!(packed(&data, &options.max_distance(100)).len() > data.len() * 3 / 4);
    }
}

#[test]
fn every_tuning_option_changes_the_archive_and_round_trips() {
    let data = medley();
    let changes: [fn(Options) -> Options; 9] = [
        |options| options.min_match(9),
        |options| options.min_match(31),
        |options| options.max_distance(1),
        |options| options.max_distance(300),
        |options| options.flatten(true),
        |options| options.flatten(true).max_distance(5000),
        |options| options.hash_bits(8),
        |options| options.hash_len(4),
        |options| options.hash_len(15),
    ];
    for base in [1, 3, 5, 7, 11, 13, 17].map(|level| options(Profile::Default).level(level)) {
        let plain = packed(&data, &base);
        for change in changes {
            assert!(packed(&data, &change(base.clone())) != plain, "{:?}", change(base.clone()));
        }
    }
    let base = || options(Profile::Default);
    for changed in [
        base().token_chunk(4096),
        base().literal_chunk(128 << 10),
        base().four_part_literals(true),
        base().zstd_level(19),
        base().skip_shift(0),
        base().candidates(1),
        base().candidates(4096),
        base().min_match(65_535),
        base().candidates(4096).min_match(300),
    ] {
        assert!(packed(&data, &changed) != packed(&data, &base()), "{changed:?}");
    }
    packed(&data, &options(Profile::Fast).level(8).min_match(4));
}

#[test]
fn a_value_out_of_range_is_named_with_its_range() {
    let (default, fast) = (Options::new, || options(Profile::Fast));
    for (options, words) in [
        (default().level(0), "level 0 is out of range: it must be from 1 to 9"),
        (default().level(10), "level 10 is out of range"),
        (options(Profile::Open).level(11), "from 1 to 9"),
        (fast().level(9), "from 1 to 8"),
        (default().block_size(4095), "block size 4095"),
        (default().block_size((64 << 20) + 1), "to 67108864"),
        (fast().block_size(2 << 20), "to 1048576"),
        (default().token_chunk(5000), "not a multiple of 4096"),
        (default().literal_chunk(4096), "from 65536"),
        (default().min_match(5), "from 6"),
        (fast().min_match(33), "to 32"),
        (default().candidates(0), "from 1"),
    ] {
        let error = compress(b"data", &options).unwrap_err();
        assert!(matches!(&error, Error::Invalid(why) if why.contains(words)), "{error}");
    }
    assert!("best".parse::<Profile>().is_err());
    for profile in PROFILES {
        assert_eq!(profile.to_string().parse::<Profile>().unwrap(), profile);
    }
}
