//! The loop over the commands, which every vector unit shares.

#![cfg(feature = "simd")]
#![allow(unsafe_code)]
#![allow(dead_code, reason = "a target may have no vector unit")]

use core::hint::select_unpredictable;

use bytemuck::{Pod, cast};

use crate::entropy::leb;
use crate::lz::commands::{
    FIRST_DISTANCES, Input, LONG_MATCH, LONG_REPEAT, MATCH, MAX_LITERALS, MIN_MATCH, PADDING,
    Progress, REPEAT, RESET,
};
use crate::lz::wide::{NARROW, WIDE, copy, copy_match, should_widen};
use crate::simd::cold_path;

/// What follows a batch of distances: a vector of zeros, at which the loop stops.
pub(super) const END: [u32; 4] = [0; 4];
const MOST_LITERALS: u8 = REPEAT - 1;

/// Stands in an order for a byte of the next new distance.
const NEW: u8 = 0x80;

/// What the loop needs to know of a command.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Command {
    /// Where each byte of the four remembered distances comes from as it runs: a place among them, or
    /// `NEW`. Its own distance goes first.
    order: [u8; 16],
    /// The least distance with which one narrow move, or one wide move, does the job; `u32::MAX` if
    /// none does.
    least_distance: [u32; 2],
    /// Its length, without what it takes from `len`.
    len: u8,
    literals: u8,
    /// 1 if it brings a new distance.
    step: u8,
    /// Whether it takes from `len`.
    is_long: bool,
}

impl Command {
    /// A reset looks like a long match.
    const fn new(byte: u8) -> Self {
        const SHORTEST: u8 = MIN_MATCH as u8;
        let short = byte & LONG_REPEAT;
        let (replaced, len, is_long) = match byte {
            ..REPEAT => (0, byte + 1, false),
            REPEAT..MATCH => (byte >> 4 & 3, SHORTEST + short, short == LONG_REPEAT),
            MATCH..LONG_MATCH => (3, SHORTEST + (byte - MATCH), false),
            LONG_MATCH.. => (3, SHORTEST, true),
        };
        let (mut order, mut i) = ([0; 16], 0);
        while i < 16 {
            order[i as usize] = match i / 4 {
                0 if byte >= MATCH => NEW,
                0 => i + 4 * replaced,
                age if age <= replaced => i - 4,
                _ => i,
            };
            i += 1;
        }
        let literals = if byte < REPEAT { len } else { 0 };
        let least = if is_long { u32::MAX } else { (len - literals) as u32 };
        let least_distance = match len as usize {
            ..=NARROW => [least; 2],
            len if len <= WIDE => [u32::MAX, least],
            _ => [u32::MAX; 2],
        };
        Self { order, least_distance, len, literals, step: (byte >= MATCH) as u8, is_long }
    }
}

static COMMANDS: [Command; 256] = {
    let (mut table, mut byte) = ([Command::new(0); 256], 0);
    while byte < u8::MAX {
        byte += 1;
        table[byte as usize] = Command::new(byte);
    }
    table
};

/// What a unit's kernel works on.
pub(super) struct Job<'a, 'b> {
    pub(super) progress: &'a mut Progress,
    pub(super) inputs: &'a mut [Input<'b>; 4],
    pub(super) out: &'a mut [u8],
    /// The distances that later commands will bring, then `END`.
    pub(super) distances: &'a [u32],
    /// What [`are_wide`] says of the commands.
    pub(super) is_wide: bool,
}

/// Whether `WIDE` moves suit these commands.
pub(super) fn are_wide(commands: &[u8]) -> bool {
    should_widen(commands, |byte| COMMANDS[usize::from(byte)].len.into())
}

/// Runs commands while they are valid and far from any end, and returns how many distances they used.
///
/// `V` is a vector of 16 bytes. Byte `i` of `reorder(old, order, new)` is byte `order[i]` of `old`, or
/// byte `i` of `new` where the order is `NEW`.
///
/// Nothing here calls a function, which keeps the loop's variables in registers.
#[inline(always)]
pub(super) fn run_commands<V: Pod>(job: Job<'_, '_>, reorder: impl Fn(V, V, V) -> V) -> usize {
    if job.is_wide { run::<V, WIDE>(job, reorder) } else { run::<V, NARROW>(job, reorder) }
}

