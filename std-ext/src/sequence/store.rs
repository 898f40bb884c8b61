//! Where an archive's index is kept, in its trailer or in a temporary file, and how the core reads it.

use std::ops::Range;

use apexz_core::low_level::sequence;

use crate::io::spill::Spill;
use crate::{Error, ReadAt, Result, memory};

/// The most text that is decoded at a time.
pub(super) const TEXT_LIMIT: u64 = 8 << 20;

/// An archive with the type of its storage erased.
pub(super) trait Original: Sync {
    /// The bytes of the original.
    fn len(&self) -> u64;
    /// Fills each buffer from its offset in the original.
    fn read(&self, ranges: &mut [(u64, &mut [u8])]) -> Result<()>;
    /// The archive's own bytes.
    fn file(&self) -> &dyn ReadAt;
    /// Refuses a buffer that is above the memory limit.
    fn check_memory(&self, needed: u64) -> Result<()>;
}

#[derive(Debug)]
pub(super) enum Store {
    /// This range of the archive.
    Trailer(Range<u64>),
    Built(Spill),
}

/// The index of an original, or of one of its members.
#[derive(Debug)]
pub(super) struct Link {
    pub(super) store: Store,
    pub(super) core: sequence::Index,
}

/// An open index: a chain of at least one link, through which records and bytes are counted.
#[derive(Debug, Default)]
pub(crate) struct Index {
    pub(super) links: Vec<Link>,
}

impl Index {
    /// The index of the whole original.
    pub(super) fn open(original: &dyn Original, store: Store) -> Result<Self> {
        let mut index = Self::default();
        index.push(original, store, 0..original.len()).map(|()| index)
    }

    /// Adds the index of `text`, which follows that of the other links.
    pub(super) fn push(
        &mut self,
        original: &dyn Original,
        store: Store,
        text: Range<u64>,
    ) -> Result<()> {
        let len = match &store {
            Store::Trailer(section) => section.end - section.start,
            Store::Built(section) => section.size(),
        };
        let mut input = Input::new(original, &store);
        let core = sequence::Index::open(&mut input, len, text.end - text.start)?;
        if self.links.first().is_some_and(|it| it.core.summary().format != core.summary().format) {
            return Err(Error::Invalid("there are members of FASTA and of FASTQ: name one".into()));
        }
        self.links.push(Link { store, core: core.behind(self.count(), text.start) });
        Ok(())
    }

    pub(super) fn count(&self) -> u64 {
        self.links.last().map_or(0, |link| link.core.records().end)
    }

    /// The link whose text holds `offset`, or else the nearest.
    pub(super) fn link_at(&self, offset: u64) -> &Link {
        &self.links[self.links[1..].partition_point(|link| link.core.text().start <= offset)]
    }
}

/// Reads for one lookup, into memory that grows to fit.
pub(super) struct Input<'a> {
    original: &'a dyn Original,
    store: &'a Store,
    /// The archive's own bytes.
    pub(super) file: &'a dyn ReadAt,
    /// The latest text, and its offset.
    pub(super) text: (Vec<u8>, u64),
}

impl<'a> Input<'a> {
    pub(super) fn new(original: &'a dyn Original, store: &'a Store) -> Self {
        Self { original, store, file: original.file(), text: Default::default() }
    }
}

impl sequence::Input for Input<'_> {
    type Error = Error;
    type Buffer = Vec<u8>;

    fn room<'b>(&self, buffer: &'b mut Vec<u8>, len: u64) -> Result<&'b mut [u8]> {
        memory::room(buffer, len.try_into().map_err(|_| memory::refused(len))?)
    }

    fn read_section(&mut self, buf: &mut [u8], offset: u64) -> Result<()> {
        match self.store {
            Store::Trailer(section) => {
                self.file.read_exact_at(buf, section.start + offset).map_err(Error::Read)
            }
            Store::Built(section) => section.read_at(buf, offset),
        }
    }

    fn read_text(&mut self, range: Range<u64>) -> Result<&[u8]> {
        self.text = (memory::zeroed((range.end - range.start).min(TEXT_LIMIT))?, range.start);
        self.original.read(&mut [(range.start, &mut self.text.0)])?;
        Ok(&self.text.0)
    }
}
