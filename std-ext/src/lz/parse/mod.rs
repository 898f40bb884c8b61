//! The parsers, which choose a block's matches. Each serves every writer.

mod greedy;
mod lazy;
mod match_finder;
mod optimal;
mod pricing;
mod search;
mod sweep;
mod table;
mod text;

use greedy::Greedy;
use lazy::Lazy;
use optimal::Optimal;
use search::ParseBlock;
pub(crate) use search::{Search, Strategy};
use sweep::Sweep;
pub(crate) use table::TableSize;
use text::Text;

use super::simd::{self, Kernel, Unit};
use super::write::Writer;
use crate::{Isa, Result, interrupt, memory};

/// The memory of the hash tables. Nothing in it outlasts a block.
#[derive(Default)]
pub(crate) struct Parser {
    slots: Vec<u32>,
}

impl Parser {
    /// Shows `writer` the matches of `block`, in order.
    pub(crate) fn parse(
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
            Strategy::Lazy => simd::run(isa, (Lazy, input)),
            Strategy::Optimal => simd::run(isa, (Optimal, input)),
        }
        // The slow parsers give up when they are interrupted.
        interrupt::check()
    }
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
