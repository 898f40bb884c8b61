//! Fast compression for large data that is written once and read many times, in pieces.
//!
//! - [`lossless`] writes and reads `.aet` archives: genomes, reads and general data.
//! - [`sequence`] reads named regions of the FASTA and FASTQ files in such archives.
//! - [`float`] writes and reads `.fsz` arrays, each value within an error bound.
//! - [`io`] reads originals and writes files so that no accident passes for success.
//!
//! The vector unit is chosen at run time. Archive bytes depend on the input and the options alone,
//! never on the thread count or the CPU. The library reads no environment variable of its own;
//! temporary files go to [`std::env::temp_dir`].
//!
//! Items hidden from these docs serve the other apexz crates and may change in any release.

mod error;
pub mod float;
#[doc(hidden)]
pub mod input;
mod interrupt;
pub mod io;
pub mod lossless;
#[doc(hidden)]
pub mod memory;
mod salvage;
pub mod sequence;
#[doc(hidden)]
pub mod spill;
#[doc(hidden)]
pub mod threads;
#[doc(hidden)]
pub mod trailer;

#[doc(hidden)]
pub use apexz_core::low_level::Isa;
pub use apexz_core::{Codec, Error as DecodeError};
pub use error::{Error, Result};
pub use input::ReadAt;
pub use interrupt::interruptible;
pub use io::read_options::ReadOptions;
pub use salvage::Salvage;
