//! The tokens of version 3, and what they cost.

use apexz_core::low_level::bytes::put;
use apexz_core::low_level::lossless::fast::{ESCAPE, HEAD_LEN, LONG_MATCH, MIN_DISTANCE, PADDING};

use super::{Flattener, Match, Writer, push_literals};
use crate::lz::prices::{BIT, Prices};

const BYTE: u32 = 8 * BIT;

/// Where the parts that follow the tokens wait for the last of them.
#[derive(Default)]
pub(crate) struct TokenBuffers {
    extensions: Vec<u8>,
    literals: Vec<u8>,
}

/// Appends a block as it is stored.
pub(crate) struct Tokens<'a> {
    block: &'a [u8],
    min_match: usize,
    out: &'a mut Vec<u8>,
    /// Where the block starts in `out`.
    start: usize,
    buffers: &'a mut TokenBuffers,
    flattener: Option<&'a mut Flattener>,
    anchor: usize,
    /// How many tokens have needed an extension for their literals.
    long_runs: usize,
}

impl<'a> Tokens<'a> {
    pub(crate) fn new(
        block: &'a [u8],
        min_match: usize,
        out: &'a mut Vec<u8>,
        buffers: &'a mut TokenBuffers,
        flattener: Option<&'a mut Flattener>,
    ) -> Self {
        let start = out.len();
        out.extend_from_slice(&[0; HEAD_LEN]);
        buffers.extensions.clear();
        buffers.literals.clear();
        Self { block, min_match, out, start, buffers, flattener, anchor: 0, long_runs: 0 }
    }

    /// Writes the head, and all that follows the tokens.
    pub(crate) fn finish(self) {
        let TokenBuffers { extensions, literals } = self.buffers;
        let (tail, stored) = (&self.block[self.anchor..], &mut self.out[self.start..]);
        let head = [(stored.len() - HEAD_LEN) / 4, extensions.len(), tail.len()];
        for (i, field) in head.into_iter().enumerate() {
            put(stored, 4 * i, (field as u32).to_le_bytes());
        }
        for part in [extensions, literals, tail, &[0; PADDING]] {
            self.out.extend_from_slice(part);
        }
    }

    /// The six bits for `value`: its excess over `least`, or an escape and its excess over `base`.
    #[inline(always)]
    fn field(&mut self, value: usize, least: usize, base: usize) -> u32 {
        if value - least < ESCAPE {
            return (value - least) as u32;
        }
        let (extensions, mut rest) = (&mut self.buffers.extensions, value - base);
        while rest >= 255 {
            extensions.push(u8::MAX);
            rest -= 255;
        }
        extensions.push(rest as u8);
        ESCAPE as u32
    }
}

impl Writer for Tokens<'_> {
    const MIN_DISTANCE: usize = MIN_DISTANCE;
    const HAS_REPEATS: bool = false;

    #[inline(always)]
    fn anchor(&self) -> usize {
        self.anchor
    }

    #[inline(always)]
    fn repeats(&self) -> [u32; 4] {
        [0; 4]
    }

    #[inline(always)]
    fn push(&mut self, found: Match) {
        let count = found.at - self.anchor;
        self.long_runs += usize::from(count >= ESCAPE);
        push_literals(&mut self.buffers.literals, &self.block[self.anchor..], count);
        let distance = match &mut self.flattener {
            Some(flattener) => flattener.distance(found, self.anchor == 0),
            None => found.distance,
        };
        let token = self.field(count, 0, ESCAPE)
            | self.field(found.len, self.min_match, LONG_MATCH) << 6
            | ((distance - MIN_DISTANCE) as u32) << 12;
        self.out.extend_from_slice(&token.to_le_bytes());
        self.anchor = found.end();
    }

    fn reprice(&mut self, prices: &mut Prices) {
        let time = prices.time;
        prices.literal = [BYTE; 256];
        for (count, price) in prices.run.iter_mut().enumerate() {
            *price =
                BYTE * u32::from(count >= ESCAPE) + time.of_command(count, false) - time.command;
        }
        let tokens = (self.out.len() - self.start) / 4;
        prices.first_run = (prices.run[ESCAPE] as usize * self.long_runs / tokens) as u32;
        for (len, price) in prices.length[0].iter_mut().enumerate() {
            let bytes = 4 + u32::from(len >= self.min_match + ESCAPE);
            *price = bytes * BYTE + time.of_command(len, false);
        }
    }
}
