//! Draws a block of planes.

use rand::rngs::SmallRng;
use rand::seq::{IteratorRandom, SliceRandom};

use super::parts::{Block, Coded, MAX_VALUES};
use crate::draw::Draw;

/// Empty if no width suits `len`.
pub(super) fn block(rng: &mut SmallRng, len: usize) -> Vec<u8> {
    let suits = |&width: &usize| len.is_multiple_of(width) && len / width <= MAX_VALUES;
    let Some(width) = [1, 2, 4, 8].into_iter().filter(suits).choose(rng) else { return Vec::new() };
    let n = len / width;
    let deltas = if n > 1 { rng.pick(&[0, 0, 0, 1, 1, 2, 3]) } else { 0 };
    let block = Block {
        is_rotated: deltas == 0 && rng.one_in(2),
        strides: (0..deltas).map(|_| stride(rng, n)).collect(),
        planes: (0..width).map(|_| plane(rng, n)).collect(),
    };
    block.fields_with(|value| rng.leb(value, 5)).bytes()
}

fn stride(rng: &mut SmallRng, n: usize) -> usize {
    let distance = rng.up_to(n - 2);
    if rng.one_in(8) { n - 1 - distance } else { 1 + distance }
}

fn plane(rng: &mut SmallRng, n: usize) -> Vec<u8> {
    let stored = match rng.below(6) {
        0 => Some(rng.noise(1)),
        1 => None,
        _ => (0..4).find_map(|_| {
            let symbols = if rng.one_in(8) { 256 } else { 2 + rng.up_to(254) };
            Some(coded(rng, n, symbols).bytes()).filter(|stored| stored.len() < n)
        }),
    };
    stored.unwrap_or_else(|| rng.noise(n))
}

/// A rANS plane of `n` bytes whose table has this many `symbols`. It may be longer than `n`.
pub(super) fn coded(rng: &mut SmallRng, n: usize, symbols: usize) -> Coded {
    let frequencies = table(rng, symbols);
    let slots: Vec<u8> = frequencies.iter().flat_map(|&(symbol, f)| vec![symbol; f]).collect();
    let every: Vec<u8> = frequencies.iter().map(|entry| entry.0).collect();
    let commonest = frequencies.iter().max_by_key(|entry| entry.1).expect("there are two").0;

    // Stretches that follow the table, that defy it, and that take hardly a word.
    let (mut plane, is_sparse) = (Vec::new(), rng.one_in(5));
    while plane.len() < n {
        let (len, one) = (1 + rng.up_to(n - plane.len() - 1), rng.pick(&every));
        plane.extend(match rng.below(8) {
            0 => vec![one; len.min(n / 32 + 1)],
            1 => rng.letters(&every, len.min(n / 8 + 1)),
            form if form == 2 || is_sparse => vec![commonest; len],
            _ => rng.letters(&slots, len),
        });
    }
    let mut coded = Coded::new(&plane, &frequencies);
    (0..symbols).for_each(|i| coded.table[i].1 = rng.leb(frequencies[i].1, 3));
    coded
}

/// Symbols that are neighbours or lie anywhere, in rising order, and their frequencies.
fn table(rng: &mut SmallRng, count: usize) -> Vec<(u8, usize)> {
    let first = rng.below(257 - count);
    let among = if rng.one_in(2) { first..first + count } else { 0..256 };
    let mut symbols: Vec<usize> = among.collect();
    symbols.shuffle(rng);
    symbols.truncate(count);
    symbols.sort_unstable();

    // Each takes its share of the slots that are left, and the last takes them all.
    let (mut frequencies, mut left, share) =
        (vec![1; count], 4096 - count, rng.pick(&[2, 8, 4096]));
    for frequency in &mut frequencies[1..] {
        let more = rng.below(left / share + 1);
        (*frequency, left) = (1 + more, left - more);
    }
    frequencies[0] += left;
    frequencies.shuffle(rng);
    symbols.into_iter().map(|symbol| symbol as u8).zip(frequencies).collect()
}
