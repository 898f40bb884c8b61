//! The members of an open file, from the directories of all its archives.

#![cfg_attr(apexz_only = "aet", allow(unreachable_code, unused_variables, reason = "see `Absent`"))]

use std::ops::Range;
use std::sync::Arc;

use apexz_core::dense::Rule;
use apexz_core::low_level::dense::{
    self as core, Directory, Kind, Label, ScratchLayout, find_end, for_each_archive,
};
use apexz_core::{Source, SourceKind};

use super::names::{Entry, Names};
use crate::dense::Member;
use crate::io::storage::AnyStorage;
use crate::{Result, memory};

/// Directories are fetched in pieces of this size.
pub(super) const BUFFER_LEN: u64 = 1 << 16;

/// A stored member, and where it starts in the original.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// Where it starts in the original.
    pub origin: u64,
    /// Where it is stored.
    pub stored: core::Member,
}

impl Part {
    /// Its place in the original.
    pub fn range(&self) -> Range<u64> {
        self.origin..self.origin + self.stored.size()
    }

    /// Whether it has blocks of a field.
    pub(crate) fn has_field(&self) -> bool {
        self.stored.kinds() & Kind::Field.bit() != 0
    }
}

/// Stored members in order, and their origins apart, so that a search touches few cache lines.
#[derive(Clone, Debug, Default)]
struct Parts {
    list: Vec<Part>,
    origins: Vec<u64>,
}

impl Parts {
    fn push(&mut self, part: Part) -> Result<()> {
        memory::extend(&mut self.origins, &[part.origin])?;
        memory::extend(&mut self.list, &[part])
    }

    fn at(&self, offset: u64) -> &Part {
        &self.list[self.origins.partition_point(|&origin| origin <= offset) - 1]
    }
}

/// What an `.apz` file holds, or one member of it.
#[derive(Debug, Default)]
pub struct Catalog {
    /// Those that are not empty, in order.
    parts: Arc<Parts>,
    /// For one member, the parts of the whole file, which it may copy from, and its place among them.
    file: Option<(Arc<Parts>, u64)>,
    /// In a catalog that a salvage has rebuilt, the fields as the file itself lists them.
    listed_fields: Arc<[Part]>,
    names: Names,
    size: u64,
    /// The largest of any part.
    block_size: u32,
    /// Where the file's last archive ends.
    end: u64,
    #[cfg(apexz_only = "aet")]
    _absent: Absent,
}

/// It has no values, so a build without `.apz` has no catalog, and drops all code that takes one.
#[cfg(apexz_only = "aet")]
#[derive(Debug)]
enum Absent {}

#[cfg(apexz_only = "aet")]
impl Default for Absent {
    fn default() -> Self {
        unreachable!("this build opens no .apz file")
    }
}

impl Catalog {
    pub(crate) fn open(input: &AnyStorage<'_>) -> Result<Self> {
        let (mut buf, mut directories) = (memory::zeroed(BUFFER_LEN)?, Vec::new());
        input.with_source(|source| {
            let end = find_end(source, &mut buf)?;
            for_each_archive(source, end, &mut buf, |directory, _| {
                memory::extend(&mut directories, &[*directory])
            })?;
            directories.reverse();
            Self::list(source, &directories, end)
        })
    }

    /// The members that these directories list, in a file whose archives end at `end`.
    pub(super) fn list(source: Source<'_>, directories: &[Directory], end: u64) -> Result<Self> {
        let (mut catalog, mut buf) = (Self { end, ..Self::default() }, memory::zeroed(BUFFER_LEN)?);
        let mut entries = Vec::new();
        for directory in directories {
            directory.for_each_member(source, &mut buf, |stored, label| {
                catalog.add(stored, label, &mut entries)
            })?;
        }
        catalog.names = Names::new(entries)?;
        Ok(catalog)
    }

    fn add(&mut self, stored: &core::Member, label: &[u8], entries: &mut Vec<Entry>) -> Result<()> {
        let (label, origin) = (Label::parse(label)?, self.size);
        self.size =
            origin.checked_add(stored.size()).filter(|&size| size < 1 << 62).ok_or(Rule::C9)?;
        let continued = entries.last().filter(|_| label.is_part(stored.start()));
        let first = continued.map_or(entries.len(), |entry| entry.first);
        memory::reserve(entries, 1)?;
        entries.push(Entry { member: Member::new(&label, origin..self.size), first });
        self.block_size = self.block_size.max(stored.block_size());
        if stored.size() > 0 {
            Arc::make_mut(&mut self.parts).push(Part { origin, stored: *stored })?;
        }
        Ok(())
    }

