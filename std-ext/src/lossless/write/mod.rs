//! Writing archives: the pipeline around the encoders, the container and its trailer.

mod adapter;
mod container;
mod finished;
mod pages;
mod pipeline;
mod recut;
mod stream;

use std::borrow::Cow;
use std::io::{Read, Write};

pub use adapter::Encoder;
pub use finished::Summary;
use pipeline::Compressor;

use super::Options;
use super::encode::{SAMPLE_LEN, Settings};
use crate::io::read_at::read_full;
use crate::io::spill::SPILL_LIMIT;
use crate::{Result, memory};

/// Compresses `data` into a new archive.
pub fn compress(data: &[u8], options: &Options) -> Result<Vec<u8>> {
    Ok(compress_with_summary(data, options)?.0)
}

/// Like [`compress`], and also says what was done and what a user should be warned of.
pub fn compress_with_summary(data: &[u8], options: &Options) -> Result<(Vec<u8>, Summary)> {
    let mut compressor = Compressor::new(options, &data[..data.len().min(SAMPLE_LEN)], usize::MAX)?;
    compressor.push_slice(data)?;
    let (parts, warnings) = compressor.close()?;
    let archive = parts.into_vec()?;
    let (original_size, archive_size) = (data.len() as u64, archive.len() as u64);
    Ok((archive, Summary { original_size, archive_size, warnings }))
}

/// Compresses all of `input` to `output`, with the same bytes as [`compress`].
///
/// The format puts its tables first, so nothing is written until the input ends. Until then the
/// compressed data waits in unnamed files in [`std::env::temp_dir`], and memory stays bounded.
pub fn compress_stream(
    mut input: impl Read + Send,
    mut output: impl Write,
    options: &Options,
) -> Result<Summary> {
    let mut sample = memory::zeroed(SAMPLE_LEN as u64)?;
    let len = read_full(&mut input, &mut sample)?;
    let mut compressor = Compressor::new(options, &sample[..len], SPILL_LIMIT)?;
    if len < SAMPLE_LEN {
        compressor.push_slice(&sample[..len])?;
    } else {
        let (mut input, job_len) = (sample.as_slice().chain(input), compressor.job_len());
        let mut has_ended = false;
        compressor.push(u64::MAX, |job: &mut Cow<'_, [u8]>| {
            let job = job.to_mut();
            memory::resize(job, if has_ended { 0 } else { job_len })?;
            let len = read_full(&mut input, job)?;
            // Only the last block may be short, so a file that grows is not read any further.
            has_ended = len < job_len;
            job.truncate(len);
            Ok(())
        })?;
    }
    compressor.finish(&mut output)
}

/// The most bytes that `len` bytes compress to, leaving out a sequence index.
pub fn compress_bound(len: u64, options: &Options) -> Result<u64> {
    // The default block size follows the data, but is never under 4 KiB.
    let blocks = len.div_ceil(Settings::resolve(options, &[])?.block_size.min(4096).into());
    // A command for each 128 literals, and entries for the smallest chunks, take under 1/64.
    Ok(len.saturating_add(len / 64).saturating_add(blocks.saturating_mul(104)).saturating_add(2048))
}
