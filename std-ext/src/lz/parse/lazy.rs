//! The parser for data with long matches: two hash tables, and a look one byte ahead.
//!
//! Unlike the priced parsers it never visits the inside of a match, so it gets faster as they grow.

use std::hint::select_unpredictable;

use super::greedy::MAX_STRIDE;
use super::search::{ParseBlock, Search};
use super::table::Table;
use super::text::Text;
use crate::lz::simd::Unit;
use crate::lz::write::{Match, Writer};

/// About the bits that a matched byte saves.
const BYTE: i32 = 4;
/// What a match must gain besides, to be worth the literal that it starts after.
const DELAY: i32 = 3;

pub(super) struct Lazy;

impl ParseBlock for Lazy {
    #[inline(always)]
    fn parse<U: Unit, W: Writer>(
        text: Text<'_, U>,
        search: &Search,
        slots: &mut [u32],
        writer: &mut W,
    ) {
        let (len, end) = (text.bytes.len(), text.search_end().saturating_sub(1));
        let (first, second) = slots.split_at_mut(search.tables[0].slots(len));
        let mut short = Table::new(search.tables[0], len, first);
        let mut long = Table::new(search.tables[1], len, second);
        let mut at = W::MIN_DISTANCE;
        while at < end {
            let (window, repeats) = (text.window(at), writer.repeats());
            let candidates = [short.exchange(window, at), long.exchange(window, at)];
            let mut best = Best { found: Match::default(), gain: 0, min_len: search.min_len };
            best.offer::<U, W>(text, at, repeats[0], true);
            if best.gain > 0 || candidates[0].min(candidates[1]) as usize <= at {
                for distance in candidates {
                    best.offer::<U, W>(text, at, distance, false);
                }
            }
            if best.gain == 0 {
                at += MAX_STRIDE.min(1 + ((at - writer.anchor()) >> search.skip_shift));
                continue;
            }
            for &distance in &repeats[1..] {
                best.offer::<U, W>(text, at, distance, true);
            }
            best.gain += DELAY;
            let window = text.window(at + 1);
            best.offer::<U, W>(text, at + 1, repeats[0], true);
            best.offer::<U, W>(text, at + 1, short.exchange(window, at + 1), false);
            best.offer::<U, W>(text, at + 1, long.exchange(window, at + 1), false);

            let found = text.grown_back(best.found, writer.anchor());
            writer.push(found);
            if found.end() < end {
                for at in [at + 2, found.end() - 2, found.end() - 1] {
                    short.insert(text.window(at), at);
                    long.insert(text.window(at), at);
                }
            }
            at = found.end();
        }
    }
}

/// The match that saves the most bits so far.
struct Best {
    found: Match,
    gain: i32,
    min_len: usize,
}

impl Best {
    /// Tries `distance` at `at`. One that reaches too far stands for the start of the block.
    #[inline(always)]
    fn offer<U: Unit, W: Writer>(
        &mut self,
        text: Text<'_, U>,
        at: usize,
        distance: u32,
        is_repeat: bool,
    ) {
        let found = text.match_at(at, at.min(distance as usize));
        let price = if is_repeat { 0 } else { (found.distance | 1).ilog2() as i32 };
        let gain = BYTE * found.len as i32 - price;
        let is_better =
            (gain > self.gain) & (found.len >= self.min_len) & (found.distance >= W::MIN_DISTANCE);
        self.found = select_unpredictable(is_better, found, self.found);
        self.gain = select_unpredictable(is_better, gain, self.gain);
    }
}
