//! Searches a damaged file for the records that are intact.
//!
//! A record's checksum depends on its offset in its archive. So an archive that is stored inside a
//! damaged block is never mistaken for part of the file.

use std::collections::BTreeMap;
use std::ops::Range;

use apexz_core::low_level::dense::{
    CHECK_LEN, Directory, Footer, HEADER_LEN, Head, Header, Kind, MAGIC, MAX_HEAD_LEN, Role,
    TAIL_LEN, id,
};

use super::catalog::BUFFER_LEN;
use super::records::parse_member;
use super::window::Window;
use crate::io::storage::AnyStorage;
use crate::{Error, Isa, Result, memory};

/// A member, from its own record or from a directory.
pub(super) struct FoundMember {
    /// Where it starts in its archive's original.
    pub(super) start: u64,
    /// Only a directory tells it.
    pub(super) size: Option<u64>,
    pub(super) block_size: u32,
    pub(super) label: Vec<u8>,
    /// Where its blocks end in the archive, if that is known.
    index: u64,
}

/// An intact block.
#[derive(Clone, Copy)]
pub(super) struct FoundBlock {
    /// The start of its member.
    pub(super) start: u64,
    pub(super) head: Head,
    /// Where it lies in the file.
    pub(super) at: u64,
}

/// What is left of one archive.
#[derive(Default)]
pub(super) struct Found {
    pub(super) members: Vec<FoundMember>,
    pub(super) blocks: Vec<FoundBlock>,
    /// Where an intact copy of each shared record lies in the file.
    pub(super) shared: BTreeMap<u64, Range<u64>>,
    /// Where it starts in the file, as the latest record counts. After lost bytes, that may wrap.
    base: u64,
    /// Where the latest record ended in the archive.
    reached: u64,
    is_listed: bool,
}

impl Found {
    /// The seed of a record's checksum, and for a block its member's start.
    fn seed(&self, head: &Head, offset: u64) -> Option<(u64, u64)> {
        let member = match head.role() {
            Role::Block if self.is_listed => {
                self.members.get(self.members.partition_point(|member| member.index <= offset))
            }
            Role::Block => self.members.last(),
            _ => return Some((offset, 0)),
        };
        member.map(|member| (offset.wrapping_add(member.start), member.start))
    }
}

/// What is left of each archive of the file, in order.
pub(super) fn search(input: &AnyStorage<'_>, isa: Isa) -> Result<Vec<Found>> {
    let (mut listed, mut end) = (Vec::new(), input.file_size());
    while let Ok(archive) = list(input, end) {
        let base = archive.base;
        listed.push((end, Some(archive)));
        end = if base < end { base } else { 0 };
    }
    if listed.is_empty() {
        listed.push((input.file_size(), None));
    }
    let window = Window::new(&input, input.file_size(), isa);
    let mut search = Search { window, done: Vec::new(), hand: Found::default(), listed: None };
    let mut at = 0;
    for (end, archive) in listed.into_iter().rev() {
        search.listed = archive;
        search.begin(at);
        while at < end {
            at += search.step(at)?;
        }
        // An archive that has lost bytes seems to start before it does.
        if search
            .listed
            .as_ref()
            .is_some_and(|it| it.base.cast_signed() < search.hand.base.cast_signed())
        {
            search.adopt();
        }
        at = end;
    }
    search.done.push(search.hand);
    Ok(search.done)
}

/// What the directory that ends at `end` says.
fn list(input: &AnyStorage<'_>, end: u64) -> Result<Found> {
    input.with_source(|source| {
        let (mut buf, mut members) = (memory::zeroed(BUFFER_LEN.min(end).max(2048))?, Vec::new());
        let directory = Directory::ending_at(source, end, &mut buf)?;
        directory.for_each_member(source, &mut buf, |member, label| {
            memory::reserve(&mut members, 1)?;
            members.push(FoundMember {
                start: member.start(),
                size: Some(member.size()),
                block_size: member.block_size(),
                label: label.into(),
                index: member.index(),
            });
            Ok::<_, Error>(())
        })?;
        Ok::<_, Error>(Found {
            members,
            base: directory.base(),
            is_listed: true,
            ..Found::default()
        })
    })
}

struct Search<'a> {
    window: Window<'a>,
    done: Vec<Found>,
    hand: Found,
    /// The next directory, until it is known to be that of the archive in hand.
    listed: Option<Found>,
}

