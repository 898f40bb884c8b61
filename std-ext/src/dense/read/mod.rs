//! Reading `.apz` archives: by region from storage, and front to back from a pipe.

pub(super) mod adapter;
pub(crate) mod catalog;
pub(crate) mod decoder;
mod job;
mod names;
mod records;
pub(crate) mod recover;
mod search;
pub(crate) mod stream;
mod window;
