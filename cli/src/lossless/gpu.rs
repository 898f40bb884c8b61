//! The lossless commands' work on a GPU.

use std::io::Write;
use std::time::Duration;

use apexz::lossless::Archive;
use apexz_gpu::{Result, Stream};

fn missing<T>() -> Result<T> {
    Err(apexz::Error::Invalid("this build has no lossless GPU decoder".into()).into())
}

pub(super) fn decompress(_: &Stream, _: &Archive, _: impl Write + Send) -> Result<()> {
    missing()
}

pub(super) fn read_ranges(_: &Stream, _: &Archive, _: &mut [(u64, &mut [u8])]) -> Result<()> {
    missing()
}

/// Fills `out`, and returns the time of a decode whose input and output stay on the device.
pub(super) fn time_decompress(_: &Stream, _: &Archive<&[u8]>, _: &mut [u8]) -> Result<Duration> {
    missing()
}
