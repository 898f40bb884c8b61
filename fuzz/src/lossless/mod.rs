//! The lossless codec.

pub(crate) mod archive;
pub(crate) mod blocks;
pub(crate) mod minimal;
pub(crate) mod read;
pub(crate) mod round_trip;
