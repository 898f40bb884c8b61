//! Fast compression for large data that is written once and read many times, in pieces.
//!
//! - [`lossless`] writes and reads `.aet` and `.apz` archives: genomes, reads and general data.
//! - [`dense`] has what only `.apz` can do: named members, appending, and decoding from a pipe.
//! - [`sequence`] reads named regions of the FASTA and FASTQ files in such archives.
//! - [`float`] writes and reads `.fsz` arrays, each value within an error bound.
//! - [`io`] reads originals and writes files so that no accident passes for success.
//!
//! The vector unit is chosen at run time. Archive bytes depend on the input and the options alone,
//! never on the thread count or the CPU. The library reads no environment variable of its own:
//! temporary files go to [`std::env::temp_dir`], and URLs use the system's proxies and certificates.
//!
//! All that is documented outside [`low_level`] stays compatible from one release to the next.

mod archive;
pub mod dense;
mod entropy;
mod error;
pub mod float;
mod interrupt;
pub mod io;
pub mod lossless;
pub mod low_level;
mod lz;
mod memory;
mod salvage;
pub mod sequence;
mod threads;
mod trailer;

use apexz_core::low_level::Isa;
pub use apexz_core::{Codec, Error as DecodeError};
pub use error::{Error, Result};
pub use interrupt::interruptible;
pub use io::read_at::ReadAt;
pub use io::read_options::ReadOptions;
pub use salvage::Salvage;
