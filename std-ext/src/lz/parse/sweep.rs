//! The quick priced parser: one sweep from the end of a stretch to its start, with no branches.
//!
//! Going backwards, the cheapest path on from every later position is known, so each candidate is
//! priced with one look-up. The sweep sees only whole matches of up to a vector's length and no
//! remembered distances; the walk that then follows its choices makes up for most of that.

use std::ops::Range;

use super::match_finder::{Distances, MatchFinder, STRETCH};
use super::pricing::Pricing;
use super::search::{ParseBlock, Search};
use super::text::Text;
use crate::interrupt;
use crate::lz::prices::{BIT, Prices};
use crate::lz::simd::{Unit, WIDTH};
use crate::lz::write::{Match, Writer};

/// A path on is one word, so that one `min` picks it: from the top its cost, then the table of its
/// first match, then that match's place in the stretch.
type Path = u32;

const TABLE_SHIFT: u32 = STRETCH.ilog2();
const COST_SHIFT: u32 = TABLE_SHIFT + 2;
/// The table of a path that has no match.
const NO_TABLE: u32 = 3;
/// More than any stretch costs, and little enough to be added twice.
const NEVER: Path = 1 << 30;

/// After a match that ends this far past its stretch, the next stretch is only this long.
const SHORT_STRETCH: usize = 64;
/// The most stretches that are passed over in data that does not match.
const MAX_SKIPPED: usize = 15;
/// How many positions early the bytes of a candidate are asked for.
const PREFETCH_LEAD: usize = 24;

pub(super) struct Sweep;

/// The cheapest path on from each position of a stretch, for when a match has just ended there.
type Paths = [Path; STRETCH + WIDTH + 1];

/// [`Prices`], shifted to where a [`Path`] has its cost.
struct PathPrices {
    literal: [Path; 256],
    run: Path,
    length: [Path; WIDTH + 1],
    /// By the leading zeros of the distance.
    distance: [Path; 33],
}

impl PathPrices {
    fn new(prices: &Prices, search: &Search) -> Self {
        let length = |len: usize| match len {
            // It is longer than it looks, so it is priced as a common length and not as a rare one.
            WIDTH => prices.length[0][WIDTH - 12] << COST_SHIFT,
            _ if len < search.min_len => NEVER,
            _ => prices.length[0][len] << COST_SHIFT,
        };
        let distance = |zeros: usize| match 31usize.saturating_sub(zeros) {
            bit if 1 << bit > search.max_distance => NEVER,
            bit => prices.distance[bit] << COST_SHIFT,
        };
        Self {
            literal: prices.literal.map(|price| price << COST_SHIFT),
            run: prices.first_run << COST_SHIFT,
            length: std::array::from_fn(length),
            distance: std::array::from_fn(distance),
        }
    }
}

impl ParseBlock for Sweep {
    #[inline(always)]
    fn parse<U: Unit, W: Writer>(
        text: Text<'_, U>,
        search: &Search,
        slots: &mut [u32],
        writer: &mut W,
    ) {
        let mut finder = MatchFinder::new(&search.tables, text.bytes.len(), slots);
        let mut pricing = Pricing::new(search, writer);
        let mut prices = PathPrices::new(&pricing.prices, search);
        let mut paths: Paths = [0; _];
        let (mut start, mut span) = (W::MIN_DISTANCE, STRETCH);
        while start < text.search_end() {
            let stretch = start..text.search_end().min(start + span);
            finder.search(text, stretch.clone(), W::MIN_DISTANCE);
            match &*finder.distances {
                [a] => sweep(text, stretch.clone(), [a], &prices, &mut paths),
                [a, b] => sweep(text, stretch.clone(), [a, b], &prices, &mut paths),
                [a, b, c] => sweep(text, stretch.clone(), [a, b, c], &prices, &mut paths),
                _ => unreachable!("a sweep has one to three tables"),
            }
            walk(text, stretch.clone(), &finder.distances, &paths, search, writer);
            if pricing.advance(stretch.len(), writer) {
                prices = PathPrices::new(&pricing.prices, search);
                if interrupt::check().is_err() {
                    return;
                }
            }

            // Where matches are long or absent, most positions are never visited.
            let anchor = writer.anchor();
            (start, span) = if anchor > stretch.end + SHORT_STRETCH {
                (anchor - 8, SHORT_STRETCH)
            } else {
                let barren = stretch.end.saturating_sub(anchor) >> search.skip_shift;
                (stretch.end + barren.min(MAX_SKIPPED) * STRETCH, STRETCH.min(2 * span))
            };
        }
    }
}

