//! The loop over the commands, which every vector unit shares.

#![cfg(feature = "simd")]
#![allow(unsafe_code)]
#![allow(dead_code, reason = "a target may have no vector unit")]

use core::hint::select_unpredictable;

use crate::lz::commands::{
    FIRST_DISTANCES, Input, LONG_MATCH, LONG_REPEAT, MATCH, MAX_LITERALS, MIN_MATCH, PADDING,
    Progress, REPEAT, RESET,
};
use crate::lz::wide::{NARROW, WIDE, copy, copy_match, should_widen};
use crate::simd::cold_path;

/// The most distances that are read at a time.
pub(crate) const BATCH: usize = 512;
const MOST_LITERALS: u8 = REPEAT - 1;

/// What the common path needs to know of a command.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Command {
    /// The least distance with which one move does the job; `u32::MAX` if none does.
    least_distance: u32,
    len: u8,
    literals: u8,
    /// 1 if it brings a new distance.
    step: u8,
}

/// Every command, for moves of `width` bytes.
const fn describe_commands(width: usize) -> [Command; 256] {
    let mut table = [Command { least_distance: u32::MAX, len: 0, literals: 0, step: 0 }; 256];
    let mut n = 0;
    while n < width {
        table[n] = Command { least_distance: 0, len: n as u8 + 1, literals: n as u8 + 1, step: 0 };
        let len = n + MIN_MATCH;
        let matched = Command { least_distance: len as u32, len: len as u8, literals: 0, step: 0 };
        if n < LONG_REPEAT as usize {
            table[REPEAT as usize + n] = matched;
        }
        if len <= width {
            table[MATCH as usize + n] = Command { step: 1, ..matched };
        }
        n += 1;
    }
    table
}

static NARROW_COMMANDS: [Command; 256] = describe_commands(NARROW);
static WIDE_COMMANDS: [Command; 256] = describe_commands(WIDE);

