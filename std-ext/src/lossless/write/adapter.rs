//! Compression behind [`Write`].

use std::io::{self, Write};

use super::finished::Summary;
use super::pipeline::Compressor;
use crate::io::spill::SPILL_LIMIT;
use crate::lossless::Options;
use crate::lossless::encode::{SAMPLE_LEN, Settings};
use crate::{Error, Result, memory, threads};

/// The jobs that are gathered for each thread before the threads start.
const JOBS_PER_THREAD: usize = 4;

/// Compresses what is written to it, with the same bytes as [`compress`](super::compress).
///
/// Nothing reaches the output before [`finish`](Self::finish), so an encoder that is dropped leaves
/// no partial archive.
///
/// ```
/// use std::io::Write;
/// use apexz::lossless::{Encoder, Options, decompress};
///
/// let mut archive = Vec::new();
/// let mut encoder = Encoder::new(&mut archive, &Options::new())?;
/// writeln!(encoder, "to be read many times")?;
/// encoder.finish()?;
/// assert_eq!(decompress(&archive)?, b"to be read many times\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Encoder<W> {
    output: W,
    options: Options,
    /// Made once the sample is in.
    compressor: Option<Compressor>,
    gathered: Vec<u8>,
    /// What `gathered` may grow to.
    batch_len: usize,
    has_failed: bool,
}

impl<W: Write> Encoder<W> {
    /// An encoder that will write to `output`.
    pub fn new(output: W, options: &Options) -> Result<Self> {
        Settings::resolve(options, &[])?;
        let (options, gathered) = (options.clone(), Vec::new());
        Ok(Self {
            output,
            options,
            compressor: None,
            gathered,
            batch_len: SAMPLE_LEN,
            has_failed: false,
        })
    }

    /// Writes the archive.
    pub fn finish(mut self) -> Result<Summary> {
        let mut compressor = self.take_compressor()?;
        compressor.push_slice(&self.gathered)?;
        compressor.finish(&mut self.output)
    }

    fn take_compressor(&mut self) -> Result<Compressor> {
        if self.has_failed {
            return Err(Error::Invalid("an earlier write to this encoder failed".into()));
        }
        match self.compressor.take() {
            Some(compressor) => Ok(compressor),
            None => Compressor::new(&self.options, &self.gathered, SPILL_LIMIT),
        }
    }

    /// Compresses the whole jobs that are gathered.
    fn compress_batch(&mut self) -> Result<()> {
        let mut compressor = self.take_compressor()?;
        let job_len = compressor.job_len();
        let whole = self.gathered.len() / job_len * job_len;
        compressor.push_slice(&self.gathered[..whole]).inspect_err(|_| self.has_failed = true)?;
        self.gathered.drain(..whole);
        self.batch_len = job_len * JOBS_PER_THREAD * threads::count(self.options.threads, u64::MAX);
        self.compressor = Some(compressor);
        Ok(())
    }
}

impl<W: Write> Write for Encoder<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.gathered.len() == self.batch_len {
            self.compress_batch()?;
        }
        let count = bytes.len().min(self.batch_len - self.gathered.len());
        memory::extend(&mut self.gathered, &bytes[..count])?;
        Ok(count)
    }

    /// Does nothing: no part of an archive can be written before its end is known.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