/// Finds the cheapest path through `stretch` from each of its positions.
#[inline(always)]
fn sweep<U: Unit, const TABLES: usize>(
    text: Text<'_, U>,
    stretch: Range<usize>,
    tables: [&Distances; TABLES],
    prices: &PathPrices,
    paths: &mut Paths,
) {
    let count = stretch.len().min(STRETCH);
    // What a match covers past the end is worth a guess of two bits a byte.
    for (past, path) in paths[count..=count + WIDTH].iter_mut().enumerate() {
        *path = (2 * BIT * (WIDTH - past) as u32) << COST_SHIFT | NO_TABLE << TABLE_SHIFT;
    }
    // The cheapest path on from the next position when a run of literals is open.
    let mut in_run = paths[count];
    let bytes = &text.bytes[stretch.start..][..count + WIDTH - 1];
    for (i, window) in (0..count).zip(bytes.array_windows()).rev() {
        let at = stretch.start + i;
        let mut matched = Path::MAX;
        for (table, distances) in tables.iter().enumerate() {
            let soon = distances[i.wrapping_sub(PREFETCH_LEAD) % STRETCH] as usize;
            text.unit.prefetch(text.bytes, at.wrapping_sub(soon + PREFETCH_LEAD));
            let len = text.unit.common(text.window(at - distances[i] as usize), window).min(WIDTH);
            let price = prices.length[len] + prices.distance[distances[i].leading_zeros() as usize];
            let rest = paths[i + len] >> COST_SHIFT << COST_SHIFT;
            matched = matched.min(price + rest + ((table as u32) << TABLE_SHIFT) + i as u32);
        }
        let literal = in_run + prices.literal[usize::from(window[0])];
        (paths[i], in_run) = (matched.min(literal + prices.run), matched.min(literal));
    }
}

/// Writes the matches on the cheapest path through `stretch`.
#[inline(always)]
fn walk<U: Unit, W: Writer>(
    text: Text<'_, U>,
    stretch: Range<usize>,
    tables: &[Distances],
    paths: &Paths,
    search: &Search,
    writer: &mut W,
) {
    let mut next = writer.anchor().max(stretch.start);
    while next < stretch.end {
        let path = paths[next - stretch.start] as usize;
        let Some(distances) = tables.get(path >> TABLE_SHIFT & NO_TABLE as usize) else { return };
        let i = path % STRETCH;
        let mut found = text.match_at(stretch.start + i, distances[i] as usize);
        if found.len >= WIDTH && tables.len() > 1 {
            for distances in tables {
                let other = text.match_at(found.at, distances[i] as usize);
                if other.len > found.len {
                    found = other;
                }
            }
        }
        if W::HAS_REPEATS {
            found = as_repeat(text, found, writer.repeats());
        }
        next = if found.len >= search.min_len {
            writer.push(text.grown_back(found, writer.anchor()));
            found.end()
        } else {
            found.at + 1
        };
    }
}

/// `found`, or a match in its place that is as long and has a remembered distance.
#[inline(always)]
fn as_repeat<U: Unit>(text: Text<'_, U>, mut found: Match, repeats: [u32; 4]) -> Match {
    let at = found.at;
    let distances = repeats.map(|distance| at.min(distance as usize));
    let mut longest = 0;
    for distance in distances {
        longest = longest.max(text.unit.common(text.window(at - distance), text.window(at)));
    }
    if longest >= found.len.min(WIDTH) {
        for distance in distances.into_iter().rev() {
            let other = text.match_at(at, distance);
            if other.len >= found.len {
                found = other;
            }
        }
    }
    found
}
