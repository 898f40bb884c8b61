//! The trailer: tagged sections behind the last byte that ACEAPEX and FSZ read
//! (`spec/trailer.md`).
//!
//! ```text
//! archive | head | section … | directory | footer
//! ```
//!
//! This module knows the envelope. Each codec defines its own sections.

use crate::bytes::{array_at, put, u32_at, u64_at};
use crate::checksum::{Checksum, checksum};
use crate::{Codec, Fault, Isa, Result, Source};

crate::error::rules! {
    /// The reasons to refuse a trailer, or the sequence index in it (`spec/sequences.md`).
    Trailer {
        A1 => "the archive announces a trailer of checksums, but it is missing or cut short",
        A2 => "the header or the trailer's directory is damaged",
        A3 => "the trailer was written by a newer version of apexz",
        A4 => "a section of the trailer is damaged",
        A5 => "a table of the archive does not match its checksum",
        A6 => "a second archive follows the first: split the file, or join the originals instead",
        Q1 => "damaged sequence index: bad summary",
        Q2 => "damaged sequence index: a page is missing, misplaced or fails its checksum",
        Q3 => "damaged sequence index: its groups do not follow the text",
        Q4 => "damaged sequence index: a run does not hold its records",
        Q5 => "damaged sequence index: a long record has a bad name or track",
        Q6 => "damaged sequence index: bases are not where it says",
        Q7 => "damaged sequence index: bad name table",
    }
}

/// Opens the head and closes the footer.
const MAGIC: [u8; 8] = *b"APEXZTRL";
const VERSION: u32 = 1;
/// The bytes before the first section: magic and the trailer's length.
#[doc(hidden)]
pub const HEAD_LEN: usize = 16;
const ENTRY_LEN: usize = 28;
const FOOTER_LEN: usize = 40;
/// Where the footer's checksum lies. It covers the footer up to there.
const FOOTER_SUM_AT: usize = 24;
const MAX_SECTIONS: usize = 16;

/// One section, as the directory lists it.
#[doc(hidden)]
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

impl Section {
    /// Checks the whole section, fetching it through `buf`.
    pub fn verify(&self, source: Source<'_>, buf: &mut [u8]) -> Result<()> {
        let mut sum = Checksum::new(Isa::best(), 0);
        source.scan(self.offset, self.len, buf, |piece| {
            sum.update(piece);
            Ok::<_, Fault>(())
        })?;
        Ok(Rule::A4.require(sum.finish() == self.checksum)?)
    }

    /// Fills `to` with the checked content of a section that is exactly that long.
    pub fn read(&self, source: Source<'_>, to: &mut [u8]) -> Result<(), Fault> {
        Rule::A4.require(self.len == to.len() as u64)?;
        source.copy(self.offset, to)?;
        Ok(Rule::A4.require(checksum(Isa::best(), 0, to) == self.checksum)?)
    }
}

/// A trailer whose directory has been checked against the archive's header.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trailer {
    /// Where it starts, which is where the archive ends.
    pub start: u64,
    /// Where it ends.
    pub end: u64,
    sections: usize,
}

impl Trailer {
    /// Finds the trailer of the archive that begins with `header` and ends at `start`.
    ///
    /// `is_marked` says whether the archive announces one. It is asked only when none is found.
    pub fn find(
        source: Source<'_>,
        header: &[u8],
        start: u64,
        is_marked: impl FnOnce() -> Result<bool, Fault>,
    ) -> Result<Option<Self>, Fault> {
        let (size, mut footer) = (source.size(), [0; FOOTER_LEN]);
        // A footer that states the file's length is this file's, even if a damaged header
        // misplaces the end of the archive.
        let (mut end, mut next) = (size, [0; HEAD_LEN]);
        if !read_footer(source, size, &mut footer)? {
            peek(source, start, &mut next)?;
            if !next.starts_with(&MAGIC) {
                Rule::A6.require(Codec::detect(&next).is_none())?;
                Rule::A1.require(!is_marked()?)?;
                return Ok(None);
            }
            end = start.saturating_add(u64_at(&next, 8));
            Rule::A1.require(end <= size)?;
            Rule::A2.require(read_footer(source, end, &mut footer)?)?;
        }
        let trailer = Self::check(source, header, start, end, &footer)?;
        peek(source, end, &mut next)?;
        Rule::A6.require(Codec::detect(&next).is_none())?;
        Ok(Some(trailer))
    }

