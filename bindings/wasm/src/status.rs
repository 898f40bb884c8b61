//! How a call ends.

use apexz::{DecodeError, Error, Result};

use crate::host::Reply;

/// How a call ended. After a failure its last two results are the message and the rule, if any.
#[repr(u32)]
pub(crate) enum Status {
    Done,
    Damaged,
    Invalid,
    Memory,
}

pub(crate) fn status(call: impl FnOnce() -> Result<Reply>) -> Status {
    call().map_or_else(fail, |_| Status::Done)
}

fn fail(error: Error) -> Status {
    let (status, rule) = match &error {
        Error::Decode(cause) if cause.is_damage() => (Status::Damaged, cause.rule()),
        Error::Decode(DecodeError::Read) | Error::Read(_) => (Status::Damaged, None),
        Error::Memory { .. } => (Status::Memory, None),
        _ => (Status::Invalid, None),
    };
    Reply.text(error.to_string()).text(rule.unwrap_or_default());
    status
}

/// Hands `value` over to JavaScript.
pub(crate) fn handle<T>(value: T) -> u64 {
    Box::into_raw(Box::new(value)).expose_provenance() as u64
}
