//! Writing archives: the pipeline around the encoders, the container and its trailer.

mod adapter;
mod container;
mod finished;
mod pages;
mod pipeline;
mod recut;
mod stream;

use std::io::{Read, Write};

pub use adapter::Encoder;
use apexz_core::low_level::dense::reads::MAX_TABLES_LEN;
pub use finished::Summary;
use pipeline::Compressor;

use super::encode::{SAMPLE_LEN, Settings};
use super::{Options, Profile};
use crate::dense::write::compressor as dense;
use crate::dense::write::whole::Whole;
use crate::io::jobs::Sampled;
use crate::io::read_at::read_full;
use crate::io::spill::SPILL_LIMIT;
use crate::{Result, memory};

/// Compresses `data` into a new archive.
pub fn compress(data: &[u8], options: &Options) -> Result<Vec<u8>> {
    Ok(compress_with_summary(data, options)?.0)
}

/// Like [`compress`], and also says what was done and what a user should be warned of.
pub fn compress_with_summary(data: &[u8], options: &Options) -> Result<(Vec<u8>, Summary)> {
    if options.profile == Profile::Dense {
        let mut archive = memory::Buffer::default();
        let mut compressor = Whole::new(options, data, usize::MAX)?;
        let pushed = compressor.push(data, true, &mut archive);
        let summary = pushed.and_then(|_| compressor.finish(&mut archive));
        return archive.finish(summary);
    }
    let mut compressor = Compressor::new(options, &data[..data.len().min(SAMPLE_LEN)], usize::MAX)?;
    compressor.push_slice(data)?;
    let (parts, warnings) = compressor.close()?;
    let archive = parts.into_vec()?;
    let (original_size, archive_size) = (data.len() as u64, archive.len() as u64);
    Ok((archive, Summary { original_size, archive_size, warnings }))
}

/// Compresses all of `input` to `output`, with the same bytes as [`compress`].
///
/// `.apz` is written as the input is read. `.aet` puts its tables first, so nothing is written until the input ends. Until then the
/// compressed data waits in unnamed files in [`std::env::temp_dir`], and memory stays bounded.
pub fn compress_stream(
    mut input: impl Read + Send,
    mut output: impl Write,
    options: &Options,
) -> Result<Summary> {
    if options.profile == Profile::Dense {
        // Only this thread may touch the output, which is how an `Encoder` works.
        let (mut encoder, mut buf) = (Encoder::new(output, options)?, memory::zeroed(1 << 18)?);
        loop {
            let len = read_full(&mut input, &mut buf)?;
            encoder.push(&buf[..len])?;
            if len < buf.len() {
                return encoder.finish();
            }
        }
    }
    let input = Sampled::new(&mut input, SAMPLE_LEN)?;
    let mut compressor = Compressor::new(options, input.sample(), SPILL_LIMIT)?;
    input.feed(compressor.job_len(), |jobs, next| compressor.push(jobs, next))?;
    compressor.finish(&mut output)
}

/// The most bytes that `len` bytes compress to, leaving out a sequence index, and in `.apz` the entry
/// of each tensor: at most 128 bytes and twice its name, type and shape.
pub fn compress_bound(len: u64, options: &Options) -> Result<u64> {
    if options.profile == Profile::Dense {
        // A block is framed and indexed in under 24 bytes. Tables may come twice with each job.
        let tables = 2 * len.div_ceil(dense::SAMPLE_LEN as u64) * (MAX_TABLES_LEN as u64 + 32);
        let bound = len.saturating_add(24 * len.div_ceil(4096) + tables + 128);
        return dense::check_options(options).map(|_| bound);
    }
    // The default block size follows the data, but is never under 4 KiB.
    let blocks = len.div_ceil(Settings::resolve(options, &[])?.block_size.min(4096).into());
    // A command for each 128 literals, and entries for the smallest chunks, take under 1/64.
    Ok(len.saturating_add(len / 64).saturating_add(blocks.saturating_mul(104)).saturating_add(2048))
}
