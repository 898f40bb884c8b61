//! Writing `.apz` archives.

mod ahead;
mod append;
pub(crate) mod compressor;
pub(crate) mod device;
pub(crate) mod file;
pub(super) mod job;
pub(crate) mod ledger;
mod queue;
pub(super) mod sink;
pub(crate) mod whole;
pub(crate) mod writer;
