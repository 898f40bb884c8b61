//! One table of cases, run against every decoder.
//!
//! The cases are the project's own, in `spec/fixtures`, and those in the folders that
//! `APEXZ_FIXTURES` lists, separated like `PATH`. Each folder has the same form: `acepx2/` and
//! `fsz/`, each with a `manifest.tsv`.

mod case;
mod decoder;
pub mod float;
mod gpu_float;
mod gpu_lossless;
pub mod lossless;
mod manifest;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use case::{ANY_RULE, Case, Expect, sha256};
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
    let mut groups = vec![
        ("generated".to_owned(), [lossless::generated(), float::generated_cases()].concat()),
        ("mutated".to_owned(), lossless::mutated()),
    ];
    for (group, folder) in fixture_folders() {
        let cases = [lossless::cases(&folder), float::cases(&folder)].concat();
        assert!(!cases.is_empty(), "{} holds no cases", folder.display());
        trials.extend(float::encoder_trials(&group, &folder));
        trials.extend(gpu_float::encoder_trials(&group, &folder));
        groups.push((group, cases));
    }
    for (group, cases) in groups {
        let cases = Arc::new(cases);
        trials.extend(decoders().filter_map(|decoder| decoder.trial(&group, &cases)));
    }
    trials
}

fn decoders() -> impl Iterator<Item = Decoder> {
    [lossless::decoders(), gpu_lossless::decoders(), float::decoders(), gpu_float::decoders()]
        .into_iter()
        .flatten()
}
