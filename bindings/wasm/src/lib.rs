//! The modules behind the npm package. `js/engine.ts` is their only caller.
//!
//! `./build` makes two of this crate, so that nobody downloads a decoder that they do not use: one
//! for `.aet` and `.fsz`, and one for `.apz`. It then splits the decoder of each kind off the second.
//!
//! An open file is a pointer that JavaScript holds until it closes it. Counts arrive as `f64`, checked
//! to be whole. Every call returns a [`Status`] and gives its results through [`host::Reply`].
//!
//! A long read is made of many calls. Each is told how much is `done`, and replies with about `limit`
//! more, so that little is lost when one must be repeated and the module's memory stays small.

#[cfg(not(apexz_only = "aet"))]
mod field;
#[cfg(not(apexz_only = "apz"))]
mod float;
mod host;
mod lossless;
mod selection;
mod status;

use apexz::ReadOptions;
use host::File;
use status::{Status, status};

/// The standard library's allocator would add a kilobyte to each download.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: rlsf::GlobalTlsf = rlsf::GlobalTlsf::new();

/// Replies with the codec's name, what that codec says of the file, and the open file.
///
/// A negative `memory_limit` stands for the default.
#[unsafe(no_mangle)]
extern "C" fn open(size: f64, memory_limit: f64) -> Status {
    let memory_limit = (memory_limit >= 0.0).then_some(memory_limit as u64);
    let options = memory_limit.into_iter().fold(ReadOptions::new(), ReadOptions::memory_limit);
    let options = options.threads(1);
    let file = File { size: size as u64 };
    status(|| {
        #[cfg(not(apexz_only = "apz"))]
        if float::is_array(&file)? {
            return float::open(file, &options);
        }
        // Its error names the rule that a foreign file breaks.
        lossless::open(file, &options)
    })
}
