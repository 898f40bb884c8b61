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
mod status;

use apexz::low_level::Container;
use apexz::{Error, ReadAt, ReadOptions};
use host::File;
use status::{Status, status};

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
        match Container::detect(head) {
            Some(Container::Float) => float::open(file, &options),
            // Its error names the rule that a foreign file breaks.
            Some(Container::Lossless | Container::Dense) | None => lossless::open(file, &options),
        }
    })
}
