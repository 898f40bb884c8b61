//! Named sequences and reads in archives of FASTA or FASTQ (`spec/sequences.md`).
//!
//! Compression indexes such files by itself. Start at [`Archive::sequences`].
//!
//! ```
//! use apexz::lossless::{Archive, Options, compress};
//!
//! let fasta = b">chr1 the first\nACGTA\nCGGTT\nAA\n>chr2\nTTGA\n";
//! let archive = Archive::new(compress(fasta, &Options::new())?)?;
//! let sequences = archive.sequences()?;
//!
//! let chr1 = sequences.find("chr1")?.expect("it is there");
//! assert_eq!(chr1.len(), 12);
//! assert_eq!(sequences.bases(&chr1, 3..8)?, b"TACGG");
//!
//! let region = sequences.region("chr2:2-3")?;
//! assert_eq!(sequences.bases(region.record(), region.range())?, b"TG");
//! # Ok::<(), apexz::Error>(())
//! ```
//
//   writing:  scan → build → groups, names → pages
//   reading:  region → lookup → pages, names, groups → scan;  then fetch or print

mod alphabet;
mod build;
mod fai;
mod fetch;
mod groups;
mod index;
mod lookup;
mod names;
mod pages;
mod print;
mod region;
mod scan;
mod sort;
#[cfg(test)]
mod tests;
mod track;
mod wire;

pub use alphabet::reverse_complement;
pub(crate) use build::Indexer;
pub(crate) use index::Index;
use index::Text;
pub use print::Printer;
pub use region::Region;
use track::Track;

#[cfg(doc)]
use crate::lossless::Archive;

/// The two kinds of text that have an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Records of a name and bases.
    Fasta,
    /// Reads, which also have a quality score for each base.
    Fastq,
}

/// The records of an archive. It is cheap to make and to copy, and threads may share it.
#[derive(Clone, Copy)]
pub struct Sequences<'a> {
    text: &'a dyn Text,
    index: &'a Index,
}

impl Sequences<'_> {
    /// Whether the original is FASTA or FASTQ.
    pub fn format(&self) -> Format {
        self.index.summary().format
    }

    /// The number of records, which is at least one.
    pub fn count(&self) -> u64 {
        self.index.summary().records
    }
}

/// A sequence or a read. It is small: [`Sequences::bases`] fetches what it stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    name: Vec<u8>,
    number: u64,
    len: u64,
    /// Where it lies in the original, from its header on.
    extent: std::ops::Range<u64>,
    bases: Track,
    scores: Option<Track>,
    /// Its text if that is short and the lookup had decoded it anyway, or nothing.
    text: Vec<u8>,
}

impl Record {
    /// The first word of the header line.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// Its place in the file, from 0.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The number of bases.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether it has no bases.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

/// A name or region as messages show it: in quotes, cut short, and harmless to a terminal.
pub fn quoted(text: &[u8]) -> String {
    const MAX_LEN: usize = 200;
    let shown = String::from_utf8_lossy(&text[..text.len().min(MAX_LEN)]);
    format!("'{}{}'", shown.escape_debug(), if text.len() > MAX_LEN { "…" } else { "" })
}
