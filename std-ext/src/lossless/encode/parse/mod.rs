//! The three parsers, which choose a block's matches. Each serves both versions of the format.

mod greedy;
mod ladder;
mod optimal;
mod sweep;
mod table;
mod text;

use greedy::Greedy;
use optimal::Optimal;
use sweep::Sweep;
pub(super) use table::Rung;
use text::Text;

use super::prices::{BIT, Prices, TimePrices};
use super::simd::{self, Job, Unit};
use super::write::Writer;
use crate::{Isa, Result, interrupt, memory};

/// Which parser runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Strategy {
    /// Has one rung.
    Greedy,
    /// The same at only some positions, which suits long matches.
    Sparse,
    /// Has up to three rungs.
    Sweep,
    Optimal,
}

/// How to look for matches.
#[derive(Clone, Debug)]
pub(super) struct Search {
    pub(super) strategy: Strategy,
    /// The hash tables, shortest string first.
    pub(super) rungs: Vec<Rung>,
    pub(super) min_len: usize,
    pub(super) max_distance: usize,
    /// After each 2 to this power unmatched bytes, the search gets sparser.
    pub(super) skip_shift: u32,
    pub(super) time: TimePrices,
    /// Whether literal bases and their line ends will be stored in two bits each.
    pub(super) is_packed: bool,
}

/// A match that is too short is measured anew at each of its positions, so the time for a byte grows
/// with the shortest match. One of this length is always taken.
const LONG_ENOUGH: usize = 256;

impl Search {
    /// Sets the shortest match, and fits the rungs to it.
    pub(super) fn require(&mut self, min_len: usize) {
        // A longer string than this is missed too often when it is the only one.
        let len = min_len.min(16) as u32;
        if min_len < self.min_len {
            self.rungs[0].len = self.rungs[0].len.min(len);
        } else if self.strategy != Strategy::Sparse {
            self.rungs.iter_mut().for_each(|rung| rung.len = rung.len.max(len));
            self.rungs.reverse();
            self.rungs.dedup_by_key(|rung| rung.len);
            self.rungs.reverse();
        }
        self.min_len = min_len.min(LONG_ENOUGH);
    }
}

/// The memory of the hash tables. Nothing in it outlasts a block.
#[derive(Default)]
pub(super) struct Parser {
    slots: Vec<u32>,
}

impl Parser {
    /// Shows `writer` the matches of `block`, in order.
    pub(super) fn parse(
        &mut self,
        isa: Isa,
        search: &Search,
        block: &[u8],
        writer: &mut impl Writer,
    ) -> Result<()> {
        let (slots, len) =
            (&mut self.slots, search.rungs.iter().map(|rung| rung.slots(block.len())).sum());
        slots.clear();
        memory::resize(slots, len)?;
        // Each parser is a function of its own, so that its loops get the registers to themselves.
        let task = Task { search, block, slots, writer };
        match search.strategy {
            Strategy::Greedy | Strategy::Sparse => simd::run(isa, (Greedy, task)),
            Strategy::Sweep => simd::run(isa, (Sweep, task)),
            Strategy::Optimal => simd::run(isa, (Optimal, task)),
        }
        // The slow parsers give up when they are interrupted.
        interrupt::check()
    }
}

trait ParseBlock {
    /// `slots` are zeros, as many as the tables of `search` have.
    fn parse<U: Unit, W: Writer>(
        text: Text<'_, U>,
        search: &Search,
        slots: &mut [u32],
        writer: &mut W,
    );
}

struct Task<'a, W> {
    search: &'a Search,
    block: &'a [u8],
    slots: &'a mut [u32],
    writer: &'a mut W,
}

impl<P: ParseBlock, W: Writer> Job for (P, Task<'_, W>) {
    #[inline(always)]
    fn run(self, unit: impl Unit) {
        let (_, Task { search, block, slots, writer }) = self;
        P::parse(Text::new(block, unit, search.max_distance), search, slots, writer);
    }
}

/// Two bits, less what entropy coding takes off.
const PACKED_BASE: u32 = 2 * BIT - 1;
/// The least and the most positions between two pricings.
const MIN_PERIOD: usize = 1 << 11;
const MAX_PERIOD: usize = 1 << 15;

/// Keeps prices in step with what is written: often at first, then more and more rarely.
struct Pricing {
    prices: Prices,
    is_packed: bool,
    parsed: usize,
    due: usize,
}

impl Pricing {
    fn new(search: &Search, writer: &mut impl Writer) -> Self {
        let (prices, is_packed) = (Prices::new(search.time), search.is_packed);
        let mut pricing = Self { prices, is_packed, parsed: 0, due: 0 };
        pricing.advance(0, writer);
        pricing
    }

    /// Notes that `count` more positions are parsed, and says whether the prices changed.
    fn advance(&mut self, count: usize, writer: &mut impl Writer) -> bool {
        self.parsed += count;
        if self.parsed < self.due {
            return false;
        }
        self.due = self.parsed + (2 * self.parsed).clamp(MIN_PERIOD, MAX_PERIOD);
        writer.reprice(&mut self.prices);
        if self.is_packed {
            for &letter in b"ACGTacgt\r\n" {
                self.prices.literal[usize::from(letter)] = PACKED_BASE;
            }
        }
        true
    }
}
