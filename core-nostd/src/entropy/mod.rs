//! Entropy coders, whatever container holds them. Each has errors of its own, which a container maps
//! to its rules.

#[cfg(any(feature = "bases", feature = "field", feature = "planes", feature = "reads"))]
pub(crate) mod fields;
pub(crate) mod leb;
#[cfg(any(feature = "bases", feature = "reads"))]
pub(crate) mod list;
pub(crate) mod rans;
pub(crate) mod zstd;
