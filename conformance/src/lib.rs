//! One table of cases, run against every decoder (`docs/conformance.md`).
//!
//! A [`Group`] gives [`Case`]s, a [`Decoder`] takes those that its [`Claims`] cover, and a [`Report`]
//! says what it got wrong. A decoder is [`linked`] into this crate, or an [`Outside`] command.
//!
//! The judges and generators in [`lossless`], [`dense`], [`float`] and [`trailer`] follow `spec/` and
//! share no code with the product.

mod bytes;
mod case;
mod claims;
mod clauses;
mod decoder;
pub mod dense;
mod draw;
mod export;
pub mod float;
mod group;
pub mod lossless;
mod manifest;
mod outside;
mod report;
mod sequences;
pub mod trailer;

use std::sync::Arc;

pub use case::{CHECKSUM, Case, Expect, Task, sha256};
pub use claims::{Claims, Feature, needs, rules};
pub use clauses::with_literal_chunks;
pub use decoder::{Decoder, Failure};
pub use export::export;
pub use group::{Group, own_fixtures};
use libtest_mimic::Trial;
pub use outside::Outside;
pub use report::Report;

/// Every CPU route through the Rust crates, and the judges.
pub fn linked() -> Vec<Decoder> {
    let all = [lossless::decoders, dense::decoders, float::decoders, sequences::decoders];
    all.iter().flat_map(|decoders| decoders()).collect()
}

/// One test for each of `decoders` on each of `groups`.
pub fn decoder_trials(decoders: Vec<Decoder>, groups: &[Group]) -> Vec<Trial> {
    let (decoders, mut trials) = (decoders.into_iter().map(Arc::new).collect::<Vec<_>>(), vec![]);
    for group in groups {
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
fn vector_units() -> Vec<(&'static str, Result<apexz::low_level::Isa, String>)> {
    let mut units: Vec<_> =
        apexz::low_level::Isa::available().map(|isa| (isa.name(), Ok(isa))).collect();
    if cfg!(target_arch = "x86_64") {
        let absent = ["portable", "avx2", "avx512"].into_iter().skip(units.len());
        units.extend(absent.map(|name| (name, Err(format!("this CPU lacks {name}")))));
    }
    units
}
