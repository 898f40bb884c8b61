//! The checksum and the envelope of `spec/trailer.md`, for the writers of cases.

use rand::Rng;
use rand::seq::SliceRandom;

use crate::bytes::{ints, number};

/// A tag and a content.
pub(crate) type Section = ([u8; 4], Vec<u8>);

const MAGIC: &[u8] = b"APEXZTRL";

/// The trailer's checksum.
pub fn sum(seed: u64, data: &[u8]) -> u64 {
    const K: u64 = 0x9E37_79B9_7F4A_7C15;
    let product = |x: u64| (x >> 32) * (x & 0xFFFF_FFFF);
    let mix = |x: u64| {
        let x = (x ^ x >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let x = (x ^ x >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        x ^ x >> 31
    };
    let terms = data.chunks(8).zip(1u64..).map(|(word, place)| {
        let x = place.wrapping_mul(K);
        let v = number(word) ^ x ^ product(x);
        product(v).wrapping_add(v.rotate_left(32))
    });
    let start = mix(seed.wrapping_mul(K).wrapping_add(data.len() as u64));
    mix(terms.fold(start, u64::wrapping_add))
}

/// Appends a trailer with `sections` in any order among unknown ones, and now and then more bytes.
pub(crate) fn append(
    file: &mut Vec<u8>,
    header_len: usize,
    mut sections: Vec<Section>,
    rng: &mut impl Rng,
) {
    let unknown = [0, 0, 1, 16 - sections.len()][rng.random_range(0..4)];
    sections.extend((b'a'..).take(unknown).map(|letter| ([letter; 4], noise(rng))));
    sections.shuffle(rng);

    *file = attach(file, header_len, &sections);
    if rng.random_ratio(1, 4) {
        file.extend(noise(rng));
    }
}

/// `archive` and a trailer with these `sections`.
pub(crate) fn attach(archive: &[u8], header_len: usize, sections: &[Section]) -> Vec<u8> {
    let (start, count) = (archive.len(), sections.len());
    let len = 16 + sections.iter().map(|(_, content)| content.len() + 28).sum::<usize>() + 40;
    let (mut file, mut closing) = ([archive, MAGIC, &ints(8, [len])].concat(), Vec::new());
    for (tag, content) in sections {
        let checksum = sum(0, content).to_le_bytes();
        closing.extend([&tag[..], &ints(8, [file.len(), content.len()]), &checksum].concat());
        file.extend(content);
    }
    closing.extend([ints(8, [start, start + len]), ints(4, [count, 1])].concat());
    let checksum = sum(0, &[&archive[..header_len], &closing].concat()).to_le_bytes();
    [&file, &closing, &checksum[..], MAGIC].concat()
}

fn noise(rng: &mut impl Rng) -> Vec<u8> {
    (0..rng.random_range(0..60)).map(|_| rng.random()).collect()
}
