//! A generated `.apz` archive that meets drawn accidents.

use std::ops::Range;

use apexz_conformance::dense::{Record, archives, generate, judge};
use rand::Rng;

use super::read;
use crate::Target;
use crate::draw::{self, Draw};
use crate::lossless::read::Routes;
use crate::reading::{allow_refusal, assert_same};

/// No reader gives wrong bytes with success, and a salvage finds the blocks that were spared.
pub const SALVAGE: Target = Target { name: "salvage", check, seeds: draw::random_seeds };

fn check(input: &[u8]) {
    let draw = &mut Draw::new(input);
    let mut sound = generate(draw.any::<u16>().into(), draw.pick(&[300, 40, 3000]));
    // What is lost before a join has no known length, and a rest may hold more members.
    sound.truncate(archives(&sound).get(1).map_or(sound.len(), |second| second.0));
    sound.truncate(sound.len() - judge(&sound).expect("it is valid").rest);
    let original = judge(&sound).expect("it is valid").original;

    let mut file = sound.clone();
    let count = draw.within(1..=3);
    let hits: Vec<_> = (0..count).map(|_| accident(draw, &mut file, count == 1)).collect();
    if let Some(out) = allow_refusal(read::piped(&file)) {
        assert_same("a pipe", &out, &original);
    }
    let part = draw::range(&mut draw::dice(input), original.len() as u64, 1 << 10);
    for out in Routes::new(&file, true).read(part.clone()).into_iter().flat_map(|it| it.result) {
        assert_same("a region", &out, &original[part.start as usize..part.end as usize]);
    }

    let mut saved = vec![false; original.len()];
    if let Some((out, report)) = read::salvaged(&file) {
        let mut expected = original[..out.len()].to_vec();
        saved[..out.len()].fill(true);
        for lost in report.lost.iter().map(|lost| lost.start as usize..lost.end as usize) {
            // A field has NaN in place of zeros.
            for at in lost.clone() {
                expected[at] = if out[at] == 0xFF { 0xFF } else { 0 };
            }
            saved[lost].fill(false);
        }
        assert_same("salvage", &out, &expected);
    }
    if let [hit] = &hits[..] {
        for (block, range) in spared(&archives(&sound)[0].1, hit) {
            assert!(!saved[range].contains(&false), "{block:?} is lost to {hit:?}");
        }
    }
}

/// Damages `file`, and returns where. A cut hits all that it removes.
fn accident(draw: &mut Draw<'_>, file: &mut Vec<u8>, is_alone: bool) -> Range<usize> {
    let start = draw.within(0..=file.len());
    let hit = start..file.len().min(start + 1 + draw.len(10));
    match draw.within(0..=5) {
        0 => file[hit.clone()].fill(0),
        1 => draw.noise().fill(&mut file[hit.clone()]),
        2 => file[hit.clone()].iter_mut().take(1).for_each(|it| *it ^= 1 << draw.within(0..=7)),
        3 => drop(file.drain(hit.clone())),
        // Once its first copy is damaged, a repeat cannot be told from a second archive.
        4 if is_alone => {
            let from = draw.within(0..=file.len() - hit.len());
            let from = draw.pick(&[from, start]);
            // A longer copy could not be told from a second archive with the same content.
            let len = hit.len().min(from).min(start);
            file.splice(start..start, file[from..from + len].to_vec());
            return start.saturating_sub(1)..start;
        }
        _ => {
            file.truncate(start);
            return start..usize::MAX;
        }
    }
    hit
}

/// The blocks of bytes that lie outside `hit`, each with its place in the original.
fn spared<'a>(records: &'a [Record], hit: &Range<usize>) -> Vec<(&'a Record, Range<usize>)> {
    let mut end = 0;
    let placed = records.iter().map(|record| {
        end += record.span;
        (record, end - record.span..end)
    });
    let is_spared = |place: &Range<usize>| place.end <= hit.start || hit.end <= place.start;
    placed.filter(|(record, _)| record.id == 1 && is_spared(&record.place)).collect()
}
