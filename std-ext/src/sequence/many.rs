//! Finds many records at once, so that each page and each block is decoded once.

use apexz_core::low_level::sequence::{GroupReader, Location, PAGE_GROUPS, Table};
use apexz_core::trailer::Rule;
use twox_hash::XxHash3_64;

use super::groups::Group;
use super::lookup::{Found, HELD_LEN, Sequences};
use super::record::Record;
use super::store::Link;
use crate::io::remote::in_rounds;
use crate::{DecodeError, Result, interrupt, memory};

/// The text that the longer records of one lookup may keep, to be spared a second decoding.
const HELD_TOTAL: u64 = 64 << 20;
/// Between records this close, reading on through the group table is quicker than a new search.
const NEAR: u64 = 1 << 14;

/// The hash of a name, and its place in the caller's list.
type Hashed = (u64, usize);

/// A name that is still looked for: its copies in the caller's list.
type Wanted<'a> = &'a [Hashed];

impl Sequences<'_> {
    /// The first record with each of these names. It is much quicker than a
    /// [`find`](Self::find) for each.
    pub fn find_many(&self, names: &[impl AsRef<[u8]>]) -> Result<Vec<Option<Record>>> {
        let found = self.search_many(&Vec::from_iter(names.iter().map(AsRef::as_ref)), false)?;
        Ok(found.into_iter().map(|found| Some(found?.0)).collect())
    }

    /// The records with these numbers, which may come in any order. It is much quicker than a
    /// [`record`](Self::record) for each. A number past the last record is an error.
    pub fn records_at(&self, numbers: &[u64]) -> Result<Vec<Record>> {
        check_numbers(numbers, self.count())?;
        let mut order: Vec<(u64, usize)> = numbers.iter().copied().zip(0..).collect();
        order.sort_unstable();
        let (mut groups, mut rest) = (Vec::new(), &order[..]);
        while let [(first, _), ..] = rest {
            let near = rest.windows(2).take_while(|two| two[1].0 - two[0].0 <= NEAR).count();
            let mut walk = self.walk(*first..rest[near].0 + 1);
            while walk.next_page(|_, group| {
                let held = rest.iter().take_while(|it| it.0 < group.records.end).count();
                rest = &rest[held..];
                if held > 0 { Group::push(&mut groups, group) } else { Ok(()) }
            })? {}
        }

        let (mut records, mut room) = (none(numbers.len())?, Room::new(*self));
        let mut wanted = order.iter().peekable();
        self.visit_groups(&groups, |_, name, location, text| {
            while let Some(&(_, place)) = wanted.next_if(|it| it.0 == location.number) {
                records[place] = Some(room.record(name, location.clone(), text, 1));
            }
        })?;
        Ok(records.into_iter().collect::<Option<_>>().ok_or(Rule::Q3)?)
    }

    /// The first record with each name. Whether there is another is known only if `tells_repeats`.
    pub(super) fn search_many(
        &self,
        names: &[&[u8]],
        tells_repeats: bool,
    ) -> Result<Vec<Option<Box<Found>>>> {
        let order = hashed(names);
        let mut wanted = Vec::from_iter(distinct(&order, names));
        let (mut found, mut room) = (none::<Box<Found>>(names.len())?, Room::new(*self));

        for link in &self.index.links {
            let may_have_found =
                self.visit_named(link, &wanted, names, |copies, location, text| match &mut found
                    [copies[0].1]
                {
                    Some(first) => first.1 = true,
                    none => {
                        let record = room.record(names[copies[0].1], location, text, copies.len());
                        *none = Some(Box::new((record, false)));
                    }
                })?;
            if may_have_found {
                wanted.retain(|it| found[it[0].1].as_ref().is_none_or(|it| tells_repeats && !it.1));
            }
        }
        spread(&mut found, distinct(&order, names));
        Ok(found)
    }

    /// The records with each name, in order. The index leads only to the first two of each member.
    pub(super) fn namesakes(&self, names: &[&[u8]]) -> Result<Vec<Vec<Record>>> {
        let order = hashed(names);
        let wanted = Vec::from_iter(distinct(&order, names));
        let (mut found, mut room) = (vec![Vec::<Record>::new(); names.len()], Room::new(*self));
        for link in &self.index.links {
            self.visit_named(link, &wanted, names, |copies, location, text| {
                let (name, records) = (names[copies[0].1], &mut found[copies[0].1]);
                if !matches!(&records[..], [.., it, _] if link.core.records().contains(&it.number())) {
                    records.push(room.record(name, location, text, copies.len()));
                }
            })?;
        }
        spread(&mut found, wanted);
        Ok(found)
    }

    /// Shows `visit` the records of `link` that have a `wanted` name, each with its text unless it is
    /// long. Returns whether any text was read.
    fn visit_named(
        &self,
        link: &Link,
        wanted: &[Wanted<'_>],
        names: &[&[u8]],
        mut visit: impl FnMut(Wanted<'_>, Location, &[u8]),
    ) -> Result<bool> {
        interrupt::check()?;
        let candidates = self.candidates(link, wanted)?;
        let by_group: Vec<_> = candidates.chunk_by(|a, b| a.0 == b.0).collect();
        let groups = self.numbered_groups(link, by_group.iter().map(|it| it[0].0))?;
        self.visit_groups(&groups, |group, name, location, text| {
            let (hash, listed) = (XxHash3_64::oneshot(name), by_group[group]);
            let alike = listed[listed.partition_point(|it| it.1 < hash)..].iter();
            for &(.., copies) in alike.take_while(|it| it.1 == hash) {
                if names[copies[0].1] == name {
                    visit(copies, location.clone(), text);
                }
            }
        })?;
        Ok(!groups.is_empty())
    }

    /// Each group of `link` that may hold a wanted name, with the name and its hash, sorted.
    fn candidates<'w>(
        &self,
        link: &Link,
        wanted: &[Wanted<'w>],
    ) -> Result<Vec<(u64, u64, Wanted<'w>)>> {
        let (table, mut pages) = (link.core.names(), Pages::new(link, Table::Names));
        let place = |name: &Wanted<'_>| table.place(name[0].0);
        pages.prefetch(self, wanted.iter().map(|name| place(name).0))?;
        let mut candidates = Vec::new();
        for mut names in wanted.chunk_by(|a, b| place(a).0 == place(b).0) {
            for entry in table.entries(pages.read(self, place(&names[0]).0)?) {
                if entry == u64::MAX {
                    return Err(Rule::Q7.into());
                }
                let group = entry & (table.key_len() - 1);
                names = &names[names.iter().take_while(|it| place(it).1 < entry - group).count()..];
                if names.is_empty() {
                    break;
                }
                for &name in names.iter().take_while(|it| place(it).1 == entry - group) {
                    memory::extend(&mut candidates, &[(group, name[0].0, name)])?;
                }
            }
        }
        candidates.sort_unstable_by_key(|&(group, hash, _)| (group, hash));
        Ok(candidates)
    }

    /// The groups of `link` with these `numbers`, which rise.
    fn numbered_groups(
        &self,
        link: &Link,
        numbers: impl Iterator<Item = u64>,
    ) -> Result<Vec<Group>> {
        let (mut pages, mut groups) = (Pages::new(link, Table::Groups), Vec::new());
        let numbers = Vec::from_iter(numbers);
        pages.prefetch(self, numbers.iter().map(|number| number / PAGE_GROUPS))?;
        for numbers in numbers.chunk_by(|a, b| a / PAGE_GROUPS == b / PAGE_GROUPS) {
            let page = numbers[0] / PAGE_GROUPS;
            let mut reader = GroupReader::new(pages.read(self, page)?, &link.core)?;
            let mut next = page * PAGE_GROUPS;
            for &number in numbers {
                Group::push(&mut groups, &reader.nth(number - next)?)?;
                next = number + 1;
            }
        }
        Ok(groups)
    }
}

/// In the order of their hashes, names are in the order of every name table.
fn hashed(names: &[&[u8]]) -> Vec<Hashed> {
    let mut order = Vec::from_iter(names.iter().copied().map(XxHash3_64::oneshot).zip(0..));
    order.sort_unstable();
    order
}

fn distinct<'a>(order: &'a [Hashed], names: &[&[u8]]) -> impl Iterator<Item = Wanted<'a>> {
    order.chunk_by(|a, b| a.0 == b.0 && names[a.1] == names[b.1])
}

