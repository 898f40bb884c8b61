//! The encoder against the decoder, on every vector unit.

#[path = "../../../tests/common/samples.rs"]
mod samples;

use std::ops::Range;

use apexz_core::dense::Rule;
use apexz_core::low_level::dense::bytes::segment::{MAX_DISTANCE, Piece, Segments};
use apexz_core::low_level::dense::bytes::{decode, work_len};
use rand::Rng;

use self::samples::{genome, noise, rng, text};
use super::{Encoder, KIB, MIB, block_size};
use crate::Isa;

/// The payload for `block`, which is the same on every unit.
fn encoded(block: &[u8], level: u8) -> Vec<u8> {
    let encode = |isa| {
        let mut payload = Vec::new();
        Encoder::new(isa, level).encode(block, &mut payload).unwrap();
        payload
    };
    let payload = encode(Isa::PORTABLE);
    assert!(encode(Isa::best()) == payload && payload.len() <= block.len());
    payload
}

/// The `wanted` bytes of a block of `len`, or its refusal. Every unit agrees.
fn decoded(payload: &[u8], len: usize, wanted: Range<usize>) -> Result<Vec<u8>, Rule> {
    let mut results = Vec::from_iter(Isa::available().zip(0..).map(|(isa, dirt)| {
        let (mut work, mut out) = (vec![dirt; work_len(len)], vec![dirt; len]);
        decode(isa, payload, &mut work, &mut out, wanted.clone())?;
        Ok(out[wanted.clone()].to_vec())
    }));
    results.dedup();
    assert!(results.len() == 1, "the units differ");
    results.remove(0)
}

fn round_trip(block: &[u8], level: u8) -> Vec<u8> {
    let payload = encoded(block, level);
    assert!(decoded(&payload, block.len(), 0..block.len()).as_deref() == Ok(block));
    payload
}

/// Segments of every sort: with matches, without, raw, and one that reaches back over the others.
fn mixture() -> Vec<u8> {
    [text(700_000), noise(300_000), vec![0; 70_000], genome(300_000), text(20_000)].concat()
}

#[test]
fn every_level_round_trips() {
    let block = [text(200_000), noise(70_000), genome(60_000)].concat();
    let sizes = Vec::from_iter((1..=9).map(|level| round_trip(&block, level).len()));
    assert!(sizes[8] < sizes[2] && sizes[2] < sizes[0], "{sizes:?}");
}

#[test]
fn blocks_of_any_length_round_trip() {
    for sample in [text(140_000), genome(140_000), noise(140_000), vec![7; 140_000]] {
        for len in (1..300).chain([4096, 32_768, 32_769]).chain(130_030..130_035) {
            round_trip(&sample[..len], 3);
        }
    }
}

#[test]
fn a_repetitive_block_round_trips_in_less_than_a_greedy_parse_takes() {
    let (lines, mut rng) = (noise(3000), rng(3));
    let mut block = Vec::new();
    while block.len() < 600_000 {
        block.extend(&lines[60 * rng.random_range(0..50)..][..rng.random_range(20..60)]);
        block.push(rng.random_range(b'0'..=b'9'));
    }
    let mut encoder = Encoder::new(Isa::best(), 3);
    let search = encoder.repetitive.unwrap();
    assert!(encoder.buffers.is_repetitive(&search, &block, &mut Vec::new()).unwrap());
    assert!(!encoder.buffers.is_repetitive(&search, &noise(600_000), &mut Vec::new()).unwrap());
    let [greedy, lazy, larger_tables, both] = [2, 3, 4, 5].map(|it| round_trip(&block, it).len());
    assert!(lazy < greedy && both <= larger_tables);
}

#[test]
fn the_fullest_segments_keep_their_limit() {
    // The most literals that one segment takes, give or take a few, and then a long match.
    let noise = noise(130_040);
    for len in 130_025..130_040 {
        let block = [&noise[..len], &noise[..5000], &noise[9000..9400]].concat();
        assert!(round_trip(&block, 2).len() < len + 2000);
    }
}

