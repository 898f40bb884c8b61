//! The code behind the `apexz`, `aceapex` and `fsz` commands. It is not a library for other use.

#![doc(hidden)]

pub mod aceapex;
mod args;
mod commands;
mod damage;
mod dense;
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
mod parse;
mod progress;
mod report;
mod sequence;
mod short;

use std::process::ExitCode;

use args::Cli;
use failure::{Failure, Result};
pub use float::fsz;

/// Runs `apexz` with the arguments of this process.
pub fn main() -> ExitCode {
    interrupt::install();
    let status = parse::arguments().and_then(|Cli { command, short }| match command {
        Some(command) => commands::run(command).map(|()| 0),
        None => short::run(&short),
    });
    ExitCode::from(status.unwrap_or_else(|failure| failure.report("apexz")))
}
