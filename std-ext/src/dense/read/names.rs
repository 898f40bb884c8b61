//! The files and the named members of an archive, and how a name finds one.

use crate::dense::Member;
use crate::sequence::record::quoted;
use crate::{Error, Result, memory};

/// A member as the directory lists it.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) member: Member,
    /// The place of the first entry of its file. It is a *part* unless that is its own.
    pub(super) first: usize,
}

#[derive(Debug, Default)]
pub(super) struct Names {
    pub(super) entries: Vec<Entry>,
    /// The places of those that have a name, sorted by it.
    by_name: Vec<usize>,
    pub(super) files: Vec<Member>,
    /// The named parts, and the named files that have none.
    pub(super) members: Vec<Member>,
}

impl Names {
    pub(super) fn new(entries: Vec<Entry>) -> Result<Self> {
        let (mut by_name, mut files, mut members) = (Vec::new(), Vec::new(), Vec::new());
        let name = |place: usize| entries[place].member.name();
        memory::reserve(&mut by_name, entries.len())?;
        memory::reserve(&mut members, entries.len())?;
        by_name.extend((0..entries.len()).filter(|&place| !name(place).is_empty()));
        by_name.sort_unstable_by_key(|&place| name(place));
        let mut names = Self { entries, by_name, ..Self::default() };

        for file in names.entries.chunk_by(|a, b| a.first == b.first) {
            let (mut whole, listed) = (file[0].member.clone(), members.len());
            for Entry { member: part, .. } in &file[1..] {
                whole.take_in(part);
                if let found @ [_, ..] = names.named(part.name()) {
                    members.push(part.within(whole.name(), found.len() == 1));
                }
            }
            if members.len() == listed && !whole.name().is_empty() {
                members.push(whole.clone());
            }
            memory::reserve(&mut files, 1)?;
            files.push(whole);
        }
        (names.files, names.members) = (files, members);
        Ok(names)
    }

    /// The entries of the member or the file with this name, as those of an archive of their own,
    /// and where they start in the original.
    pub(super) fn select(&self, name: &str) -> Result<(Self, u64)> {
        let place = self.find(name)?;
        let (start, mut entries) = (self.entries[place].member.range().start, Vec::new());
        let count = 1 + self.entries[place + 1..].iter().take_while(|it| it.first == place).count();
        memory::reserve(&mut entries, count)?;
        for Entry { member, .. } in &self.entries[place..][..count] {
            entries.push(Entry { member: member.moved_back(start), first: 0 });
        }
        Ok((Self::new(entries)?, start))
    }

    /// The names that no new member may take: all but those of the parts of named files.
    pub(super) fn taken(&self) -> impl Iterator<Item = &str> {
        let places = self.by_name.iter().filter(|&&place| self.scope(place).is_empty());
        places.map(|&place| self.entries[place].member.name())
    }

    /// `name` may be `FILE/PART`. It has to be if several files have such a part.
    fn find(&self, name: &str) -> Result<usize> {
        let (mut found, mut count) = (0, 0);
        let cuts = name.bytes().enumerate().filter(|it| it.1 == b'/').map(|it| (it.0, it.0 + 1));
        for (end, start) in [(0, 0)].into_iter().chain(cuts.filter(|cut| cut.0 > 0)) {
            let (file, part) = (name.get(..end), name.get(start..).unwrap_or_default());
            for &place in self.named(part).iter().filter(|&&it| Some(self.scope(it)) == file) {
                (found, count) = (place, count + 1);
            }
            if count > 0 {
                break;
            }
        }
        let shown = quoted(name.as_bytes());
        let advice = match (count, self.named(name)) {
            (1, _) => return Ok(found),
            (0, &[only]) => return Ok(only),
            (0, []) => return Err(Error::Invalid(format!("there is no member named {shown}"))),
            (0, _) => "say which, as FILE/NAME",
            _ => "the file is made of archives that were joined",
        };
        Err(Error::Invalid(format!("several members are named {shown}: {advice}")))
    }

    /// The name of the file that the entry at `place` is a part of, or nothing.
    fn scope(&self, place: usize) -> &str {
        let first = self.entries[place].first;
        if first == place { "" } else { self.entries[first].member.name() }
    }

    /// The places of the entries with this very name.
    fn named(&self, name: &str) -> &[usize] {
        let name_at = |place: &usize| self.entries[*place].member.name();
        let rest = &self.by_name[self.by_name.partition_point(|it| name_at(it) < name)..];
        &rest[..rest.partition_point(|it| name_at(it) == name)]
    }
}
