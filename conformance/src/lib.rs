//! One table of cases, run against every decoder.
//!
//! The cases are the project's own, in `spec/fixtures`, and those in the folders that
//! `APEXZ_FIXTURES` lists, separated like `PATH`. Each folder has the same form: `acepx2/` and
//! `fsz/`, each with a `manifest.tsv`.

mod case;
mod decoder;
pub mod float;
mod gpu_float;
mod lossless;
mod manifest;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use case::{Case, Expect, sha256};
pub use decoder::{Decoder, Failure};
use libtest_mimic::Trial;

/// The folders that hold cases, each with the name that its tests go by.
pub fn fixture_folders() -> Vec<(String, PathBuf)> {
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("../spec/fixtures");
    let listed = std::env::var_os("APEXZ_FIXTURES").unwrap_or_default();
    let extra = std::env::split_paths(&listed).filter(|path| !path.as_os_str().is_empty());
    let extra = extra.zip(1..).map(|(path, number)| (format!("extra{number}"), path));
    [("spec".to_owned(), own)].into_iter().chain(extra).collect()
}

/// One test for each decoder on each group of cases, and the tests of the encoders.
///
/// # Panics
/// If a folder that `APEXZ_FIXTURES` names holds no cases: a typing error must not pass as success.
pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (group, folder) in fixture_folders() {
        let cases = Arc::new([lossless::cases(&folder), float::cases(&folder)].concat());
        assert!(group == "spec" || !cases.is_empty(), "{} holds no cases", folder.display());
        trials.extend(lossless::decoders().into_iter().filter_map(|d| d.trial(&group, &cases)));
        trials.extend(float::decoders().into_iter().filter_map(|d| d.trial(&group, &cases)));
        trials.extend(float::encoder_trials(&group, &folder));
        trials.extend(gpu_float::decoders().into_iter().filter_map(|d| d.trial(&group, &cases)));
        trials.extend(gpu_float::encoder_trials(&group, &folder));
    }
    let cases = Arc::new(float::generated_cases());
    trials.extend(float::decoders().into_iter().filter_map(|d| d.trial("generated", &cases)));
    trials.extend(gpu_float::decoders().into_iter().filter_map(|d| d.trial("generated", &cases)));
    trials
}
