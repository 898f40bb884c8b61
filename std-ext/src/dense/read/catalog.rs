//! The members of an open file, from the directories of all its archives.

#![cfg_attr(apexz_only = "aet", allow(unreachable_code, unused_variables, reason = "see `Absent`"))]

use std::ops::Range;
use std::sync::Arc;

use apexz_core::dense::Rule;
use apexz_core::low_level::dense::{
    self as core, Directory, Kind, Label, ScratchLayout, find_end, for_each_archive,
};
use apexz_core::{Source, SourceKind};

use crate::dense::Member;
use crate::io::storage::AnyStorage;
use crate::sequence::record::quoted;
use crate::{Error, Result, memory};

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
    /// Those that have a name, in order.
    members: Vec<Member>,
    /// The places in `members`, sorted by name.
    by_name: Vec<usize>,
    /// The only member that is stored, if it is empty. It need not have a name.
    lone_empty: Option<Member>,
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
        for directory in directories {
            directory
                .for_each_member(source, &mut buf, |stored, label| catalog.add(stored, label))?;
        }
        memory::reserve(&mut catalog.by_name, catalog.members.len())?;
        catalog.by_name.extend(0..catalog.members.len());
        catalog.by_name.sort_unstable_by_key(|&i| catalog.members[i].name());
        Ok(catalog)
    }

    fn add(&mut self, stored: &core::Member, label: &[u8]) -> Result<()> {
        let (label, origin) = (Label::parse(label)?, self.size);
        self.size =
            origin.checked_add(stored.size()).filter(|&size| size < 1 << 62).ok_or(Rule::C9)?;
        self.lone_empty =
            (self.block_size == 0 && self.size == 0).then(|| Member::new(&label, 0..0));
        if !label.name().is_empty() {
            memory::reserve(&mut self.members, 1)?;
            self.members.push(Member::new(&label, origin..self.size));
        }
        self.block_size = self.block_size.max(stored.block_size());
        if stored.size() > 0 {
            Arc::make_mut(&mut self.parts).push(Part { origin, stored: *stored })?;
        }
        Ok(())
    }

    /// The catalog of the one member with this name.
    pub(crate) fn select(&self, name: &str) -> Result<Self> {
        let first = self.by_name.partition_point(|&i| self.members[i].name() < name);
        let mut found = self.by_name[first..]
            .iter()
            .map(|&i| &self.members[i])
            .take_while(|it| it.name() == name);
        let quoted = quoted(name.as_bytes());
        let member = match (found.next(), found.next()) {
            (Some(member), None) => member,
            (None, _) => return Err(Error::Invalid(format!("there is no member named {quoted}"))),
            _ => {
                let why = "the file is made of archives that were joined";
                return Err(Error::Invalid(format!("several members are named {quoted}: {why}")));
            }
        };
        let part = (member.size() > 0).then(|| *self.part_at(member.range().start));
        let mut parts = Parts::default();
        part.map_or(Ok(()), |part| parts.push(Part { origin: 0, ..part }))?;
        Ok(Self {
            parts: Arc::new(parts),
            file: self.file.clone().or_else(|| Some((self.parts.clone(), member.range().start))),
            listed_fields: self.listed_fields.clone(),
            members: vec![member.moved_to(0)],
            by_name: vec![0],
            lone_empty: part.is_none().then(|| member.moved_to(0)),
            size: member.size(),
            block_size: part.map_or(self.block_size, |part| part.stored.block_size()),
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
        let (parts, origin) =
            self.file.as_ref().map_or((&self.parts, part.origin), |it| (&it.0, it.1));
        parts.at(origin - part.stored.start() + offset).stored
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
        let origin = self.file.as_ref().map_or(part.origin, |it| it.1);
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
        &self.members
    }

    /// The only member, if there is one and that is empty.
    pub(crate) fn lone_empty(&self) -> Option<&Member> {
        self.lone_empty.as_ref()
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
