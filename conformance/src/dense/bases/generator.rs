//! Draws a block of bases or of copies.

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use super::layout::{self, BACKWARD, Block, FOUNDER, INSERT, JUMP, POOL, Place, REPLACE, SHIFT};
use super::layout::{Script, TO_FOUNDERS};
use super::parts;
use crate::dense::kind::{Context, Loan};
use crate::dense::list::zig;
use crate::dense::writer::Writer;
use crate::draw::Draw;

/// A block of copies from these `sources`, or without them one of bases.
pub(super) fn block(rng: &mut SmallRng, sources: Option<&Context>, len: usize) -> Vec<u8> {
    let mut block = lines(rng, len);
    let letters = block.text(len).iter().filter(|byte| byte.is_none()).count();
    let others = if rng.one_in(2) { 0 } else { rng.up_to(letters) };
    let sizes: Vec<u32> =
        shares(rng, others, len / 30).into_iter().filter(|&size| size > 0).collect();
    let bases = letters - sizes.iter().sum::<u32>() as usize;
    let gaps = exact_shares(rng, bases, sizes.len());
    block.runs =
        gaps.into_iter().zip(sizes).map(|(gap, size)| [gap, size, rng.below(256) as u32]).collect();
    block.case = shares(rng, bases, len / 20);

    block.lends = rng.pick(&[0, POOL, POOL, POOL]);
    let mut literals = bases;
    if let Some(context) = sources {
        block.lends |= rng.pick(&[0, FOUNDER]);
        let drawn;
        (drawn, literals) = script(rng, context, bases, block.lends & FOUNDER != 0);
        block.script = Some(drawn);
    }
    block.literals = rng.letters(&[0, 1, 2, 3], literals);
    parts::block(Writer::drawn(rng), &block).bytes()
}

/// Up to `most` numbers that add up to at most `total`.
fn shares(rng: &mut SmallRng, total: usize, most: usize) -> Vec<u32> {
    let count = rng.up_to(most.min(300));
    exact_shares(rng, total, count)
}

/// The same with `count` numbers. Some are 0, and they often reach the total.
fn exact_shares(rng: &mut SmallRng, mut total: usize, count: usize) -> Vec<u32> {
    let share = |left: usize| {
        let fair = total / left;
        let share = if left == 1 && rng.one_in(3) { total } else { rng.up_to(total.min(3 * fair)) };
        total -= share;
        share as u32
    };
    (1..=count).rev().map(share).collect()
}

/// A block that has only its lines and breaks.
fn lines(rng: &mut SmallRng, len: usize) -> Block {
    let style = |rng: &mut SmallRng| {
        let any = rng.up_to(300) as u32;
        2 * rng.pick(&[0, 1, 2, 31, 32, 60, 60, 64, 80, any, any, 1 << 26]) + rng.pick(&[0, 0, 1])
    };
    let mut block = Block { style: style(rng), ..Block::default() };
    if block.style > 1 {
        let last = layout::stride(block.style) - 1;
        block.column = if rng.one_in(2) { rng.below(last + 1) } else { last - rng.up_to(last) };
    }
    let sizes = shares(rng, len / 10, len / 40);
    block.raw = rng.noise(sizes.iter().sum::<u32>() as usize);
    let stretches = exact_shares(rng, len - block.raw.len(), sizes.len());
    let is_mixed = rng.one_in(2);
    for (stretch, size) in stretches.into_iter().zip(sizes) {
        block.breaks.push([stretch, size, if is_mixed { style(rng) } else { block.style }]);
    }
    block
}

/// A script for this many bases, and the literals that it takes.
fn script(
    rng: &mut SmallRng,
    context: &Context,
    bases: usize,
    is_founder: bool,
) -> (Script, usize) {
    let (mut script, mut place) = (Script { bases, ..Script::default() }, Place::default());
    let (mut left, mut literals, usual) = (bases, 0, rng.pick(&[8, 70, 70, 600, 100_000]));
    let most_steps = (bases / 8 + 16).min(rng.pick(&[1, 40, 3000, 3000]));
    let mut work = 0;
    loop {
        let is_last = script.moves.len() + 1 == most_steps;
        let most = left.min(rng.pick(&[1, 3, 40]));
        let count = if is_last { left } else { rng.up_to(most) } as u32;
        let is_in_founders = !is_founder && rng.one_in(3);
        let lent = context.space(is_in_founders).choose(rng);
        let address = match lent {
            Some(Loan { start, bases: lent, .. }) if !rng.one_in(30) => {
                let (any, end) = (rng.below(lent.len() + 1), lent.len());
                start + rng.pick(&[0, any, any, any, end])
            }
            _ => rng.up_to((1 << 48) - 1),
        };
        let distance = (address as i64 - place.address) * if place.is_backward { -1 } else { 1 };
        let code = match rng.below(6) {
            0 if !is_last => zig(rng.random_range(-20..20i32).cast_unsigned()) << 2 | SHIFT,
            1 if !is_last && distance.abs() < 1 << 29 => zig(distance as u32) << 2 | SHIFT,
            2 => count << 2 | INSERT,
            3 => count << 2 | REPLACE,
            _ => {
                script.addresses.push(address as u64);
                count << 4
                    | rng.pick(&[0, BACKWARD])
                    | if is_in_founders { TO_FOUNDERS } else { 0 }
                    | JUMP
            }
        };
        let taken = place.make(code, address as u64);
        let room = place.ahead(context).take((left - taken).min(2 * usual)).count();
        let length = if rng.one_in(2) { room } else { rng.below(room + 1) };
        let with_it = work + place.work(context, length);
        let length = if with_it <= layout::max_work(bases) { length } else { 0 };
        work += place.work(context, length);
        place.advance(length as i64);
        (left, literals) = (left - taken - length, literals + taken);
        script.moves.push(code);
        if is_last || left == 0 && !rng.one_in(4) {
            break;
        }
        script.lengths.push(length as u32);
    }
    let needed = script.addresses.iter().map(|address| 64 - address.leading_zeros() as usize).max();
    script.address_bits = needed.unwrap_or(0).max(rng.pick(&[0, 0, 31, 33, 48]));
    let count = rng.up_to(bases / 20);
    let gaps = exact_shares(rng, bases - count, count);
    script.patches = gaps.into_iter().map(|gap| 3 * gap + rng.below(3) as u32).collect();
    (script, literals)
}
