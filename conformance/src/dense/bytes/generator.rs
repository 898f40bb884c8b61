//! Draws a block of bytes.

use rand::Rng;
use rand::rngs::SmallRng;

use super::judge::room;
use super::parts::{self, PIECES, Segment};
use crate::bytes::leb;
use crate::draw::Draw;

pub(super) fn block(rng: &mut SmallRng, len: usize) -> Vec<u8> {
    let (mut payload, mut made) = (Vec::new(), 0);
    while made < len {
        let left = len - made;
        let size = if left <= 4096 || rng.one_in(2) { left } else { 4096 + rng.up_to(left - 4096) };
        let segment = segment(rng, made, size);
        let mut fields = segment.fields(|piece| code(rng, piece));
        if rng.one_in(4) {
            let (piece, stored) = rng.pick(&PIECES);
            *fields.field(stored) = leb(fields.field(piece).len(), 1 + rng.below(4));
            *fields.field("size") = leb(size, 1 + rng.below(4));
        }
        payload.extend(fields.bytes());
        made += size;
    }
    // At the block's own length, the payload would stand for itself. That is valid too.
    payload
}

fn code(rng: &mut SmallRng, piece: &[u8]) -> Vec<u8> {
    if piece.len() > 165 && !rng.one_in(4) {
        // Symbols that never occur may own slots.
        let unused = rng.up_to(8);
        let body = parts::rans(piece, &[piece, &rng.noise(unused)].concat()).bytes();
        if body.len() < piece.len() {
            return body;
        }
    }
    if rng.one_in(4) { piece.to_vec() } else { parts::plain(piece) }
}

/// A segment of `size` bytes behind the `made` that the block has.
fn segment(rng: &mut SmallRng, made: usize, size: usize) -> Segment {
    let alphabet = rng.pick::<&[u8]>(&[b"ACGT", b"AAACCGGTTacgtN\n", b"N", b"etaoin shrdlu\0\xFF"]);
    let drawn = (0..8).map(|attempt| commands(rng, alphabet, made, size, 20 << attempt));
    let fitting = drawn.into_iter().find(|segment| segment.load() <= room(size));
    let Some(mut segment) = fitting.filter(|_| size > room(size) || !rng.one_in(8)) else {
        return Segment { size, lit: rng.letters(alphabet, size), ..Segment::default() };
    };
    if rng.one_in(4) {
        let count = rng.up_to(((room(size) - segment.load()) / 6).min(40));
        segment.distances.extend((0..count).map(|_| rng.below(1 << 24)));
        for piece in [&mut segment.lit, &mut segment.len, &mut segment.cmd] {
            let count = rng.below(count + 1);
            piece.extend(rng.noise(count));
        }
    }
    segment
}

/// Commands whose matches mostly have up to `usual` bytes over the least.
fn commands(
    rng: &mut SmallRng,
    alphabet: &[u8],
    made: usize,
    size: usize,
    usual: usize,
) -> Segment {
    let (mut segment, mut remembered) = (Segment { size, ..Segment::default() }, vec![1, 2, 4, 8]);
    let (mut at, literal_share) = (made, rng.pick(&[0, 3, 6, 40]));
    let reach = rng.pick(&[16, 255, usize::MAX, usize::MAX]);
    while at < made + size {
        let (left, number) = (made + size - at, rng.below(4));
        if rng.one_in(200) {
            segment.cmd.push(0xFF);
            remembered = vec![1, 2, 4, 8];
        } else if left < 6 || at == 0 || rng.below(literal_share + 6) < literal_share {
            let count = 1 + rng.up_to(left.min(128) - 1);
            segment.cmd.push(count as u8 - 1);
            segment.lit.extend(rng.letters(alphabet, count));
            at += count;
        } else {
            let longest = if rng.one_in(40) { 3000.max(usual) } else { 4 * usual };
            let extra = rng.up_to((left - 6).min(longest));
            let (command, long) = if remembered[number] <= at && rng.one_in(3) {
                remembered[..=number].rotate_right(1);
                (0x80 + 16 * number + extra.min(15), extra.checked_sub(15))
            } else {
                let (most, is_far) = (at.min(reach).min((1 << 24) - 1), rng.random());
                let distance =
                    if is_far { most - rng.up_to(most - 1) } else { 1 + rng.up_to(most - 1) };
                segment.distances.push(distance);
                remembered.insert(0, distance);
                remembered.pop();
                if extra < 62 && !rng.one_in(20) {
                    (0xC0 + extra, None)
                } else {
                    (0xFE, Some(extra))
                }
            };
            segment.cmd.push(command as u8);
            segment.len.extend(long.into_iter().flat_map(|long| rng.leb(long, 5)));
            at += 6 + extra;
        }
    }
    segment
}
