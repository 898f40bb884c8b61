//! The part of indexing reads that needs no other text, and so runs on any thread.
//!
//! A piece from the middle of a file does not show for sure where a read starts. So a survey is a
//! guess, which the indexer uses only where its scanner agrees about the start.

use std::ops::Range;

use apexz_core::low_level::sequence::MAX_RUN_LEN;
use memchr::memmem::Finder;

use super::names::NameHash;
use super::scan::PlainRead;
use crate::{Result, memory};

/// A read of this size is a group of its own.
pub(super) const LONG_READ_LEN: u64 = MAX_RUN_LEN / 2;

/// The plain reads in a piece of text.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    reads: Vec<Read>,
    /// The text of each unbroken row of reads, and their places in `reads`.
    rows: Vec<(Range<usize>, Range<usize>)>,
}

/// All that the index keeps of a short read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Read {
    pub(super) name: NameHash,
    pub(super) size: u32,
}

impl Survey {
    /// Forgets the last piece, and surveys `text`.
    pub(crate) fn take(&mut self, text: &[u8]) -> Result<()> {
        self.reads.clear();
        self.rows.clear();
        let (header, mut at, mut guess) = (Finder::new(b"\n@"), 0, 0);
        while let Some(line_end) = header.find(&text[at..]) {
            at += line_end + 1;
            let (start, first) = (at, self.reads.len());
            // The last read may go on in the next piece, with blank lines.
            while let Some(read) = PlainRead::parse(&text[at..], guess)
                && at + read.size < text.len()
                && (read.size as u64) < LONG_READ_LEN
                && find_stray(&text[read.bases(at)]).is_none()
            {
                let name = NameHash::of(&text[read.name(at)]);
                memory::reserve(&mut self.reads, 1)?;
                self.reads.push(Read { name, size: read.size as u32 });
                (at, guess) = (at + read.size, read.len);
            }
            if at > start {
                memory::reserve(&mut self.rows, 1)?;
                self.rows.push((start..at, first..self.reads.len()));
            }
        }
        Ok(())
    }

    /// The text and the reads of each row, in order. Each is followed by an `@`.
    pub(super) fn rows(&self) -> impl Iterator<Item = (Range<usize>, &[Read])> {
        self.rows.iter().map(|(text, reads)| (text.clone(), &self.reads[reads.clone()]))
    }
}

/// The first byte among `bases` that was surely not meant as one.
#[inline]
pub(super) fn find_stray(bases: &[u8]) -> Option<usize> {
    memchr::memchr3(b'>', b'@', b'#', bases)
}
