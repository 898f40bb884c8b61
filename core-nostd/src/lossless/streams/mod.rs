//! Version 2: blocks of commands that draw on four streams, each entropy coded in chunks.
//!
//! `window` feeds `lz::commands` from the chunks that `chunk` decodes, through `piece`, `dna` or `zstd`.
//! Where there is little memory, `cursor` stands in for `chunk`.

pub(crate) mod alphabet;
pub(crate) mod chunk;
pub(super) mod cursor;
pub(crate) mod dna;
pub(crate) mod piece;
pub(super) mod refill;
pub(super) mod scan;
mod simd;
pub(crate) mod stream;
pub(super) mod window;
pub(crate) mod zstd;
