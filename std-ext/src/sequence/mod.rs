//! Named sequences and reads in archives of FASTA or FASTQ (`spec/sequences.md`).
//!
//! Compression indexes such files by itself. Start at [`Archive::sequences`], or at
//! [`Archive::contigs`] for batches of equal windows.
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
// The rules of the format are in `apexz_core::sequence`. This module writes the index, lends the
// core memory to read it in, and adds regions and printing.
//
//   writing:  survey, on any thread → indexer → build → names (backlog, shards, sort), pages
//   reading:  archive → store → lookup, or groups → many;
//             then region, fetch, batch, pairs, reads or print

pub(crate) mod archive;
mod backlog;
mod batch;
mod build;
mod fai;
pub(crate) mod fetch;
mod groups;
mod indexer;
pub(crate) mod lookup;
mod many;
mod mates;
mod names;
pub(crate) mod outline;
mod pages;
pub(crate) mod pairs;
pub(crate) mod print;
pub(crate) mod reads;
pub(crate) mod record;
pub(crate) mod region;
mod sample;
mod scan;
mod shards;
mod sort;
mod store;
mod strand;
pub(crate) mod stretch;
mod survey;
#[cfg(test)]
mod tests;
pub(crate) mod windows;

pub use apexz_core::sequence::Format;
pub use batch::{Batch, Entry};
pub(crate) use indexer::{Indexed, Indexer};
pub use lookup::Sequences;
pub use pairs::Pairs;
pub use record::Record;
pub use region::Region;
pub use sample::subsample;
pub(crate) use store::Index;
pub use strand::reverse_complement;
pub(crate) use survey::Survey;
pub(crate) use windows::ContigTable;
pub use windows::{Contig, Contigs, Encoding, Rows, Sampling, Window};

#[cfg(doc)]
use crate::lossless::Archive;