/// Runs commands while they are valid and far from any end.
///
/// `read_distances(off, out)` takes up to `BATCH` distances and returns their count. It may scribble
/// on 8 places after them. The result is how many of them no command used.
#[inline(always)]
pub(crate) fn run_commands(
    progress: &mut Progress,
    inputs: &mut [Input<'_>; 4],
    out: &mut [u8],
    read_distances: impl Fn(&mut Input<'_>, &mut [u32]) -> usize,
) -> usize {
    let [.., cmd] = &inputs;
    if should_widen(cmd.rest(), |byte| WIDE_COMMANDS[usize::from(byte)].len.into()) {
        run::<WIDE>(&WIDE_COMMANDS, progress, inputs, out, read_distances)
    } else {
        run::<NARROW>(&NARROW_COMMANDS, progress, inputs, out, read_distances)
    }
}

/// [`run_commands`], where the distances are LEBs.
///
/// `read_numbers(padded, len, out)` decodes the LEBs that fill `padded[..len]` and returns their
/// count. It may scribble on 8 places after them, and give any value of 2^28 or more for a LEB of
/// more than four bytes.
#[inline(always)]
pub(super) fn run_with_lebs(
    progress: &mut Progress,
    inputs: &mut [Input<'_>; 4],
    out: &mut [u8],
    read_numbers: impl Fn(&[u8], usize, &mut [u32]) -> usize,
) {
    let mut unused = run_commands(
        progress,
        inputs,
        out,
        #[inline(always)]
        |off, distances| {
            let bytes = &off.padded[off.used..];
            let whole = bytes[..BATCH.min(off.len - off.used)].iter().rposition(|&b| b < 0x80);
            let Some(end) = whole else { return 0 };
            off.used += end + 1;
            read_numbers(bytes, end + 1, distances)
        },
    );
    let [_, off, ..] = inputs;
    while unused > 0 {
        off.used -= 1;
        unused -= usize::from(off.used == 0 || off.padded[off.used - 1] < 0x80);
    }
}

#[inline(always)]
fn run<const WIDTH: usize>(
    table: &[Command; 256],
    progress: &mut Progress,
    [lit, off, len, cmd]: &mut [Input<'_>; 4],
    out: &mut [u8],
    read_distances: impl Fn(&mut Input<'_>, &mut [u32]) -> usize,
) -> usize {
    let Some(limit) = out.len().checked_sub(MAX_LITERALS) else { return 0 };
    assert!(lit.used <= lit.len && lit.len + PADDING <= lit.padded.len());
    const { assert!(PADDING >= MAX_LITERALS && MAX_LITERALS >= WIDE) };

    // The four remembered distances, oldest first, then those that later commands will bring, then 0.
    // With all in one row, literals, a new distance and the latest one again each find theirs at a
    // cursor that moves by 0 or 1, so the common commands need no branch to tell them apart.
    let mut distances = [0; 4 + BATCH + 16];
    distances[..4].copy_from_slice(&progress.distances);
    distances[..4].reverse();
    let (mut latest, mut last) = (3, 3);

    let (base, mut at) = (out.as_mut_ptr(), progress.produced);
    let mut literal = lit.padded[lit.used..].as_ptr();
    let literals_end = lit.padded[lit.len..].as_ptr();
    let mut rest = cmd.rest();

    while let [byte, tail @ ..] = rest
        && at <= limit
    {
        let command = &table[usize::from(*byte)];
        let next = latest + usize::from(command.step);
        // SAFETY: `latest` never passes `last`, since the 0 after that fails the check below.
        let distance = unsafe { *distances.get_unchecked(next) };
        let next_literal = literal.wrapping_add(command.literals.into());
        if distance >= command.least_distance
            && distance as usize <= at
            && next_literal <= literals_end
        {
            // SAFETY: `distance <= at` keeps a match in the block, `next_literal <= literals_end` keeps
            // literals before their padding, and `at <= limit` leaves room for the move.
            unsafe {
                let earlier = base.add(at - distance as usize).cast_const();
                copy::<WIDTH>(
                    select_unpredictable(command.literals != 0, literal, earlier),
                    base.add(at),
                );
            }
            (at, literal, latest, rest) = (at + usize::from(command.len), next_literal, next, tail);
            continue;
        }

        cold_path();
        let byte = *byte;
        if byte < REPEAT {
            // Packed DNA and incompressible data are rows of the longest literal command.
            let room = (literals_end.addr() - literal.addr()).min(out.len() - at);
            let rows = rest[..rest.len().min(room / MAX_LITERALS)].as_chunks::<8>().0.iter();
            let row = 8 * rows.take_while(|&&row| row == [MOST_LITERALS; 8]).count();
            let count = (usize::from(byte) + 1) * row.max(1);
            if count > room {
                break;
            }
            for i in (0..count).step_by(MAX_LITERALS) {
                // SAFETY: `count <= room` keeps a row in both buffers. The one move of a lone command
                // ends in the literals' padding, and `at <= limit` leaves room for it.
                unsafe { copy::<MAX_LITERALS>(literal.add(i), base.add(at + i)) };
            }
            (at, literal, rest) = (at + count, literal.wrapping_add(count), &rest[row.max(1)..]);
            continue;
        }
        if byte == RESET {
            distances[latest - 3..=latest].copy_from_slice(&FIRST_DISTANCES);
            distances[latest - 3..=latest].reverse();
            rest = tail;
            continue;
        }
        if byte >= MATCH && latest == last {
            distances.copy_within(latest - 3..=latest, 0);
            (latest, last) = (3, 3 + read_distances(off, &mut distances[4..]));
            distances[last + 1] = 0;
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
        if distance == 0 || distance as usize > at || length > out.len() - WIDE - at {
            len.used = len_used;
            break;
        }
        // SAFETY: the test above holds `distance` to `1..=at`, and leaves `WIDE` bytes after the match.
        unsafe { copy_match(base.add(at), distance as usize, length) };
        if place < latest {
            for i in latest - 3..latest {
                distances[i] = distances[i + usize::from(i >= place)];
            }
            distances[latest] = distance;
        }
        (at, latest, rest) = (at + length, latest.max(place), tail);
    }

    progress.produced = at;
    progress.distances = [0, 1, 2, 3].map(|age| distances[latest - age]);
    lit.used = literal.addr() - lit.padded.as_ptr().addr();
    cmd.used = cmd.len - rest.len();
    last - latest
}
