//! The lossless codec.

mod encode;
mod options;

pub use options::{Options, Profile};
