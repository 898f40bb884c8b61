//! The `reads` kind (`spec/apz-reads.md`).

mod clauses;
mod generator;
mod judge;
mod layout;
mod list;
mod parts;

use super::kind::{Kind, Shared};
use crate::Feature;

pub(super) const KIND: Kind = Kind {
    id: 2,
    feature: Feature::Reads,
    max_len: 131_072,
    shared: Some(Shared { max_len: 16_384, draw: generator::tables }),
    judge: judge::block,
    draw: generator::block,
    clauses: clauses::add,
};
