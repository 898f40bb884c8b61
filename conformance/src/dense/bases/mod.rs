//! The `bases` and `copies` kinds (`spec/apz-bases.md`).

mod clauses;
mod generator;
mod judge;
mod layout;
mod parts;

use super::kind::Kind;
use super::record::MAX_SPAN;
use crate::Feature;

pub(super) const BASES: Kind = Kind {
    id: 3,
    name: "bases",
    feature: Feature::Bases,
    max_len: MAX_SPAN,
    shared: None,
    prelude: Vec::new,
    judge: |context, payload, len| judge::block(context, payload, len, false),
    draw: |rng, _, len| generator::block(rng, None, len),
    clauses: clauses::add_bases,
};

pub(super) const COPIES: Kind = Kind {
    id: 4,
    name: "copies",
    max_len: layout::MAX_LENDER_LEN,
    prelude: clauses::sources,
    judge: |context, payload, len| judge::block(context, payload, len, true),
    draw: |rng, context, len| generator::block(rng, Some(context), len),
    clauses: clauses::add_copies,
    ..BASES
};
