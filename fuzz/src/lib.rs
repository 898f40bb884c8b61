//! Properties that apexz keeps on any input. `docs/contributing.md` says how to run them.
//!
//! Each is a plain function of bytes that panics if the property fails. libFuzzer drives them
//! through the binaries in `fuzz_targets`, and `cargo test` through `tests`.
//!
//! | target | input | what must hold |
//! |---|---|---|
//! | `archive` | any bytes, as an `.aet` | every reader gives the judge's bytes, or refuses as it does |
//! | `blocks` | commands and tokens, in an archive made to fit | the same, at every margin of the copy loops |
//! | `minimal` | any bytes, as an `.aet` | `apexz-minimal` and the main decoder give the same verdict, and the same bytes for a batch of regions |
//! | `apz` | any bytes, as an `.apz`, mostly with its checksums repaired | a pipe and `verify` give the judge's verdict. Of a valid file, every reader and a salvage give its bytes and members |
//! | `apz_block` | any bytes, as a block of any kind and its tables, in an archive made to fit | the same, but for the salvage and the members |
//! | `salvage` | a generated `.apz` with bytes changed, lost, repeated or cut off | no wrong bytes with success; a salvage reports all that it lost, and after one accident finds every other block of bytes |
//! | `array` | any bytes, as an `.fsz`; also with records made to fit the table | the same, for ranges and slices |
//! | `trailer` | either kind of file, with its checksums repaired | the readers agree, and the judge reads whatever `verify` passes |
//! | `sequence_index` | a `SEQI` section with right checksums, or a `.fai` | a refusal, or answers of the length asked for |
//! | `fasta` | any text, with repeats | names, bases, scores and printed records are those of a plain reading |
//! | `region` | any string, as a region and as a slice | a refusal, or the part that it names |
//! | `npy` | any bytes, as an `.npy` | a refusal, or the same array after compression |
//! | `round_trip` | data and lossless options | the data returns; vector unit, threads and streaming change no byte |
//! | `apz_round_trip` | FASTQ with drawn habits and slips, related genomes, tensors of any type and shape, safetensors and `.npy` files that may be damaged, or other data, and `.apz` options | the same, and the judge reads it. Each tensor of a sound file is a member with its type and shape |
//! | `field` | values of four types, shape, bound, fill and level | each bound, the range and the least value hold in `.apz`; the same bytes on every vector unit; the judge agrees |
//! | `promise` | values, shape, bound and fill | each value returns within the bound, in exact arithmetic; NaN, infinities and the fill bit for bit |
//!
//! "Every reader" is each vector unit of the machine, the core and `apexz`, from memory and from storage,
//! whole and in regions, and `FastArchive`, each with dirty output and scratch. The judges are
//! `apexz-minimal` and the slow decoders of `.apz` and `.fsz` in `conformance`. In every target a panic,
//! a run of a minute or an allocation of 256 MiB is a fault. On damaged zstd frames ruzstd only has to
//! survive, since it and libzstd differ in the damage that they notice.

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
    tensor_file::TENSOR_FILE,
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
