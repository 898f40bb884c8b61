//! The commands that `.aet` version 2 and `.apz` share, and what they cost.

use std::marker::PhantomData;

use apexz_core::low_level::commands::{
    FIRST_DISTANCES, LONG_MATCH, LONG_REPEAT, MATCH, MAX_LITERALS, MIN_MATCH, REPEAT,
};
use apexz_core::low_level::lossless::stream::{CMD, LEN, LIT, OFF};

use super::distances::DistanceCode;
use super::{Flattener, Match, Writer, push_first, push_literals};
use crate::entropy::{count, push_leb};
use crate::lz::prices::{BIT, Prices, Statistics};

/// Appends a block's slices to the four streams.
pub(crate) struct Commands<'a, D> {
    distance_code: PhantomData<D>,
    block: &'a [u8],
    streams: &'a mut [Vec<u8>; 4],
    flattener: Option<&'a mut Flattener>,
    anchor: usize,
    repeats: [u32; 4],
    /// How much of each stream is from other blocks or has been counted.
    counted: [usize; 4],
    statistics: Option<[Statistics; 4]>,
}

impl<'a, D: DistanceCode> Commands<'a, D> {
    pub(crate) fn new(
        block: &'a [u8],
        streams: &'a mut [Vec<u8>; 4],
        flattener: Option<&'a mut Flattener>,
    ) -> Self {
        let counted = streams.each_ref().map(Vec::len);
        let repeats = FIRST_DISTANCES;
        Self {
            distance_code: PhantomData,
            block,
            streams,
            flattener,
            anchor: 0,
            repeats,
            counted,
            statistics: None,
        }
    }

    /// Writes the literals after the last match.
    pub(crate) fn finish(mut self) {
        self.literals(self.block.len() - self.anchor);
    }

    /// What is written so far.
    #[inline(always)]
    pub(crate) fn streams(&self) -> &[Vec<u8>; 4] {
        self.streams
    }

    /// Writes the next `count` bytes as literals, with no match after them.
    pub(crate) fn pass(&mut self, count: usize) {
        self.literals(count);
        self.anchor += count;
    }

    /// Empties the streams and forgets the remembered distances, for commands that parse alone.
    pub(crate) fn restart(&mut self) {
        self.learn();
        self.streams.iter_mut().for_each(Vec::clear);
        (self.counted, self.repeats) = ([0; 4], FIRST_DISTANCES);
    }

    /// Brings the statistics up to date, if a parser has asked for any.
    fn learn(&mut self) -> Option<&[Statistics; 4]> {
        let statistics = self.statistics.as_mut()?;
        for (which, stream) in self.streams.iter().enumerate() {
            let new = &stream[std::mem::replace(&mut self.counted[which], stream.len())..];
            if !new.is_empty() {
                statistics[which].learn(&if which == OFF { D::count(new) } else { count(new) });
            }
        }
        Some(statistics)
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
        statistics[LIT].learn(&count(&self.block[..self.block.len().min(32)]));
        statistics[OFF] = D::guess();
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

impl<D: DistanceCode> Writer for Commands<'_, D> {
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
            D::push(&mut self.streams[OFF], distance);
        }
        let (byte, number) = command(repeat, found.len);
        self.streams[CMD].push(byte);
        if let Some(number) = number {
            push_leb(&mut self.streams[LEN], number);
        }
        self.anchor = found.end();
    }

    fn reprice(&mut self, prices: &mut Prices) {
        self.statistics = self.statistics.or_else(|| Some(self.first_statistics()));
        let Some(statistics) = self.learn() else { return };
        let [lit, off, len, cmd] = statistics;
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
        prices.distance = D::prices(off);
    }
}
