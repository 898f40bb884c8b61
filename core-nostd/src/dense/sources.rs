//! Fetches the blocks that a `copies` block copies from, one at a time.

use core::ops::Range;

use super::Rule;
use super::bases::{Front, MAX_COPIES_LEN, SourceBlock, Sources};
use super::container::index::{MAX_PAGE_LEN, PAGE_BLOCKS, entries};
use super::container::member::Member;
use super::container::record::MAX_FRAME_LEN;
use super::kind::Kind;
use crate::{Error, Isa, Result, Source, SourceKind};

/// The scratch for one source that is not in memory.
pub(super) const BUFFER_LEN: usize = MAX_COPIES_LEN + MAX_FRAME_LEN;

/// The source that was fetched and verified last.
#[derive(Clone, Debug)]
pub(super) struct Held {
    /// Which archive it is from, and its place in that one's original.
    archive: u64,
    range: Range<u64>,
    kind: Kind,
    /// Where its record starts in the file, and where in that the payload lies.
    record: u64,
    payload: Range<usize>,
}

/// Finds sources in the archive of a member.
pub(super) struct Fetcher<'a> {
    pub(super) source: Source<'a>,
    pub(super) member: &'a Member,
    pub(super) members: Option<&'a dyn Fn(u64) -> Member>,
    pub(super) verifier: Option<Isa>,
    /// What a source that is damaged is reported as.
    pub(super) damage: &'a Error,
    /// It has [`BUFFER_LEN`] bytes, unless the file is in memory.
    pub(super) buf: &'a mut [u8],
    pub(super) held: &'a mut Option<Held>,
}

impl Fetcher<'_> {
    #[inline(never)] // Keeps its buffer off the stack frames of the decoders.
    fn fetch(&mut self, address: u64) -> Result<Held> {
        let (source, damage) = (self.source, *self.damage);
        let member = match self.members {
            Some(find) => find(address),
            None => self.member.sibling_at(source, address)?,
        };
        let offset = address.checked_sub(member.start()).filter(|&offset| offset < member.size());
        let number = offset.ok_or(Rule::G8)? / u64::from(member.block_size());
        let (range, page) = (member.block_range(number), member.page(number / PAGE_BLOCKS));
        Rule::G8.require(range.end - range.start <= MAX_COPIES_LEN as u64)?;

        let buf = &mut [0; MAX_PAGE_LEN];
        let page = source.get(page.start, (page.end - page.start) as usize, buf)?;
        let entry = entries(page, member.width()).nth((number % PAGE_BLOCKS) as usize);
        let entry = entry.ok_or(Rule::C9)?;
        let place = member.block_place(number, &entry).ok_or(damage)?;
        let bytes = source.get(place.start, (place.end - place.start) as usize, self.buf)?;
        let record = member.block(number, &entry, bytes, self.verifier).ok_or(damage)?;
        let head = record.head();
        let kind = Kind::from_id(head.id()).filter(|kind| kind.is_genome()).ok_or(Rule::G8)?;
        Ok(Held {
            archive: self.member.archive_key(),
            range: member.start() + range.start..member.start() + range.end,
            kind,
            record: place.start,
            payload: head.head_len()..head.head_len() + record.payload().len(),
        })
    }
}

impl Sources for Fetcher<'_> {
    #[inline]
    fn block(&mut self, address: u64) -> Result<SourceBlock<'_>> {
        let archive = self.member.archive_key();
        let held =
            self.held.take().filter(|it| it.archive == archive && it.range.contains(&address));
        let held = held.map_or_else(|| self.fetch(address), Ok)?;
        let Held { range, kind, record, payload, .. } = self.held.insert(held);
        let record = match self.source.kind() {
            SourceKind::Slice => self.source.get(*record, payload.end, &mut [])?,
            SourceKind::Reader => &self.buf[..payload.end],
        };
        let span = (range.end - range.start) as usize;
        let front = Front::parse(*kind, &record[payload.start..], span)?;
        Ok(SourceBlock { start: range.start, front })
    }
}
