//! The `field` kind: arrays of floats, whose tiles are the jobs.

mod abi;
mod decoder;
pub(crate) mod encode;
mod model;
mod slicer;
mod stages;

pub(super) use decoder::Decoder;
pub(super) use slicer::Slicer;
