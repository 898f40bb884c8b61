//! The `reads` kind (`spec/apz-reads.md`).

mod clauses;
mod generator;
mod judge;
mod layout;
mod parts;

use super::kind::{Kind, Shared};
use crate::Feature;

pub(super) const KIND: Kind = Kind {
    id: 2,
    name: "reads",
    feature: Feature::Reads,
    max_len: 131_072,
    shared: Some(Shared { max_len: 16_384, draw: generator::tables }),
    prelude: Vec::new,
    judge: |context, payload, len| judge::block(&context.shared, payload, len),
    draw: |rng, context, len| generator::block(rng, &context.shared, len),
    clauses: clauses::add,
};
