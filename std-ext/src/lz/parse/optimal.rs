//! The thorough priced parser: the cheapest path through every length of every candidate.
//!
//! Each position keeps two ways to reach it, by a match and by a literal, each with its remembered
//! distances. So repeats and the lengths of literal runs get their true prices.

use apexz_core::low_level::commands::MAX_LITERALS;

use super::match_finder::{MatchFinder, STRETCH};
use super::pricing::Pricing;
use super::search::{ParseBlock, Search};
use super::text::Text;
use crate::interrupt;
use crate::lz::prices::{BIT, PRICED_LEN, Prices};
use crate::lz::simd::Unit;
use crate::lz::write::{Match, Writer, remember};

/// A path is cut after this many positions, or earlier where no match spans the cut.
const HORIZON: usize = 4096;
/// How many positions early the bytes of a candidate are asked for.
const PREFETCH_LEAD: usize = 4;
const NEVER: u32 = 1 << 30;

/// The cheapest known way to end a match at some position.
#[derive(Clone, Copy)]
struct Arrival {
    cost: u32,
    len: u32,
    distance: u32,
}

/// A way to be at a position, from which a match can start.
#[derive(Clone, Copy, Default)]
struct State {
    cost: u32,
    /// The literals since the last match.
    run: u32,
    repeats: [u32; 4],
}

pub(super) struct Optimal;

struct Planner<'a> {
    finder: MatchFinder<'a>,
    /// The positions that the match finder has distances for.
    searched: std::ops::Range<usize>,
    arrivals: Vec<Arrival>,
    states: Vec<State>,
    path: Vec<Match>,
}

/// What one more literal adds to the price of a run of `run`.
#[inline(always)]
fn run_step<W: Writer>(prices: &Prices, run: u32) -> u32 {
    let run = run as usize;
    let run = if W::HAS_REPEATS { run % MAX_LITERALS } else { run.min(MAX_LITERALS - 1) };
    prices.run[run + 1].wrapping_sub(prices.run[run])
}

impl ParseBlock for Optimal {
    #[inline(always)]
    fn parse<U: Unit, W: Writer>(
        text: Text<'_, U>,
        search: &Search,
        slots: &mut [u32],
        writer: &mut W,
    ) {
        let mut planner = Planner {
            finder: MatchFinder::new(&search.tables, text.bytes.len(), slots),
            searched: W::MIN_DISTANCE..W::MIN_DISTANCE,
            arrivals: Vec::new(),
            states: vec![State::default(); HORIZON.min(text.bytes.len()) + 1],
            path: Vec::new(),
        };
        let mut pricing = Pricing::new(search, writer);
        let mut start = W::MIN_DISTANCE;
        while start < text.search_end() && interrupt::check().is_ok() {
            let end = planner.plan(text, start, search, &pricing.prices, writer);
            while let Some(found) = planner.path.pop() {
                writer.push(found);
            }
            pricing.advance(end - start, writer);
            start = end;
        }
    }
}

impl Planner<'_> {
    /// Finds the cheapest path from `start`, leaves it reversed in `path`, and returns its end.
    #[inline(always)]
    fn plan<U: Unit, W: Writer>(
        &mut self,
        text: Text<'_, U>,
        start: usize,
        search: &Search,
        prices: &Prices,
        writer: &W,
    ) -> usize {
        let unreached = Arrival { cost: NEVER, len: 0, distance: 0 };
        self.arrivals.clear();
        self.arrivals.resize(PRICED_LEN + 1, unreached);
        let run = (start - writer.anchor()) as u32;
        let mut state = State { cost: 1 << 16, run, repeats: writer.repeats() };
        // The cheapest way to go on with a literal, which need not be the cheapest way here.
        let mut literal = state;
        let (mut i, mut reach) = (0, 0);
        let long = loop {
            let at = start + i;
            self.states[i] = state;
            if at == text.bytes.len() || i == HORIZON || i >= HORIZON / 2 && i >= reach {
                break None;
            }
            if at < text.search_end() {
                while at >= self.searched.end {
                    self.searched =
                        self.searched.end..text.search_end().min(self.searched.end + STRETCH);
                    self.finder.search(text, self.searched.clone(), W::MIN_DISTANCE);
                }
                let longest = self.offer_matches::<U, W>(text, at, i, state, search, prices);
                if longest.len > PRICED_LEN.max(search.min_len - 1) {
                    break Some(longest);
                }
                reach = reach.max(i + longest.len);
            }

            let step = run_step::<W>(prices, literal.run);
            let cost =
                literal.cost.wrapping_add(step) + prices.literal[usize::from(text.bytes[at])];
            literal = State { cost, run: literal.run + 1, ..literal };
            (state, i) = (literal, i + 1);
            self.arrivals.push(unreached);
            let arrival = self.arrivals[i];
            if arrival.cost <= literal.cost {
                let before = self.states[i - arrival.len as usize].repeats;
                state = State {
                    cost: arrival.cost,
                    run: 0,
                    repeats: remember(before, arrival.distance).0,
                };
                // The open run has paid what a new one may yet have to.
                let paid = prices.first_run.min(prices.run[MAX_LITERALS.min(literal.run as usize)]);
                if state.cost + paid <= literal.cost + BIT {
                    literal = state;
                }
            }
        };

        let end = long.map_or(start + i, Match::end);
        self.path.extend(long);
        while let Some(matched @ 1..) = i.checked_sub(self.states[i].run as usize) {
            let Arrival { len, distance, .. } = self.arrivals[matched];
            i = matched - len as usize;
            self.path.push(Match { at: start + i, len: len as usize, distance: distance as usize });
        }
        end
    }

    /// Prices every match at `at`, which is number `i` of the path, and returns the longest.
    #[inline(always)]
    fn offer_matches<U: Unit, W: Writer>(
        &mut self,
        text: Text<'_, U>,
        at: usize,
        i: usize,
        state: State,
        search: &Search,
        prices: &Prices,
    ) -> Match {
        let arrivals = &mut self.arrivals[i..=i + PRICED_LEN];
        let mut longest = Match { at, len: search.min_len - 1, distance: 0 };
        let mut offer = |Match { len, distance, .. },
                         price: u32,
                         lengths: &[u32; PRICED_LEN + 1],
                         is_new: bool| {
            let least = if is_new { longest.len + 1 } else { search.min_len };
            if len < least {
                return;
            }
            for len in least..len.min(PRICED_LEN) + 1 {
                let cost = state.cost + price + lengths[len];
                if cost < arrivals[len].cost {
                    arrivals[len] = Arrival { cost, len: len as u32, distance: distance as u32 };
                }
            }
            if len > longest.len {
                longest = Match { at, len, distance };
            }
        };
        if W::HAS_REPEATS {
            for (&distance, lengths) in state.repeats.iter().zip(&prices.length[1..]) {
                if distance as usize <= at {
                    offer(text.match_at(at, distance as usize), 0, lengths, false);
                }
            }
        }
        let (place, mut last) = (at - self.searched.start, 0);
        for distances in &self.finder.distances {
            if let Some(&soon) = distances.get(place + PREFETCH_LEAD) {
                text.unit.prefetch(text.bytes, (at + PREFETCH_LEAD).wrapping_sub(soon as usize));
            }
            let distance = distances[place];
            if distance != std::mem::replace(&mut last, distance) {
                let price = prices.of_distance(distance);
                offer(text.match_at(at, distance as usize), price, &prices.length[0], true);
            }
        }
        if longest.distance == 0 { Match::default() } else { longest }
    }
}
