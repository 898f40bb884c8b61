//! The lossless cases: fixtures, generated archives, and damaged ones with the judge's verdict.

mod decoders;
mod generator;
mod judge;
pub(crate) mod parts;
pub(crate) mod seal;

use std::path::Path;

pub use decoders::Flash;
pub(crate) use decoders::{decoders, readers};
pub use generator::{Kind, generate};
pub use judge::{judge, libzstd};
pub(crate) use seal::has_frames;
pub use seal::seal;
use xxhash_rust::xxh3::xxh3_64;

use crate::group::mutants;
use crate::{Case, Expect, Task, manifest, sha256};

/// The cases in `folder/acepx2`.
pub(crate) fn cases(folder: &Path) -> Vec<Case> {
    listed(folder, "acepx2", Task::Lossless)
}

/// The archives in one `part` of a folder of fixtures.
pub(crate) fn listed(folder: &Path, part: &str, task: Task) -> Vec<Case> {
    let read = |row: manifest::Row| {
        let (name, verdict) = (format!("{part}/{}", row["name"]), row["sha256_or_rule"].clone());
        let is_bad = row["decoded_size"] == "refuse";
        let expect = if is_bad { Expect::refused(&verdict) } else { Expect::Decodes(verdict) };
        Case { bytes: manifest::file(&folder.join(&name)), name, task, expect }
    };
    manifest::rows(&folder.join(part).join("manifest.tsv")).into_iter().map(read).collect()
}

/// Valid archives that use the format in ways that no encoder does. Every third has a trailer.
pub(crate) fn generated() -> impl Iterator<Item = Case> {
    (0..360).map(|seed| {
        let kind = [Kind::Default, Kind::Default, Kind::Open, Kind::Fast][seed as usize % 4];
        let (bytes, original) =
            generate(seed, kind, [20, 500, 6000, 30_000, 150_000][seed as usize % 5]);
        let (bytes, ending) = match seed % 3 {
            0 => (seal(&bytes, &original, seed), "_trailer"),
            _ => (bytes, ""),
        };
        case(format!("{kind:?}_{seed}{ending}"), bytes, Expect::Decodes(sha256(&original)))
    })
}

/// Generated archives with a byte or two changed or cut short. The hash is mended if they decode.
///
/// They start with no zstd frames, whose decoders differ in the damage that they notice.
pub(crate) fn mutated() -> impl Iterator<Item = Case> {
    (0..200).flat_map(|seed| {
        let kind = [Kind::Open, Kind::Open, Kind::Fast][seed as usize % 3];
        let (archive, _) = generate(seed, kind, [100, 1500][seed as usize % 2]);
        // A claimed size that a test cannot hold in memory is for the tests of limits.
        let small = mutants(archive, seed)
            .filter(|(_, bytes)| bytes.get(15..20).is_none_or(|high| high == [0; 5]));
        small.map(move |(number, mut bytes)| {
            let expect = match judge(&bytes) {
                Ok(original) => {
                    bytes[28..36].copy_from_slice(&xxh3_64(&original).to_le_bytes());
                    Expect::Decodes(sha256(&original))
                }
                Err(rule) => Expect::Damaged(rule.into()),
            };
            case(format!("{kind:?}_{seed}_{number}"), bytes, expect)
        })
    })
}

fn case(name: String, bytes: Vec<u8>, expect: Expect) -> Case {
    Case { name: name.to_lowercase() + ".aet", task: Task::Lossless, bytes, expect }
}
