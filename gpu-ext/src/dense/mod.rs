//! Decodes `.apz` archives, and with [`write`](mod@write) writes some kinds of block.
//!
//! The host reads the directories, the indexes and the shared records. The device parses and checks
//! each block's record, so planning never reads a block. A kind of block is a folder here, one of
//! the same name in `kernels/dense`, and an arm in [`kinds`].

mod abi;
pub(crate) mod bases;
mod bytes;
pub(crate) mod decoder;
pub(crate) mod field;
mod kind;
mod kinds;
pub(crate) mod planes;
mod reads;
mod shared;
mod tables;
mod write;
