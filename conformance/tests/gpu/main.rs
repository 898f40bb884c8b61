//! Runs the table on the GPU. Without a card its tests are reported as ignored.
//!
//! This is a test and no part of the library, so that the judge builds without the GPU crate.

mod float;
mod lossless;

use std::sync::LazyLock;

use apexz_conformance::{Failure, Group, Task, decoder_trials};
use apexz_gpu::{Device, Error};

/// One handle for all tests, so that the kernels are loaded once, or why there is none.
static CARD: LazyLock<Result<Device, String>> =
    LazyLock::new(|| Device::open(0).map_err(|error| error.to_string()));

fn failure(error: Error) -> Failure {
    match error {
        Error::Codec(error) => error.into(),
        other => Failure::Broken(format!("failed: {other}")),
    }
}

fn main() {
    let mut groups = Group::all();
    groups.retain(|group| CARD.is_ok() || !matches!(group, Group::Large));
    let decoders = [Task::Lossless, Task::Dense].into_iter().flat_map(lossless::decoders);
    let mut trials = decoder_trials(decoders.chain(float::decoders()).collect(), &groups);
    trials.extend(groups.iter().flat_map(float::encoder_trials));
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit()
}
