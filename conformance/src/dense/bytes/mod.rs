//! The `bytes` kind (`spec/apz-bytes.md`).

mod clauses;
mod generator;
mod judge;
mod parts;

pub(super) use clauses::longest;

use super::kind::Kind;
use super::record::MAX_SPAN;
use crate::Feature;

pub(super) const KIND: Kind = Kind {
    id: 1,
    name: "bytes",
    feature: Feature::Bytes,
    max_len: MAX_SPAN,
    shared: None,
    prelude: Vec::new,
    judge: |_, payload, len| judge::block(payload, len),
    draw: |rng, _, len| generator::block(rng, len),
    clauses: clauses::add,
};
