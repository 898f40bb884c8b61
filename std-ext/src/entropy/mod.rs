//! Entropy coding, whatever container holds the result.

mod counts;
mod leb;
pub(crate) mod pieces;
pub(crate) mod rans;

pub(crate) use counts::{Counts, LOG_BITS, count, entropy, log2};
pub(crate) use leb::push_leb;
