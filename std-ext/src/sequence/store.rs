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

/// An open index.
#[derive(Debug)]
pub(crate) struct Index {
    pub(super) store: Store,
    pub(super) core: sequence::Index,
}

impl Index {
    pub(super) fn open(original: &dyn Original, store: Store) -> Result<Self> {
        let len = match &store {
            Store::Trailer(section) => section.end - section.start,
            Store::Built(section) => section.size(),
        };
        let core = sequence::Index::open(&mut Input::new(original, &store), len, original.len())?;
        Ok(Self { store, core })
    }
}

/// Reads for one lookup, into memory that grows to fit.
pub(super) struct Input<'a> {
    original: &'a dyn Original,
    store: &'a Store,
    /// The latest text, and its offset.
    pub(super) text: (Vec<u8>, u64),
}

impl<'a> Input<'a> {
    pub(super) fn new(original: &'a dyn Original, store: &'a Store) -> Self {
        Self { original, store, text: Default::default() }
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
                self.original.file().read_exact_at(buf, section.start + offset).map_err(Error::Read)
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
