//! The commands on FASTA and FASTQ records.

use std::ffi::OsString;

use apexz::lossless::Archive;

use crate::args::Get;
use crate::output::Output;
use crate::{Failure, Result};

#[derive(clap::Args)]
#[group(id = "sequence")]
#[command(next_help_heading = "Sequences")]
pub(crate) struct GetArgs {}

impl GetArgs {
    pub(crate) fn is_given(&self) -> bool {
        false
    }
}

fn missing() -> Result<()> {
    Err(Failure::usage("this build has no sequence commands"))
}

pub(crate) fn get(_: &Archive, _name: &str, _: &Get, _: &mut Output) -> Result<()> {
    missing()
}

pub(crate) fn list(_: &Archive, _name: &str, _json: bool) -> Result<()> {
    missing()
}

/// `aceapex faidx`, given the arguments after that word.
pub(crate) fn faidx(_: &[OsString]) -> Result<()> {
    missing()
}
