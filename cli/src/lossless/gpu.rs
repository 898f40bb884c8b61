//! The lossless commands' work on a GPU.

use std::io::Write;
use std::time::Duration;

use apexz::lossless::{Info, Profile};
use apexz_gpu::lossless::{Pipeline, Plan};
use apexz_gpu::low_level::StreamExt;
use apexz_gpu::{DeviceBuffer, Result, Stream};

use crate::input::Archive;
use crate::number::ByteRange;

/// Whether a GPU would decompress the file sooner than `threads` threads. It starts up in as much
/// as two seconds, and is then about as fast as two threads.
pub(super) fn wins(archive: &Archive, threads: usize) -> bool {
    let suits = |Info { profile, block_size, .. }| {
        matches!(profile, Profile::Default | Profile::Open) && block_size <= 128 << 10
    };
    let is_slow =
        archive.size() >= 10 << 30 && apexz::low_level::threads::count(threads, u64::MAX) == 1;
    is_slow && archive.info().is_ok_and(suits)
}

pub(super) fn decompress(stream: &Stream, archive: &Archive, output: impl Write) -> Result<()> {
    Pipeline::new(stream.device(), archive)?.decompress_to(output)
}

pub(super) fn copy_ranges(
    stream: &Stream,
    archive: &Archive,
    ranges: &[ByteRange],
    mut output: impl Write,
) -> Result<()> {
    let mut pipeline = Pipeline::new(stream.device(), archive)?;
    ranges.iter().try_for_each(|range| pipeline.read_to(&mut output, range.offset, range.len))
}

/// Fills `out`, and returns the time of a decode whose input and output stay on the device.
pub(crate) fn time_decompress(stream: &Stream, bytes: &[u8], out: &mut [u8]) -> Result<Duration> {
    let (plan, file) =
        (Plan::new(stream, &apexz::lossless::Archive::new(bytes)?)?, stream.to_device(bytes)?);
    let mut decoded = stream.to_device(out)?;
    let mut scratch = DeviceBuffer::new(stream.device(), plan.scratch_len(plan.size()))?;
    let archive = plan.resident(file.as_slice());
    let time = stream.median_time(11, || {
        archive.decompress(stream, decoded.as_mut_slice(), scratch.as_mut_slice())
    })?;
    plan.verdict(stream, scratch.as_slice())?;
    stream.download(decoded.as_slice(), out)?;
    Ok(time)
}