    /// The catalog of the one member or file with this name.
    pub(crate) fn select(&self, name: &str) -> Result<Self> {
        let (names, start) = self.names.select(name)?;
        let (size, mut parts, mut block_size) = (names.files[0].size(), Parts::default(), 0);
        let later = &self.parts()[self.parts.origins.partition_point(|&origin| origin < start)..];
        for part in later.iter().take_while(|part| part.origin < start + size) {
            parts.push(Part { origin: part.origin - start, ..*part })?;
            block_size = block_size.max(part.stored.block_size());
        }
        let (all, shift) = self.file.clone().unwrap_or_else(|| (self.parts.clone(), 0));
        Ok(Self {
            parts: Arc::new(parts),
            file: Some((all, shift + start)),
            listed_fields: self.listed_fields.clone(),
            names,
            size,
            block_size: if size > 0 { block_size } else { self.block_size },
            end: self.end,
            #[cfg(apexz_only = "aet")]
            _absent: Absent::default(),
        })
    }

    /// The stored members that are not empty, in order. They cover the original.
    pub fn parts(&self) -> &[Part] {
        &self.parts.list
    }

    /// The part that holds this byte of the original.
    pub fn part_at(&self, offset: u64) -> &Part {
        self.parts.at(offset)
    }

    /// The stored member that holds this offset of the original of the archive that `part` is from.
    pub fn sibling_at(&self, part: &Part, offset: u64) -> core::Member {
        let (parts, shift) = self.file.as_ref().map_or((&self.parts, 0), |it| (&it.0, it.1));
        parts.at(shift + part.origin - part.stored.start() + offset).stored
    }

    /// The parts that have blocks of a field.
    pub(super) fn fields(&self) -> Arc<[Part]> {
        self.parts().iter().copied().filter(Part::has_field).collect()
    }

    /// Remembers the `fields` of the file that this catalog was rebuilt for.
    pub(super) fn with_listed(self, fields: Arc<[Part]>) -> Self {
        Self { listed_fields: fields, ..self }
    }

    /// After a salvage, the field that `part` stands for, with its damaged blocks.
    pub(crate) fn listed_field(&self, part: &Part) -> Option<&core::Member> {
        let origin = part.origin + self.file.as_ref().map_or(0, |it| it.1);
        let at = self.listed_fields.binary_search_by_key(&origin, |it| it.origin).ok()?;
        let frame = |it: &core::Member| (it.size(), it.block_size());
        Some(&self.listed_fields[at].stored).filter(|it| frame(it) == frame(&part.stored))
    }

    /// The bytes of the original.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Where the file's last archive ends.
    pub fn end(&self) -> u64 {
        self.end
    }

    /// The largest block size of any member.
    pub fn block_size(&self) -> u32 {
        self.block_size.max(1)
    }

    /// A bit for each kind of block that there is.
    pub fn kinds(&self) -> u32 {
        self.parts().iter().fold(0, |kinds, part| kinds | part.stored.kinds())
    }

    pub(crate) fn members(&self) -> &[Member] {
        &self.names.members
    }

    pub(crate) fn files(&self) -> &[Member] {
        &self.names.files
    }

    /// The names that a new member may not have.
    pub(crate) fn taken_names(&self) -> impl Iterator<Item = &str> {
        self.names.taken()
    }

    /// The only member, if there is one and that is empty.
    pub(crate) fn lone_empty(&self) -> Option<&Member> {
        self.files().first().filter(|_| self.size == 0 && self.names.entries.len() == 1)
    }

    /// Whether it stands for one member, and not for the file.
    pub(crate) fn is_member(&self) -> bool {
        self.file.is_some()
    }

    /// The scratch that serves every member.
    pub(crate) fn scratch(&self, source: SourceKind) -> ScratchLayout {
        self.parts().iter().fold(ScratchLayout::default(), |scratch, Part { stored, .. }| {
            scratch.serving(stored, source)
        })
    }
}
