//! The lossless codec: ACEPX2 archives, versions 2 and 3 (`spec/acepx2.md`). With the feature
//! `bytes`, [`Decoder`] and [`Archive`] read `.apz` files too.
//!
//! | start at | for |
//! |---|---|
//! | [`Decoder`] | many reads: it keeps its scratch and what that holds, and takes any storage and any zstd |
//! | [`Archive`] | single reads through a shared reference, with scratch that is lent for each |
//! | [`FastArchive`] | the fast profile, where every kilobyte of code counts |
//
// A read takes this path:
//
//   decoder (state) or archive → framing → layout (header, index) → reader (scratch) → page (table)
//     → fast      version 3
//     → streams   version 2

mod archive;
#[cfg(feature = "async")]
mod asynchronous;
pub(crate) mod decoder;
pub(crate) mod fast;
pub(crate) mod framing;
pub(crate) mod header;
pub(crate) mod index;
pub(crate) mod layout;
mod page;
mod reader;
mod rule;
pub(crate) mod scratch;
mod scratch_sizes;
mod state;
pub(crate) mod streams;
pub(crate) mod table;
pub(crate) mod whole;
mod write;

pub use archive::Archive;
pub use decoder::Decoder;
pub use fast::archive::FastArchive;
pub use rule::Rule;
pub use scratch_sizes::{fast_scratch_len, open_scratch_len};

#[cfg(feature = "libzstd")]
pub use crate::entropy::zstd::Libzstd;
pub use crate::entropy::zstd::{DefaultZstd, Zstd, ZstdError};
