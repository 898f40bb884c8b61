//! Where the cases come from.

use std::path::{Path, PathBuf};

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::{Case, clauses, dense, float, lossless, sequences};

/// The folder of the project's own fixtures.
pub fn own_fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../spec/fixtures")
}

/// A source of cases.
#[derive(Clone, Debug)]
pub enum Group {
    /// A name, and a folder of the same form as `spec/fixtures`.
    Fixtures(String, PathBuf),
    /// A file for each clause of each rule, and one on the accepting side of each limit.
    Clauses,
    /// Valid files that use the formats in ways that no encoder does.
    Generated,
    /// Generated files with a byte or two changed or cut short, and the judge's verdict.
    Mutated,
    /// Generated files that take seconds to decode.
    Large,
}

impl Group {
    /// `spec`, `clauses`, `generated`, `mutated`, `large`, and `extra1`, `extra2`, … for the folders
    /// that `APEXZ_FIXTURES` lists, separated like `PATH`.
    pub fn all() -> Vec<Self> {
        let listed = std::env::var_os("APEXZ_FIXTURES").unwrap_or_default();
        let extra = std::env::split_paths(&listed).filter(|path| !path.as_os_str().is_empty());
        let extra = (1..).zip(extra).map(|(n, path)| Self::Fixtures(format!("extra{n}"), path));
        let spec = Self::Fixtures("spec".into(), own_fixtures());
        [spec, Self::Clauses, Self::Generated, Self::Mutated, Self::Large]
            .into_iter()
            .chain(extra)
            .collect()
    }

    /// The first part of its cases' names.
    pub fn name(&self) -> &str {
        match self {
            Self::Fixtures(name, _) => name,
            Self::Clauses => "clauses",
            Self::Generated => "generated",
            Self::Mutated => "mutated",
            Self::Large => "large",
        }
    }

    /// Loads or draws its cases.
    ///
    /// # Panics
    /// If a folder holds no cases, since a typing error must not pass as success, or if a file is
    /// not the one that its table describes.
    pub fn cases(&self) -> Vec<Case> {
        let mut cases = match self {
            Self::Fixtures(_, folder) => {
                let all = [lossless::cases, dense::cases, float::cases, sequences::cases];
                let cases: Vec<Case> = all.iter().flat_map(|cases| cases(folder)).collect();
                assert!(!cases.is_empty(), "{} holds no cases", folder.display());
                cases
            }
            Self::Clauses => [clauses::cases(), dense::clauses()].concat(),
            Self::Generated => {
                lossless::generated().chain(dense::generated()).chain(float::generated()).collect()
            }
            Self::Mutated => {
                lossless::mutated().chain(dense::mutated()).chain(float::mutated()).collect()
            }
            Self::Large => dense::large().into_iter().chain([float::large()]).collect(),
        };
        cases.iter_mut().for_each(|case| case.name = format!("{}/{}", self.name(), case.name));
        cases
    }
}

/// 25 copies of `file`, each with its number. The last is cut short, and the others have a byte or
/// two changed.
pub(crate) fn mutants(file: Vec<u8>, seed: u64) -> impl Iterator<Item = (usize, Vec<u8>)> {
    let mut rng = SmallRng::seed_from_u64(!seed);
    (0..25).map(move |number| {
        let mut bytes = file.clone();
        if number == 24 {
            bytes.truncate(rng.random_range(0..file.len()));
            return (number, bytes);
        }
        for _ in 0..1 + number % 2 {
            let byte = &mut bytes[rng.random_range(0..file.len())];
            *byte = [*byte ^ 1 << rng.random_range(0..8), byte.wrapping_add(1), 0, 255][number % 4];
        }
        (number, bytes)
    })
}
