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
use crate::{Codec, Isa, Result, Source};

crate::error::rules! {
    /// The reasons to refuse a trailer.
    Trailer {
        A1 => "the archive announces a trailer of checksums, but it is missing or cut short",
        A2 => "the header or the trailer's directory is damaged",
        A3 => "the trailer was written by a newer version of apexz",
        A4 => "a section of the trailer is damaged",
        A5 => "a table of the archive does not match its checksum",
        A6 => "a second archive follows the first: split the file, or join the originals instead",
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
            Ok(())
        })?;
        Ok(Rule::A4.require(sum.finish() == self.checksum)?)
    }

    /// The content of a section of exactly `N` bytes, checked.
    pub fn array<const N: usize>(&self, source: Source<'_>) -> Result<[u8; N]> {
        Rule::A4.require(self.len == N as u64)?;
        let bytes = source.array(self.offset)?;
        Rule::A4.require(checksum(Isa::best(), 0, &bytes) == self.checksum)?;
        Ok(bytes)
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
        is_marked: impl FnOnce() -> Result<bool>,
    ) -> Result<Option<Self>> {
        let size = source.size();
        // A footer that states the file's length is this file's, even if a damaged header
        // misplaces the end of the archive.
        if let Some(footer) = footer_ending_at(source, size)? {
            return Self::check(source, header, start, size, &footer).map(Some);
        }
        let head = peek(source, start)?;
        if !head.starts_with(&MAGIC) {
            Rule::A6.require(Codec::detect(&head).is_none())?;
            Rule::A1.require(!is_marked()?)?;
            return Ok(None);
        }
        let end = start.saturating_add(u64_at(&head, 8));
        Rule::A1.require(end <= size)?;
        let footer = footer_ending_at(source, end)?.ok_or(Rule::A2)?;
        let trailer = Self::check(source, header, start, end, &footer)?;
        Rule::A6.require(Codec::detect(&peek(source, end)?).is_none())?;
        Ok(Some(trailer))
    }

    fn check(
        source: Source<'_>,
        header: &[u8],
        start: u64,
        end: u64,
        footer: &[u8; FOOTER_LEN],
    ) -> Result<Self> {
        let trailer = Self { start, end, sections: u32_at(footer, 16) as usize };
        Rule::A2.require(u64_at(footer, 0) == start && trailer.sections <= MAX_SECTIONS)?;
        Rule::A2.require(end.saturating_sub(start) >= envelope_len(trailer.sections))?;
        let mut buf = [0; MAX_SECTIONS * ENTRY_LEN];
        let directory =
            source.fetch(trailer.directory(), trailer.sections * ENTRY_LEN, &mut buf)?;
        Rule::A2.require(footer_sum(header, directory, footer) == u64_at(footer, FOOTER_SUM_AT))?;
        Rule::A3.require(u32_at(footer, 20) == VERSION)?;
        Ok(trailer)
    }

    fn directory(&self) -> u64 {
        self.end - (FOOTER_LEN + self.sections * ENTRY_LEN) as u64
    }

    /// Every section, in file order.
    pub fn sections(self, source: Source<'_>) -> impl Iterator<Item = Result<Section>> {
        (0..self.sections).map(move |i| {
            let entry: [u8; ENTRY_LEN] = source.array(self.directory() + (i * ENTRY_LEN) as u64)?;
            let (offset, len) = (u64_at(&entry, 4), u64_at(&entry, 12));
            let inside = offset >= self.start && offset.saturating_add(len) <= self.directory();
            Rule::A2.require(inside)?;
            Ok(Section { tag: array_at(&entry, 0), offset, len, checksum: u64_at(&entry, 20) })
        })
    }

    /// The section with this tag, if there is one.
    pub fn section(self, source: Source<'_>, tag: [u8; 4]) -> Result<Option<Section>> {
        self.sections(source).find(|section| !matches!(section, Ok(s) if s.tag != tag)).transpose()
    }

    /// Checks every byte of the trailer, fetching it through `buf`.
    pub fn verify(self, source: Source<'_>, buf: &mut [u8]) -> Result<()> {
        Rule::A2.require(source.array(self.start)? == head(self.end - self.start))?;
        self.sections(source).try_for_each(|section| section?.verify(source, buf))
    }
}

/// The bytes at `offset`, with zeros for those past the end of the file.
fn peek(source: Source<'_>, offset: u64) -> Result<[u8; HEAD_LEN]> {
    let mut bytes = [0; HEAD_LEN];
    let len = source.size().saturating_sub(offset).min(HEAD_LEN as u64) as usize;
    if len > 0 {
        bytes[..len].copy_from_slice(source.fetch(offset, len, &mut [0; HEAD_LEN])?);
    }
    Ok(bytes)
}

fn footer_ending_at(source: Source<'_>, end: u64) -> Result<Option<[u8; FOOTER_LEN]>> {
    let Some(at) = end.checked_sub(FOOTER_LEN as u64) else { return Ok(None) };
    let footer: [u8; FOOTER_LEN] = source.array(at)?;
    Ok((footer.ends_with(&MAGIC) && u64_at(&footer, 8) == end).then_some(footer))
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
