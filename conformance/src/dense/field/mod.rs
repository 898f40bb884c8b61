//! The `field` kind (`spec/apz-field.md`).

mod bits;
mod clauses;
mod generator;
mod judge;
mod model;
mod values;
mod walk;

pub(super) use judge::seal;

use super::kind::{Kind, Shared};
use super::record::{FIELD, MAX_SPAN};
use crate::Feature;

pub(super) const KIND: Kind = Kind {
    id: FIELD,
    name: "field",
    feature: Feature::Field,
    max_len: MAX_SPAN,
    shared: Some(Shared { max_len: 4096, draw: |rng| generator::model(rng).bytes() }),
    prelude: Vec::new,
    judge: |context, payload, len| judge::block(&context.shared, payload, len),
    draw: |rng, context, len| generator::block(rng, &context.shared, len),
    clauses: clauses::add,
};
