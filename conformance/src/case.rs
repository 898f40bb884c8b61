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
            Self::Float => "float",
            Self::Sequences => "sequences",
        }
    }
}

/// The right verdict on a case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expect {
    /// It decodes to bytes with this SHA-256, in hexadecimal.
    Decodes(String),
    /// It is refused under the rule of this name.
    Refused(String),
    /// It is refused. It breaks this rule, but a decoder may meet another first.
    Damaged(String),
}

impl Expect {
    /// A rule that the file breaks.
    pub fn rule(&self) -> Option<&str> {
        match self {
            Self::Decodes(_) => None,
            Self::Refused(rule) | Self::Damaged(rule) => Some(rule),
        }
    }
}

impl fmt::Display for Expect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.rule() {
            None => f.write_str("is valid"),
            Some(rule) => write!(f, "breaks rule {rule}"),
        }
    }
}

/// The SHA-256 of `bytes` in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
