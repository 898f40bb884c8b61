//! A file and what a decoder must make of it.

use std::fmt;

use sha2::{Digest, Sha256};

/// The name of the rule that decoded data matches its checksum.
pub const CHECKSUM: &str = "checksum";

/// One row of the table.
#[derive(Clone, Debug)]
pub struct Case {
    /// A relative path that starts with its group.
    pub name: String,
    /// What is asked of a decoder.
    pub task: Task,
    /// The file.
    pub bytes: Vec<u8>,
    /// The right verdict.
    pub expect: Expect,
}

/// What a decoder's output is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// The original of an `.aet` archive.
    Lossless,
    /// The original of an `.apz` file.
    Dense,
    /// The values of an `.fsz` file: little-endian, in stored order.
    Float,
    /// A list of the records in an `.aet` archive, made through its sequence index.
    Sequences,
}

impl Task {
    /// The word for it in reports and tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lossless => "lossless",
            Self::Dense => "dense",
            Self::Float => "float",
            Self::Sequences => "sequences",
        }
    }

    /// The ending of its files' names.
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Lossless | Self::Sequences => "aet",
            Self::Dense => "apz",
            Self::Float => "fsz",
        }
    }
}

/// The right verdict on a case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expect {
    /// It decodes to bytes with this SHA-256, in hexadecimal.
    Decodes(String),
    /// It is refused under one of these rules, which are all that it breaks.
    Refused(Vec<String>),
    /// It is refused. It breaks this rule, but a decoder may meet another first.
    Damaged(String),
    /// It breaks these rules where no read has to look. A check of the whole file refuses it, and
    /// any other decoder may instead give the bytes with this hash.
    Latent {
        /// The broken rules.
        rules: Vec<String>,
        /// As for [`Expect::Decodes`].
        hash: String,
    },
}

impl Expect {
    /// A refusal under one of the rules that `list` names, with commas between.
    pub fn refused(list: &str) -> Self {
        Self::Refused(list.split(',').map(str::to_owned).collect())
    }

    /// The rules that the file is known to break. The first is the one that the case is about.
    pub fn rules(&self) -> &[String] {
        match self {
            Self::Decodes(_) => &[],
            Self::Refused(rules) | Self::Latent { rules, .. } => rules,
            Self::Damaged(rule) => std::slice::from_ref(rule),
        }
    }

    /// The first of those rules.
    pub fn rule(&self) -> Option<&str> {
        self.rules().first().map(String::as_str)
    }
}

impl fmt::Display for Expect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.rules() {
            [] => f.write_str("is valid"),
            rules => write!(f, "breaks rule {}", rules.join(" and ")),
        }
    }
}

/// The SHA-256 of `bytes` in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
