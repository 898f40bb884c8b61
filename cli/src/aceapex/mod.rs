//! The drop-in `aceapex` command, with ACEAPEX's habits: it overwrites without asking, ignores
//! unknown flags, reports on standard error and exits with 1 for every failure.

mod flags;
mod variables;

use std::ffi::OsString;
use std::process::ExitCode;

use apexz::lossless::{self, Archive};
use flags::Flags;

use crate::device::Choice;
use crate::failure::{About, say, warn};
use crate::input::{Original, Stored};
use crate::output::Output;
use crate::report::{self, best_time};
use crate::{Failure, Result, interrupt, sequence};

const USAGE: &str = "usage:
  aceapex c --in FILE --out ARCHIVE [--threads N] [--level N] [--fast] [--profile default|fast]
  aceapex d --in ARCHIVE (--out FILE | -c) [--threads N]
  aceapex t --in FILE [--threads N] [--level N] [--profile default|fast]
  aceapex r --in ARCHIVE --out FILE --region OFFSET LENGTH
  aceapex faidx ARCHIVE [-n WIDTH] [-r FILE] [REGION ...]
  aceapex --version";

/// Runs `aceapex` with the arguments of this process.
pub fn main() -> ExitCode {
    interrupt::install();
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    run(&args).map_or_else(
        |failure| {
            failure.print("aceapex");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(args: &[OsString]) -> Result<()> {
    let (command, rest) = args.split_first().ok_or_else(|| Failure::usage(USAGE))?;
    match command.to_str() {
        Some("c") => compress(&Flags::parse(rest)?),
        Some("d") => decompress(&Flags::parse(rest)?),
        Some("t") => test(&Flags::parse(rest)?),
        Some("r") => region(&Flags::parse(rest)?),
        Some("faidx") => sequence::faidx(rest),
        Some("--version" | "version") => {
            let (ours, zstd) = (env!("CARGO_PKG_VERSION"), zstd_safe::version_string());
            report::print(&format!("aceapex {ours} (format ACEPX2, libzstd {zstd})\n"))
        }
        _ => Err(Failure::usage(format!("unknown command '{}'; {USAGE}", command.display()))),
    }
}

fn compress(flags: &Flags) -> Result<()> {
    let (input, options) = (Original::open(flags.input()?, false)?, variables::options(flags));
    let origin = input.origin.clone();
    input.hint().into_iter().for_each(|hint| say(format_args!("aceapex: {hint}")));
    let mut output = Output::create(Some(flags.output()?), &origin.output_options())?;
    // An empty pipe usually means that the command before it failed.
    if input.head().is_empty() && origin.path.is_none() {
        return Err(Failure::usage("standard input is empty"));
    }
    let summary = lossless::compress_stream(input, &mut output, &options).about(&origin.name)?;
    output.commit()?;
    warn(&origin.name, &summary.warnings);
    say(sizes(summary.original_size, summary.archive_size));
    Ok(())
}

fn decompress(flags: &Flags) -> Result<()> {
    let stored = Stored::open_inherited(flags.input()?)?;
    let (origin, archive) = (&stored.origin, stored.archive(&variables::read_options(flags))?);
    let mut output = Output::create(Some(flags.output()?), &origin.output_options())?.may_close();
    archive.decompress_to(&mut output).about(&origin.name)?;
    output.commit()?;
    say(format_args!("{} bytes, verified", archive.size()));
    Ok(())
}

fn test(flags: &Flags) -> Result<()> {
    let (mut input, options) = (Original::open(flags.input()?, false)?, variables::options(flags));
    let (data, name) = (input.read_all()?, &input.origin.name);
    let (bytes, compress_time) = best_time(|| lossless::compress(&data, &options).about(name))?;
    let archive = Archive::with_options(&bytes, &variables::read_options(flags)).about(name)?;
    let (out, decompress_time) = best_time(|| archive.decompress().about(name))?;
    if out != data {
        return Err(Failure::damage(format!("{name}: the round trip changed the data")));
    }
    let [c, d] =
        [compress_time, decompress_time].map(|time| data.len() as f64 / time.as_secs_f64() / 1e6);
    say(sizes(data.len() as u64, bytes.len() as u64));
    say(format_args!("compress {c:.1} MB/s, decompress {d:.1} MB/s, round trip exact"));
    Ok(())
}

fn region(flags: &Flags) -> Result<()> {
    let range = flags.region.filter(|range| range.len > 0);
    let range = range
        .ok_or_else(|| Failure::usage("r needs --region OFFSET LENGTH, with LENGTH above 0"))?;
    // Here `-` is a file like any other.
    let [input, output] =
        [flags.input()?, flags.output()?].map(|path| std::path::Path::new(".").join(path));
    let stored = Stored::open_inherited(&input)?;
    let (origin, archive) = (&stored.origin, stored.archive(&variables::read_options(flags))?);
    let mut output = Output::create(Some(&output), &origin.output_options().keep_time(false))?;
    crate::lossless::copy_ranges(&archive, &origin.name, &[range], Choice::Cpu, &mut output)?;
    output.commit()
}

fn sizes(original: u64, archive: u64) -> String {
    format!("{original} -> {archive} bytes, ratio {:.3}", original as f64 / archive as f64)
}
