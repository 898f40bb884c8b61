//! A file and what a decoder must make of it.

use apexz::Codec;
use sha2::{Digest, Sha256};

/// One row of the table.
#[derive(Clone, Debug)]
pub struct Case {
    /// What failures call it.
    pub name: String,
    /// The codec whose decoders get it.
    pub codec: Codec,
    /// The file.
    pub bytes: Vec<u8>,
    /// The right verdict.
    pub expect: Expect,
}

/// Stands for the rule of a case that may break several.
pub const ANY_RULE: &str = "*";

/// The right verdict on a case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expect {
    /// It decodes to bytes with this SHA-256, in hexadecimal. Floats count as little-endian.
    Decodes(String),
    /// It is refused under the rule of this name, or [`ANY_RULE`].
    Refused(String),
}

/// The SHA-256 of `bytes` in hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
