//! Properties that apexz keeps on any input (`docs/fuzzing.md`).
//!
//! Each is a plain function of bytes that panics if the property fails. libFuzzer drives them
//! through the binaries in `fuzz_targets`, and `cargo test` through `tests`.

mod dense;
mod draw;
mod float;
mod lossless;
mod reading;
mod seal;
mod sequence;
#[cfg(test)]
mod tests;
mod trailer;

use std::fs;
use std::path::{Path, PathBuf};

use apexz_conformance::{Group, Task};
pub use dense::{
    block::APZ_BLOCK, container::APZ, field::FIELD, round_trip::APZ_ROUND_TRIP, salvage::SALVAGE,
};
pub use float::{array::ARRAY, npy::NPY, promise::PROMISE};
pub use lossless::{archive::ARCHIVE, blocks::BLOCKS, minimal::MINIMAL, round_trip::ROUND_TRIP};
pub use sequence::{fasta::FASTA, index::SEQUENCE_INDEX, region::REGION};
pub use trailer::TRAILER;

/// `fuzz/run` has libFuzzer cut off longer files.
const MAX_SEED_LEN: usize = 10_000;

/// A property, and the inputs that a search starts from.
pub struct Target {
    name: &'static str,
    check: fn(&[u8]),
    seeds: fn() -> Vec<Vec<u8>>,
}

impl Target {
    /// Panics if the property fails on `input`.
    pub fn check(&self, input: &[u8]) {
        (self.check)(input);
    }

    /// Adds the seeds and the regression inputs to the corpus that cargo-fuzz reads.
    pub fn write_corpus(&self) {
        let corpus = in_repository("fuzz/corpus").join(self.name);
        fs::create_dir_all(&corpus).expect("a writable corpus");
        for (number, seed) in (self.seeds)().iter().chain(&self.regressions()).enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), seed).expect("a writable corpus");
        }
    }

    /// The inputs on which the property once failed.
    fn regressions(&self) -> Vec<Vec<u8>> {
        files(&format!("fuzz/regressions/{}", self.name), "bin")
    }
}

/// Makes a binary of a [`Target`]: a fuzzer under cargo-fuzz, and otherwise a program that checks
/// the files on its command line.
#[macro_export]
macro_rules! main {
    ($target:expr) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(init: $target.write_corpus(), |input: &[u8]| $target.check(input));

        #[cfg(not(fuzzing))]
        fn main() -> std::io::Result<()> {
            let mut paths = std::env::args_os().skip(1);
            paths.try_for_each(|path| std::fs::read(path).map(|input| $target.check(&input)))
        }
    };
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The conformance suite's small cases for each clause of the rules of `task`.
fn clauses(task: Task) -> impl Iterator<Item = Vec<u8>> {
    let cases = Group::Clauses.cases().into_iter().filter(move |case| case.task == task);
    cases.map(|case| case.bytes).filter(|bytes| bytes.len() < MAX_SEED_LEN)
}

/// The content of the files in `folder` that have this extension, in the order of their names.
fn files(folder: &str, extension: &str) -> Vec<Vec<u8>> {
    let entries = fs::read_dir(in_repository(folder)).into_iter().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.expect("readable").path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    paths.iter().map(|path| fs::read(path).expect("readable")).collect()
}
