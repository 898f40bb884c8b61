//! Entropy coding, whatever container holds the result.

mod bits;
pub(crate) mod counts;
mod leb;
mod list;
pub(crate) mod pieces;
pub(crate) mod rans;

pub(crate) use bits::BitWriter;
pub(crate) use counts::{Counts, LOG_BITS, count, entropy, log2};
pub(crate) use leb::{for_each_leb_byte, push_leb};
pub(crate) use list::push_list;