impl Search<'_> {
    /// Begins an archive at `base`.
    fn begin(&mut self, base: u64) {
        self.done.push(std::mem::replace(&mut self.hand, Found { base, ..Found::default() }));
        if self.listed.as_ref().is_some_and(|listed| listed.base == base) {
            self.adopt();
        }
    }

    /// Takes the next directory as that of the archive in hand.
    fn adopt(&mut self) {
        if let Some(Found { members, base, .. }) = self.listed.take() {
            (self.hand.members, self.hand.base, self.hand.is_listed) = (members, base, true);
        }
    }

    /// Takes what starts at `at`, and returns its length, or 1 if nothing does.
    fn step(&mut self, at: u64) -> Result<u64> {
        let bytes = self.window.bytes(at, MAX_HEAD_LEN as u64)?;
        let Ok(head) = Head::parse(bytes) else {
            if bytes.starts_with(&MAGIC) && self.is_join(at)? {
                self.begin(at);
            }
            return Ok(1);
        };
        let is_wanted = match head.role() {
            Role::Block | Role::Shared => Kind::from_id(head.id() & !id::SHARED).is_some(),
            Role::Member => !self.hand.is_listed,
            Role::Index | Role::Sequences | Role::Directory => false,
        };
        if !is_wanted {
            return Ok(1);
        }
        let mut found = verify(&mut self.window, &self.hand, &head, at)?;
        if found.is_none()
            && let Some(listed) = &self.listed
        {
            found = verify(&mut self.window, listed, &head, at)?;
            if found.is_some() {
                // Either bytes were lost, inserted or repeated, or the damage has hidden a join.
                let (base, offset) = (listed.base, at.wrapping_sub(listed.base));
                if offset < self.hand.reached && !self.is_repeat(&head, at, offset)? {
                    self.begin(base);
                } else {
                    self.adopt();
                }
            }
        }
        found.map_or(Ok(1), |start| self.take(head, at, start).map(|()| head.record_len()))
    }

    /// Whether the archive in hand has had the record at `at` already, at that `offset` of its own.
    /// If it all lies before the record's archive, the two only have the same content.
    fn is_repeat(&mut self, head: &Head, at: u64, offset: u64) -> Result<bool> {
        let first = self.hand.base.wrapping_add(offset);
        if first >= at || at - first >= self.hand.reached {
            return Ok(false);
        }
        let mut check = |start: u64| {
            let bytes =
                self.window.bytes(start + head.record_len() - CHECK_LEN as u64, CHECK_LEN as u64);
            bytes.map(<[u8]>::to_vec)
        };
        Ok(check(first)? == check(at)?)
    }

    /// Takes an intact record, unless it has been passed before.
    fn take(&mut self, head: Head, at: u64, start: u64) -> Result<()> {
        let (hand, end) = (&mut self.hand, at + head.record_len());
        if at.wrapping_sub(hand.base) < hand.reached {
            return Ok(());
        }
        hand.reached = end.wrapping_sub(hand.base);
        match head.role() {
            Role::Block => memory::extend(&mut hand.blocks, &[FoundBlock { start, head, at }])?,
            Role::Shared => drop(hand.shared.entry(head.number()).or_insert(at..end)),
            Role::Member if !hand.is_listed => {
                let payload = self.window.bytes(at + head.head_len() as u64, head.stored())?;
                if let Ok((block_size, label)) = parse_member(payload) {
                    let (start, label) = (head.number(), label.into());
                    memory::reserve(&mut hand.members, 1)?;
                    hand.members.push(FoundMember {
                        start,
                        size: None,
                        block_size,
                        label,
                        index: 0,
                    });
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether the header at `at` is that of the next archive, and not part of a block.
    fn is_join(&mut self, at: u64) -> Result<bool> {
        let Some(start) = at.checked_sub(TAIL_LEN as u64) else { return Ok(false) };
        let bytes = self.window.bytes(start, (TAIL_LEN + HEADER_LEN) as u64)?;
        let footer = bytes.first_chunk().and_then(Footer::parse);
        let follows = footer.is_some_and(|it| it.archive_len == at.wrapping_sub(self.hand.base));
        let is_listed = self.listed.as_ref().is_some_and(|listed| listed.base == at);
        let has_header =
            bytes[TAIL_LEN..].first_chunk().is_some_and(|it| Header::parse(it).is_ok());
        Ok(has_header && (follows || is_listed) && at != self.hand.base)
    }
}

/// For a record of `archive` that is intact, the start of its member if it is a block, or else 0.
fn verify(window: &mut Window<'_>, archive: &Found, head: &Head, at: u64) -> Result<Option<u64>> {
    let Some((seed, start)) = archive.seed(head, at.wrapping_sub(archive.base)) else {
        return Ok(None);
    };
    Ok(window.is_intact(at, head, seed)?.then_some(start))
}
