//! The framing of `.apz`, which is the same for every kind of block.

pub(crate) mod chain;
pub(crate) mod directory;
pub(crate) mod header;
pub(crate) mod index;
pub(crate) mod label;
pub(crate) mod member;
pub(crate) mod record;
