//! Lossless archives, `.aet` and `.apz`: independent blocks, so that any region decodes alone.
//!
//! ```
//! use apexz::lossless::{Archive, Options, Profile, compress, decompress};
//!
//! let genome = b"ACGTTGCA".repeat(10_000);
//! let bytes = compress(&genome, &Options::new().profile(Profile::Open))?;
//! assert_eq!(decompress(&bytes)?, genome);
//!
//! let mut region = [0; 4];
//! Archive::new(&bytes)?.read_at(&mut region, 40_004)?;
//! assert_eq!(&region, b"TGCA");
//! # Ok::<(), apexz::Error>(())
//! ```

pub(crate) mod encode;
pub(crate) mod options;
mod write;

pub use options::{Options, Profile};
pub use write::{
    Encoder, Summary, compress, compress_bound, compress_stream, compress_with_summary,
};

pub use crate::ReadOptions;
pub use crate::archive::{Archive, Info, Reader};

/// The whole original of an archive in memory, verified.
pub fn decompress(archive: &[u8]) -> crate::Result<Vec<u8>> {
    Archive::new(archive)?.decompress()
}
