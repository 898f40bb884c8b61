//! What only `.apz` archives can do: named members, appending, and decoding from a pipe.
//!
//! [`lossless::Archive`](crate::lossless::Archive) reads them, and the functions beside it write one
//! when given [`Profile::Dense`](crate::lossless::Profile::Dense).
//!
//! ```
//! use apexz::dense::Writer;
//! use apexz::lossless::{Archive, Options};
//!
//! let mut bytes = Vec::new();
//! let mut writer = Writer::new(&mut bytes, &Options::new())?;
//! writer.add("first.txt", &b"written once, "[..])?;
//! writer.add("second.txt", &b"read in pieces"[..])?;
//! writer.finish()?;
//!
//! let archive = Archive::new(bytes)?;
//! assert_eq!(archive.decompress()?, b"written once, read in pieces");
//! assert_eq!(archive.member("second.txt")?.decompress()?, b"read in pieces");
//! # Ok::<(), apexz::Error>(())
//! ```
//
//   writing:       write::writer (append) → compressor (bytes, reads) → sink → contents
//   by region:     read::catalog (recover → search) → decoder → the core
//   from a pipe:   read::stream or adapter → job → records → contents

pub(crate) mod bases;
mod bytes;
mod contents;
pub mod field;
mod kept;
mod member;
pub(crate) mod planes;
pub(crate) mod read;
mod reads;
pub(crate) mod tensors;
pub(crate) mod write;

pub use member::Member;
pub use planes::tensor::Tensor;
pub use read::adapter::StreamReader;
pub use read::stream::{decompress_members, decompress_stream};
pub use tensors::reader::TensorReader;
pub use write::writer::Writer;
