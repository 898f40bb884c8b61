//! Renews the prices that the priced parsers go by.

use super::search::Search;
use crate::lz::prices::{BIT, Prices};
use crate::lz::write::Writer;

/// Two bits, less what entropy coding takes off.
const PACKED_BASE: u32 = 2 * BIT - 1;
/// The least and the most positions between two pricings.
const MIN_PERIOD: usize = 1 << 11;
const MAX_PERIOD: usize = 1 << 15;

/// Keeps prices in step with what is written: often at first, then more and more rarely.
pub(super) struct Pricing {
    pub(super) prices: Prices,
    is_packed: bool,
    parsed: usize,
    due: usize,
}

impl Pricing {
    pub(super) fn new(search: &Search, writer: &mut impl Writer) -> Self {
        let (prices, is_packed) = (Prices::new(search.time), search.is_packed);
        let mut pricing = Self { prices, is_packed, parsed: 0, due: 0 };
        pricing.advance(0, writer);
        pricing
    }

    /// Notes that `count` more positions are parsed, and says whether the prices changed.
    pub(super) fn advance(&mut self, count: usize, writer: &mut impl Writer) -> bool {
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
