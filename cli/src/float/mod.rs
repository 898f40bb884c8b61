//! The commands on arrays of floats.

use crate::args::{Bench, Compress, Decompress, Get, Info, Verify};
use crate::input::Stored;
use crate::{Failure, Result};

#[derive(clap::Args)]
#[group(id = "float", conflicts_with = "lossless")]
#[command(next_help_heading = "Floats")]
pub(crate) struct CompressArgs {}

impl CompressArgs {
    pub(crate) fn is_selected(&self) -> bool {
        false
    }
}

#[derive(clap::Args)]
#[group(id = "float")]
#[command(next_help_heading = "Floats")]
pub(crate) struct GetArgs {}

impl GetArgs {
    pub(crate) fn is_given(&self) -> bool {
        false
    }
}

fn missing() -> Result<()> {
    Err(Failure::usage("this build has no float commands"))
}

pub(crate) fn compress(_: &Compress) -> Result<()> {
    missing()
}

pub(crate) fn bench(_: &Bench) -> Result<()> {
    missing()
}

pub(crate) fn decompress(_: Stored, _: &Decompress) -> Result<()> {
    missing()
}

pub(crate) fn get(_: Stored, _: &Get) -> Result<()> {
    missing()
}

pub(crate) fn verify(_: Stored, _: &Verify) -> Result<()> {
    missing()
}

pub(crate) fn info(_: Stored, _: &Info) -> Result<()> {
    missing()
}
