//! What the suite must know of a kind of block.

use rand::rngs::SmallRng;

use super::cursor::Verdict;
use crate::Feature;
use crate::clauses::Cases;

/// A kind of block. A payload here is what the kind's page describes, without the number of its
/// shared record.
pub(super) struct Kind {
    pub(super) id: u8,
    /// The claim that a decoder needs for it.
    pub(super) feature: Feature,
    /// Its longest block.
    pub(super) max_len: usize,
    /// The shared record that each block names, if it needs one.
    pub(super) shared: Option<Shared>,
    pub(super) judge: Judge,
    /// A valid payload for `len` bytes, with every choice drawn. It is dropped if it is too long.
    pub(super) draw: fn(rng: &mut SmallRng, shared: &[u8], len: usize) -> Vec<u8>,
    /// Adds a case for each clause of its rules.
    pub(super) clauses: fn(&mut Cases),
}

/// Gives the `len` bytes of a block.
type Judge = fn(shared: &[u8], payload: &[u8], len: usize) -> Verdict<Vec<u8>>;

pub(super) struct Shared {
    pub(super) max_len: usize,
    /// A valid payload, with every choice drawn.
    pub(super) draw: fn(&mut SmallRng) -> Vec<u8>,
}
