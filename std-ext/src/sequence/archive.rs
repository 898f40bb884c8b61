//! Opens the index of an archive: the stored one, or else one that is built on first use.

use std::ops::Range;

use apexz_core::low_level::lossless::Layout;
use apexz_core::low_level::sequence::TAG;

use super::indexer::{Indexed, Indexer};
use super::lookup::Sequences;
use super::record::quoted;
use super::store::{Index, Original, Store, TEXT_LIMIT};
use crate::archive::{ArchiveExt, Framing};
use crate::dense::read::catalog::{Catalog, Part};
use crate::io::read_options::ReadOptionsExt;
use crate::io::spill::SPILL_LIMIT;
use crate::lossless::Archive;
use crate::{Error, ReadAt, Result, interrupt, memory};

/// The start of a member that tells whether it is FASTA or FASTQ.
const HEAD_LEN: u64 = 128 << 10;
/// The longest index of a member that is kept in memory, and the most for all members.
const KEPT_LEN: u64 = 32 << 10;
const KEPT_TOTAL: u64 = 32 << 20;
/// Indexes of up to this many bytes in all come sooner from a remote file whole than page by page.
const PREFETCHED_TOTAL: u64 = 4 << 20;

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
    ///
    /// Each member of an `.apz` archive is a text of its own, and a named one that is neither FASTA
    /// nor FASTQ is passed over. Members of both formats together give [`Error::Invalid`].
    pub fn sequences(&self) -> Result<Sequences<'_>> {
        if let Some(sequences) = stored_sequences(self)? {
            return Ok(sequences);
        }
        let index = match self.chain_members()? {
            Some(index) => index,
            None => {
                let mut indexer = Indexer::new(SPILL_LIMIT);
                match self.decompress_to(&mut indexer) {
                    Err(Error::Write(_)) if indexer.has_failed() => {}
                    Err(Error::Write(error)) => return Err(Error::Spill(error)),
                    decoded => decoded?,
                }
                Index::open(self, Store::Built(indexer.into_section()?))?
            }
        };
        Ok(self.keep_index(index))
    }

    /// Whether the archive stores an index, so that [`sequences`](Self::sequences) is quick.
    pub fn has_sequence_index(&self) -> Result<bool> {
        let parts = match self.framing() {
            Framing::Lossless(layout) => return Ok(self.trailer_section(layout)?.is_some()),
            Framing::Dense(catalog) => catalog.parts(),
        };
        let lacks_index = |part: &&Part| part.stored.sequences().is_none();
        if parts.iter().all(|part| lacks_index(&part)) {
            return Ok(false);
        }
        for part in parts.iter().filter(lacks_index) {
            let Range { start, end } = part.range();
            let head = self.index_range(start..end.min(start + HEAD_LEN))?.finish(1)?;
            let is_foreign = head.section.is_none() && head.warnings.is_empty();
            if self.name_of(part).is_none() || !is_foreign {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn trailer_section(&self, layout: &Layout) -> Result<Option<Range<u64>>> {
        let Some(trailer) = layout.trailer() else { return Ok(None) };
        let section = self.with_source(|source| trailer.section(source, TAG))?;
        Ok(section.map(|section| section.offset..section.offset + section.len))
    }

    /// Fetches the short indexes of a remote file in one round.
    fn prefetch_indexes(&self, catalog: &Catalog) -> Result<()> {
        let remote = if cfg!(feature = "http") { self.input().as_remote() } else { None };
        let Some(remote) = remote else { return Ok(()) };
        let most = KEPT_LEN.max(PREFETCHED_TOTAL / catalog.parts().len().max(1) as u64);
        let wanted = catalog.parts().iter().filter_map(|Part { stored, .. }| {
            let Range { start, end } = stored.sequences()?;
            // The index of the blocks lies just before. A request that is due anyway takes it along.
            let blocks = (end - start > KEPT_LEN).then(|| stored.page(0).start);
            blocks
                .into_iter()
                .chain([start])
                .find(|&from| end.wrapping_sub(from) <= most)
                .map(|from| from..end)
        });
        remote.prefetch(&mut Vec::from_iter(wanted)).map(drop).map_err(Error::Read)
    }

    /// A lookup asks the index of every member, so those of a cohort are kept in memory.
    fn member_store(&self, section: Range<u64>, catalog: &Catalog) -> Result<Store> {
        let len = section.end - section.start;
        if len > KEPT_LEN.min(KEPT_TOTAL / catalog.parts().len() as u64) {
            return Ok(Store::Trailer(section));
        }
        let mut bytes = memory::zeroed(len)?;
        self.input().read_exact_at(&mut bytes, section.start).map_err(Error::Read)?;
        Ok(Store::Built(bytes.into()))
    }

    /// Chains the indexes of several members, and builds those that are not stored. It gives `None`
    /// if the original has to be indexed as one text.
    fn chain_members(&self) -> Result<Option<Index>> {
        let catalog = match self.framing() {
            Framing::Dense(catalog) if catalog.parts().len() > 1 => catalog,
            _ => return Ok(None),
        };
        let mut index = Index::default();
        for part in catalog.parts() {
            let store = match part.stored.sequences() {
                Some(section) => self.member_store(section, catalog)?,
                None => match (self.index_range(part.range())?.finish(1)?, self.name_of(part)) {
                    (Indexed { section: Some((_, section)), .. }, _) => Store::Built(section),
                    // Joined archives may be the pieces of one file, cut anywhere.
                    (_, None) => return Ok(None),
                    (Indexed { warnings, .. }, _) if warnings.is_empty() => continue,
                    (Indexed { warnings, .. }, Some(name)) => {
                        let (name, why) = (quoted(name.as_bytes()), warnings.concat());
                        return Err(Error::Invalid(format!("member {name}: {why}")));
                    }
                },
            };
            index.push(self, store, part.range())?;
        }
        if index.links.is_empty() {
            return Err(Error::Invalid("no member is FASTA or FASTQ".into()));
        }
        Ok(Some(index))
    }

    /// Indexes `range` of the original, as far as it is FASTA or FASTQ.
    fn index_range(&self, mut range: Range<u64>) -> Result<Indexer> {
        let (mut indexer, mut text, mut len) = (Indexer::new(SPILL_LIMIT), Vec::new(), HEAD_LEN);
        while !range.is_empty() && !indexer.has_failed() {
            interrupt::check()?;
            let piece = memory::room(&mut text, len.min(range.end - range.start) as usize)?;
            self.read_at(piece, range.start)?;
            indexer.push(piece)?;
            (range.start, len) = (range.start + piece.len() as u64, TEXT_LIMIT);
        }
        Ok(indexer)
    }

    fn name_of(&self, part: &Part) -> Option<&str> {
        let members = self.members();
        let member = members.get(members.partition_point(|it| it.range().end <= part.origin))?;
        (member.range() == part.range()).then(|| member.name())
    }

    pub(super) fn keep_index(&self, index: Index) -> Sequences<'_> {
        Sequences { original: self, index: self.sequence_index.get_or_init(|| index) }
    }
}

/// Like [`Archive::sequences`], but gives `None` where that would build an index.
pub fn stored_sequences(archive: &Archive<impl ReadAt>) -> Result<Option<Sequences<'_>>> {
    if let Some(index) = archive.sequence_index.get() {
        return Ok(Some(Sequences { original: archive, index }));
    }
    let mut index = Index::default();
    match archive.framing() {
        Framing::Lossless(layout) => {
            let Some(section) = archive.trailer_section(layout)? else { return Ok(None) };
            index.push(archive, Store::Trailer(section), 0..archive.size())?;
        }
        Framing::Dense(catalog) => {
            archive.prefetch_indexes(catalog)?;
            for part in catalog.parts() {
                let Some(section) = part.stored.sequences() else { return Ok(None) };
                index.push(archive, archive.member_store(section, catalog)?, part.range())?;
            }
        }
    }
    Ok((!index.links.is_empty()).then(|| archive.keep_index(index)))
}
