//! Archives built around drawn commands and tokens. Every size is made to fit, so that each mutation
//! reaches the copy loops.

use rand::Rng;

use super::read;
use crate::Target;
use crate::draw::{self, Draw};

/// The copy loops give what the judge gives, on blocks that are valid or nearly so.
pub const BLOCKS: Target = Target { name: "blocks", check, seeds: draw::random_seeds };

const MAX_LEN: usize = 40_000;

fn check(input: &[u8]) {
    let file =
        build(&mut Draw::new(input), draw::size_limit(&mut draw::dice(input), 2000, MAX_LEN));
    read::check(&file, read::judge(&file).as_ref(), false);
}

fn build(draw: &mut Draw<'_>, most: usize) -> Vec<u8> {
    // Now and then the block is a little shorter or longer than what its commands make.
    let error = if draw.one_in(8) { draw.any::<i8>().into() } else { 0 };
    let (version, (len, rest)) =
        if draw.any() { (2, commands(draw, most)) } else { (3, tokens(draw, most)) };
    let len = len.saturating_add_signed(error);
    [b"ACEPX2\0\0".to_vec(), ints(4, [version]), ints(8, [len]), ints(4, [len, 1, 0, 0]), rest]
        .concat()
}

/// Numbers of `len` bytes each.
fn ints(len: usize, values: impl IntoIterator<Item = usize>) -> Vec<u8> {
    values
        .into_iter()
        .flat_map(|value| (value as u64).to_le_bytes().into_iter().take(len))
        .collect()
}

/// From 1 to `most`, and rarely one too many.
fn distance(draw: &mut Draw<'_>, most: usize) -> usize {
    match draw.any::<u8>() {
        0xFF => most + usize::from(draw.one_in(4)),
        near @ ..0xA0 => 1 + usize::from(near) % most,
        _ => draw.within(1..=most),
    }
}

fn noise(draw: &mut Draw<'_>, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    draw.noise().fill(&mut bytes[..]);
    bytes
}

fn leb(out: &mut Vec<u8>, value: usize, least_len: usize) {
    let len = least_len.max(value.max(1).ilog2() as usize / 7 + 1);
    out.extend((0..len).map(|i| (value >> (7 * i)) as u8 & 127 | u8::from(i + 1 < len) << 7));
}

/// The length of a block of version 2, and its archive from byte 36.
fn commands(draw: &mut Draw<'_>, most: usize) -> (usize, Vec<u8>) {
    let (mut off, mut lens, mut cmd) = (Vec::new(), Vec::new(), vec![7]);
    let (mut len, mut literals, leb_len) = (8, 8, draw.pick(&[1, 1, 1, 2, 4, 5]));
    while !draw.is_spent() && len < most {
        let command = draw.any::<u8>();
        let (count, extra) = if draw.one_in(16) {
            (draw.len(10), draw.len(8))
        } else {
            (1, draw.any::<u8>().into())
        };
        let back = distance(draw, len);
        for _ in 0..count.min(most / (10 + extra)) {
            cmd.push(command);
            if (0xC0..0xFF).contains(&command) {
                leb(&mut off, back, leb_len);
            }
            let is_long = command == 0xFE || command & 0xCF == 0x8F;
            if is_long {
                leb(&mut lens, extra, leb_len);
                len += extra;
            }
            let command = usize::from(command);
            literals += if command < 0x80 { command + 1 } else { 0 };
            len += match command {
                ..0x80 => command + 1,
                0x80..0xC0 => 6 + command % 16,
                0xC0..0xFE => 6 + command - 0xC0,
                0xFE => 6,
                _ => 0,
            };
        }
    }
    let streams = [noise(draw, literals), off, lens, cmd];
    // Raw chunks: one for the literals, and small ones for the others, so that their windows slide.
    let stored = [0, 1, 2, 3].map(|i| {
        let (stream, units) = (&streams[i], usize::from(i > 0));
        let chunks = stream.chunks(if units == 0 { 512 << 10 } else { 4096 });
        let table = ints(8, chunks.map(|chunk| 1 << 63 | chunk.len()));
        [&ints(8, [units << 48 | stream.len()]), &table, &stream[..]].concat()
    });
    let entry = ints(8, [0; 4].into_iter().chain(streams.each_ref().map(Vec::len)));
    (len, [ints(8, stored.each_ref().map(Vec::len)), entry, stored.concat()].concat())
}

/// The length of a block of version 3, and its archive from byte 36.
fn tokens(draw: &mut Draw<'_>, most: usize) -> (usize, Vec<u8>) {
    let (min_match, tail) = (draw.within(4..=32), draw.len(8));
    let (mut tokens, mut extensions, mut len, mut literals) = (Vec::new(), Vec::new(), 0, 0);
    let mut extend = |sum: usize| {
        extensions.extend(std::iter::repeat_n(255, sum / 255).chain([(sum % 255) as u8]));
    };
    while !draw.is_spent() && len < most {
        let count = draw.len(9) + 64usize.saturating_sub(len);
        let length = min_match + draw.len(9);
        let is_long = length >= min_match + 63;
        count.checked_sub(63).into_iter().chain(is_long.then(|| length - 65)).for_each(&mut extend);
        let back = distance(draw, len + count - 63) - 1;
        tokens.push(back << 12 | (length - min_match).min(63) << 6 | count.min(63));
        (len, literals) = (len + count + length, literals + count);
    }
    let head = ints(4, [tokens.len(), extensions.len(), tail]);
    let block = [head, ints(4, tokens), extensions, noise(draw, literals + tail + 64)].concat();
    let fields = [ints(4, [1, min_match]), ints(8, [block.len(), 0, 0, 0, block.len()])];
    (len + tail, [fields.concat(), block].concat())
}

#[test]
fn most_blocks_are_valid() {
    let seeds = draw::random_seeds();
    let is_valid =
        |seed: &&Vec<u8>| matches!(read::judge(&build(&mut Draw::new(seed), MAX_LEN)), Some(Ok(_)));
    assert!(seeds.iter().filter(is_valid).count() > seeds.len() / 2);
}
