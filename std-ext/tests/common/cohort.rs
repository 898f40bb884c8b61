//! Seeded cohorts of related genomes.

#![allow(dead_code, reason = "each test file uses its own part")]

use apexz::dense::Writer;
use apexz::lossless::Options;
use apexz::sequence::reverse_complement;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

pub(crate) type Members = Vec<(String, Vec<u8>)>;

pub(crate) fn bases(rng: &mut SmallRng, len: usize) -> Vec<u8> {
    (0..len).map(|_| b"ACGT"[rng.random_range(0..4)]).collect()
}

/// A record with lines of `width` letters.
pub(crate) fn record(name: &str, letters: &[u8], width: usize, end: &str) -> Vec<u8> {
    let lines = letters.chunks(width).flat_map(|line| [line, end.as_bytes()]);
    format!(">{name}{end}").bytes().chain(lines.flatten().copied()).collect()
}

/// `parent` with a change about every `step` bases: mostly of one base, and sometimes of thousands.
pub(crate) fn mutate(rng: &mut SmallRng, parent: &[u8], step: usize) -> Vec<u8> {
    let (mut child, mut rest) = (Vec::new(), parent);
    while let Some(same) = rest.split_off(..rng.random_range(0..2 * step)) {
        child.extend(same);
        let [short, long] = [12, 1500].map(|most| rng.random_range(1..most).min(rest.len()));
        let (removed, added) = match rng.random_range(0..400) {
            0 => (0, bases(rng, long)),
            1 => (long, vec![]),
            2 => {
                let mut inverted = rest[..long].to_vec();
                reverse_complement(&mut inverted);
                (long, inverted)
            }
            3..40 => (short, vec![]),
            40..80 => (0, bases(rng, short)),
            _ => (short.min(1), bases(rng, 1)),
        };
        child.extend(added);
        rest = &rest[removed..];
    }
    [&child, rest].concat()
}

/// Genomes of about `len` bases. The first four stem from one ancestor, and each later one from two
/// halves of those. All but the first have two contigs, one of which faces the other way.
pub(crate) fn cohort(count: usize, len: usize) -> Members {
    let rng = &mut SmallRng::seed_from_u64(5);
    let ancestor = bases(rng, len);
    let parents = [0; 4].map(|_| mutate(rng, &ancestor, 150));
    let member = |number: usize| {
        let [left, right] = [number % 4, number / 4 % 4].map(|parent| &parents[parent]);
        let mut letters = match number {
            ..4 => left.clone(),
            _ => mutate(rng, &[&left[..len / 2], &right[len / 2..]].concat(), 6000),
        };
        letters[len / 5..][..number % 3 * 40].fill(b'N');
        letters[len / 7..][..number % 2 * 300].make_ascii_lowercase();
        let cut = if number == 0 { letters.len() } else { rng.random_range(len / 4..len / 2) };
        let (first, second) = letters.split_at_mut(cut);
        reverse_complement(second);
        let second = if number == 0 { vec![] } else { record("chr2", second, 60, "\n") };
        (format!("sample{number}.fa"), [record("chr1", first, 60, "\n"), second].concat())
    };
    (0..count).map(member).collect()
}

pub(crate) fn archive(members: &[(String, Vec<u8>)], options: &Options) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = Writer::new(&mut file, options).unwrap();
    members.iter().for_each(|(name, data)| drop(writer.add(name, &data[..]).unwrap()));
    writer.finish().unwrap();
    file
}

pub(crate) fn original(members: &[(String, Vec<u8>)]) -> Vec<u8> {
    members.iter().flat_map(|member| &member.1).copied().collect()
}