#[inline(always)]
fn run<V: Pod, const WIDTH: usize>(
    Job { progress, inputs: [lit, _, len, cmd], out, distances, .. }: Job<'_, '_>,
    reorder: impl Fn(V, V, V) -> V,
) -> usize {
    let Some(limit) = out.len().checked_sub(MAX_LITERALS) else { return 0 };
    assert!(lit.used <= lit.len && lit.len + PADDING <= lit.padded.len());
    const { assert!(PADDING >= MAX_LITERALS && MAX_LITERALS >= WIDE) };

    assert!(distances.ends_with(&END));
    let mut new = distances.as_ptr();
    let mut remembered: V = cast(progress.distances);
    let (base, mut at) = (out.as_mut_ptr(), progress.produced);
    let mut literal = lit.padded[lit.used..].as_ptr();
    let literals_end = lit.padded[lit.len..].as_ptr();
    let (mut rest, mut lengths) = (cmd.rest().iter(), len.rest());

    while at <= limit
        && let Some(&byte) = rest.as_slice().first()
    {
        // One shuffle brings any command's distance to the front, so the common commands need no branch
        // to tell them apart.
        let command = &COMMANDS[usize::from(byte)];
        // SAFETY: `new` never passes the start of `END`, since a 0 fails the checks below.
        let next = unsafe { new.cast::<V>().read_unaligned() };
        let reordered = reorder(remembered, cast(command.order), next);
        let distance = cast::<V, [u32; 4]>(reordered)[0] as usize;
        if distance >= command.least_distance[WIDTH / WIDE] as usize && distance <= at {
            let next_literal = literal.wrapping_add(command.literals.into());
            if next_literal > literals_end {
                break;
            }
            // SAFETY: `distance <= at` keeps a match in the block, `next_literal <= literals_end` keeps
            // literals before their padding, and `at <= limit` leaves room for the move.
            unsafe {
                let to = base.add(at);
                let earlier = to.sub(distance).cast_const();
                copy::<WIDTH>(select_unpredictable(byte < REPEAT, literal, earlier), to);
            }
            (at, literal) = (at + usize::from(command.len), next_literal);
            (remembered, new) = (reordered, new.wrapping_add(command.step.into()));
            rest.next();
            continue;
        }

        cold_path();
        if byte < REPEAT {
            // Packed DNA and incompressible data are rows of the longest literal command.
            let room = (literals_end.addr() - literal.addr()).min(out.len() - at);
            let bytes = rest.as_slice();
            let rows = bytes[..bytes.len().min(room / MAX_LITERALS)].as_chunks::<8>().0.iter();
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
            (at, literal, rest) =
                (at + count, literal.wrapping_add(count), bytes[row.max(1)..].iter());
            continue;
        }
        if byte == RESET {
            remembered = cast(FIRST_DISTANCES);
            rest.next();
            continue;
        }
        // Most lengths take one byte, and are much quicker to read without the loop.
        let (extra, taken) = match lengths {
            _ if !command.is_long => (0, 0),
            &[extra @ ..0x80, ..] => (extra.into(), 1),
            _ => leb::read(lengths, 5).unwrap_or((1 << 31, 0)),
        };
        let length = usize::from(command.len) + extra as usize;
        if distance == 0 || distance > at || length > out.len() - WIDE - at {
            break;
        }
        lengths = &lengths[taken..];
        // SAFETY: the test above holds `distance` to `1..=at`, and leaves `WIDE` bytes after the match.
        unsafe { copy_match(base.add(at), distance, length) };
        (at, remembered, new) = (at + length, reordered, new.wrapping_add(command.step.into()));
        rest.next();
    }

    (progress.produced, progress.distances) = (at, cast(remembered));
    lit.used = literal.addr() - lit.padded.as_ptr().addr();
    (len.used, cmd.used) = (len.len - lengths.len(), cmd.len - rest.len());
    (new.addr() - distances.as_ptr().addr()) / size_of::<u32>()
}
