//! What `info` and `bench` print, and the timing behind `bench`.

use std::io::Write;
use std::time::{Duration, Instant};

use apexz::io::OutputOptions;
use serde_json::{Map, Value};

use crate::output::Output;
use crate::{Failure, Result};

/// Named values in order, for people or as JSON.
#[derive(Default)]
pub(crate) struct Report(Map<String, Value>);

impl Report {
    /// Adds a value. The key is in `snake_case`; people see it with spaces.
    pub(crate) fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.insert(key.to_owned(), value.into());
        self
    }

    /// Adds the sizes before and after, and their ratio.
    pub(crate) fn with_sizes(self, original: u64, compressed: u64) -> Self {
        let ratio = rounded(original as f64 / compressed as f64, 3);
        self.with("original_bytes", original)
            .with("compressed_bytes", compressed)
            .with("ratio", ratio)
    }

    /// Adds the least scratch with which firmware reads the file, from either kind of source.
    pub(crate) fn with_scratch(self, from_memory: u64, from_storage: u64) -> Self {
        self.with("scratch_from_memory", from_memory).with("scratch_from_storage", from_storage)
    }

    /// Adds a speed in 10^6 bytes a second, as `<what>_mb_per_s`.
    pub(crate) fn with_speed(self, what: &str, bytes: u64, time: Duration) -> Self {
        self.with(&format!("{what}_mb_per_s"), rounded(bytes as f64 / time.as_secs_f64() / 1e6, 1))
    }

    /// Prints it for `info`, whose reader may stop early.
    pub(crate) fn list(self, json: bool) -> Result<()> {
        list(&self.text(json))
    }

    pub(crate) fn print(self, json: bool) -> Result<()> {
        print(&self.text(json))
    }

    fn text(self, json: bool) -> String {
        if json {
            return format!("{:#}\n", Value::Object(self.0));
        }
        let width = self.0.keys().map(String::len).max().unwrap_or(0);
        let line = |(key, value): (&String, &Value)| {
            let key = key.replace("_mb_per_s", " MB/s").replace('_', " ");
            match value {
                Value::String(text) => format!("{key:width$}  {text}\n"),
                Value::Bool(yes) => format!("{key:width$}  {}\n", if *yes { "yes" } else { "no" }),
                other => format!("{key:width$}  {other}\n"),
            }
        };
        self.0.iter().map(line).collect()
    }
}

/// Prints `text` on standard output. Unlike `print!`, it reports a failure.
pub(crate) fn print(text: &str) -> Result<()> {
    let mut output = Output::create(None, &OutputOptions::new().sync(false))?;
    output.write_all(text.as_bytes()).map_err(Failure::write)
}

/// Like [`print()`], for a listing whose reader may stop early.
pub(crate) fn list(text: &str) -> Result<()> {
    Output::stdout()?.write_all(text.as_bytes()).map_err(Failure::write)
}

pub(crate) fn rounded(value: f64, decimals: i32) -> f64 {
    (value * 10f64.powi(decimals)).round() / 10f64.powi(decimals)
}

/// The last result of `run` and its shortest time, of as many runs as start within half a second.
pub(crate) fn best_time<T>(mut run: impl FnMut() -> Result<T>) -> Result<(T, Duration)> {
    let (first_start, mut best) = (Instant::now(), Duration::MAX);
    loop {
        let start = Instant::now();
        let result = run()?;
        best = best.min(start.elapsed());
        if first_start.elapsed() > Duration::from_millis(500) {
            return Ok((result, best));
        }
    }
}
