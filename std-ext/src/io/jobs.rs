//! Cuts an original into the jobs of a compressor.

use std::borrow::Cow;
use std::io::Read;

use super::read_at::read_full;
use crate::{Result, memory};

/// Loads the next job's input, which is empty at the end.
pub(crate) type NextJob<'n, 'a> = &'n mut (dyn FnMut(&mut Cow<'a, [u8]>) -> Result<()> + Send);

/// Gives `push` the number of jobs in `data`, and a way to load them.
pub(crate) fn feed_slice<'a>(
    data: &'a [u8],
    job_len: usize,
    push: impl FnOnce(u64, NextJob<'_, 'a>) -> Result<()>,
) -> Result<()> {
    let mut jobs = data.chunks(job_len);
    push(jobs.len() as u64, &mut |job| {
        *job = Cow::Borrowed(jobs.next().unwrap_or_default());
        Ok(())
    })
}

/// A stream whose start has been read, to choose settings by.
pub(crate) struct Sampled<'a> {
    sample: Vec<u8>,
    /// `None` if the sample is all of it.
    rest: Option<&'a mut (dyn Read + Send)>,
}

impl<'a> Sampled<'a> {
    pub(crate) fn new(input: &'a mut (dyn Read + Send), sample_len: usize) -> Result<Self> {
        let mut sample = memory::zeroed(sample_len as u64)?;
        let len = read_full(input, &mut sample)?;
        sample.truncate(len);
        Ok(Self { sample, rest: (len == sample_len).then_some(input) })
    }

    /// Reads on until the sample has `len` bytes, if the stream does.
    pub(crate) fn extend_to(&mut self, len: usize) -> Result<()> {
        let start = self.sample.len();
        if let Some(rest) = self.rest.take_if(|_| len > start) {
            memory::resize(&mut self.sample, len)?;
            let end = start + read_full(rest, &mut self.sample[start..])?;
            self.sample.truncate(end);
            self.rest = (end == len).then_some(rest);
        }
        Ok(())
    }

    /// The stream from byte `start` of the sample on.
    pub(crate) fn reader(&mut self, start: usize) -> impl Read + Send {
        let rest: Box<dyn Read + Send> = match &mut self.rest {
            Some(rest) => Box::new(rest),
            None => Box::new(std::io::empty()),
        };
        self.sample[start..].chain(rest)
    }

    pub(crate) fn sample(&self) -> &[u8] {
        &self.sample
    }

    /// Like [`feed_slice`]. The number of jobs is the most that there can be.
    pub(crate) fn feed(
        self,
        job_len: usize,
        push: impl FnOnce(u64, NextJob<'_, '_>) -> Result<()>,
    ) -> Result<()> {
        let Some(rest) = self.rest else { return feed_slice(&self.sample, job_len, push) };
        let (mut input, mut has_ended) = (self.sample.as_slice().chain(rest), false);
        push(u64::MAX, &mut |job| {
            let job = job.to_mut();
            memory::resize(job, if has_ended { 0 } else { job_len })?;
            let len = read_full(&mut input, job)?;
            // Only the last block may be short, so a file that grows is not read any further.
            has_ended = len < job_len;
            job.truncate(len);
            Ok(())
        })
    }
}
