//! Times our decoder. Block checksums are checked unless a line says otherwise.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use apexz::lossless::{Archive, ReadOptions, compress_stream};
use apexz_gpu::lossless::{Pipeline, Plan, Resident};
use apexz_gpu::{DeviceBuffer, DeviceSliceMut, PinnedBuffer, Stream};

use crate::case::Case;
use crate::{Result, check, report, speed};

const REGION: usize = 16 << 10;
const WINDOWS: usize = 4096;
const WINDOW: usize = 4 << 10;

struct Bench<'a> {
    stream: &'a Stream,
    case: &'a Case,
    /// The file that the original repeats.
    unit: &'a [u8],
    bytes: Vec<u8>,
    file: DeviceBuffer,
    plan: Plan,
}

pub fn run(stream: &Stream, unit: &[u8], case: &Case) -> Result<()> {
    let mut bytes = Vec::new();
    let copies = (0..case.size.div_ceil(unit.len())).map(|_| unit);
    let input = copies
        .fold(Box::new(io::empty()) as Box<dyn Read + Send>, |all, copy| Box::new(all.chain(copy)));
    compress_stream(input.take(case.size as u64), &mut bytes, &case.options)?;
    let (plan, file) = (Plan::new(stream, &Archive::new(&bytes)?)?, stream.to_device(&bytes)?);
    let bench = Bench { stream, case, unit, bytes, file, plan };

    let time = bench.whole(&bench.plan, usize::MAX, Resident::decompress)?;
    report(&case.name, bench.ratio(), case.size, time);
    if case.checks {
        bench.checks()?;
    }
    if case.regions {
        bench.regions()?;
    }
    if case.pinned {
        bench.pinned(time)?;
    }
    Ok(())
}

impl<'a> Bench<'a> {
    fn ratio(&self) -> f64 {
        self.case.size as f64 / self.bytes.len() as f64
    }

    fn buffer(&self, len: usize) -> Result<DeviceBuffer> {
        let mut buffer = DeviceBuffer::new(self.stream.device(), len)?;
        self.stream.fill(buffer.as_mut_slice(), 0xA5)?;
        Ok(buffer)
    }

    /// The median time of `call` with at most `cap` bytes of scratch.
    fn whole(
        &'a self,
        plan: &'a Plan,
        cap: usize,
        call: impl Fn(&Resident<'a>, &Stream, DeviceSliceMut, DeviceSliceMut) -> apexz_gpu::Result<()>,
    ) -> Result<Duration> {
        let (stream, archive) = (self.stream, plan.resident(self.file.as_slice()));
        let mut out = self.buffer(self.case.size)?;
        let mut scratch = self.buffer(plan.scratch_len(plan.size()).min(cap))?;
        let time = stream.median_time(self.case.runs, || {
            call(&archive, stream, out.as_mut_slice(), scratch.as_mut_slice())
        })?;
        plan.verdict(stream, scratch.as_slice())?;
        check(stream, out.as_slice(), self.unit)?;
        Ok(time)
    }

    fn checks(&self) -> Result<()> {
        let unchecked = Archive::with_options(&self.bytes, &ReadOptions::new().verify(false))?;
        let unchecked = Plan::new(self.stream, &unchecked)?;
        let mib = self.plan.scratch_len(self.plan.size()) >> 20;
        for (name, time) in [
            ("without checksums".into(), self.whole(&unchecked, usize::MAX, Resident::decompress)?),
            (
                "with the header's hash".into(),
                self.whole(&self.plan, usize::MAX, Resident::decompress_and_hash)?,
            ),
            (
                format!("scratch of {mib} MiB capped at 1024"),
                self.whole(&self.plan, 1 << 30, Resident::decompress)?,
            ),
        ] {
            report(&format!("  {name}"), self.ratio(), self.case.size, time);
        }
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
        for (count, len) in [(1, REGION), (WINDOWS, WINDOW)] {
            let (mut out, mut times) = (self.buffer(count * len)?, Vec::new());
            for _ in 0..5 * self.case.runs {
                let random = |_| {
                    seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                    (seed >> 20) % (self.case.size - len) as u64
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
            let (median, worst) = (times[times.len() / 2], times[times.len() - 1]);
            println!("    {count} x {len} bytes: median {median:.1?}, worst {worst:.1?}");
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
        if is_right { Ok(()) } else { Err("a window is wrong".into()) }
    }

    fn pinned(&self, resident: Duration) -> Result<()> {
        let (stream, size) = (self.stream, self.case.size);
        let mut pinned = PinnedBuffer::new(stream.device(), self.bytes.len())?;
        pinned.copy_from_slice(&self.bytes);
        let (mut out, mut copy) = (self.buffer(size)?, self.buffer(pinned.len())?);
        let link = self.wall_time(|| stream.upload(&pinned, copy.as_mut_slice()))?;

        let archive = Archive::new(&pinned[..])?;
        let mut pipeline = Pipeline::new(stream.device(), &archive)?;
        let time = self.wall_time(|| pipeline.read_to_device(out.as_mut_slice(), 0))?;
        check(stream, out.as_slice(), self.unit)?;
        let share = 100.0 * link.max(resident).div_duration_f64(time);
        let name = format!(
            "  pinned to device, link {:.1} GB/s: {share:.0}% of bound",
            speed(pinned.len(), link)
        );
        report(&name, self.ratio(), size, time);
        let time = self.wall_time(|| pipeline.decompress_to(io::sink()))?;
        report("  pinned to host", self.ratio(), size, time);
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
