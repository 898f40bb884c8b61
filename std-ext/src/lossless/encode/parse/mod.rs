//! The three parsers, which choose a block's matches. Each serves both versions of the format.

mod greedy;
mod match_finder;
mod optimal;
mod sweep;
mod table;
mod text;

use greedy::Greedy;
use optimal::Optimal;
use sweep::Sweep;
pub(super) use table::TableSize;
use text::Text;

use super::prices::{BIT, Prices, TimePrices};
use super::simd::{self, Kernel, Unit};
use super::write::Writer;
use crate::{Isa, Result, interrupt, memory};

/// Which parser runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Strategy {
    /// Has one table.
    Greedy,
    /// The same at only some positions, which suits long matches.
    Sparse,
    /// Has up to three tables.
    Sweep,
    Optimal,
}

/// How to look for matches.
#[derive(Clone, Debug)]
pub(super) struct Search {
    pub(super) strategy: Strategy,
    /// The hash tables, shortest string first.
    pub(super) tables: Vec<TableSize>,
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
    /// Sets the shortest match, and fits the tables to it.
    pub(super) fn require(&mut self, min_len: usize) {
        // A longer string than this is missed too often when it is the only one.
        let len = min_len.min(16) as u32;
        if min_len < self.min_len {
            self.tables[0].len = self.tables[0].len.min(len);
        } else if self.strategy != Strategy::Sparse {
            self.tables.iter_mut().for_each(|table| table.len = table.len.max(len));
            self.tables.reverse();
            self.tables.dedup_by_key(|table| table.len);
            self.tables.reverse();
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
            (&mut self.slots, search.tables.iter().map(|table| table.slots(block.len())).sum());
        slots.clear();
        memory::resize(slots, len)?;
        // Each parser is a function of its own, so that its loops get the registers to themselves.
        let input = Block { search, block, slots, writer };
        match search.strategy {
            Strategy::Greedy | Strategy::Sparse => simd::run(isa, (Greedy, input)),
            Strategy::Sweep => simd::run(isa, (Sweep, input)),
            Strategy::Optimal => simd::run(isa, (Optimal, input)),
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

struct Block<'a, W> {
    search: &'a Search,
    block: &'a [u8],
    slots: &'a mut [u32],
    writer: &'a mut W,
}

impl<P: ParseBlock, W: Writer> Kernel for (P, Block<'_, W>) {
    #[inline(always)]
    fn run(self, unit: impl Unit) {
        let (_, Block { search, block, slots, writer }) = self;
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
