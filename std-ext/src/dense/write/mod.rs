//! Writing `.apz` archives.

mod append;
pub(crate) mod compressor;
mod job;
mod sink;
pub(super) mod writer;
