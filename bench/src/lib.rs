//! What the benchmarks share: their output, their inputs, and the names of our options.
//!
//! Every benchmark, in any language, prints a line `CASE/QUANTITY VALUE` for each measurement, in
//! bytes or seconds, and `version/NAME TEXT` for each peer. `bench/claims` makes figures of them.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use apexz::float::Element;
use apexz::lossless::Options;

/// The relative bound for fields that come from files.
pub const FIELD_BOUND: f64 = 1e-3;

pub fn report(case: &str, quantity: &str, value: impl Display) {
    println!("{case}/{quantity} {value}");
}

pub fn report_time(case: &str, quantity: &str, time: Duration) {
    report(case, quantity, time.as_secs_f64());
}

/// Parses `PROFILE[:LEVEL][:BLOCK_KIB K][:bare]`, such as `open:6:64K`. `bare` leaves out the trailer.
pub fn options(spec: &str) -> Result<Options> {
    let mut words = spec.split(':');
    let profile = words.next().unwrap_or_default().parse()?;
    words.try_fold(Options::new().profile(profile).sequence_index(false), |options, word| {
        Ok(match word.strip_suffix('K') {
            Some(kib) => options.block_size(kib.parse::<u32>()?.saturating_mul(1024)),
            None if word == "bare" => options.trailer(false),
            None => options.level(word.parse()?),
        })
    })
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let data = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(!data.is_empty(), "{} is empty", path.display());
    Ok(data)
}

pub fn is_f64(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "f64")
}

pub fn read_field<F: Element>(path: &Path) -> Result<Vec<F>> {
    Ok(bytemuck::pod_collect_to_vec(&read(path)?))
}

/// The value that marks missing data, by the custom of making it huge.
pub fn fill_value<F: Element>(field: &[F]) -> Option<f64> {
    field
        .iter()
        .map(|&value| value.into())
        .find(|value: &f64| value.is_finite() && value.abs() >= 1e30)
}