    fn check(
        source: Source<'_>,
        header: &[u8],
        start: u64,
        end: u64,
        footer: &[u8; FOOTER_LEN],
    ) -> Result<Self, Fault> {
        let trailer = Self { start, end, sections: u32_at(footer, 16) as usize };
        Rule::A2.require(u64_at(footer, 0) == start && trailer.sections <= MAX_SECTIONS)?;
        Rule::A2.require(end.saturating_sub(start) >= envelope_len(trailer.sections))?;
        let mut buf = [0; MAX_SECTIONS * ENTRY_LEN];
        let directory = source.get(trailer.directory(), trailer.sections * ENTRY_LEN, &mut buf)?;
        Rule::A2.require(footer_sum(header, directory, footer) == u64_at(footer, FOOTER_SUM_AT))?;
        Rule::A3.require(u32_at(footer, 20) == VERSION)?;
        Ok(trailer)
    }

    fn directory(&self) -> u64 {
        self.end - (FOOTER_LEN + self.sections * ENTRY_LEN) as u64
    }

    /// Section number `i`, in file order.
    fn entry(&self, source: Source<'_>, i: usize) -> Result<Section, Fault> {
        let mut buf = [0; ENTRY_LEN];
        let entry = source.get(self.directory() + (i * ENTRY_LEN) as u64, ENTRY_LEN, &mut buf)?;
        let (offset, len) = (u64_at(entry, 4), u64_at(entry, 12));
        Rule::A2.require(offset >= self.start && offset.saturating_add(len) <= self.directory())?;
        Ok(Section { tag: array_at(entry, 0), offset, len, checksum: u64_at(entry, 20) })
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

    /// Checks every byte of the trailer, fetching it through `buf`.
    pub fn verify(self, source: Source<'_>, buf: &mut [u8]) -> Result<()> {
        Rule::A2.require(source.array(self.start)? == head(self.end - self.start))?;
        (0..self.sections).try_for_each(|i| self.entry(source, i)?.verify(source, buf))
    }
}

/// Fills `to` from `offset`, with zeros for the bytes past the end of the file.
fn peek(source: Source<'_>, offset: u64, to: &mut [u8; HEAD_LEN]) -> Result<(), Fault> {
    to.fill(0);
    match source.size().saturating_sub(offset).min(HEAD_LEN as u64) {
        0 => Ok(()),
        len => source.copy(offset, &mut to[..len as usize]),
    }
}

/// Reads the bytes before `end`, and says whether they are a footer that belongs there.
fn read_footer(source: Source<'_>, end: u64, footer: &mut [u8; FOOTER_LEN]) -> Result<bool, Fault> {
    let Some(at) = end.checked_sub(FOOTER_LEN as u64) else { return Ok(false) };
    source.copy(at, footer)?;
    Ok(footer.ends_with(&MAGIC) && u64_at(footer, 8) == end)
}

fn footer_sum(header: &[u8], directory: &[u8], footer: &[u8; FOOTER_LEN]) -> u64 {
    let mut sum = Checksum::new(Isa::best(), 0);
    for part in [header, directory, &footer[..FOOTER_SUM_AT]] {
        sum.update(part);
    }
    sum.finish()
}

/// The bytes that a trailer with this many sections takes besides their content.
#[doc(hidden)]
pub const fn envelope_len(sections: usize) -> u64 {
    (HEAD_LEN + sections * ENTRY_LEN + FOOTER_LEN) as u64
}

/// The head of a trailer of `len` bytes.
#[doc(hidden)]
pub fn head(len: u64) -> [u8; HEAD_LEN] {
    let mut head = [0; HEAD_LEN];
    put(&mut head, 0, MAGIC);
    put(&mut head, 8, len.to_le_bytes());
    head
}

/// Hands `write` the directory and the footer for `sections`, which lie back to back behind the
/// head at `start`.
#[doc(hidden)]
pub fn close(header: &[u8], start: u64, sections: &[Section], mut write: impl FnMut(&[u8])) {
    let mut buf = [0; MAX_SECTIONS * ENTRY_LEN];
    let directory = &mut buf[..sections.len() * ENTRY_LEN];
    for (entry, section) in directory.chunks_exact_mut(ENTRY_LEN).zip(sections) {
        put(entry, 0, section.tag);
        put(entry, 4, section.offset.to_le_bytes());
        put(entry, 12, section.len.to_le_bytes());
        put(entry, 20, section.checksum.to_le_bytes());
    }
    let end = start + envelope_len(sections.len()) + sections.iter().map(|s| s.len).sum::<u64>();
    let mut footer = [0; FOOTER_LEN];
    put(&mut footer, 0, start.to_le_bytes());
    put(&mut footer, 8, end.to_le_bytes());
    put(&mut footer, 16, (sections.len() as u32).to_le_bytes());
    put(&mut footer, 20, VERSION.to_le_bytes());
    let sum = footer_sum(header, directory, &footer);
    put(&mut footer, FOOTER_SUM_AT, sum.to_le_bytes());
    put(&mut footer, FOOTER_SUM_AT + 8, MAGIC);
    write(directory);
    write(&footer);
}
