//! The quickest parser: one hash table, and little looking ahead.

use super::search::{ParseBlock, Search, Strategy};
use super::table::Table;
use super::text::Text;
use crate::lz::simd::{Unit, WIDTH};
use crate::lz::write::Writer;

/// The stride over unmatched bytes grows no further, so that a match after them is still found.
pub(super) const MAX_STRIDE: usize = 63;

pub(super) struct Greedy;

impl ParseBlock for Greedy {
    #[inline(always)]
    fn parse<U: Unit, W: Writer>(
        text: Text<'_, U>,
        search: &Search,
        slots: &mut [u32],
        writer: &mut W,
    ) {
        let mut table = Table::new(search.tables[0], text.bytes.len(), slots);
        let (mut at, end) = (W::MIN_DISTANCE, text.search_end());
        let is_sparse = search.strategy == Strategy::Sparse;
        while at < end {
            let doublings = (at - writer.anchor()) >> search.skip_shift;
            let stride = MAX_STRIDE.min(1 + doublings);
            let stop = end.min(at + (1 << search.skip_shift.min(12)));
            let hit = if is_sparse {
                probe_peaks(table.reborrow(), text, &mut at, stop, stride)
            } else {
                probe(table.reborrow(), text, &mut at, stop, stride)
            };
            let Some(mut distance) = hit else { continue };
            if distance < W::MIN_DISTANCE {
                // A short pattern also repeats at each multiple of its length.
                distance = W::MIN_DISTANCE.next_multiple_of(distance).min(at);
            }
            let mut found = text.match_at(at, distance);
            if !is_sparse && at + 1 < end {
                // One byte on, a longer match may start.
                let distance = table.exchange(text.window(at + 1), at + 1) as usize;
                if (W::MIN_DISTANCE..=at).contains(&distance) {
                    let next = text.match_at(at + 1, distance);
                    found = if next.len > found.len { next } else { found };
                }
            }
            let is_empty = found.len < 2;
            // Growing a match that is too far would scan all the bytes that repeat, time and again.
            if !is_empty {
                found = text.grown_back(found, writer.anchor());
            }
            if is_empty || found.len < search.min_len {
                // Past what has just entered the table, which would otherwise find itself.
                at += 2;
                continue;
            }
            writer.push(found);
            if !is_sparse && found.end() < end {
                for at in [found.end() - 2, found.end() - 1] {
                    table.insert(text.window(at), at);
                }
            }
            at = found.end();
        }
    }
}

/// Steps `at` towards `stop` until the table has a candidate, and returns its distance.
#[inline(always)]
fn probe<U: Unit>(
    mut table: Table<'_>,
    text: Text<'_, U>,
    at: &mut usize,
    stop: usize,
    stride: usize,
) -> Option<usize> {
    while *at < stop {
        let distance = table.exchange(text.window(*at), *at) as usize;
        if distance <= *at {
            return Some(distance);
        }
        *at += stride;
    }
    None
}

/// Like [`probe`], but it tries only the positions where the bytes rise to a peak: under a third.
/// Both copies of a long match have the same peaks, which a fixed stride could not promise.
#[inline(always)]
fn probe_peaks<U: Unit>(
    mut table: Table<'_>,
    text: Text<'_, U>,
    at: &mut usize,
    stop: usize,
    stride: usize,
) -> Option<usize> {
    while *at < stop {
        if *at + 2 * WIDTH >= text.search_end() {
            return probe(table, text, at, stop, 1);
        }
        let mut rises = 0;
        for half in [0, WIDTH] {
            let below = text.unit.below(text.window(*at + half), text.window(*at + half + 1));
            rises |= u64::from(below) << half;
        }
        // A run of one byte has no peak, so the first position always counts.
        let mut peaks = rises & !(rises >> 1) | 1;
        while peaks != 0 {
            let peak = *at + peaks.trailing_zeros() as usize;
            let distance = table.exchange(text.window(peak), peak) as usize;
            if distance <= peak {
                *at = peak;
                return Some(distance);
            }
            peaks &= peaks - 1;
        }
        *at += 2 * WIDTH * stride;
    }
    None
}
