//! The `planes` kind (`spec/apz-planes.md`).

mod clauses;
mod generator;
mod judge;
mod parts;

use super::kind::Kind;
use super::record::PLANES;
use crate::Feature;

pub(super) const KIND: Kind = Kind {
    id: PLANES,
    name: "planes",
    feature: Feature::Planes,
    max_len: 8 * parts::MAX_VALUES,
    shared: None,
    prelude: Vec::new,
    judge: |_, payload, len| judge::block(payload, len),
    draw: |rng, _, len| generator::block(rng, len),
    clauses: clauses::add,
};
