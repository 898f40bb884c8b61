//! The lossless decoder beside a device copy and nvCOMP.

mod nvcomp;
mod ours;
mod reads;
pub mod rivals;

use std::time::Duration;

use anyhow::{Result, ensure};
use apexz_bench::{report, report_time};
use apexz_gpu::low_level::StreamExt;
use apexz_gpu::{DeviceBuffer, DeviceSlice, Stream};

use crate::{GIB, RUNS};

pub fn run(stream: &Stream, file: &[u8], cases: &[String]) -> Result<()> {
    cases.iter().try_for_each(|case| match case.as_str() {
        "copy" => copy(stream),
        "nvcomp" => rivals::run(stream, file),
        _ => match case.strip_prefix("reads=") {
            Some(spec) => reads::run(stream, file, case, spec),
            None => ours::run(stream, file, case),
        },
    })
}

fn copy(stream: &Stream) -> Result<()> {
    let buffer = || DeviceBuffer::<u8>::new(stream.device(), GIB);
    let (from, mut to) = (buffer()?, buffer()?);
    let time = stream.median_time(RUNS, || stream.copy(from.as_slice(), to.as_mut_slice()))?;
    report_decode("copy", GIB, GIB, time);
    Ok(())
}

fn report_decode(case: &str, original: usize, stored: usize, time: Duration) {
    report(case, "original", original);
    report(case, "stored", stored);
    report_time(case, "decompress", time);
}

/// Checks that `out` is `unit` over and over.
pub fn check(stream: &Stream, out: DeviceSlice<'_>, unit: &[u8]) -> Result<()> {
    let mut copy = vec![0; unit.len()];
    for start in (0..out.len()).step_by(unit.len()) {
        let len = unit.len().min(out.len() - start);
        stream.download(out.slice(start..start + len), &mut copy[..len])?;
        ensure!(copy[..len] == unit[..len], "the output is wrong after byte {start}");
    }
    Ok(())
}
