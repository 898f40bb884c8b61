//! Small files that claim huge things are refused before anything huge is allocated.

mod common;
mod heap;

use std::io;

use apexz::float::{self, Array, Bound, Input};
use apexz::lossless::{Archive, Options, Profile, ReadOptions, compress, compress_stream};
use apexz::{Error, Result};
use apexz_core::low_level::checksum::checksum;
use apexz_core::low_level::lossless::{Body, Header};

const BLOCK: u64 = 64 << 20;
const CAP: usize = 256 << 20;

/// An archive of `blocks` blocks of 64 MiB, each with `slices` of these lengths in `streams`.
fn forged(blocks: u64, slices: [u64; 4], streams: [Vec<u64>; 4]) -> Vec<u8> {
    let body = Body::Streams(streams.each_ref().map(|words| 8 * words.len() as u64));
    let (size, block_size) = (blocks * BLOCK, BLOCK as u32);
    let header = Header::new(size, block_size, 0, body).unwrap();
    let table = (0..blocks).flat_map(|block| [slices.map(|len| block * len), slices].concat());
    let words = table.chain(streams.concat()).flat_map(u64::to_le_bytes);
    header.to_bytes().into_iter().chain(words).collect()
}

fn patched(mut bytes: Vec<u8>, at: usize, value: u64) -> Vec<u8> {
    bytes[at..at + 8].copy_from_slice(&value.to_le_bytes());
    bytes
}

/// What `read` is refused for. It must stay under the cap.
#[track_caller]
fn refusal<T>(read: impl FnOnce() -> Result<T>) -> String {
    heap::take_peak();
    let cause = match read() {
        Err(Error::Memory { limit: Some(_), .. }) => "the limit".to_owned(),
        Err(Error::Decode(error)) => error.rule().map_or_else(|| error.to_string(), str::to_owned),
        Err(other) => other.to_string(),
        Ok(_) => "accepted".to_owned(),
    };
    let peak = heap::take_peak();
    assert!(peak < CAP, "{peak} bytes were allocated before: {cause}");
    cause
}

fn false_lossless_claims() {
    const RAW: u64 = 1 << 63;
    let none = Vec::new;
    let commands = || vec![200, RAW].into_iter().chain([0xFFFF_FFFF_FFFF_FFFF; 25]).collect();
    let quarters = vec![4 << 60 | (100 * BLOCK), 8, 8, 8, 8, 0, 0, 0, 0];
    let one_chunk = vec![7 << 60 | (100 * BLOCK), 100 * BLOCK, 8, 0];
    let endless = vec![1 << 48 | (400 * BLOCK), RAW, 0];
    let fast = compress(&[1; 100], &Options::new().profile(Profile::Fast).block_size(1 << 20));
    let most_blocks = |bytes: Vec<u8>, block_size: u64| {
        let bytes = patched(bytes, 12, u64::from(u32::MAX) * block_size);
        patched(bytes, 20, u64::from(u32::MAX) << 32 | block_size)
    };
    let empty = || forged(200, [0; 4], Default::default());

    for (cause, bytes) in [
        ("M4", empty()),
        ("M4", forged(200, [0, 0, 0, 1], [none(), none(), none(), commands()])),
        ("B2", forged(200, [BLOCK, 0, 0, 0], Default::default())),
        ("B1", patched(empty(), 68 + 64 * 100, 1)),
        ("H4", patched(empty(), 12, u64::MAX)),
        ("H6", most_blocks(empty(), BLOCK)),
        ("F2", most_blocks(fast.unwrap(), 1 << 20)),
        ("T4", forged(200, [0; 4], [none(), none(), none(), endless])),
        ("the limit", forged(200, [0; 4], [quarters, none(), none(), none()])),
        ("the limit", forged(200, [0; 4], [one_chunk, none(), none(), none()])),
    ] {
        assert!(bytes.len() < 16 << 10);
        let open = || Archive::with_options(&bytes, &ReadOptions::new().threads(16));
        assert_eq!(refusal(|| open()?.decompress()), cause);
        assert_eq!(refusal(|| open()?.decompress_to(io::sink())), cause);
        assert_eq!(refusal(|| open()?.verify()), cause);
        assert_eq!(refusal(|| open()?.sequences().map(drop)), cause);
    }
}

/// Sound at both ends, and damaged in the middle.
fn a_claim_that_a_sample_passes() {
    let options = Options::new().profile(Profile::Open).level(1).block_size(1 << 20).trailer(false);
    let zeros = io::Read::take(io::repeat(0), 300 << 20);
    let mut bytes = Vec::new();
    compress_stream(zeros, &mut bytes, &options).unwrap();
    // Block 100 hands all its commands to block 101.
    let [start, len] = [24, 56].map(|field| 68 + 64 * 100 + field);
    let word = |at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap());
    let (commands, both) = (word(start), word(len) + word(len + 64));
    let bytes = patched(patched(patched(bytes, len, 0), start + 64, commands), len + 64, both);
    assert_eq!(refusal(|| Archive::new(&bytes)?.decompress()), "M4");

    let bytes = patched(bytes, 68 + 64 * 200, 1);
    let salvage = Archive::with_options(&bytes, &ReadOptions::new().verify(false)).unwrap();
    let mut saved = Vec::new();
    assert!(salvage.decompress_to(&mut saved).is_err() && saved.len() > 90 << 20);
}

fn a_false_sequence_index() {
    let fasta = format!(">a\n{}\n>b\nACGT\n", "ACGGT".repeat(20_000));
    let bytes = compress(fasta.as_bytes(), &Options::new()).unwrap();
    let section = common::sequence_section(&bytes);
    let summary = (section.offset + section.len - 64) as usize;
    // The counts of records, marks, groups and name pages.
    for field in [1, 3, 4, 5] {
        let bytes = patched(bytes.clone(), summary + 8 * field, 1 << 40);
        let sum = checksum(apexz::low_level::Isa::best(), 0, &bytes[summary..summary + 56]);
        let bytes = patched(bytes, summary + 56, sum);
        assert_eq!(refusal(|| Archive::new(&bytes)?.sequences()?.find("b")), "Q1");
    }
}

fn false_float_claims() {
    let options = float::Options::new(Bound::Absolute(0.1));
    let bytes = float::compress(Input::from(&[1f32; 1000][..]), &options).unwrap();
    let values = patched(bytes, 16, 1 << 40);
    for (cause, bytes) in [("S7", values.clone()), ("S8", patched(values, 48, 1 << 40))] {
        assert_eq!(refusal(|| Array::new(&bytes)?.to_vec::<f32>()), cause);
    }
}

fn true_claims_meet_only_the_limit() {
    let zeros = vec![0; 40 << 20];
    let bytes = compress(&zeros, &Options::new().level(1).block_size(4 << 20)).unwrap();
    assert!(bytes.len() < zeros.len() / 10_000);
    let open = |limit| Archive::with_options(&bytes, &ReadOptions::new().memory_limit(limit));
    assert!(Archive::new(&bytes).unwrap().decompress().unwrap() == zeros);
    assert_eq!(refusal(|| open(1000)), "the limit");
    assert_eq!(refusal(|| open(zeros.len() as u64 - 1)?.decompress()), "the limit");
    assert_eq!(refusal(|| open(zeros.len() as u64)?.decompress()), "accepted");
    assert_eq!(refusal(|| open(5 << 20)?.decompress_to(io::sink())), "accepted");
}

#[test]
fn claims_are_checked_before_memory_is_spent() {
    false_lossless_claims();
    a_claim_that_a_sample_passes();
    a_false_sequence_index();
    false_float_claims();
    true_claims_meet_only_the_limit();
}
