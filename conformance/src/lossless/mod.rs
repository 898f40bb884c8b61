//! The lossless cases: fixtures, generated archives, and damaged ones with the judge's verdict.

mod decoders;
mod generator;
mod judge;

use std::path::Path;

use apexz::Codec;
pub use decoders::Flash;
pub(crate) use decoders::decoders;
pub use generator::{Kind, generate};
pub use judge::decode as judge;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use xxhash_rust::xxh3::xxh3_64;

use crate::{ANY_RULE, Case, Expect, manifest, sha256};

/// The cases in `folder/acepx2`.
pub(crate) fn cases(folder: &Path) -> Vec<Case> {
    let folder = folder.join("acepx2");
    let read = |row: manifest::Row| {
        let verdict = row["sha256_or_rule"].clone();
        let is_bad = row["decoded_size"] == "refuse";
        let expect = if is_bad { Expect::Refused(verdict) } else { Expect::Decodes(verdict) };
        case(row["name"].clone(), manifest::file(&folder.join(&row["name"])), expect)
    };
    manifest::rows(&folder.join("manifest.tsv")).into_iter().map(read).collect()
}

/// Valid archives that use the format in ways that no encoder does.
pub(crate) fn generated() -> Vec<Case> {
    let draw = |seed: u64| {
        let kind = [Kind::Default, Kind::Default, Kind::Open, Kind::Fast][seed as usize % 4];
        let (bytes, original) =
            generate(seed, kind, [20, 500, 6000, 30_000, 150_000][seed as usize % 5]);
        case(format!("{kind:?} archive of seed {seed}"), bytes, Expect::Decodes(sha256(&original)))
    };
    (0..240).map(draw).collect()
}

/// Generated archives with a byte or two changed, and the hash mended if they still decode.
///
/// They hold no zstd frames, whose decoders differ in the damage that they notice.
pub(crate) fn mutated() -> Vec<Case> {
    let mut rng = SmallRng::seed_from_u64(0);
    let mut cases = Vec::new();
    for seed in 0..200 {
        let kind = [Kind::Open, Kind::Open, Kind::Fast][seed as usize % 3];
        let (archive, _) = generate(seed, kind, [100, 1500][seed as usize % 2]);
        for number in 0..25 {
            let mut bytes = archive.clone();
            for _ in 0..1 + number % 2 {
                let byte = &mut bytes[rng.random_range(0..archive.len())];
                *byte =
                    [*byte ^ 1 << rng.random_range(0..8), byte.wrapping_add(1), 0, 255][number % 4];
            }
            // A claimed size that a test cannot hold in memory is for the tests of limits.
            if bytes[15..20] != [0; 5] {
                continue;
            }
            let expect =
                judge::decode(&bytes).map_or(Expect::Refused(ANY_RULE.into()), |original| {
                    bytes[28..36].copy_from_slice(&xxh3_64(&original).to_le_bytes());
                    Expect::Decodes(sha256(&original))
                });
            cases.push(case(format!("mutant {number} of {kind:?} seed {seed}"), bytes, expect));
        }
    }
    cases
}

fn case(name: String, bytes: Vec<u8>, expect: Expect) -> Case {
    Case { name, codec: Codec::Lossless, bytes, expect }
}
