//! Files as a compressor needs them: input that must hold still, and output that appears whole.

mod input_file;
pub(crate) mod jobs;
mod output_file;
pub(crate) mod read_at;
pub(crate) mod read_options;
mod signature;
pub(crate) mod spill;
pub(crate) mod storage;

pub use input_file::InputFile;
pub use output_file::{OutputFile, OutputOptions};
pub use signature::Signature;
pub use spill::spool;
