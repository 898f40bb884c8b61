//! What the decoders of all archives have in common: a call's scratch, selections and verdict.

pub(crate) mod abi;
pub(crate) mod arena;
pub(crate) mod decoder;
pub(crate) mod launch;
pub(crate) mod status;
pub(crate) mod teams;
