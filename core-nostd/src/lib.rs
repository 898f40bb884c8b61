//! Every format rule and every decoder of apexz, without `std` or an allocator.
//!
//! - [`lossless`] reads `.aet` archives (ACEPX2 versions 2 and 3), whole or by byte range.
//! - [`float`] reads `.fsz` arrays, whole or by element range.
//!
//! The caller lends the output and a scratch buffer whose size it asks for first. Archive bytes
//! come from a [`Source`]: a slice, or anything that can read at an offset.
//!
//! | feature | adds |
//! |---|---|
//! | none | the open and fast profiles and all float files, in safe code, on any byte order |
//! | `simd` | vector kernels, chosen at run time |
//! | `zstd` | the default profile, through ruzstd; needs an allocator |
//!
//! Items hidden from these docs serve the other apexz crates and may change in any release.

#![cfg_attr(not(test), no_std)]
#![cfg_attr(not(feature = "simd"), forbid(unsafe_code))]

#[doc(hidden)]
pub mod bytes;
#[doc(hidden)]
pub mod checksum;
mod error;
pub mod float;
#[doc(hidden)]
pub mod isa;
pub mod lossless;
mod source;
pub mod trailer;

#[doc(hidden)]
pub use error::Fault;
pub use error::{Error, Result};
#[doc(hidden)]
pub use isa::Isa;
pub use source::{ReadAt, ReadError, Source};

/// The two kinds of file that apexz reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Codec {
    /// An `.aet` archive.
    Lossless,
    /// An `.fsz` array.
    Float,
}

impl Codec {
    /// Tells the codec from the first bytes of a file. Eight are enough.
    pub fn detect(head: &[u8]) -> Option<Self> {
        if head.first_chunk() == Some(&lossless::MAGIC) {
            Some(Self::Lossless)
        } else if head.first_chunk() == Some(&float::MAGIC) {
            Some(Self::Float)
        } else {
            None
        }
    }
}
