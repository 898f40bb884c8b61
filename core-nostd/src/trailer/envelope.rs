//! Finds a trailer, checks its directory, and reads its sections.

use super::Rule;
use crate::bytes::{array_at, u32_at, u64_at};
use crate::checksum::checksum;
use crate::macros::getters;
use crate::{Codec, Fault, Isa, Source};

/// Opens the head and closes the footer.
pub(super) const MAGIC: [u8; 8] = *b"APEXZTRL";
pub(super) const VERSION: u32 = 1;
/// The bytes before the first section: magic and the trailer's length.
pub const HEAD_LEN: usize = 16;
pub(super) const ENTRY_LEN: usize = 28;
pub(super) const FOOTER_LEN: usize = 40;
/// Where the footer's checksum lies. It covers the footer up to there.
pub(super) const FOOTER_SUM_AT: usize = 24;
pub(super) const MAX_SECTIONS: usize = 16;
/// The longest header of either codec.
pub(crate) const MAX_HEADER_LEN: usize = 96;

/// One section, as the directory lists it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Section {
    /// What it holds.
    pub tag: [u8; 4],
    /// Where it starts in the file.
    pub offset: u64,
    /// Its length in bytes.
    pub len: u64,
    /// The checksum of all its bytes, with seed 0.
    pub checksum: u64,
}

/// A trailer whose directory has been checked against the archive's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trailer {
    start: u64,
    end: u64,
    pub(super) sections: usize,
}

impl Trailer {
    getters! {
        /// Where it starts, which is where the archive ends.
        start: u64,
        /// Where it ends.
        end: u64,
    }

    /// Finds the trailer of the archive that begins with `header` and ends at `start`.
    ///
    /// The header is longer than a footer, and the archive lies inside the file.
    /// If there is none, the caller must refuse an archive that announces one.
    pub(crate) fn find(
        source: Source<'_>,
        header: &[u8],
        start: u64,
    ) -> Result<Option<Self>, Fault> {
        let (mut end, mut footer, mut next) = (source.size(), [0; FOOTER_LEN], [0; HEAD_LEN]);
        // A footer that states the file's length is this file's, even if a damaged header
        // misplaces the end of the archive.
        if !read_footer(source, end, &mut footer)? {
            read_next(source, start, &mut next)?;
            if array_at(&next, 0) != MAGIC {
                return Ok(None);
            }
            Rule::A1.require(u64_at(&next, 8) <= end - start)?;
            end = start + u64_at(&next, 8);
            Rule::A2.require(read_footer(source, end, &mut footer)?)?;
        }
        let trailer = Self { start, end, sections: u32_at(&footer, 16) as usize };
        Rule::A2.require(u64_at(&footer, 0) == start && trailer.sections <= MAX_SECTIONS)?;
        Rule::A2.require(end - start >= envelope_len(trailer.sections))?;

        let mut buf = [0; MAX_HEADER_LEN + MAX_SECTIONS * ENTRY_LEN + FOOTER_SUM_AT];
        buf[..header.len()].copy_from_slice(header);
        let len = header.len() + trailer.sections * ENTRY_LEN + FOOTER_SUM_AT;
        source.copy(trailer.directory(), &mut buf[header.len()..len])?;
        Rule::A2
            .require(checksum(Isa::best(), 0, &buf[..len]) == u64_at(&footer, FOOTER_SUM_AT))?;
        Rule::A3.require(u32_at(&footer, 20) == VERSION)?;
        read_next(source, end, &mut next)?;
        Ok(Some(trailer))
    }

    fn directory(&self) -> u64 {
        self.end - (FOOTER_LEN + self.sections * ENTRY_LEN) as u64
    }

    /// Section number `i`, in file order.
    pub(super) fn entry(&self, source: Source<'_>, i: usize) -> Result<Section, Fault> {
        let (directory, mut entry) = (self.directory(), [0; ENTRY_LEN]);
        source.copy(directory + (i * ENTRY_LEN) as u64, &mut entry)?;
        let (offset, len) = (u64_at(&entry, 4), u64_at(&entry, 12));
        Rule::A2
            .require(self.start <= offset && offset <= directory && len <= directory - offset)?;
        Ok(Section { tag: array_at(&entry, 0), offset, len, checksum: u64_at(&entry, 20) })
    }

    /// The section with this tag, if there is one.
    pub fn section(&self, source: Source<'_>, tag: [u8; 4]) -> Result<Option<Section>, Fault> {
        for i in 0..self.sections {
            let section = self.entry(source, i)?;
            if section.tag == tag {
                return Ok(Some(section));
            }
        }
        Ok(None)
    }

    /// The section with this tag, which must be there and have `len` bytes.
    pub(crate) fn require(
        &self,
        source: Source<'_>,
        tag: [u8; 4],
        len: u64,
    ) -> Result<Section, Fault> {
        match self.section(source, tag)? {
            Some(section) if section.len == len => Ok(section),
            _ => Err(Rule::A4.into()),
        }
    }

    /// Fills `to` with the checked content of the section with this tag, which is just that long.
    pub(crate) fn read(
        &self,
        source: Source<'_>,
        tag: [u8; 4],
        to: &mut [u8],
    ) -> Result<(), Fault> {
        let section = self.require(source, tag, to.len() as u64)?;
        source.copy(section.offset, to)?;
        Ok(Rule::A4.require(checksum(Isa::best(), 0, to) == section.checksum)?)
    }
}

/// Reads what follows an archive or a trailer that ends at `end`, and refuses a second archive.
fn read_next(source: Source<'_>, end: u64, next: &mut [u8; HEAD_LEN]) -> Result<(), Fault> {
    source.copy(end, next)?;
    Ok(Rule::A6.require(Codec::detect(next).is_none())?)
}

/// Reads the bytes before `end`, and says whether they are a footer that belongs there.
fn read_footer(source: Source<'_>, end: u64, footer: &mut [u8; FOOTER_LEN]) -> Result<bool, Fault> {
    source.copy(end - FOOTER_LEN as u64, footer)?;
    Ok(array_at(footer, FOOTER_LEN - MAGIC.len()) == MAGIC && u64_at(footer, 8) == end)
}

/// The bytes that a trailer with this many sections takes besides their content.
pub const fn envelope_len(sections: usize) -> u64 {
    (HEAD_LEN + sections * ENTRY_LEN + FOOTER_LEN) as u64
}
