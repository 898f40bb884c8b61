//! What the suite must know of a kind of block.

use std::ops::Range;

use rand::rngs::SmallRng;

use super::cursor::Verdict;
use super::recipe::Step;
use crate::Feature;
use crate::clauses::Cases;

/// A kind of block. A payload here is what the kind's page describes, without the number of its
/// shared record.
pub(super) struct Kind {
    pub(super) id: u8,
    pub(super) name: &'static str,
    /// The claim that a decoder needs for it.
    pub(super) feature: Feature,
    /// Its longest block.
    pub(super) max_len: usize,
    /// The shared record that each block names, if it needs one.
    pub(super) shared: Option<Shared>,
    /// Members for its blocks to draw on, which go before them in an archive of this kind alone.
    pub(super) prelude: fn() -> Vec<Step>,
    pub(super) judge: Judge,
    /// A valid payload for `len` bytes, with every choice drawn. It is dropped if it is empty or
    /// too long.
    pub(super) draw: fn(&mut SmallRng, &Context, len: usize) -> Vec<u8>,
    /// Adds a case for each clause of its rules.
    pub(super) clauses: fn(&mut Cases),
}

/// Gives the `len` bytes of a block, and adds what it lends to the context.
type Judge = fn(&mut Context, payload: &[u8], len: usize) -> Verdict<Vec<u8>>;

pub(super) struct Shared {
    pub(super) max_len: usize,
    /// A valid payload, with every choice drawn.
    pub(super) draw: fn(&mut SmallRng) -> Vec<u8>,
}

/// What a block may know of its archive.
#[derive(Default)]
pub(super) struct Context {
    /// The payload of the shared record that it names.
    pub(super) shared: Vec<u8>,
    /// Where it starts in the archive's original.
    pub(super) start: usize,
    /// Whether the header has an `end`.
    pub(super) states_end: bool,
    /// What earlier blocks lend to each space.
    pub(super) pool: Vec<Loan>,
    pub(super) founders: Vec<Loan>,
}

/// The bases that one block lends to a space.
pub(super) struct Loan {
    /// Their first address.
    pub(super) start: usize,
    pub(super) bases: Vec<u8>,
    /// The work of any copy of them.
    pub(super) work: usize,
    /// For a founder, the bases that each of its own copies gives, and the work of that.
    pub(super) copies: Vec<(Range<usize>, usize)>,
}

impl Context {
    pub(super) fn space(&self, of_founders: bool) -> &[Loan] {
        if of_founders { &self.founders } else { &self.pool }
    }
}
