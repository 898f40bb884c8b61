//! The loop over the tokens, for every vector unit.

#![cfg(feature = "simd")]
#![allow(unsafe_code)]

use crate::lossless::fast::block::{Block, ESCAPE, MIN_DISTANCE, PADDING, read_token};
use crate::lz::wide::{NARROW, WIDE, copy, copy_long, should_widen};

#[inline(always)]
pub(super) fn run_tokens(block: &mut Block<'_>, out: &mut [u8]) -> usize {
    // Knowing its range, the compiler keeps it on the stack, which costs the loop a load.
    let min_match = core::hint::black_box(usize::from(block.min_match));
    let field = |token, shift: u32| (u32::from_le_bytes(token) >> shift) as usize & ESCAPE;
    let long_literals = should_widen(block.tokens, |token| field(token, 0) % ESCAPE);
    match (long_literals, should_widen(block.tokens, |token| field(token, 6) + min_match)) {
        (false, false) => run::<NARROW, NARROW>(block, min_match, out),
        (false, true) => run::<NARROW, WIDE>(block, min_match, out),
        (true, false) => run::<WIDE, NARROW>(block, min_match, out),
        (true, true) => run::<WIDE, WIDE>(block, min_match, out),
    }
}

#[inline(always)]
fn run<const LITERALS: usize, const MATCH: usize>(
    block: &mut Block<'_>,
    min_match: usize,
    out: &mut [u8],
) -> usize {
    let Some(limit) = out.len().checked_sub(2 * WIDE) else { return 0 };
    let Some(literals) = block.padded_literals.len().checked_sub(PADDING) else { return 0 };
    const { assert!(PADDING >= WIDE && MIN_DISTANCE >= WIDE) };

    let (base, mut at) = (out.as_mut_ptr(), 0);
    let (first_literal, mut used) = (block.padded_literals.as_ptr(), 0);
    let (mut tokens, mut extensions) = (block.tokens, block.extensions);
    while let [token, tail @ ..] = tokens {
        let token = u32::from_le_bytes(*token);
        let count = token as usize & ESCAPE;
        let length = ((token >> 6) as usize & ESCAPE) + min_match;
        // An escaped length comes out above `WIDE` here, since `min_match` is at least 4.
        if count <= LITERALS.min(ESCAPE - 1) && length <= MATCH {
            let distance = (token >> 12) as usize + MIN_DISTANCE;
            if at > limit || used + count > literals || distance > at + count {
                break;
            }
            // SAFETY: `at <= limit` leaves room for both moves, `used <= literals` has `PADDING` bytes
            // behind it, and `distance <= at + count` keeps the match's source in the block.
            unsafe {
                copy::<LITERALS>(first_literal.add(used), base.add(at));
                copy::<MATCH>(base.add(at + count - distance), base.add(at + count));
            }
            (at, used, tokens) = (at + count + length, used + count, tail);
            continue;
        }

        let mut after = extensions;
        let Ok((count, length, distance)) = read_token(token, min_match, &mut after) else {
            break;
        };
        if at + count + length > limit || used + count > literals || distance > at + count {
            break;
        }
        // SAFETY: both copies end by `limit`, the literals by `literals`, with `WIDE` bytes or more
        // behind each, and `distance <= at + count` keeps the match's source in the block.
        unsafe {
            copy_long(first_literal.add(used), base.add(at), count);
            copy_long(base.add(at + count - distance), base.add(at + count), length);
        }
        (at, used, tokens, extensions) = (at + count + length, used + count, tail, after);
    }
    *block =
        Block { tokens, extensions, padded_literals: &block.padded_literals[used..], ..*block };
    at
}
