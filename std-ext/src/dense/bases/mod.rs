//! Writes blocks of the `bases` and `copies` kinds, as `spec/apz-bases.md` says.
//
//   a block:    encode → lines → letters → align (in a cohort) → payload
//   a member:   genome, which tells the cohort of the blocks that are written

mod align;
mod cohort;
pub(crate) mod encode;
pub(crate) mod engine;
mod genome;
mod letters;
mod lines;
mod payload;

pub(super) use cohort::Cohort;
pub(super) use encode::Encoder;
pub(super) use genome::{Earlier, Genome, Genomes, is_genome};
