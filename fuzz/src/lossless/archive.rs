//! Raw bytes as a lossless archive.

use apexz_conformance::Task;
use apexz_conformance::lossless::{Kind, generate};

use super::read;
use crate::reading::check_file;
use crate::{Target, clauses, files, seal};

/// Every reader says of any bytes what the judge says.
pub const ARCHIVE: Target = Target { name: "archive", check, seeds };

fn check(input: &[u8]) {
    let Some(verdict) = check_file(input, read::judge, read::check) else { return };
    let mut file = input.to_vec();
    // A change that leaves an archive valid breaks its hash. Both outcomes are worth a try.
    if let (Ok(original), 0) = (&verdict, input.len() % 2) {
        seal::hash(&mut file, original);
    }
    read::check_hash(&file, &verdict);
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let fixtures =
        ["", "/bad"].map(|folder| files(&format!("spec/fixtures/acepx2{folder}"), "aet"));
    let generated = generated().map(|(archive, _)| archive);
    fixtures.into_iter().flatten().chain(clauses(Task::Lossless)).chain(generated).collect()
}

/// Small archives of every kind, with their originals.
pub(crate) fn generated() -> impl Iterator<Item = (Vec<u8>, Vec<u8>)> {
    (0..60).map(|seed| {
        let kind = [Kind::Default, Kind::Open, Kind::Fast][seed % 3];
        generate(seed as u64, kind, [30, 300, 1500, 6000][seed % 4])
    })
}
