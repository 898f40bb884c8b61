//! One archive of ours to time, as the command line describes it.

use apexz::lossless::Options;

use crate::{RUNS, Result, SIZE, USAGE};

pub struct Case {
    pub name: String,
    pub options: Options,
    pub size: usize,
    pub runs: usize,
    pub checks: bool,
    pub regions: bool,
    pub pinned: bool,
}

impl Case {
    pub fn parse(text: &str) -> Result<Self> {
        let mut words = text.split(',');
        let profile = words.next().unwrap_or_default().parse()?;
        let mut case = Self {
            name: text.into(),
            // A repeated file repeats its sequence names.
            options: Options::new().profile(profile).sequence_index(false),
            size: SIZE,
            runs: RUNS,
            checks: false,
            regions: false,
            pinned: false,
        };
        for word in words {
            let (key, value) = word.split_once('=').unwrap_or((word, ""));
            let kib = || value.parse().map(|kib: u32| kib.saturating_mul(1024));
            match key {
                "level" => case.options = case.options.level(value.parse()?),
                "block" => case.options = case.options.block_size(kib()?),
                "min-match" => case.options = case.options.min_match(value.parse()?),
                "token-chunk" => case.options = case.options.token_chunk(kib()?),
                "literal-chunk" => case.options = case.options.literal_chunk(kib()?),
                "zstd-level" => case.options = case.options.zstd_level(value.parse()?),
                "mib" => case.size = value.parse::<usize>()?.max(1) << 20,
                "runs" => case.runs = value.parse()?,
                "checks" => case.checks = true,
                "regions" => case.regions = true,
                "pinned" => case.pinned = true,
                _ => return Err(format!("unknown option {word}\n{USAGE}").into()),
            }
        }
        Ok(case)
    }
}
