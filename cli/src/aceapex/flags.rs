//! ACEAPEX's flags: in any order, each value the next argument, unknown ones ignored.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::number::ByteRange;
use crate::{Failure, Result};

const DEFAULT_THREADS: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Flags {
    input: Option<PathBuf>,
    output: Option<PathBuf>,
    threads: i64,
    pub(super) level: Option<i64>,
    pub(super) is_fast_profile: bool,
    pub(super) region: Option<ByteRange>,
}

impl Flags {
    pub(super) fn parse(args: &[OsString]) -> Result<Self> {
        let (mut flags, mut args) = (Self::default(), args.iter());
        while let Some(flag) = args.next() {
            let flag = flag.to_str().unwrap_or_default();
            let mut value =
                || args.next().ok_or_else(|| Failure::usage(format!("{flag} needs a value")));
            match flag {
                "--in" => flags.input = Some(value()?.into()),
                "--out" => flags.output = Some(value()?.into()),
                "-c" => flags.output = Some("-".into()),
                "--threads" => flags.threads = number(flag, value()?)?,
                "--level" => flags.level = Some(number(flag, value()?)?),
                "--fast" => flags.level = Some(1),
                "--region" => {
                    flags.region = Some(ByteRange {
                        offset: number(flag, value()?)?,
                        len: number(flag, value()?)?,
                    });
                }
                "--profile" => {
                    flags.is_fast_profile = match value()? {
                        name if name == "default" => false,
                        name if name == "fast" => true,
                        name => {
                            return Err(Failure::usage(format!(
                                "unknown profile '{}'",
                                name.display()
                            )));
                        }
                    };
                }
                _ => {}
            }
        }
        Ok(flags)
    }

    pub(super) fn input(&self) -> Result<&Path> {
        self.input.as_deref().ok_or_else(|| Failure::usage("--in is missing"))
    }

    pub(super) fn output(&self) -> Result<&Path> {
        self.output.as_deref().ok_or_else(|| Failure::usage("--out is missing"))
    }

    pub(super) fn threads(&self) -> usize {
        usize::try_from(self.threads).ok().filter(|&count| count > 0).unwrap_or(DEFAULT_THREADS)
    }
}

fn number<T: FromStr>(flag: &str, value: &OsString) -> Result<T> {
    let parsed = value.to_str().and_then(|text| text.parse().ok());
    parsed.ok_or_else(|| {
        Failure::usage(format!("{flag} needs a whole number, not '{}'", value.display()))
    })
}
