//! Named sequences and reads, from the index that an archive stores (`spec/sequences.md`).
//!
//! ```
//! use apexz_core::lossless::Decoder;
//! use apexz_core::sequence::Sequences;
//!
//! # let flash: &[u8] = include_bytes!("../../tests/fixtures/fasta_even_lines.aet");
//! let (mut scratch, mut buffer) = ([0; 64 << 10], [0; 8 << 10]);
//! let mut decoder = Decoder::open(flash)?.with_scratch(&mut scratch);
//! let mut sequences = Sequences::open(&mut decoder, &mut buffer)?.expect("it stores an index");
//!
//! let record = sequences.find(b"even")?.expect("it is there");
//! let mut bases = [0; 8];
//! sequences.bases(&record, 30_000, &mut bases)?;
//! assert_eq!((record.len(), &bases), (40_000, b"TACGAGTC"));
//! # Ok::<(), apexz_core::Error>(())
//! ```

mod alphabet;
mod groups;
mod index;
mod lookup;
mod names;
mod reader;
mod scan;
mod span;
mod track;

pub use reader::{Reader, Record, Sequences};
pub use track::Format;

/// What [`crate::low_level`] offers of this module.
pub(crate) mod parts {
    pub use super::alphabet::{for_each_run, is_space, run};
    pub use super::track::{Lines, Location, MARK_STEP, Track, Wrapping};
    pub use super::{groups::*, index::*, lookup::*, names::*, scan::*, span::*};
}
