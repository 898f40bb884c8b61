//! Runs the lossless codec beside its peers: one process, interleaved, every output checked.

mod bgzf;
mod codec;
mod plot;
mod regions;
mod whole;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, Parser};
use codec::Spec;
use serde_json::{Value, json};

/// A codec is named `memcpy`, `lz4`, `zstd:LEVEL`, `zxc:LEVEL`, `bgzf`, `seekable-zstd`, or
/// `PROFILE[:LEVEL][:BLOCK_KIB K][:bare]` for apexz, such as `open:6:64K`. `bare` leaves out the
/// trailer and all verification; the peers other than BGZF never verify.
#[derive(Parser)]
enum Command {
    /// Whole files: ratio, compression and decompression speed
    Whole {
        #[command(flatten)]
        common: Common,
        /// The codecs to run
        #[arg(short, long, value_delimiter = ',', default_value = WHOLE_CODECS)]
        codecs: Vec<Spec>,
        /// Threads for apexz; above 1, time is wall time rather than CPU time
        #[arg(long, default_value_t = 1)]
        threads: usize,
        /// Seconds to spend on each file's decompression rounds
        #[arg(long, default_value_t = 1.0)]
        seconds: f64,
        /// Write a plot of decode speed against ratio, as SVG
        #[arg(long)]
        plot: Option<PathBuf>,
    },
    /// Random reads from files in the page cache: median and 99th percentile
    Regions {
        #[command(flatten)]
        common: Common,
        /// The codecs to run
        #[arg(short, long, value_delimiter = ',', default_value = "bgzf,seekable-zstd,default")]
        codecs: Vec<Spec>,
    },
}

const WHOLE_CODECS: &str = "memcpy,lz4,zxc:1,zxc:3,bgzf,zstd:3,fast:1,fast:4,fast:7,fast:8,open,default:1,default,default:6,default:9";

#[derive(Args)]
struct Common {
    /// Files, or folders that each count as total bytes over total time
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// Write the results as JSON
    #[arg(long)]
    json: Option<PathBuf>,
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Whole { common, codecs, threads, seconds, plot } => {
            let run = |input: &PathBuf| whole::Table::measure(input, &codecs, threads, seconds);
            let tables: Vec<_> = common.inputs.iter().map(run).collect::<Result<_>>()?;
            if let Some(path) = plot {
                plot::draw(&path, &tables)?;
            }
            save(&common, tables.iter().map(whole::Table::to_json).collect())
        }
        Command::Regions { common, codecs } => {
            let mut results = Vec::new();
            for input in &common.inputs {
                for file in files(input)? {
                    results.extend(regions::measure(&file, &codecs)?);
                }
            }
            save(&common, results)
        }
    }
}

/// `input` itself, or the files in it by name.
fn files(input: &Path) -> Result<Vec<PathBuf>> {
    if !input.is_dir() {
        return Ok(vec![input.to_owned()]);
    }
    let mut files: Vec<_> =
        fs::read_dir(input)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    files.retain(|path| path.is_file());
    files.sort();
    Ok(files)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).display().to_string()
}

fn save(common: &Common, results: Vec<Value>) -> Result<()> {
    let Some(path) = &common.json else { return Ok(()) };
    let cpuinfo = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = cpuinfo.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let report = json!({
        "cpu": model.map(|(_, model)| model),
        "vector_unit": apexz::Isa::best().name(),
        "lz4": lz4::version(),
        "zstd": zstd_safe::version_string(),
        "zxc": zxc::version_string(),
        "results": results,
    });
    Ok(fs::write(path, format!("{report:#}\n"))?)
}
