//! Times apexz on the first card, beside nvCOMP. Every output is checked.

mod cohort;
mod field;
mod float;
mod genome;
mod lossless;
mod tensors;

use std::path::PathBuf;

use anyhow::Result;
use apexz_gpu::{Device, Stream};
use clap::{Args, Parser};

/// The bytes that a file is repeated to.
const GIB: usize = 1 << 30;
/// A time is the median of this many calls.
const RUNS: usize = 21;

#[derive(Parser)]
enum Command {
    /// Decodes a file that is repeated to 1 GiB
    Lossless {
        file: PathBuf,
        /// `copy`; `nvcomp`, with libnvcomp.so.6 on the library path; or our options as bench-cpu
        /// names them. `costs=OPTIONS` adds the checks and transfers, `regions=OPTIONS` reads
        /// parts of 5 GB, and `reads=OPTIONS` batches of reads
        cases: Vec<String>,
    },
    /// Compresses a random reference and haplotypes of it, and samples and decodes them on the card
    Cohort { bases: u64, haplotypes: u64 },
    /// Compresses a FASTA file that is repeated to 1 GiB
    Genome {
        file: PathBuf,
        /// Our options as bench-cpu names them, such as `dense`
        cases: Vec<String>,
        #[command(flatten)]
        scale: Scale,
    },
    /// Round trips of a safetensors file whose tensors are repeated to 1 GiB or more
    Tensors {
        file: PathBuf,
        /// `tensors`; `flat`, which joins them into one; or `nvcomp`, for weights of 16 bits
        cases: Vec<String>,
    },
    /// Round trips of a raw `.f32` or `.f64` field that is repeated to 1 GiB, at rel 1e-3
    Float { file: PathBuf },
    /// Round trips through `.apz` of a raw field with a name such as `wind_132x73x144.f32`
    Field {
        file: PathBuf,
        /// Relative bounds, such as `1e-3`
        cases: Vec<String>,
        #[command(flatten)]
        scale: Scale,
    },
    /// Round trips of synthetic fields
    Synthetic {
        /// `TYPE:FIELD:REL:MIB` such as `f32:smooth:1e-3:1024`, `batch` or `host`
        cases: Vec<String>,
    },
}

#[derive(Args)]
struct Scale {
    /// The size that the input is repeated to
    #[arg(long, default_value_t = GIB >> 20)]
    mib: usize,
    /// The calls of which a time is the median
    #[arg(long, default_value_t = RUNS)]
    runs: usize,
}

fn main() -> Result<()> {
    let device = || Device::open(0);
    match Command::parse() {
        Command::Lossless { file, cases } => {
            lossless::run(&Stream::new(&device()?)?, &apexz_bench::read(&file)?, &cases)
        }
        Command::Cohort { bases, haplotypes } => cohort::run(bases, haplotypes),
        Command::Genome { file, cases, scale: Scale { mib, runs } } => {
            let unit = apexz_bench::read(&file)?;
            genome::run(&Stream::new(&device()?)?, &unit, &cases, mib << 20, runs)
        }
        Command::Tensors { file, cases } => {
            tensors::run(&Stream::new(&device()?)?, &apexz_bench::read(&file)?, &cases)
        }
        Command::Float { file } => float::file(&device()?, &file),
        Command::Field { file, cases, scale: Scale { mib, runs } } => {
            field::run(&Stream::new(&device()?)?, &file, &cases, mib << 20, runs)
        }
        Command::Synthetic { cases } => float::synthetic(&device()?, &cases),
    }
}
