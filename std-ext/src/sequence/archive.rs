//! Opens the index of an archive: the stored one, or else one that is built on first use.

use apexz_core::low_level::sequence::TAG;

use super::indexer::Indexer;
use super::lookup::Sequences;
use super::store::{Index, Original, Store};
use crate::archive::{ArchiveExt, Framing};
use crate::io::read_options::ReadOptionsExt;
use crate::io::spill::SPILL_LIMIT;
use crate::lossless::Archive;
use crate::{Error, ReadAt, Result};

impl<R: ReadAt> Original for Archive<R> {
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

impl<R: ReadAt> Archive<R> {
    /// The records of an archive of FASTA or FASTQ.
    ///
    /// If the archive stores no index, the first call builds one by decoding everything once.
    /// Text that cannot be indexed gives [`Error::Invalid`], naming the line at fault.
    pub fn sequences(&self) -> Result<Sequences<'_>> {
        if let Some(sequences) = self.stored_sequences()? {
            return Ok(sequences);
        }
        let mut indexer = Indexer::new(SPILL_LIMIT);
        match self.decompress_to(&mut indexer) {
            Err(Error::Write(_)) if indexer.has_failed() => {}
            Err(Error::Write(error)) => return Err(Error::Spill(error)),
            decoded => decoded?,
        }
        self.keep_index(Store::Built(indexer.into_section()?))
    }

    /// Like [`sequences`](Self::sequences), but gives `None` where that would build an index.
    pub fn stored_sequences(&self) -> Result<Option<Sequences<'_>>> {
        if let Some(index) = self.sequence_index.get() {
            return Ok(Some(Sequences { original: self, index }));
        }
        self.stored_index()?.map(|range| self.keep_index(Store::Trailer(range))).transpose()
    }

    /// Whether the archive stores an index, so that [`sequences`](Self::sequences) is quick.
    pub fn has_sequence_index(&self) -> Result<bool> {
        Ok(self.stored_index()?.is_some())
    }

    /// Where the file stores the index of the whole original.
    fn stored_index(&self) -> Result<Option<std::ops::Range<u64>>> {
        match self.framing() {
            Framing::Lossless(layout) => {
                let Some(trailer) = layout.trailer() else { return Ok(None) };
                let section = self.with_source(|source| trailer.section(source, TAG))?;
                Ok(section.map(|section| section.offset..section.offset + section.len))
            }
            Framing::Dense(catalog) => match catalog.parts() {
                [only] => Ok(only.stored.sequences()),
                _ => Ok(None),
            },
        }
    }

    pub(super) fn keep_index(&self, store: Store) -> Result<Sequences<'_>> {
        let index = Index::open(self, store)?;
        Ok(Sequences { original: self, index: self.sequence_index.get_or_init(|| index) })
    }
}
