//! The float cases: fixtures, generated files, and damaged ones with the judge's verdict.

mod decoders;
mod generator;
mod judge;
mod recipe;

use std::path::Path;

pub(crate) use decoders::decoders;
pub(crate) use generator::promise;
pub use generator::{generate, generate_sealed};
pub use judge::judge;
pub use recipe::{Recipe, encoder_trials, recipes};

use crate::group::mutants;
use crate::{Case, Expect, Task, manifest, sha256};

/// The cases in `folder/fsz`.
pub(crate) fn cases(folder: &Path) -> Vec<Case> {
    let folder = folder.join("fsz");
    let rows = ["manifest.tsv", "large.tsv"].map(|table| manifest::rows(&folder.join(table)));
    let is_stored = |row: &manifest::Row| row.get("archive_stored").is_none_or(|yes| yes == "yes");
    let case = |row: manifest::Row| {
        let name = format!("{}.fsz", row["name"]);
        let bytes = manifest::file(&folder.join(&name));
        assert_eq!(sha256(&bytes), row["archive_sha256"], "{name} has changed");
        let expect = match row.get("rule").filter(|rule| *rule != "-") {
            Some(rule) => Expect::refused(rule),
            None => Expect::Decodes(row["output_sha256"].clone()),
        };
        Case { name: format!("fsz/{name}"), task: Task::Float, bytes, expect }
    };
    rows.into_iter().flatten().filter(is_stored).map(case).collect()
}

/// Valid files of both versions and both types. Every third has a trailer.
pub(crate) fn generated() -> impl Iterator<Item = Case> {
    (0..300).map(|seed| {
        let (bytes, ending) = match seed % 3 {
            0 => (generate_sealed(seed), "_trailer"),
            _ => (generate(seed), ""),
        };
        valid(format!("{seed}{ending}"), bytes)
    })
}

/// The smallest array that version 1 lays out in its other way.
pub(crate) fn large() -> Case {
    valid("four_slots_trailer".into(), generator::generate_large())
}

fn valid(name: String, bytes: Vec<u8>) -> Case {
    let values = judge(&bytes).expect("the generator keeps the rules");
    case(name, bytes, Expect::Decodes(sha256(&values)))
}

/// Small generated files with a byte or two changed, or cut short.
pub(crate) fn mutated() -> impl Iterator<Item = Case> {
    let files = (0..).map(|seed| (seed, generate(seed))).filter(|(_, file)| file.len() < 600);
    files.take(60).flat_map(|(seed, file)| {
        mutants(file, seed).filter_map(move |(number, bytes)| {
            let expect = match judge::decode(&bytes) {
                // The judge knows nothing of the trailer that this flag announces.
                Ok(_) if bytes[13] & 1 == 1 => return None,
                Ok((values, is_specified)) => {
                    is_specified.then(|| Expect::Decodes(sha256(&values)))?
                }
                Err(rule) => Expect::Damaged(rule.into()),
            };
            Some(case(format!("{seed}_{number}"), bytes, expect))
        })
    })
}

fn case(name: String, bytes: Vec<u8>, expect: Expect) -> Case {
    Case { name: format!("float_{name}.fsz"), task: Task::Float, bytes, expect }
}
