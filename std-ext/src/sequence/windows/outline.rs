//! What another device needs to take the same windows.

use std::ops::Range;

use apexz_core::low_level::sequence::Track;

use super::contigs::Contigs;
use super::draw::Sampling;
pub use super::draw::{MAX_ATTEMPTS, long_enough};
use super::rows::{Encoding, Rows};
use crate::{Error, Result};

/// Where contigs lie in the text. A *place* counts them as [`Contigs::iter`] does.
pub trait ContigsExt {
    /// The number of members, with those that have no contig.
    fn member_count(&self) -> u32;
    /// The text of the contig at `place`.
    fn track(&self, place: usize) -> Track;
    /// Text that holds these bases of that contig. It starts with the first if the lines are even,
    /// and otherwise at the mark before it.
    fn text(&self, place: usize, bases: Range<u64>) -> Result<Range<u64>>;
    /// The places in the order of a draw, each with the bases of it and of all before it.
    fn by_len(&self) -> &[(usize, u64)];
}

impl ContigsExt for Contigs<'_> {
    fn member_count(&self) -> u32 {
        self.table.member_count()
    }

    fn track(&self, place: usize) -> Track {
        self.table.entries[place].track
    }

    fn text(&self, place: usize, bases: Range<u64>) -> Result<Range<u64>> {
        let entry = &self.table.entries[place];
        let link = &self.sequences.index.links[entry.link];
        let (input, track) = (&mut self.sequences.input(link), (entry.track, entry.len));
        Ok(link.core.span(input, &mut Vec::new(), track, bases)?.text())
    }

    fn by_len(&self) -> &[(usize, u64)] {
        &self.table.by_len
    }
}

/// The settings of [`Rows`].
pub trait RowsExt {
    /// The length, the encoding and whether they are padded, if such rows can be.
    fn settings(&self) -> Result<(usize, Encoding, bool)>;
}

impl RowsExt for Rows {
    fn settings(&self) -> Result<(usize, Encoding, bool)> {
        self.checked_size().map(|_| (self.length, self.encoding, self.pads))
    }
}

/// The settings of a [`Sampling`].
pub trait SamplingExt {
    /// The seed, the probability of the other strand and the largest share of N, if they are valid.
    fn settings(&self) -> Result<(u64, f64, f64)>;
    /// The error for a window of `length` that had too many N at each of [`MAX_ATTEMPTS`] places.
    fn failure(&self, length: u64) -> Error;
}

impl SamplingExt for Sampling {
    fn settings(&self) -> Result<(u64, f64, f64)> {
        self.check().map(|()| (self.seed, self.reverse_complement, self.max_n))
    }

    fn failure(&self, length: u64) -> Error {
        self.exhausted(length)
    }
}
