//! Entropy coders, whatever container holds them. Each has errors of its own, which a container maps
//! to its rules.

pub(crate) mod leb;
pub(crate) mod rans;
pub(crate) mod zstd;
