//! An open `.apz` file, for readers without an allocator.
//!
//! It has no room for a list of the members, so it goes through the directories to find one.

use core::ops::Range;

use super::Rule;
use super::container::chain::{find_end, for_each_archive};
use super::container::directory::LABEL_BUFFER_LEN;
use super::container::label::{Label, MAX_NAME_LEN};
use super::container::member::Member;
use super::scratch::ScratchLayout;
use crate::{Result, Source};

/// A member, and where it starts in the file's original.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub(crate) origin: u64,
    pub(crate) stored: Member,
}

impl Part {
    /// Its place in the original.
    pub(crate) fn range(&self) -> Range<u64> {
        self.origin..self.origin + self.stored.size()
    }
}

/// What all the directories of a file add up to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Catalog {
    /// Where the last archive ends.
    end: u64,
    pub(crate) size: u64,
    /// The largest of any member.
    pub(crate) block_size: u32,
    /// It serves every member.
    pub(crate) scratch: ScratchLayout,
    /// The member that is the whole original, if one is.
    pub(crate) only: Option<Part>,
    pub(crate) verifies: bool,
}

impl Catalog {
    /// Checks the headers and the directories.
    #[inline(never)] // Keeps its buffer off the caller's stack frame.
    pub(crate) fn open(source: Source<'_>, verifies: bool) -> Result<Self> {
        let buf = &mut [0; LABEL_BUFFER_LEN];
        let end = find_end(source, buf)?;
        let mut catalog = Self { end, block_size: 1, verifies, ..Self::default() };
        for_each_archive(source, end, buf, |directory, buf| {
            let mut add = |stored: &Member, label: &[u8]| catalog.add(source, stored, label);
            directory.for_each_member(source, buf, &mut add as Visit<'_, Member>).map(drop)
        })?;
        Ok(catalog)
    }

    fn add(&mut self, source: Source<'_>, stored: &Member, label: &[u8]) -> Result<()> {
        Label::parse(label)?;
        self.block_size = self.block_size.max(stored.block_size());
        if stored.size() > 0 {
            self.only = (self.size == 0).then_some(Part { origin: 0, stored: *stored });
            self.size += stored.size();
            self.scratch = self.scratch.serving(stored, source.kind());
        }
        Ok(Rule::C9.require(self.size < 1 << 62)?)
    }

    /// Shows `visit` each member with its label, which is whole if `buf` has [`LABEL_BUFFER_LEN`]
    /// bytes. Joined archives come last first.
    pub(crate) fn for_each_part(
        &self,
        source: Source<'_>,
        buf: &mut [u8],
        visit: Visit<'_, Part>,
    ) -> Result<()> {
        let mut origin = self.size;
        for_each_archive(source, self.end, buf, |directory, buf| {
            let mut list = |visit: Visit<'_, Member>| directory.for_each_member(source, buf, visit);
            // Storage may have changed since it was opened. That must not leave a read unfilled.
            origin = origin.checked_sub(list(&mut |_, _| Ok(()))?).ok_or(Rule::C9)?;
            list(&mut |&stored, label| {
                // Nor may it lead to a block that the scratch has no room for.
                let fits = self.scratch.serving(&stored, source.kind()) == self.scratch;
                Rule::C9.require(fits || stored.size() == 0)?;
                visit(&Part { origin: origin + stored.start(), stored }, label)
            })
            .map(drop)
        })?;
        Ok(Rule::C9.require(origin == 0)?)
    }

    /// Shows `visit` each named part, and each named file that has none, in the same order.
    #[inline(never)] // As for `open`.
    pub(crate) fn for_each_named(
        &self,
        source: Source<'_>,
        visit: &mut dyn FnMut(&str, Range<u64>),
    ) -> Result<()> {
        // A file waits here until its end is known.
        let (mut name, mut len, mut range) = ([0; MAX_NAME_LEN], 0, 0..0);
        let mut show = |name: &[u8], range| match str::from_utf8(name) {
            Ok(name) if !name.is_empty() => visit(name, range),
            _ => {}
        };
        self.for_each_part(source, &mut [0; LABEL_BUFFER_LEN], &mut |part, label| {
            let label = Label::parse(label)?;
            let own = label.name().as_bytes();
            if label.is_part(part.stored.start()) {
                (len, range.end) = (if own.is_empty() { len } else { 0 }, part.range().end);
                show(own, part.range());
            } else {
                show(&name[..len], core::mem::replace(&mut range, part.range()));
                len = own.len();
                name[..len].copy_from_slice(own);
            }
            Ok(())
        })?;
        show(&name[..len], range);
        Ok(())
    }

    /// The member with this name, and its place with any parts that continue it. A file
    /// comes before a part of the same name.
    #[inline(never)] // As for `open`.
    pub(crate) fn find(
        &self,
        source: Source<'_>,
        name: &str,
    ) -> Result<Option<(Part, Range<u64>)>> {
        let (mut found, mut is_open, mut counts) = (None, false, [0u64; 2]);
        self.for_each_part(source, &mut [0; LABEL_BUFFER_LEN], &mut |part, label| {
            let label = Label::parse(label)?;
            let is_part = label.is_part(part.stored.start());
            is_open &= is_part;
            if label.name() == name && !name.is_empty() {
                counts[usize::from(is_part)] += 1;
                if !is_part || counts[0] == 0 {
                    (found, is_open) = (Some((*part, part.range())), !is_part);
                }
            }
            if let Some((_, range)) = found.as_mut().filter(|_| is_open) {
                range.end = part.range().end;
            }
            Ok(())
        })?;
        if matches!((counts[0], counts[1]), (2.., _) | (0, 2..)) {
            Err(crate::Error::AmbiguousMember)
        } else {
            Ok(found)
        }
    }
}

/// Takes each `T` with its label. It is dynamic so that the loops are linked once.
type Visit<'a, T> = &'a mut dyn FnMut(&T, &[u8]) -> Result<()>;
