//! Compression behind [`Write`].

use std::io::{self, Write};

use super::finished::Summary;
use super::pipeline;
use crate::dense::write::compressor as dense;
use crate::dense::write::whole::Whole;
use crate::io::spill::SPILL_LIMIT;
use crate::lossless::encode::{SAMPLE_LEN, Settings};
use crate::lossless::{Options, Profile};
use crate::{Error, Result, memory, threads};

/// The jobs that are gathered for each thread before the threads start.
const JOBS_PER_THREAD: usize = 4;

/// Compresses what is written to it, with the same bytes as [`compress`](super::compress).
///
/// Nothing of an `.aet` archive reaches the output before [`finish`](Self::finish). An `.apz` archive
/// is written as it grows, and reads as cut short until then.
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

#[allow(clippy::large_enum_variant, reason = "an encoder has one")]
enum Compressor {
    Lossless(pipeline::Compressor),
    Dense(Whole),
}

impl<W: Write> Encoder<W> {
    /// An encoder that will write to `output`.
    pub fn new(output: W, options: &Options) -> Result<Self> {
        let batch_len = match options.profile {
            Profile::Dense => dense::check_options(options).map(|_| dense::SAMPLE_LEN),
            _ => Settings::resolve(options, &[]).map(|_| SAMPLE_LEN),
        }?;
        let (options, gathered) = (options.clone(), Vec::new());
        Ok(Self { output, options, compressor: None, gathered, batch_len, has_failed: false })
    }

    /// Writes the archive, or the rest of it.
    pub fn finish(mut self) -> Result<Summary> {
        match self.compress(true)? {
            Compressor::Lossless(compressor) => compressor.finish(&mut self.output),
            Compressor::Dense(compressor) => compressor.finish(&mut self.output),
        }
    }

    /// Takes all of `bytes`.
    pub(super) fn push(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            if self.compressor.is_none() && self.options.profile == Profile::Dense {
                self.batch_len = Whole::sample_len(&self.gathered);
            }
            if self.gathered.len() == self.batch_len {
                self.compressor = Some(self.compress(false)?);
            }
            let piece;
            (piece, bytes) = bytes.split_at(bytes.len().min(self.batch_len - self.gathered.len()));
            memory::extend(&mut self.gathered, piece).inspect_err(|_| self.has_failed = true)?;
        }
        Ok(())
    }

    /// Compresses the whole jobs that are gathered, and the rest too if it `is_last`.
    fn compress(&mut self, is_last: bool) -> Result<Compressor> {
        if std::mem::replace(&mut self.has_failed, true) {
            return Err(Error::Invalid("an earlier write to this encoder failed".into()));
        }
        let Self { options, gathered, .. } = self;
        let mut compressor = match (self.compressor.take(), options.profile) {
            (Some(compressor), _) => compressor,
            (None, Profile::Dense) => {
                Compressor::Dense(Whole::new(options, gathered, SPILL_LIMIT)?)
            }
            (None, _) => {
                Compressor::Lossless(pipeline::Compressor::new(options, gathered, SPILL_LIMIT)?)
            }
        };
        let job_len = match &compressor {
            Compressor::Lossless(compressor) => compressor.job_len(),
            Compressor::Dense(compressor) => compressor.job_len(),
        };
        let len = match &mut compressor {
            Compressor::Lossless(compressor) => {
                let len = gathered.len() - if is_last { 0 } else { gathered.len() % job_len };
                compressor.push_slice(&gathered[..len]).map(|()| len)?
            }
            Compressor::Dense(compressor) => {
                // The threads cannot be lent an output that is not `Send`.
                let mut records = memory::Buffer::default();
                let pushed = compressor.push(gathered, is_last, &mut records);
                let (records, len) = records.finish(pushed)?;
                self.output.write_all(&records).map(|()| len).map_err(Error::Write)?
            }
        };
        gathered.drain(..len);
        self.batch_len = job_len * JOBS_PER_THREAD * threads::count(options.threads, u64::MAX);
        self.has_failed = false;
        Ok(compressor)
    }
}

impl<W: Write> Write for Encoder<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(self.push(bytes).map(|()| bytes.len())?)
    }

    /// Does nothing: a block is written only once it is full, so that flushing cannot change the bytes.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
