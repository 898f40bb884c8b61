//! Times the lossless GPU decoder beside a device copy and nvCOMP. `docs/gpu.md` has the method.

mod case;
mod nvcomp;
mod ours;
mod rivals;

use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use apexz_gpu::{Device, DeviceBuffer, DeviceSlice, Stream};

use crate::case::Case;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
usage: apexz-gpu-bench (FILE CASE...)...

Each FILE is repeated to 1 GiB, and decoded as each CASE after it says:
  copy                       a device-to-device copy
  nvcomp                     nvCOMP's LZ4, Zstd and ANS; libnvcomp.so.6 must be on the library path
  PROFILE[,OPTION]...        an archive of ours; PROFILE is default, open or fast
Options of the archive:      level=N block=KiB min-match=N token-chunk=KiB literal-chunk=KiB
                             zstd-level=N (frames wherever they are smaller)
Options of the run:          mib=N (the size, in the stead of 1 GiB), runs=N (21)
More to measure:             checks (no checksums, the header's hash, 1 GiB of scratch),
                             regions (one range, a batch of windows), pinned (from the host)";

/// The bytes that a file is repeated to.
const SIZE: usize = 1 << 30;
const RUNS: usize = 21;

fn main() -> Result<()> {
    if env::args().len() < 3 {
        eprintln!("{USAGE}");
        std::process::exit(2);
    }
    let stream = Stream::new(&Device::open(0)?)?;
    println!("{}", stream.device().name());
    let mut file = Vec::new();
    for arg in env::args().skip(1) {
        if Path::new(&arg).is_file() {
            file = fs::read(&arg)?;
            println!("{arg}");
            continue;
        }
        match arg.as_str() {
            _ if file.is_empty() => {
                return Err(format!("{arg} follows no file with content").into());
            }
            "copy" => copy(&stream)?,
            "nvcomp" => rivals::run(&stream, &file)?,
            _ => ours::run(&stream, &file, &Case::parse(&arg)?)?,
        }
    }
    Ok(())
}

fn copy(stream: &Stream) -> Result<()> {
    let buffer = || DeviceBuffer::<u8>::new(stream.device(), SIZE);
    let (from, mut to) = (buffer()?, buffer()?);
    let time = stream.median_time(RUNS, || stream.copy(from.as_slice(), to.as_mut_slice()))?;
    report("device copy", 1.0, SIZE, time);
    Ok(())
}

fn report(name: &str, ratio: f64, decoded: usize, time: Duration) {
    println!("  {name:<52} ratio {ratio:>6.3} {:>7.1} GB/s", speed(decoded, time));
}

fn speed(bytes: usize, time: Duration) -> f64 {
    bytes as f64 / time.as_secs_f64() / 1e9
}

/// Checks that `out` is `unit` over and over.
fn check(stream: &Stream, out: DeviceSlice<'_>, unit: &[u8]) -> Result<()> {
    let mut copy = vec![0; unit.len()];
    for start in (0..out.len()).step_by(unit.len()) {
        let len = unit.len().min(out.len() - start);
        stream.download(out.slice(start..start + len), &mut copy[..len])?;
        if copy[..len] != unit[..len] {
            return Err(format!("the output is wrong after byte {start}").into());
        }
    }
    Ok(())
}
