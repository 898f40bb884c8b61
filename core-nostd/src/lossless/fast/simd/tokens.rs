//! The loop over the tokens, for every vector unit.

#![cfg(feature = "simd")]
#![allow(unsafe_code)]
#![allow(
    dead_code,
    reason = "a target may have no vector unit, or only one with a kernel of its own"
)]

use crate::checksum::Prefix;
use crate::lossless::fast::block::{Block, ESCAPE, MIN_DISTANCE, PADDING, read_token};
use crate::lz::wide::{NARROW, WIDE, copy, copy_long, should_widen};
use crate::simd::cold_path;

/// The most bytes that a [`Move`] produces.
const MOVE_LEN: usize = 96;
/// The loop shows one stretch of output while it produces the next. Both fit the first-level cache.
const STRETCH: usize = 8 << 10;

/// A short token: `count` literals, then a match from `earlier + count`.
///
/// In a valid move `count` is below `WIDE`, `WIDE` bytes are readable at `literals`, and `2 * WIDE` are
/// readable at `earlier` and writable at `to`. Its match reads nothing that this token writes.
pub(super) struct Move {
    pub(super) literals: *const u8,
    pub(super) count: usize,
    pub(super) earlier: *const u8,
    pub(super) to: *mut u8,
}

/// The kernel for units without one of their own. It leaves the checksum to a later pass.
pub(super) fn tokens(block: &mut Block<'_>, out: &mut [u8], _should_sum: bool) -> (usize, Prefix) {
    // SAFETY: `run_tokens` gives it only valid moves, in which `count + WIDE` is below `2 * WIDE`.
    let make = |Move { literals, count, earlier, to }| unsafe {
        copy::<WIDE>(literals, to);
        copy::<WIDE>(earlier.add(count), to.add(count));
    };
    (run_tokens::<false>(block, out, make, |_| {}).0, Prefix::default())
}

/// Runs tokens while they are valid and far from the end of `out`. `make` makes a valid move.
///
/// With `SHOWS`, `show` sees the finished output in order, a little with each token. The results are the
/// bytes that were produced, and those that were shown.
#[inline(always)]
pub(super) fn run_tokens<const SHOWS: bool>(
    block: &mut Block<'_>,
    out: &mut [u8],
    make: impl Fn(Move),
    show: impl FnMut([u8; WIDE]),
) -> (usize, usize) {
    // Knowing its range, the compiler keeps it on the stack, which costs the loop a load.
    let min_match = core::hint::black_box(usize::from(block.min_match));
    let field = |token, shift: u32| (u32::from_le_bytes(token) >> shift) as usize & ESCAPE;
    if should_widen(block.tokens, |token| field(token, 6) + min_match) {
        run::<WIDE, WIDE, SHOWS>(block, min_match, out, make, show)
    } else if should_widen(block.tokens, |token| field(token, 0) % ESCAPE) {
        run::<WIDE, NARROW, SHOWS>(block, min_match, out, make, show)
    } else {
        run::<NARROW, NARROW, SHOWS>(block, min_match, out, make, show)
    }
}

/// The common token has up to `LITERALS` literals and a match of up to `MATCH` bytes. A narrow match is
/// copied here, and a wide one by `make`.
#[inline(always)]
fn run<const LITERALS: usize, const MATCH: usize, const SHOWS: bool>(
    block: &mut Block<'_>,
    min_match: usize,
    out: &mut [u8],
    make: impl Fn(Move),
    mut show: impl FnMut([u8; WIDE]),
) -> (usize, usize) {
    let Some(limit) = out.len().checked_sub(2 * WIDE) else { return (0, 0) };
    let Some(literals) = block.padded_literals.len().checked_sub(PADDING) else { return (0, 0) };
    const { assert!(PADDING >= WIDE && MIN_DISTANCE >= WIDE) };

    let (base, mut at) = (out.as_mut_ptr(), 0);
    let mut literal = block.padded_literals.as_ptr();
    let literals_end = block.padded_literals[literals..].as_ptr();
    let (mut tokens, mut extensions) = (block.tokens.iter(), block.extensions.clone());
    let mut shown = base;
    'stretches: while at <= limit && tokens.len() > 0 {
        let (finished, stretch_end) = if SHOWS {
            (base.wrapping_add(at - at % WIDE), limit.min(at + STRETCH))
        } else {
            (base, limit)
        };
        let mut show_some = || {
            let has_more = SHOWS && shown < finished;
            if has_more {
                // SAFETY: both are multiples of `WIDE` into `out`, and `finished` is not past `at`.
                show(unsafe { shown.cast::<[u8; WIDE]>().read() });
                shown = shown.wrapping_add(WIDE);
            }
            has_more
        };
        while at <= stretch_end
            && let Some(&token) = tokens.as_slice().first()
        {
            show_some();
            let token = u32::from_le_bytes(token);
            let count = token as usize & ESCAPE;
            let length = ((token >> 6) as usize & ESCAPE) + min_match;
            let distance = (token >> 12) as usize + MIN_DISTANCE;
            let (total, next_literal) = (count + length, literal.wrapping_add(count));
            // An escaped length comes out above `WIDE` here, since `min_match` is at least 4.
            if count <= LITERALS.min(ESCAPE - 1) && length <= MATCH {
                if next_literal > literals_end {
                    break 'stretches;
                }
                if MATCH == NARROW {
                    if distance > at + count {
                        break 'stretches;
                    }
                    // SAFETY: `at <= limit` leaves room for both copies, `literal` has the padding behind
                    // it, and `distance <= at + count` keeps the match's source in the block.
                    unsafe {
                        copy::<LITERALS>(literal, base.add(at));
                        copy::<NARROW>(base.add(at + count - distance), base.add(at + count));
                    }
                    (at, literal) = (at + count + length, next_literal);
                    tokens.next();
                    continue;
                }
                if total <= MOVE_LEN && total <= distance && distance <= at {
                    // The move is valid: `at <= limit` leaves room, `literal` has the padding behind it, and
                    // `distance <= at` keeps `earlier` in the block.
                    let to = base.wrapping_add(at);
                    make(Move { literals: literal, count, earlier: to.wrapping_sub(distance), to });
                    (at, literal) = (at + total, next_literal);
                    tokens.next();
                    continue;
                }
            }

            cold_path();
            let mut after = extensions.clone();
            let Ok((count, length, distance)) = read_token(token, min_match, &mut after) else {
                break 'stretches;
            };
            if at + count + length > limit
                || count > literals_end.addr() - literal.addr()
                || distance > at + count
            {
                break 'stretches;
            }
            // SAFETY: both copies end by `limit`, the literals by `literals_end`, with `WIDE` bytes or more
            // behind each, and `distance <= at + count` keeps the match's source in the block.
            unsafe {
                copy_long(literal, base.add(at), count);
                copy_long(base.add(at + count - distance), base.add(at + count), length);
            }
            (at, literal, extensions) = (at + count + length, literal.wrapping_add(count), after);
            tokens.next();
        }
        while show_some() {}
    }
    let used = literal.addr() - block.padded_literals.as_ptr().addr();
    (block.tokens, block.extensions) = (tokens.as_slice(), extensions);
    block.padded_literals = &block.padded_literals[used..];
    (at, shown.addr() - base.addr())
}
