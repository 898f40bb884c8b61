//! Times our decoder. Block checksums are checked unless a name says otherwise.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use apexz::lossless::{Archive, ReadOptions, compress_stream};
use apexz_bench::{options, report, report_time};
use apexz_gpu::lossless::{Pipeline, Plan, Resident};
use apexz_gpu::low_level::StreamExt;
use apexz_gpu::{DeviceBuffer, DeviceSliceMut, PinnedBuffer, Stream};

use super::{check, report_decode};
use crate::{GIB, RUNS};

/// The size of the original that regions are read from.
const LARGE: usize = 5_000_000_000;
const REGION: usize = 16 << 10;
const WINDOWS: usize = 4096;
const WINDOW: usize = 4 << 10;

struct Bench<'a> {
    stream: &'a Stream,
    case: &'a str,
    size: usize,
    /// The file that the original repeats.
    unit: &'a [u8],
    bytes: Vec<u8>,
    file: DeviceBuffer,
    plan: Plan,
}

/// `case` is `[costs=|regions=]OPTIONS`.
pub fn run(stream: &Stream, unit: &[u8], case: &str) -> Result<()> {
    let (job, spec) = case.split_once('=').unwrap_or(("", case));
    let size = if job == "regions" { LARGE } else { GIB };
    let mut bytes = Vec::new();
    let copies = (0..size.div_ceil(unit.len())).map(|_| unit);
    let input = copies
        .fold(Box::new(io::empty()) as Box<dyn Read + Send>, |all, copy| Box::new(all.chain(copy)));
    compress_stream(input.take(size as u64), &mut bytes, &options(spec)?)?;
    let (plan, file) = (Plan::new(stream, &Archive::new(&bytes)?)?, stream.to_device(&bytes)?);
    let bench = Bench { stream, case, size, unit, bytes, file, plan };

    report_decode(case, size, bench.bytes.len(), bench.whole(&bench.plan, Resident::decompress)?);
    match job {
        "" => Ok(()),
        "costs" => bench.checks().and_then(|()| bench.pinned()),
        "regions" => bench.regions(),
        _ => bail!("no such job: {job}"),
    }
}

impl<'a> Bench<'a> {
    fn buffer(&self, len: usize) -> Result<DeviceBuffer> {
        let mut buffer = DeviceBuffer::new(self.stream.device(), len)?;
        self.stream.fill(buffer.as_mut_slice(), 0xA5)?;
        Ok(buffer)
    }

    /// The median time of `call` with the scratch for one pass.
    fn whole(
        &'a self,
        plan: &'a Plan,
        call: impl Fn(&Resident<'a>, &Stream, DeviceSliceMut, DeviceSliceMut) -> apexz_gpu::Result<()>,
    ) -> Result<Duration> {
        let (stream, archive) = (self.stream, plan.resident(self.file.as_slice()));
        let mut out = self.buffer(self.size)?;
        let mut scratch = self.buffer(plan.scratch_len(plan.size()))?;
        let time = stream.median_time(RUNS, || {
            call(&archive, stream, out.as_mut_slice(), scratch.as_mut_slice())
        })?;
        plan.verdict(stream, scratch.as_slice())?;
        check(stream, out.as_slice(), self.unit)?;
        Ok(time)
    }

    fn checks(&self) -> Result<()> {
        let unchecked = Archive::with_options(&self.bytes, &ReadOptions::new().verify(false))?;
        let unchecked = Plan::new(self.stream, &unchecked)?;
        report_time(self.case, "unchecked", self.whole(&unchecked, Resident::decompress)?);
        report_time(self.case, "hashed", self.whole(&self.plan, Resident::decompress_and_hash)?);
        report(self.case, "scratch", self.plan.scratch_len(self.plan.size()));
        Ok(())
    }

    /// Each call reads new places, and the clock is the host's: from the call to the end of the wait.
    fn regions(&self) -> Result<()> {
        let (stream, plan) = (self.stream, &self.plan);
        let archive = plan.resident(self.file.as_slice());
        let mut scratch = self.buffer(
            plan.windows_scratch_len(WINDOWS, WINDOW as u32).max(plan.scratch_len(REGION as u64)),
        )?;
        let mut seed = 1u64;
        for (name, count, len) in [("region", 1, REGION), ("windows", WINDOWS, WINDOW)] {
            let (mut out, mut times) = (self.buffer(count * len)?, Vec::new());
            for _ in 0..5 * RUNS {
                let random = |_| {
                    seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                    (seed >> 20) % (self.size - len) as u64
                };
                let offsets: Vec<u64> = (0..count).map(random).collect();
                let on_device = stream.to_device(&offsets)?;
                let (to, room, start) =
                    (out.as_mut_slice(), scratch.as_mut_slice(), Instant::now());
                match offsets[..] {
                    [offset] => archive.read_at(stream, to, offset, room)?,
                    _ => {
                        archive.read_windows(stream, to, on_device.as_slice(), len as u32, room)?
                    }
                }
                stream.synchronize()?;
                times.push(start.elapsed());
                plan.verdict(stream, scratch.as_slice())?;
                self.check_windows(&stream.to_host(out.as_slice())?, &offsets)?;
            }
            times.sort();
            report_time(self.case, name, times[times.len() / 2]);
        }
        Ok(())
    }

    fn check_windows(&self, out: &[u8], offsets: &[u64]) -> Result<()> {
        let is_right =
            out.chunks(out.len() / offsets.len()).zip(offsets).all(|(window, &offset)| {
                let rest = &self.unit[offset as usize % self.unit.len()..];
                rest.starts_with(window)
                    || window
                        .iter()
                        .eq(rest.iter().chain(self.unit.iter().cycle()).take(window.len()))
            });
        ensure!(is_right, "a window is wrong");
        Ok(())
    }

    fn pinned(&self) -> Result<()> {
        let (stream, size) = (self.stream, self.size);
        let mut pinned = PinnedBuffer::new(stream.device(), self.bytes.len())?;
        pinned.copy_from_slice(&self.bytes);
        let (mut out, mut copy) = (self.buffer(size)?, self.buffer(pinned.len())?);
        let link = self.wall_time(|| stream.upload(&pinned, copy.as_mut_slice()))?;

        let archive = Archive::new(&pinned[..])?;
        let mut pipeline = Pipeline::new(stream.device(), &archive)?;
        let time = self.wall_time(|| pipeline.read_to_device(out.as_mut_slice(), 0))?;
        check(stream, out.as_slice(), self.unit)?;
        report_time(self.case, "upload", link);
        report_time(self.case, "to-device", time);
        let time = self.wall_time(|| pipeline.decompress_to(io::sink()))?;
        report_time(self.case, "to-host", time);
        Ok(())
    }

    fn wall_time(&self, mut call: impl FnMut() -> apexz_gpu::Result<()>) -> Result<Duration> {
        let mut times = Vec::new();
        for _ in 0..7 {
            let start = Instant::now();
            call()?;
            times.push(start.elapsed());
        }
        Ok(*times.select_nth_unstable(3).1)
    }
}
