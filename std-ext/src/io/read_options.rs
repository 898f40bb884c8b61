//! How to read a file of either codec, and how much memory it may ask for.

use apexz_core::low_level::WithIsa;
use apexz_core::low_level::lossless::{OpenOptions, ScratchLayout};

use crate::{Error, Isa, Result};

const DEFAULT_MEMORY_LIMIT: u64 = 16 << 30;

/// How to read an archive or an array.
#[derive(Clone, Debug)]
pub struct ReadOptions {
    pub(crate) verify: bool,
    pub(crate) salvage: bool,
    pub(crate) threads: usize,
    pub(crate) isa: Isa,
    pub(crate) memory_limit: Option<u64>,
    pub(crate) old_chunk_len: u64,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            verify: true,
            salvage: false,
            threads: 0,
            isa: Isa::best(),
            memory_limit: None,
            old_chunk_len: OpenOptions::default().old_chunk_len,
        }
    }
}

impl ReadOptions {
    /// Verification on, one thread per core, and the default [memory limit](Self::memory_limit).
    pub fn new() -> Self {
        Self::default()
    }

    /// With `false`, the trailer and the hash are ignored, so damage may give wrong bytes.
    #[must_use]
    pub fn verify(self, verify: bool) -> Self {
        Self { verify, ..self }
    }

    /// With `true`, a file also opens if it is cut short or has lost its trailer. Its reads are
    /// then not verified. `salvage_to` writes what is left of it.
    #[must_use]
    pub fn salvage(self, salvage: bool) -> Self {
        Self { salvage, ..self }
    }

    /// The most threads that one call uses. Zero means one per core.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// The largest buffer that a file may make the library allocate, in bytes. A call also
    /// uses fewer threads where their buffers together would pass it.
    ///
    /// The default is 16 GiB for a result that the caller asks for. For the decoder's own scratch
    /// it is 192 MiB plus 4096 times the size of the file, if that is less. An array has no
    /// default limit, since it holds at most 256 times its own size.
    #[must_use]
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: Some(bytes), ..self }
    }
}

/// The limits and settings, for decoders in other crates.
pub trait ReadOptionsExt {
    /// Sets the token chunk size of an early ACEAPEX writer that was run with `FSE_CHUNK`.
    #[must_use]
    fn old_chunk_len(self, len: u64) -> Self;

    /// Whether checksums and the hash are checked.
    fn verifies(&self) -> bool;

    /// The threads for so many jobs.
    fn threads_for(&self, jobs: u64) -> usize;

    /// Refuses a result of `needed` bytes if it is above the limit.
    fn check_memory(&self, needed: u64) -> Result<()>;

    /// Refuses the scratch that a file of `file_size` bytes asks for if it is above the limit.
    fn check_scratch(&self, needed: u64, file_size: u64) -> Result<()>;
}

impl ReadOptionsExt for ReadOptions {
    fn old_chunk_len(self, len: u64) -> Self {
        Self { old_chunk_len: len.max(1), ..self }
    }

    fn verifies(&self) -> bool {
        self.verify
    }

    fn threads_for(&self, jobs: u64) -> usize {
        crate::threads::count(self.threads, jobs)
    }

    fn check_memory(&self, needed: u64) -> Result<()> {
        check(needed, self.memory_limit.unwrap_or(DEFAULT_MEMORY_LIMIT))
    }

    fn check_scratch(&self, needed: u64, file_size: u64) -> Result<()> {
        let earned = ScratchLayout::default_limit(file_size);
        check(needed, self.memory_limit.unwrap_or(earned.min(DEFAULT_MEMORY_LIMIT)))
    }
}

impl WithIsa for ReadOptions {
    fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }
}

fn check(needed: u64, limit: u64) -> Result<()> {
    if needed <= limit { Ok(()) } else { Err(Error::Memory { needed, limit: Some(limit) }) }
}