#[test]
fn a_payload_does_not_depend_on_the_blocks_before_it() {
    let (mut encoder, mut out) = (Encoder::new(Isa::best(), 3), Vec::new());
    let blocks = [text(600_000), noise(999), genome(9000), text(5000)];
    blocks.iter().for_each(|block| encoder.encode(block, &mut out).unwrap());
    assert!(out == blocks.map(|block| encoded(&block, 3)).concat());
}

#[test]
fn a_repeat_beyond_the_longest_distance_is_stored_again() {
    for (distance, copies) in [(MAX_DISTANCE, 1), (MAX_DISTANCE + 1, 2)] {
        let mut block = noise(9000);
        block.resize(distance, 0);
        block.extend_from_within(..9000);
        assert_eq!(round_trip(&block, 2).len() / 9000, copies);
    }
}

#[test]
fn a_region_is_right_wherever_it_ends() {
    let (block, mut rng) = (mixture(), rng(1));
    let payload = encoded(&block, 3);
    let segments = Vec::from_iter(Segments::new(&payload, block.len()).map(Result::unwrap));
    assert!(segments.iter().any(|segment| matches!(segment.pieces(), [.., Piece::Raw([])])));
    for segment in segments {
        let (start, end) = (segment.start(), segment.end());
        for end in [start, start + 1, start + 200, rng.random_range(start..end), end - 1] {
            let wanted = end.saturating_sub(300)..end;
            assert!(decoded(&payload, block.len(), wanted.clone()).unwrap() == block[wanted]);
        }
    }
}

#[test]
fn a_region_needs_no_later_segment() {
    let block = mixture();
    let payload = encoded(&block, 1);
    let cut = &payload[..payload.len() - 1];
    assert!(decoded(cut, block.len(), 0..9000).unwrap() == block[..9000]);
    assert_eq!(decoded(cut, block.len(), 0..block.len()), Err(Rule::Y1));
}

#[test]
fn each_rule_refuses_its_damage() {
    // Two literals, and a match of 38 at distance 2.
    let sound = [40, 2, 1, 0, 2, 2, 1, 1, 1, 0, 2, b'a', b'b', 2, 0, 0, 0x01, 0xE0];
    assert_eq!(decoded(&sound, 40, 0..40).unwrap(), b"ab".repeat(20));
    for (at, byte, rule) in [
        (10, 3, Rule::Y1),
        (10, 1, Rule::Y1),
        (0, 39, Rule::Y2),
        (0, 41, Rule::Y2),
        (1, 36, Rule::Y3),
        (4, 0, Rule::Y4),
        (1, 1, Rule::Y5),
        (3, 1, Rule::Y5),
        (1, 3, Rule::Y6),
        (13, 0, Rule::Y7),
        (13, 3, Rule::Y7),
        (15, 1, Rule::Y7),
        (17, 0xDF, Rule::Y7),
        (17, 0xE1, Rule::Y7),
    ] {
        let mut payload = sound;
        payload[at] = byte;
        assert_eq!(decoded(&payload, 40, 0..40), Err(rule), "{byte} at {at}");
    }
    assert_eq!(decoded(&[0; 41], 40, 0..40), Err(Rule::Y1));
}

#[test]
fn every_unit_makes_the_same_of_damage() {
    let mut rng = rng(2);
    for block in [text(3000), text(60_000), genome(9000)] {
        let sound = encoded(&block, 3);
        let refused = (0..700).filter(|_| {
            let (mut payload, reach) = (sound.clone(), [24, sound.len()][rng.random_range(0..2)]);
            payload[rng.random_range(0..reach)] ^= 1 << rng.random_range(0..8);
            decoded(&payload, block.len(), 0..block.len()).is_err()
        });
        assert!(refused.count() > 200);
    }
}

#[test]
fn sequences_get_blocks_for_regions() {
    assert_eq!(block_size(&genome(9000), 3), 16 * KIB);
    assert_eq!(block_size(b">sp|P1| protein\nMKVLLIWEEPRS*\n", 3), 64 * KIB);
    assert_eq!(block_size(&text(9000), 3), 2 * MIB);
    assert_eq!(block_size(&genome(9000), 9), 8 * MIB);
}
