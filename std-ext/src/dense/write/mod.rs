//! Writing `.apz` archives.

mod append;
pub(crate) mod compressor;
mod job;
pub(super) mod sink;
pub(super) mod writer;
