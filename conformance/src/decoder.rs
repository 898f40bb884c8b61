//! A decoder under test, and how one of its answers is judged.

use apexz::DecodeError;

use crate::{CHECKSUM, Case, Claims, Expect, Feature, Task, sha256};

/// Why a decoder gave no bytes.
#[derive(Clone, Debug)]
pub enum Failure {
    /// It found the file damaged, and named this rule if it named one.
    Refused(Option<String>),
    /// It gave no answer in time.
    Hung,
    /// Anything else, such as a crash. The text completes "the decoder …".
    Broken(String),
}

impl Failure {
    /// A refusal, with the rule that `message` names the way apexz does.
    pub(crate) fn refusal(message: &str) -> Self {
        let named = message.split_once("(rule ").and_then(|(_, rest)| rest.split_once(')'));
        let checksum = message.contains("checksum mismatch").then_some(CHECKSUM);
        Self::Refused(named.map(|(rule, _)| rule).or(checksum).map(str::to_owned))
    }

    pub(crate) fn failed(error: impl std::fmt::Display) -> Self {
        Self::Broken(format!("failed: {error}"))
    }
}

impl From<DecodeError> for Failure {
    fn from(error: DecodeError) -> Self {
        if error.is_damage() { Self::refusal(&error.to_string()) } else { Self::failed(error) }
    }
}

impl From<apexz::Error> for Failure {
    fn from(error: apexz::Error) -> Self {
        match error {
            apexz::Error::Decode(error) => error.into(),
            other => Self::failed(other),
        }
    }
}

/// What a decoder makes of a file.
pub(crate) type Answer = Result<Vec<u8>, Failure>;

type Decode = dyn Fn(&Case) -> Answer + Send + Sync;

/// One way to turn a file into its whole original.
pub struct Decoder {
    name: String,
    claims: Claims,
    only: fn(&Case) -> bool,
    /// Or why it cannot run on this machine.
    decode: Result<Box<Decode>, String>,
}

impl Decoder {
    /// A decoder for every case of `task`.
    pub fn new(
        task: Task,
        name: impl AsRef<str>,
        decode: impl Fn(&[u8]) -> Answer + Send + Sync + 'static,
    ) -> Self {
        Self::with(task, name, &Ok::<_, String>(()), move |(), bytes| decode(bytes))
    }

    /// One that runs on a vector unit or a GPU, and is skipped if that is not there.
    pub fn with<T: Clone + Send + Sync + 'static>(
        task: Task,
        name: impl AsRef<str>,
        hardware: &Result<T, String>,
        decode: impl Fn(&T, &[u8]) -> Answer + Send + Sync + 'static,
    ) -> Self {
        let bind = |hardware| Box::new(move |case: &Case| decode(&hardware, &case.bytes)) as _;
        let name = format!("{}::{}", task.name(), name.as_ref());
        Self { name, claims: Claims::all(task), only: |_| true, decode: hardware.clone().map(bind) }
    }

    pub(crate) fn claiming(name: String, claims: Claims, decode: Box<Decode>) -> Self {
        Self { name, claims, only: |_| true, decode: Ok(decode) }
    }

    /// Claims that it checks the whole file.
    #[must_use]
    pub(crate) fn verifying(mut self) -> Self {
        self.claims.features.push(Feature::Verify);
        self
    }

    /// Takes back one claim.
    #[must_use]
    pub fn without(mut self, feature: Feature) -> Self {
        self.claims.features.retain(|&claimed| claimed != feature);
        self
    }

    /// Says that it does not check this rule.
    #[must_use]
    pub fn except(mut self, rule: &str) -> Self {
        self.claims.except.push(rule.into());
        self
    }

    /// Limits it in a way that claims cannot express.
    #[must_use]
    pub(crate) fn only(self, only: fn(&Case) -> bool) -> Self {
        Self { only, ..self }
    }

    /// What reports call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it is held to.
    pub fn claims(&self) -> &Claims {
        &self.claims
    }

    /// Why it cannot run on this machine, if so.
    pub fn why_skipped(&self) -> Option<&str> {
        self.decode.as_ref().err().map(String::as_str)
    }

    /// Whether it must get `case` right.
    pub fn takes(&self, case: &Case) -> bool {
        self.claims.cover(case) && (self.only)(case)
    }

    pub(crate) fn answer(&self, case: &Case) -> Answer {
        self.decode.as_ref().map_err(Failure::failed)?(case)
    }

    /// What is wrong with its `answer` on `case`, if anything.
    pub(crate) fn fault(&self, case: &Case, answer: Answer) -> Option<String> {
        let Case { name, expect, .. } = case;
        let allowed = match expect {
            Expect::Decodes(hash) => Some(hash),
            Expect::Latent { hash, .. } if !self.claims.features.contains(&Feature::Verify) => {
                Some(hash)
            }
            _ => None,
        };
        let deed = match (answer, allowed) {
            (Ok(bytes), Some(hash)) if sha256(&bytes) == *hash => return None,
            (Ok(bytes), Some(_)) => format!("gave {} bytes that are wrong", bytes.len()),
            (Ok(_), None) => "accepted it".into(),
            (Err(Failure::Refused(rule)), _) => match rule.as_deref() {
                rule if self.claims.allow_refusal(case, rule) => return None,
                Some(rule) => format!("refused it under rule {rule}"),
                None => "refused it and named no rule".into(),
            },
            (Err(Failure::Hung), _) => "gave no answer in time".into(),
            (Err(Failure::Broken(deed)), _) => deed,
        };
        Some(format!("{name} {expect}, but the decoder {deed}"))
    }
}
