//! The module behind the npm package. `js/engine.ts` is its only caller.
//!
//! An open file is a pointer that JavaScript holds until it closes it. Counts arrive as `f64`, checked
//! to be whole. Every call returns a [`Status`] and gives its results through [`host::Reply`].
//!
//! A long read is made of many calls. Each is told how much is `done`, and replies with about `limit`
//! more, so that little is lost when one must be repeated and the module's memory stays small.

mod float;
mod host;
mod lossless;

use apexz::{Codec, DecodeError, Error, ReadAt, ReadOptions, Result};
use host::{File, Reply};

/// How a call ended. After a failure its last two results are the message and the rule, if any.
#[repr(u32)]
enum Status {
    Done,
    Damaged,
    Invalid,
    Memory,
}

fn status(call: impl FnOnce() -> Result<Reply>) -> Status {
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

/// Replies with the codec's name, the open file, and what that codec says of it.
///
/// A negative `memory_limit` stands for the default.
#[unsafe(no_mangle)]
extern "C" fn open(size: f64, memory_limit: f64) -> Status {
    let memory_limit = (memory_limit >= 0.0).then_some(memory_limit as u64);
    let options = memory_limit.into_iter().fold(ReadOptions::new(), ReadOptions::memory_limit);
    let options = options.threads(1);
    let file = File { size: size as u64 };
    status(|| {
        let head = &mut [0; 8][..file.size.min(8) as usize];
        file.read_exact_at(head, 0).map_err(Error::Read)?;
        match Codec::detect(head) {
            Some(Codec::Float) => float::open(file, &options),
            _ => lossless::open(file, &options),
        }
    })
}

/// Hands `value` over to JavaScript.
fn handle<T>(value: T) -> u64 {
    Box::into_raw(Box::new(value)).expose_provenance() as u64
}
