//! The LZ loops of both versions, written once for every unit that moves 32 bytes cheaply.
//!
//! Copies are rounded up to whole vectors. That scribbles on output that is yet to be written, so
//! both loops stop a margin before the end of the block.

use core::hint::{cold_path, select_unpredictable};

use crate::lossless::commands::{
    self, FIRST_DISTANCES, Input, LONG_MATCH, LONG_REPEAT, MATCH, MAX_LITERALS, MIN_MATCH,
    Progress, REPEAT, RESET,
};
use crate::lossless::fast::{self, ESCAPE, MIN_DISTANCE};

const WIDTH: usize = 32;

/// Moves one vector. It is loaded whole before it is stored.
///
/// # Safety
/// `WIDTH` bytes are readable at `from` and writable at `to`.
#[inline(always)]
unsafe fn copy(from: *const u8, to: *mut u8) {
    // SAFETY: the caller's duty.
    unsafe { to.cast::<[u8; WIDTH]>().write(from.cast::<[u8; WIDTH]>().read()) }
}

/// Moves `len` bytes forwards, two vectors at a time and at least that.
///
/// # Safety
/// `len + 2 * WIDTH` bytes are readable at `from` and writable at `to`.
#[inline(always)]
unsafe fn copy_long(from: *const u8, to: *mut u8, len: usize) {
    let mut done = 0;
    loop {
        // SAFETY: `done` is at most `len`.
        unsafe {
            copy(from.add(done), to.add(done));
            copy(from.add(done + WIDTH), to.add(done + WIDTH));
        }
        // Keeps the compiler from turning the loop into a call of `memmove`.
        core::sync::atomic::compiler_fence(core::sync::atomic::Ordering::SeqCst);
        done += 2 * WIDTH;
        if done >= len {
            return;
        }
    }
}

/// Copies a match of any distance and length.
///
/// # Safety
/// `distance` bytes, at least one, are readable before `to`, and `len + 2 * WIDTH` are writable at it.
#[inline(always)]
unsafe fn copy_match(mut to: *mut u8, mut distance: usize, mut len: usize) {
    // SAFETY: `to` advances by less than `len`, and `to - distance` stays where it is.
    unsafe {
        // Each copy of a short pattern doubles the distance from which it can be copied. Going on
        // past one vector keeps the loads of a long run away from stores that are still in flight.
        while distance < len && distance < 8 * WIDTH {
            copy_long(to.sub(distance), to, distance);
            (to, len, distance) = (to.add(distance), len - distance, 2 * distance);
        }
        copy_long(to.sub(distance), to, len);
    }
}

/// The bytes of `off` that are turned into distances at a time.
const BATCH: usize = 512;

/// The four remembered distances, oldest first, then those that later commands will bring, then 0.
///
/// With the two in one row, literals, new distances and the latest distance again all find theirs
/// at a cursor that moves by 0 or 1, so the common commands need no branch.
pub(super) type Distances = [u32; 4 + BATCH + 16];

/// What the common path needs to know of a command.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Command {
    /// The least distance with which one vector move does the job; `u32::MAX` if none does.
    least_distance: u32,
    len: u8,
    literals: u8,
    /// 1 if it brings a new distance.
    step: u8,
}

static COMMANDS: [Command; 256] = {
    let mut table = [Command { least_distance: u32::MAX, len: 0, literals: 0, step: 0 }; 256];
    let mut n = 0;
    while n < WIDTH {
        table[n] = Command { least_distance: 0, len: n as u8 + 1, literals: n as u8 + 1, step: 0 };
        let len = n + MIN_MATCH;
        let matched = Command { least_distance: len as u32, len: len as u8, literals: 0, step: 0 };
        if n < LONG_REPEAT as usize {
            table[REPEAT as usize + n] = matched;
        }
        if len <= WIDTH {
            table[MATCH as usize + n] = Command { step: 1, ..matched };
        }
        n += 1;
    }
    table
};

