//! A decoder under test, and how its answers are judged.

use std::sync::Arc;

use apexz::{Codec, DecodeError};
use libtest_mimic::Trial;

use crate::{ANY_RULE, Case, Expect, sha256};

/// Why a decoder gave no bytes.
#[derive(Clone, Debug)]
pub enum Failure {
    /// It found the file damaged, and named this rule if it can name one.
    Refused(Option<String>),
    /// Anything else, which is never the right verdict.
    Broken(String),
}

impl From<DecodeError> for Failure {
    fn from(error: DecodeError) -> Self {
        match error.is_damage() {
            true => Self::Refused(error.rule().map(str::to_owned)),
            false => Self::Broken(error.to_string()),
        }
    }
}

impl From<apexz::Error> for Failure {
    fn from(error: apexz::Error) -> Self {
        match error {
            apexz::Error::Decode(error) => error.into(),
            other => Self::Broken(other.to_string()),
        }
    }
}

impl From<apexz_gpu::Error> for Failure {
    fn from(error: apexz_gpu::Error) -> Self {
        match error {
            apexz_gpu::Error::Codec(error) => error.into(),
            other => Self::Broken(other.to_string()),
        }
    }
}

type Decode = dyn Fn(&[u8]) -> Result<Vec<u8>, Failure> + Send + Sync;

/// One way to turn a file into its whole original.
pub struct Decoder {
    name: String,
    codec: Codec,
    decode: Box<Decode>,
    takes: fn(&Case) -> bool,
    is_available: bool,
}

impl Decoder {
    /// A decoder for every case of `codec`.
    pub fn new(
        codec: Codec,
        name: impl Into<String>,
        decode: impl Fn(&[u8]) -> Result<Vec<u8>, Failure> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            codec,
            decode: Box::new(decode),
            takes: |_| true,
            is_available: true,
        }
    }

    /// Limits it to the cases that it claims to handle.
    #[must_use]
    pub fn only(self, takes: fn(&Case) -> bool) -> Self {
        Self { takes, ..self }
    }

    /// With `false`, as for a missing GPU, its tests are reported as ignored.
    #[must_use]
    pub fn available(self, is_available: bool) -> Self {
        Self { is_available, ..self }
    }

    /// The test of this decoder on a `group` of cases, unless none of them is for it.
    pub fn trial(self, group: &str, cases: &Arc<Vec<Case>>) -> Option<Trial> {
        let count = cases.iter().filter(|case| self.takes(case)).count();
        let codec = format!("{:?}", self.codec).to_lowercase();
        let name = format!("{codec}::{}::{group} ({count} cases)", self.name);
        let (is_ignored, cases) = (!self.is_available, Arc::clone(cases));
        let run = move || {
            let cases = cases.iter().filter(|case| self.takes(case));
            let faults: Vec<String> = cases.filter_map(|case| self.fault(case)).collect();
            if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
        };
        (count > 0).then(|| Trial::test(name, run).with_ignored_flag(is_ignored))
    }

    fn takes(&self, case: &Case) -> bool {
        case.codec == self.codec && (self.takes)(case)
    }

    /// What the decoder gets wrong about `case`, if anything.
    fn fault(&self, case: &Case) -> Option<String> {
        let got = (self.decode)(&case.bytes).map(|bytes| sha256(&bytes));
        let is_right = match (&case.expect, &got) {
            (Expect::Decodes(expected), Ok(hash)) => hash == expected,
            (Expect::Refused(rule), Err(Failure::Refused(named))) => {
                rule == ANY_RULE || named.as_ref().is_none_or(|named| named == rule)
            }
            _ => false,
        };
        (!is_right).then(|| format!("{}: expected {:?}, got {got:?}", case.name, case.expect))
    }
}
