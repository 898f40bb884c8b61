//! The code behind the `apexz`, `aceapex` and `fsz` commands. It is not a library for other use.

#![doc(hidden)]

pub mod aceapex;
mod args;
mod damage;
mod device;
mod failure;
mod float;
mod gunzip;
mod input;
mod interrupt;
mod lossless;
mod manual;
mod number;
mod output;
#[cfg(doctest)]
mod pages;
mod progress;
mod report;
mod sequence;

use std::process::ExitCode;

use apexz::low_level::Container;
use args::Command;
use failure::{Failure, Result};
pub use float::fsz;
use input::Stored;

/// Runs `apexz` with the arguments of this process.
pub fn main() -> ExitCode {
    interrupt::install();
    match args::parse().and_then(run) {
        Ok(()) | Err(Failure::ClosedPipe) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.print("apexz");
            failure.exit_code()
        }
    }
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Compress(args) if args.codec.float.is_selected() => float::compress(&args),
        Command::Compress(args) => lossless::compress(&args),
        Command::Bench(args) if args.codec.float.is_selected() => float::bench(&args),
        Command::Bench(args) => lossless::bench(&args),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man { folder } => manual::man_pages(&folder),
        Command::Decompress(args) => {
            by_container(&args.input, &args, lossless::decompress, float::decompress)
        }
        Command::Get(args) => by_container(&args.archive, &args, lossless::get, float::get),
        Command::Verify(args) => {
            by_container(&args.archive, &args, lossless::verify, float::verify)
        }
        Command::Info(args) => by_container(&args.archive, &args, lossless::info, float::info),
    }
}

/// Opens the compressed file at `path` and hands it to the command of its container.
fn by_container<A>(
    path: &std::path::Path,
    args: &A,
    lossless: fn(&Stored, &A) -> Result<()>,
    float: fn(&Stored, &A) -> Result<()>,
) -> Result<()> {
    let stored = Stored::open(path)?;
    match stored.container()? {
        Container::Float => float(&stored, args),
        Container::Lossless | Container::Dense => lossless(&stored, args),
    }
}
