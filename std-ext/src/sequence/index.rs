//! Where an archive's index is kept: in its trailer, or else built on first use.

use apexz_core::low_level::trailer::Section;

use super::Sequences;
use super::build::Indexer;
use super::pages::{Pages, Summary, TAG, Table};
use super::scan::Stop;
use crate::lossless::Archive;
use crate::spill::Spill;
use crate::{Error, ReadAt, Result};

/// What each part of an index that is built on demand keeps in memory.
pub(super) const SPILL_LIMIT: usize = 16 << 20;

/// An archive with the type of its storage erased.
pub(super) trait Text: Sync {
    /// The bytes of the original.
    fn len(&self) -> u64;
    /// Fills each buffer from its offset in the original.
    fn read(&self, ranges: &mut [(u64, &mut [u8])]) -> Result<()>;
    /// The archive's own bytes.
    fn file(&self) -> &dyn ReadAt;
    /// Refuses a buffer that is above the memory limit.
    fn check_memory(&self, needed: u64) -> Result<()>;
}

impl<R: ReadAt> Text for Archive<R> {
    fn len(&self) -> u64 {
        self.size()
    }

    fn read(&self, ranges: &mut [(u64, &mut [u8])]) -> Result<()> {
        self.read_ranges(ranges)
    }

    fn file(&self) -> &dyn ReadAt {
        self.input()
    }

    fn check_memory(&self, needed: u64) -> Result<()> {
        self.options().check_memory(needed)
    }
}

/// An open index. Only its summary is held; pages are fetched as lookups need them.
#[derive(Debug)]
pub(crate) struct Index {
    store: Store,
    pages: Pages,
}

#[derive(Debug)]
pub(super) enum Store {
    Trailer(Section),
    Built(Spill),
}

impl Store {
    fn len(&self) -> u64 {
        match self {
            Self::Trailer(section) => section.len,
            Self::Built(section) => section.size(),
        }
    }

    fn read(&self, text: &dyn Text, buf: &mut [u8], offset: u64) -> Result<()> {
        match self {
            Self::Trailer(section) => {
                text.file().read_exact_at(buf, section.offset + offset).map_err(Error::Read)
            }
            Self::Built(section) => section.read_at(buf, offset),
        }
    }
}

impl Index {
    pub(super) fn open(text: &dyn Text, store: Store) -> Result<Self> {
        let pages =
            Pages::open(|buf: &mut _, at| store.read(text, buf, at), store.len(), text.len())?;
        Ok(Self { store, pages })
    }

    /// The bytes of the section.
    pub(super) fn len(&self) -> u64 {
        self.store.len()
    }

    pub(super) fn summary(&self) -> &Summary {
        &self.pages.summary
    }
}

impl Sequences<'_> {
    /// The checked content of a page of the index.
    pub(super) fn page(&self, table: Table, number: u64) -> Result<Vec<u8>> {
        let Index { store, pages } = self.index;
        pages.get(|buf: &mut _, at| store.read(self.text, buf, at), table, number)
    }
}

impl<R: ReadAt> Archive<R> {
    /// The records of an archive of FASTA or FASTQ.
    ///
    /// If the archive stores no index, the first call builds one by decoding everything once.
    /// Text that cannot be indexed gives [`Error::Invalid`], naming the line at fault.
    pub fn sequences(&self) -> Result<Sequences<'_>> {
        self.sequences_or(|| self.build_index())
    }

    /// Like [`sequences`](Self::sequences), with `build` for an archive that stores no index.
    #[doc(hidden)]
    pub fn sequences_or(&self, build: impl FnOnce() -> Result<Spill>) -> Result<Sequences<'_>> {
        let index = match self.sequence_index.get() {
            Some(index) => index,
            None => {
                let store = match self.section(TAG)? {
                    Some(section) => Store::Trailer(section),
                    None => Store::Built(build()?),
                };
                let index = Index::open(self, store)?;
                self.sequence_index.get_or_init(|| index)
            }
        };
        Ok(Sequences { text: self, index })
    }

    /// Whether the archive stores an index, so that [`sequences`](Self::sequences) is quick.
    pub fn has_sequence_index(&self) -> Result<bool> {
        Ok(self.section(TAG)?.is_some())
    }

    fn build_index(&self) -> Result<Spill> {
        let mut indexer = Indexer::new(SPILL_LIMIT);
        match self.decompress_to(&mut indexer) {
            Err(Error::Write(_)) if indexer.has_fault() => {}
            Err(Error::Write(error)) => return Err(Error::Spill(error)),
            decoded => decoded?,
        }
        match indexer.build() {
            Ok((section, _)) => Ok(section),
            Err(Stop::Fault(fault)) => Err(Error::Invalid(fault.to_string())),
            Err(Stop::Error(error)) => Err(error),
        }
    }
}
