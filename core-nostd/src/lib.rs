//! The decoders of apexz, without `std` or an allocator.
//!
//! - [`lossless`] reads `.aet` archives (ACEPX2 versions 2 and 3), whole or by byte range.
//! - [`float`] reads `.fsz` arrays, whole or by element range.
//!
//! The caller provides the output and a scratch buffer. Archive bytes come from a slice, or from
//! anything that can read at an offset: see [`storage`].
//!
//! | feature | adds |
//! |---|---|
//! | none | the open and fast profiles and all float files, in safe code, on any byte order |
//! | `bytes`, `reads`, `bases`, `field`, `planes` | `.apz` archives, whose blocks are of these kinds |
//! | `simd` | vector kernels, chosen at run time |
//! | `sequence` | `sequence`: named sequences, from the index that an archive stores |
//! | `zstd` | the default profile, through ruzstd; needs an allocator |
//! | `libzstd` | `lossless::Libzstd`, a faster zstd decoder; needs a C compiler too |
//! | `async`, `embedded-…` | async storage, and adapters for drivers: see [`storage`] |
//!
//! All that is documented outside [`low_level`] stays compatible from one release to the next.

#![cfg_attr(not(test), no_std)]
#![cfg_attr(not(feature = "simd"), forbid(unsafe_code))]

mod array;
mod bytes;
mod checksum;
mod codec;
#[cfg(feature = "bytes")]
pub mod dense;
mod entropy;
mod error;
pub mod float;
mod isa;
pub mod lossless;
pub mod low_level;
mod lz;
mod macros;
#[cfg(feature = "sequence")]
pub mod sequence;
#[cfg(feature = "simd")]
mod simd;
mod source;
pub mod storage;
pub mod trailer;
#[cfg(any(feature = "bases", feature = "planes", feature = "reads"))]
mod vectorised;

pub use codec::Codec;
use error::Fault;
pub use error::{Error, Result};
use isa::Isa;
pub use source::{ReadAt, ReadError, Source, SourceKind};
