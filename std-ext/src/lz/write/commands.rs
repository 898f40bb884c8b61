//! The commands of version 2, and what they cost.

use apexz_core::low_level::commands::{
    FIRST_DISTANCES, LONG_MATCH, LONG_REPEAT, MATCH, MAX_LITERALS, MIN_MATCH, REPEAT,
};
use apexz_core::low_level::lossless::stream::{CMD, LEN, LIT, OFF};

use super::{Flattener, Match, Writer, push_first, push_literals};
use crate::entropy::push_leb;
use crate::lz::prices::{BIT, Prices, Statistics};

/// Appends a block's slices to the four streams.
pub(crate) struct Commands<'a> {
    block: &'a [u8],
    streams: &'a mut [Vec<u8>; 4],
    flattener: Option<&'a mut Flattener>,
    anchor: usize,
    repeats: [u32; 4],
    /// How much of each stream is from other blocks or has been counted.
    counted: [usize; 4],
    statistics: Option<[Statistics; 4]>,
}

impl<'a> Commands<'a> {
    pub(crate) fn new(
        block: &'a [u8],
        streams: &'a mut [Vec<u8>; 4],
        flattener: Option<&'a mut Flattener>,
    ) -> Self {
        let counted = streams.each_ref().map(Vec::len);
        let repeats = FIRST_DISTANCES;
        Self { block, streams, flattener, anchor: 0, repeats, counted, statistics: None }
    }

    /// Writes the literals after the last match.
    pub(crate) fn finish(mut self) {
        self.literals(self.block.len() - self.anchor);
    }

    #[inline(always)]
    fn literals(&mut self, mut count: usize) {
        push_literals(&mut self.streams[LIT], &self.block[self.anchor..], count);
        let cmd = &mut self.streams[CMD];
        if count > MAX_LITERALS {
            let full = (count - 1) / MAX_LITERALS;
            cmd.resize(cmd.len() + full, (MAX_LITERALS - 1) as u8);
            count -= full * MAX_LITERALS;
        }
        push_first(cmd, &[(count as u8).wrapping_sub(1)], usize::from(count > 0));
    }

    /// Guesses at the streams of a block of which nothing is written yet.
    fn first_statistics(&self) -> [Statistics; 4] {
        let mut statistics = [Statistics::guess(|_| 1); 4];
        // A small sample: the commonest bytes tend to end up in matches and not among the literals.
        statistics[LIT].learn(&self.block[..self.block.len().min(32)]);
        statistics[OFF] = Statistics::guess(|byte| if byte < 16 { 8 } else { 2 });
        statistics[LEN] = Statistics::guess(|byte| if byte < 128 { 2 } else { 1 });
        statistics[CMD] = Statistics::guess(|byte| match byte {
            ..REPEAT => 1 + 64 / (u32::from(byte) + 1),
            REPEAT..MATCH => {
                1 + 8 / (u32::from(byte - REPEAT) / 16 + 1) / (u32::from(byte % 16) / 4 + 1)
            }
            LONG_MATCH => 8,
            _ => 1 + 128 / (u32::from(byte - MATCH) + 2),
        });
        statistics
    }
}

/// The command for a match of `len` bytes with remembered distance number `repeat` or a new one,
/// and the number that goes with it in the `len` stream.
#[inline(always)]
fn command(repeat: Option<usize>, len: usize) -> (u8, Option<u32>) {
    let extra = (len - MIN_MATCH) as u32;
    match repeat {
        Some(i) => {
            let short = extra.min(LONG_REPEAT.into()) as u8;
            (REPEAT + 16 * i as u8 + short, extra.checked_sub(LONG_REPEAT.into()))
        }
        None if extra < u32::from(LONG_MATCH - MATCH) => (MATCH + extra as u8, None),
        None => (LONG_MATCH, Some(extra)),
    }
}

/// The remembered distances after a match at `distance`, and which of them it repeats.
#[inline(always)]
pub(crate) fn remember(repeats: [u32; 4], distance: u32) -> ([u32; 4], Option<usize>) {
    let [a, b, c, d] = repeats;
    if !((distance == a) | (distance == b) | (distance == c) | (distance == d)) {
        ([distance, a, b, c], None)
    } else if distance == a {
        (repeats, Some(0))
    } else if distance == b {
        ([b, a, c, d], Some(1))
    } else if distance == c {
        ([c, a, b, d], Some(2))
    } else {
        ([d, a, b, c], Some(3))
    }
}

/// Appends `distance`, which is under 2^28, as a LEB, with no branch on its length.
#[inline(always)]
fn push_distance(out: &mut Vec<u8>, distance: u32) {
    let more = (distance | 1).ilog2() / 7;
    let digits = (0..4).fold(0, |digits, i| digits | (distance & 0x7F << (7 * i)) << i);
    let flags = 0x0080_8080 >> (24 - 8 * more);
    push_first(out, &(digits | flags).to_le_bytes(), more as usize + 1);
}

impl Writer for Commands<'_> {
    const MIN_DISTANCE: usize = 1;
    const HAS_REPEATS: bool = true;

    #[inline(always)]
    fn anchor(&self) -> usize {
        self.anchor
    }

    #[inline(always)]
    fn repeats(&self) -> [u32; 4] {
        self.repeats
    }

    #[inline(always)]
    fn push(&mut self, found: Match) {
        self.literals(found.at - self.anchor);
        let distance = match &mut self.flattener {
            Some(flattener) => flattener.distance(found, self.anchor == 0),
            None => found.distance,
        } as u32;
        let repeat;
        (self.repeats, repeat) = remember(self.repeats, distance);
        if repeat.is_none() {
            push_distance(&mut self.streams[OFF], distance);
        }
        let (byte, number) = command(repeat, found.len);
        self.streams[CMD].push(byte);
        if let Some(number) = number {
            push_leb(&mut self.streams[LEN], number);
        }
        self.anchor = found.end();
    }

    fn reprice(&mut self, prices: &mut Prices) {
        let mut statistics = self.statistics.unwrap_or_else(|| self.first_statistics());
        for ((statistics, stream), counted) in
            statistics.iter_mut().zip(&*self.streams).zip(&mut self.counted)
        {
            statistics.learn(&stream[std::mem::replace(counted, stream.len())..]);
        }
        self.statistics = Some(statistics);
        let [lit, off, len, cmd] = &statistics;
        let time = prices.time;
        let (commands, lengths) = (cmd.prices(), len.prices());

        prices.literal = lit.prices();
        prices.first_run = cmd.mean(0..usize::from(REPEAT)) + time.command;
        for (count, price) in prices.run.iter_mut().enumerate().skip(1) {
            *price = commands[count - 1] + time.of_command(count, false);
        }
        let rows = [None, Some(0), Some(1), Some(2), Some(3)].into_iter();
        for (repeat, row) in rows.zip(&mut prices.length) {
            for (length, price) in row.iter_mut().enumerate().skip(MIN_MATCH) {
                let (byte, number) = command(repeat, length);
                let number = number.map(|n| if n < 0x80 { lengths[n as usize] } else { 14 * BIT });
                let is_odd = number.is_some() || repeat > Some(0);
                *price = commands[usize::from(byte)]
                    + number.unwrap_or(0)
                    + time.of_command(length, is_odd);
            }
        }
        let more = off.mean(0x80..0x100);
        let last: [u32; 7] = std::array::from_fn(|bit| off.mean(1 << bit..2 << bit));
        for (bit, price) in prices.distance.iter_mut().enumerate() {
            *price = (bit / 7) as u32 * more + last[bit % 7];
        }
    }
}
