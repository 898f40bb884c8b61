//! Runs apexz beside its peers on one thread: one process, interleaved, every output checked.

mod bgzf;
mod codec;
mod cohort;
mod field;
mod float;
mod regions;
mod shuffle;
mod tensors;
mod whole;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use apexz_bench::{is_f64, read, read_field, report};
use clap::Parser;
use codec::Spec;
use cpu_time::ThreadTime;

/// A codec is named `memcpy`, `lz4`, `zstd:LEVEL`, `zxc:LEVEL`, `bgzf`, `seekable-zstd`, or
/// `PROFILE[:LEVEL][:BLOCK_KIB K][:bare]` for apexz, such as `open:6:64K`. `bare` leaves out the
/// trailer and all verification; the peers other than BGZF never verify.
#[derive(Parser)]
enum Command {
    /// A whole file: size, and the best time to compress and to decompress it
    Whole { file: PathBuf, codecs: Vec<Spec> },
    /// Random reads from a file in the page cache: median and 99th percentile
    Regions { file: PathBuf, codecs: Vec<Spec> },
    /// A folder of FASTA files, or one file: size, and the best time to write it, to read it and to
    /// draw windows
    Cohort { path: PathBuf, codecs: Vec<Spec> },
    /// A raw `.f32` or `.f64` field at rel 1e-3, beside memcpy and FSZ's size
    Float { file: PathBuf },
    /// Such a field as `.apz`, at several bounds and beside `.fsz`
    Field {
        file: PathBuf,
        #[arg(required = true)]
        dims: Vec<u64>,
    },
    /// A map of a 1 GiB array that is made of a raw `.f32` field, beside all of it
    Maps { file: PathBuf, dims: Vec<u64> },
    /// Numbers without loss, beside byte planes with zstd: the size and speed for a safetensors file,
    /// or the size for a raw field with its shape
    Tensors { file: PathBuf, dims: Vec<u64> },
}

fn main() -> Result<()> {
    let command = Command::parse();
    report("version", "vector-unit", apexz::low_level::Isa::best().name());
    report("version", "lz4", lz4::version());
    report("version", "zstd", zstd_safe::version_string());
    report("version", "zxc", zxc::version_string());
    match command {
        Command::Whole { file, codecs } => whole::measure(&read(&file)?, &codecs),
        Command::Regions { file, codecs } => regions::measure(&read(&file)?, &codecs),
        Command::Cohort { path, codecs } => cohort::measure(&path, &codecs),
        Command::Float { file } if is_f64(&file) => float::measure::<f64>(&read_field(&file)?),
        Command::Float { file } => float::measure::<f32>(&read_field(&file)?),
        Command::Field { file, dims } if is_f64(&file) => {
            field::measure::<f64>(&read_field(&file)?, &dims)
        }
        Command::Field { file, dims } => field::measure::<f32>(&read_field(&file)?, &dims),
        Command::Maps { file, dims } => field::measure_maps(&read_field(&file)?, &dims),
        Command::Tensors { file, dims } if dims.is_empty() => tensors::measure(&read(&file)?),
        Command::Tensors { file, dims } => {
            tensors::measure_field(&read(&file)?, is_f64(&file), &dims)
        }
    }
}

/// Runs `work` and lowers `best` to its CPU time, which other processes disturb less than the clock.
fn timed<T>(best: &mut Duration, work: impl FnOnce() -> T) -> T {
    let (start, result) = (ThreadTime::now(), work());
    *best = start.elapsed().min(*best);
    result
}
