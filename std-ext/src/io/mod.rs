//! Files as a compressor needs them: input that must hold still, and output that appears whole.
//!
//! With the feature `http`, `HttpFile` reads archives from URLs.

#[cfg(feature = "http")]
pub(crate) mod http;
mod input_file;
pub(crate) mod jobs;
mod output_file;
pub(crate) mod read_at;
pub(crate) mod read_options;
pub(crate) mod remote;
pub(crate) mod signature;
pub(crate) mod spill;
pub(crate) mod storage;

#[cfg(feature = "http")]
pub use http::{HttpFile, HttpOptions};
pub use input_file::InputFile;
pub use output_file::{OutputFile, OutputOptions};
