//! The lossless codec: ACEPX2 archives, versions 2 and 3.

mod rule;

pub use rule::Rule;

/// The first bytes of every lossless archive.
#[doc(hidden)]
pub const MAGIC: [u8; 8] = *b"ACEPX2\0\0";