/// Runs version 2 commands while they are valid and far from any end.
///
/// `read_numbers(padded, len, out)` decodes the LEBs that fill `padded[..len]` and returns their
/// count. It may scribble on 8 places after them, and give any value of 2^28 or more for a LEB of
/// more than four bytes.
#[inline(always)]
pub(super) fn commands(
    progress: &mut Progress,
    inputs: &mut [Input<'_>; 4],
    out: &mut [u8],
    read_numbers: impl Fn(&[u8], usize, &mut [u32]) -> usize,
) {
    const MARGIN: usize = MAX_LITERALS + 2 * WIDTH;
    let [lit, off, len, cmd] = inputs;
    let Some(limit) = out.len().checked_sub(MARGIN) else { return };
    assert!(lit.used <= lit.len && lit.len + commands::PADDING <= lit.padded.len());

    let mut distances: Distances = [0; _];
    distances[..4].copy_from_slice(&progress.distances);
    distances[..4].reverse();
    // `latest` is the cursor; `last` is the last distance in the row.
    let (mut latest, mut last) = (3, 3);

    let (base, mut at) = (out.as_mut_ptr(), progress.produced);
    let mut literal = lit.padded[lit.used..].as_ptr();
    let literals_end = lit.padded[lit.len..].as_ptr();
    let mut rest = &cmd.padded[cmd.used..cmd.len];

    while let [byte, tail @ ..] = rest
        && at <= limit
    {
        let command = &COMMANDS[usize::from(*byte)];
        let next = latest + usize::from(command.step);
        // SAFETY: `latest` is at most `last`, and the row goes on after that.
        let distance = unsafe { *distances.get_unchecked(next) };
        let next_literal = literal.wrapping_add(command.literals.into());
        if distance >= command.least_distance
            && distance as usize <= at
            && next_literal <= literals_end
        {
            // SAFETY: the source is in the block or in the padded literals, and `at` is within `limit`.
            unsafe {
                let earlier = base.add(at - distance as usize).cast_const();
                copy(select_unpredictable(command.literals != 0, literal, earlier), base.add(at));
            }
            (at, literal, latest, rest) = (at + usize::from(command.len), next_literal, next, tail);
            continue;
        }

        cold_path();
        let byte = *byte;
        if byte < REPEAT {
            let count = usize::from(byte) + 1;
            if literal.wrapping_add(count) > literals_end {
                break;
            }
            for i in (0..MAX_LITERALS).step_by(WIDTH) {
                // SAFETY: the padding and the margin are both at least `MAX_LITERALS`.
                unsafe { copy(literal.add(i), base.add(at + i)) };
            }
            (at, literal, rest) = (at + count, literal.wrapping_add(count), tail);
            continue;
        }
        if byte == RESET {
            distances[latest - 3..=latest].copy_from_slice(&FIRST_DISTANCES);
            distances[latest - 3..=latest].reverse();
            rest = tail;
            continue;
        }
        if byte >= MATCH && latest == last {
            let bytes = &off.padded[off.used..];
            let whole = bytes[..BATCH.min(off.len - off.used)].iter().rposition(|&b| b < 0x80);
            let Some(end) = whole else { break };
            distances.copy_within(latest - 3..=latest, 0);
            (latest, last) = (3, 3 + read_numbers(bytes, end + 1, &mut distances[4..]));
            distances[last + 1] = 0;
            off.used += end + 1;
        }

        let (place, short, is_long) = if byte >= MATCH {
            (latest + 1, if byte == LONG_MATCH { 0 } else { byte - MATCH }, byte == LONG_MATCH)
        } else {
            let short = byte & LONG_REPEAT;
            (latest - usize::from(byte >> 4 & 3), short, short == LONG_REPEAT)
        };
        let (distance, len_used) = (distances[place], len.used);
        let extra = if is_long { len.number().unwrap_or(1 << 31) } else { 0 };
        let length = MIN_MATCH + usize::from(short) + extra as usize;
        if distance == 0 || distance as usize > at || length > out.len() - 2 * WIDTH - at {
            len.used = len_used;
            break;
        }
        // SAFETY: checked just above.
        unsafe { copy_match(base.add(at), distance as usize, length) };
        if place < latest {
            for i in latest - 3..latest {
                distances[i] = distances[i + usize::from(i >= place)];
            }
            distances[latest] = distance;
        }
        (at, latest, rest) = (at + length, latest.max(place), tail);
    }

    // Gives back the distances that no command took.
    let mut unused = last - latest;
    while unused > 0 {
        off.used -= 1;
        unused -= usize::from(off.used == 0 || off.padded[off.used - 1] < 0x80);
    }
    progress.produced = at;
    progress.distances = [0, 1, 2, 3].map(|age| distances[latest - age]);
    lit.used = literal.addr() - lit.padded.as_ptr().addr();
    cmd.used = cmd.len - rest.len();
}

/// Takes version 3 tokens off `block` while they are valid and far from the end of `out`.
#[inline(always)]
pub(super) fn fast_tokens(block: &mut fast::Block<'_>, min_match: usize, out: &mut [u8]) -> usize {
    let Some(limit) = out.len().checked_sub(2 * WIDTH) else { return 0 };
    let Some(literals) = block.padded_literals.len().checked_sub(fast::PADDING) else { return 0 };
    const { assert!(fast::PADDING >= 2 * WIDTH && MIN_DISTANCE >= WIDTH) };
    assert!(min_match <= WIDTH);

    let (base, mut at) = (out.as_mut_ptr(), 0);
    let (first_literal, mut used) = (block.padded_literals.as_ptr(), 0);
    let (mut tokens, mut extensions) = (block.tokens, block.extensions);
    while let [token, tail @ ..] = tokens {
        let token = u32::from_le_bytes(*token);
        let count = token as usize & ESCAPE;
        let length = ((token >> 6) as usize & ESCAPE) + min_match;
        if count <= WIDTH && length <= WIDTH {
            let distance = (token >> 12) as usize + MIN_DISTANCE;
            if at > limit || used + count > literals || distance > at + count {
                break;
            }
            // SAFETY: checked just above; the literals are padded.
            unsafe {
                copy(first_literal.add(used), base.add(at));
                copy(base.add(at + count - distance), base.add(at + count));
            }
            (at, used, tokens) = (at + count + length, used + count, tail);
            continue;
        }

        let mut after = extensions;
        let Ok((count, length, distance)) = fast::read_token(token, min_match, &mut after) else {
            break;
        };
        if at + count + length > limit || used + count > literals || distance > at + count {
            break;
        }
        // SAFETY: checked just above; the literals are padded.
        unsafe {
            copy_long(first_literal.add(used), base.add(at), count);
            copy_long(base.add(at + count - distance), base.add(at + count), length);
        }
        (at, used, tokens, extensions) = (at + count + length, used + count, tail, after);
    }
    *block = fast::Block {
        tokens,
        extensions,
        padded_literals: &block.padded_literals[used..],
        ..*block
    };
    at
}
