//! The float codec on one thread, beside `memcpy`, SZ3 and zfp.
//!
//! ```text
//! cargo run --release -- [--mib 256] [--rel 1e-3] [--runs 5] [--fill V] [--peers PYTHON] FIELD…
//! ```
//!
//! A field is raw, and named like `wind_132x73x144.f32`. Speeds are those of the field repeated along
//! its first axis to about `--mib`, at the absolute bound that `--rel` gives, with the promise and
//! checksums on and every buffer already touched. Each is the best of `--runs`, in thread CPU time.
//! Ratios are those of the field itself, as a whole file. `PYTHON` needs numpy, pysz and zfpy.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::process::Command;

use apexz::float::{self, Array, Bound, Element, Input, Mode, Options, Quality};
use rustix::time::{ClockId, clock_gettime};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Settings {
    mib: usize,
    share: f64,
    runs: usize,
    fill: Option<f64>,
    python: Option<String>,
}

fn main() -> Result<()> {
    let mut settings = Settings { mib: 256, share: 1e-3, runs: 5, fill: None, python: None };
    let (mut args, mut fields) = (std::env::args().skip(1), Vec::new());
    while let Some(arg) = args.next() {
        let mut value = || args.next().ok_or(format!("{arg} needs a value"));
        match arg.as_str() {
            "--mib" => settings.mib = value()?.parse()?,
            "--rel" => settings.share = value()?.parse()?,
            "--runs" => settings.runs = value()?.parse()?,
            "--fill" => settings.fill = Some(value()?.parse()?),
            "--peers" => settings.python = Some(value()?),
            _ => fields.push(arg),
        }
    }
    println!(
        "Ratio / compress GB/s / decompress GB/s; the encoder is {}.\n",
        apexz::Isa::best().name()
    );
    println!(
        "| field | memcpy GB/s | apexz | of memcpy | FSZ ratio | SZ3 | zfp |\n{}|",
        "|---".repeat(7)
    );
    fields.iter().map(Path::new).try_for_each(|path| match path.extension() {
        Some(ending) if ending == "f64" => measure::<f64>(path, &settings),
        _ => measure::<f32>(path, &settings),
    })
}

fn measure<F: Element>(path: &Path, settings: &Settings) -> Result<()> {
    let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    let (name, dims) = stem.rsplit_once('_').ok_or("name the field like wind_132x73x144.f32")?;
    let field: Vec<F> = bytemuck::pod_collect_to_vec(&std::fs::read(path)?);
    let options = |bound| {
        let options = Options::new(bound).threads(1);
        settings.fill.map_or(options, |fill| options.fill(fill))
    };
    let ratio = |file: &[u8]| size_of_val(&field[..]) as f64 / file.len() as f64;
    let file = float::compress(&field, &options(Bound::Relative(settings.share)))?;
    let bound = Array::new(&file)?.promise().ok_or("a strict file has a promise")?.bound;
    let fsz = Options::new(Bound::Relative(settings.share)).mode(Mode::Compatible);
    let fsz_ratio = match Array::new(&file)?.header().format_version() {
        1 => format!("{:.2}", ratio(&float::compress(&field, &fsz)?)),
        _ => "-".to_owned(),
    };

    let repeats = (settings.mib << 20).div_ceil(size_of_val(&field[..]));
    let values = field.repeat(repeats);
    let mut decoded = values.clone();
    let mut packed = vec![1; float::max_compressed_len(F::TYPE, values.len() as u64) as usize];
    let options = options(Bound::Absolute(bound));
    let mut best = [f64::MAX; 3];
    for _ in 0..settings.runs {
        time(&mut best[0], || black_box(&mut decoded).copy_from_slice(&values));
        let input = Input::from(&values);
        let len = time(&mut best[1], || float::compress_into(input, &options, &mut packed))?.len;
        // So that no value is right without being written.
        decoded.fill(F::from_f64(f64::INFINITY));
        let packed = &packed[..len as usize];
        time(&mut best[2], || Array::new(packed)?.threads(1).read(0, &mut decoded))?;
    }
    let quality = Quality::measure(&values, &decoded, settings.fill);
    if quality.max_error > bound || quality.lost > 0 {
        return Err(format!("{name}: the promise is broken: {quality:?}").into());
    }

    let [copy, compress, decompress] =
        best.map(|time| size_of_val(&values[..]) as f64 / time / 1e9);
    drop((values, decoded, packed));
    let peers = match &settings.python {
        Some(python) => peers(python, path, &[dims, &format!("{bound:e}"), &repeats.to_string()])?,
        None => "- | -".to_owned(),
    };
    println!(
        "| {name} | {copy:.1} | {:.2} / {compress:.1} / {decompress:.1} | {:.2} / {:.2} | {fsz_ratio} | {peers} |",
        ratio(&file),
        compress / copy,
        decompress / copy,
    );
    Ok(())
}

/// The cells of SZ3 and zfp.
fn peers(python: &str, field: &Path, args: &[&str]) -> Result<String> {
    let output = Command::new(python)
        .args(["-c", include_str!("../peers.py")])
        .arg(field)
        .args(args)
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

/// Runs `work`, and lowers `best` to its time in seconds.
fn time<T>(best: &mut f64, work: impl FnOnce() -> T) -> T {
    let now = || {
        let time = clock_gettime(ClockId::ThreadCPUTime);
        time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
    };
    let (start, result) = (now(), work());
    *best = best.min(now() - start);
    result
}
