//! The parts of the formats, so that a decoder is judged on just those that it claims.

use std::fmt;

use apexz::Codec;
use clap::ValueEnum;

use crate::{CHECKSUM, Case, Expect, Task, dense, float, lossless};

/// Something that a decoder may claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Feature {
    /// ACEPX2 version 2 with zstd frames
    Default,
    /// ACEPX2 version 2 without them
    Open,
    /// ACEPX2 version 3
    Fast,
    /// The .apz container, and its blocks of bytes
    Bytes,
    /// Its blocks of reads
    Reads,
    /// Its blocks of bases and of copies
    Bases,
    /// Its blocks of a field
    Field,
    /// Its blocks of planes
    Planes,
    /// FSZ version 1
    Fsz1,
    /// FSZ version 2
    Fsz2,
    /// It lists the records of a sequence index, instead of decoding
    Sequences,
    /// It checks the hash in the header of an archive
    Hash,
    /// It checks the trailer
    Trailer,
    /// It checks the whole file, also what no read needs
    Verify,
    /// Its messages name the broken rule
    Rules,
}

impl Feature {
    /// The task that claiming it takes on.
    fn task(self) -> Option<Task> {
        match self {
            Self::Default | Self::Open | Self::Fast => Some(Task::Lossless),
            Self::Bytes | Self::Reads | Self::Bases | Self::Field | Self::Planes => {
                Some(Task::Dense)
            }
            Self::Fsz1 | Self::Fsz2 => Some(Task::Float),
            Self::Sequences => Some(Task::Sequences),
            Self::Hash | Self::Trailer | Self::Verify | Self::Rules => None,
        }
    }

    /// Whether a decoder needs it to reach the right verdict on `case`.
    pub fn is_needed_for(self, case: &Case) -> bool {
        let has_version = |at: usize, version: u32| {
            case.bytes.get(at..at + 4).is_some_and(|field| field == version.to_le_bytes())
        };
        let rule = case.expect.rule().unwrap_or_default();
        self.task().is_none_or(|task| task == case.task)
            && match self {
                Self::Default => has_version(8, 2) && lossless::has_frames(&case.bytes),
                Self::Open => has_version(8, 2) && !lossless::has_frames(&case.bytes),
                Self::Fast => has_version(8, 3),
                Self::Fsz1 => has_version(4, 1),
                Self::Fsz2 => has_version(4, 2),
                Self::Bytes | Self::Sequences => true,
                Self::Reads | Self::Bases | Self::Field | Self::Planes => {
                    dense::has_kind(&case.bytes, self)
                }
                Self::Hash => rule == "X1",
                // A group's length in the trailer can break S9 where the table alone does not.
                Self::Trailer => {
                    rule.starts_with('A')
                        || rule == CHECKSUM
                        || rule == "S9" && float::judge(&case.bytes).is_ok()
                }
                Self::Verify | Self::Rules => false,
            }
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("none is hidden").get_name())
    }
}

/// The claims that a decoder needs for `case`, with commas between, or `-`.
pub fn needs(case: &Case) -> String {
    let needs = Feature::value_variants().iter().filter(|feature| feature.is_needed_for(case));
    let needs: Vec<_> = needs.map(Feature::to_string).collect();
    if needs.is_empty() { "-".into() } else { needs.join(",") }
}

/// The name of every rule that an error can cite.
pub fn rules() -> impl Iterator<Item = &'static str> {
    let lossless = apexz_core::lossless::Rule::ALL.iter().map(|rule| rule.name());
    let dense = apexz_core::dense::Rule::ALL.iter().map(|rule| rule.name());
    let float = apexz_core::float::Rule::ALL.iter().map(|rule| rule.name());
    let trailer = apexz_core::trailer::Rule::ALL.iter().map(|rule| rule.name());
    lossless.chain(dense).chain(float).chain(trailer).chain([CHECKSUM])
}

/// What a decoder is held to.
#[derive(Clone, Debug, clap::Args)]
pub struct Claims {
    /// What the decoder reads and checks
    #[arg(long = "claims", value_name = "LIST", value_delimiter = ',')]
    #[arg(
        default_value = "default,open,fast,bytes,reads,bases,field,planes,fsz1,fsz2,hash,trailer"
    )]
    pub features: Vec<Feature>,
    /// Rules that it does not check, such as S9,A6
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    pub except: Vec<String>,
}

impl Claims {
    /// All that a read can do in `task`.
    pub fn all(task: Task) -> Self {
        let features = Feature::value_variants().iter().copied().filter(|&f| f != Feature::Verify);
        let features = features.filter(|feature| feature.task().is_none_or(|its| its == task));
        Self { features: features.collect(), except: Vec::new() }
    }

    /// Whether any part of `task` is claimed.
    pub fn has_task(&self, task: Task) -> bool {
        self.features.iter().any(|feature| feature.task() == Some(task))
    }

    /// Whether the decoder must get `case` right.
    pub fn cover(&self, case: &Case) -> bool {
        let mut lacked = Feature::value_variants().iter().filter(|f| !self.features.contains(f));
        self.has_task(case.task)
            && !self.except.iter().any(|rule| case.expect.rules().contains(rule))
            && !lacked.any(|feature| feature.is_needed_for(case))
    }

    /// Whether it is right to refuse `case` and name the rule `named`.
    pub(crate) fn allow_refusal(&self, case: &Case, named: Option<&str>) -> bool {
        match &case.expect {
            Expect::Decodes(_) => false,
            // To a decoder of several formats, this file is of none.
            _ if matches!(named, None | Some("H1" | "C1" | "S1"))
                && Codec::detect(&case.bytes).is_none() =>
            {
                true
            }
            Expect::Refused(rules) | Expect::Latent { rules, .. } => {
                // A reader of regions sees only that a block or a tile is not what its index promises.
                let is_unplaced = named == Some(CHECKSUM)
                    && !self.features.contains(&Feature::Verify)
                    && rules.iter().any(|rule| ["C4", "C5", "C9", "V9"].contains(&rule.as_str()));
                rules.iter().any(|rule| named == Some(rule))
                    || is_unplaced
                    || !self.features.contains(&Feature::Rules)
            }
            Expect::Damaged(_) => true,
        }
    }
}