/// Gives the copies of each name what was `found` for the first of them.
fn spread<'a, T: Clone>(found: &mut [T], names: impl IntoIterator<Item = Wanted<'a>>) {
    for copies in names {
        copies[1..].iter().for_each(|copy| found[copy.1] = found[copies[0].1].clone());
    }
}

/// Refuses a number that is not below `count`.
pub(super) fn check_numbers(numbers: &[u64], count: u64) -> Result<()> {
    match numbers.iter().find(|&&number| number >= count) {
        Some(&offset) => Err(DecodeError::OutOfRange { offset, len: 1, size: count }.into()),
        None => Ok(()),
    }
}

fn none<T>(len: usize) -> Result<Vec<Option<T>>> {
    let mut all = Vec::new();
    memory::reserve(&mut all, len)?;
    all.resize_with(len, || None);
    Ok(all)
}

/// Reads different pages of one table.
struct Pages<'a> {
    link: &'a Link,
    table: Table,
    buffer: Vec<u8>,
    /// Pages that overlapped could make one lookup read the same bytes many times.
    unread: u64,
}

impl<'a> Pages<'a> {
    fn new(link: &'a Link, table: Table) -> Self {
        Self { link, table, buffer: Vec::new(), unread: link.core.pages_len() }
    }

    /// Brings the pages with these `numbers`, which do not fall, into the cache of a remote file.
    fn prefetch(
        &mut self,
        sequences: &Sequences<'a>,
        numbers: impl Iterator<Item = u64>,
    ) -> Result<()> {
        let remote =
            if cfg!(feature = "http") { sequences.original.file().as_remote() } else { None };
        let Some(remote) = remote else { return Ok(()) };
        let mut last = None;
        in_rounds(remote, 0, numbers.filter(|&it| last.replace(it) != Some(it)), |file, number| {
            let mut input = sequences.input(self.link);
            input.file = file;
            self.link.core.page(&mut input, &mut self.buffer, self.table, *number).map(drop)
        })
    }

    fn read(&mut self, sequences: &Sequences<'a>, number: u64) -> Result<&[u8]> {
        let mut input = sequences.input(self.link);
        let page = self.link.core.page(&mut input, &mut self.buffer, self.table, number)?;
        self.unread = self.unread.checked_sub(page.len() as u64).ok_or(Rule::Q2)?;
        Ok(page)
    }
}

/// Decides which records keep their text.
struct Room<'a> {
    sequences: Sequences<'a>,
    held: u64,
}

impl<'a> Room<'a> {
    fn new(sequences: Sequences<'a>) -> Self {
        Self { sequences, held: 0 }
    }

    /// A record of which there will be so many `copies`.
    fn record(
        &mut self,
        name: &[u8],
        location: Location,
        mut text: &[u8],
        copies: usize,
    ) -> Record {
        if text.len() > HELD_LEN {
            let held = self.held.saturating_add(text.len() as u64 * copies as u64);
            match held <= HELD_TOTAL && self.sequences.original.check_memory(held).is_ok() {
                true => self.held = held,
                false => text = &[],
            }
        }
        Record { name: name.to_vec(), location, text: text.to_vec() }
    }
}
