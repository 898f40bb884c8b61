//! One table of cases, run against every decoder (`docs/conformance.md`).
//!
//! A [`Group`] gives [`Case`]s, a [`Decoder`] takes those that its [`Claims`] cover, and a [`Report`]
//! says what it got wrong. A decoder is [`linked`] into this crate, or an [`Outside`] command.
//!
//! The judges and generators in [`lossless`], [`float`] and [`trailer`] follow `spec/` and share no
//! code with the product.

mod case;
mod claims;
mod decoder;
mod export;
pub mod float;
mod gpu_float;
mod gpu_lossless;
mod group;
pub mod lossless;
mod manifest;
mod outside;
mod report;
mod sequences;
pub mod trailer;

use std::sync::Arc;

pub use case::{CHECKSUM, Case, Expect, Task, sha256};
pub use claims::{Claims, Feature, rules};
pub use decoder::{Decoder, Failure};
pub use export::export;
pub use group::{Group, own_fixtures};
use libtest_mimic::Trial;
pub use outside::Outside;
pub use report::Report;

/// Every route through the Rust crates, and the judges.
pub fn linked() -> Vec<Decoder> {
    let gpu = [gpu_lossless::decoders(), gpu_float::decoders()];
    let cpu = [lossless::decoders(), float::decoders(), sequences::decoders()];
    cpu.into_iter().chain(gpu).flatten().collect()
}

/// One test for each linked decoder on each group of cases but the large, and the tests of the
/// float encoders.
pub fn trials() -> Vec<Trial> {
    let (decoders, mut trials) = (linked().into_iter().map(Arc::new).collect::<Vec<_>>(), vec![]);
    for group in Group::all().into_iter().filter(|group| !matches!(group, Group::Large)) {
        if let Group::Fixtures(name, folder) = &group {
            trials.extend(float::encoder_trials(name, folder));
            trials.extend(gpu_float::encoder_trials(name, folder));
        }
        let cases: Arc<[Case]> = group.cases().into();
        for decoder in &decoders {
            let count = cases.iter().filter(|case| decoder.takes(case)).count();
            let name = format!("{}::{} ({count} cases)", decoder.name(), group.name());
            let is_ignored = decoder.why_skipped().is_some();
            let (decoder, cases) = (Arc::clone(decoder), Arc::clone(&cases));
            let run = move || match Report::new(&decoder, &cases, 1) {
                report if report.has_passed() => Ok(()),
                report => Err(report.into()),
            };
            trials
                .extend((count > 0).then(|| Trial::test(name, run).with_ignored_flag(is_ignored)));
        }
    }
    trials
}

/// The vector units of this architecture, each with its proof or the reason why there is none.
fn vector_units() -> Vec<(&'static str, Result<apexz::Isa, String>)> {
    let mut units: Vec<_> = apexz::Isa::available().map(|isa| (isa.name(), Ok(isa))).collect();
    if cfg!(target_arch = "x86_64") {
        let absent = ["portable", "avx2", "avx512"].into_iter().skip(units.len());
        units.extend(absent.map(|name| (name, Err(format!("this CPU lacks {name}")))));
    }
    units
}
