//! Finds records by name and by number.

use core::mem;
use core::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::groups::{Group, GroupReader};
use super::index::{Index, Input, PAGE_GROUPS, Table};
use super::scan::Visitor;
use super::track::Location;
use crate::trailer::Rule;

/// Compares names as they go by, and so needs no room for one.
struct Matcher<'a> {
    name: &'a [u8],
    /// What the current name has yet to match, or `None` once it differs.
    rest: Option<&'a [u8]>,
    /// The first match, and whether there has been another.
    found: Option<(Location, bool)>,
}

impl Visitor for Matcher<'_> {
    #[inline]
    fn name(&mut self, piece: &[u8]) {
        self.rest = self.rest.and_then(|rest| rest.strip_prefix(piece));
    }

    #[inline]
    fn record(&mut self, record: Location) {
        match (self.rest.replace(self.name), &mut self.found) {
            (Some([]), Some((_, is_repeated))) => *is_repeated = true,
            (Some([]), None) => self.found = Some((record, false)),
            _ => {}
        }
    }
}

impl Index {
    /// The groups that may hold `name`, in file order.
    pub fn candidates<'b, I: Input>(
        &self,
        input: &mut I,
        buffer: &'b mut I::Buffer,
        name: &[u8],
    ) -> Result<impl Iterator<Item = u64> + use<'b, I>, I::Error> {
        let (page, first) = self.names.place(xxh3_64(name));
        Ok(self.names.groups(self.page(input, buffer, Table::Names, page)?, first)?)
    }

    /// The first record with this name, and whether there is another.
    pub fn find<I: Input>(
        &self,
        input: &mut I,
        [name_buffer, group_buffer]: [&mut I::Buffer; 2],
        name: &[u8],
    ) -> Result<Option<(Location, bool)>, I::Error> {
        let mut matcher = Matcher { name, rest: Some(name), found: None };
        // Pages or groups that overlapped could make one lookup read the same bytes many times.
        let (mut unread, mut searched_to) = (self.directory, 0);
        let (mut page_number, mut page) = (None, &[][..]);
        for number in self.candidates(input, name_buffer, name)? {
            if page_number.replace(number / PAGE_GROUPS) != page_number {
                page = self.page(input, group_buffer, Table::Groups, number / PAGE_GROUPS)?;
                unread = unread.checked_sub(page.len() as u64).ok_or(Rule::Q2)?;
            }
            let group = GroupReader::new(page, self)?.nth(number % PAGE_GROUPS)?;
            Rule::Q7.require(group.text.start >= mem::replace(&mut searched_to, group.text.end))?;
            group.visit(input, &mut matcher)?;
            if matcher.found.as_ref().is_some_and(|found| found.1 || self.summary.repeats == 0) {
                break;
            }
        }
        Ok(matcher.found)
    }

    /// The last group page that starts at or before `record`.
    fn page_of<I: Input>(
        &self,
        input: &mut I,
        buffer: &mut I::Buffer,
        record: u64,
    ) -> Result<u64, I::Error> {
        let mut pages = 0..self.summary.page_counts()[Table::Groups as usize];
        while record > self.first && pages.end - pages.start > 1 {
            let middle = pages.start.midpoint(pages.end);
            let page = self.page(input, buffer, Table::Groups, middle)?;
            let first = GroupReader::new(page, self)?.record;
            *(if first <= record { &mut pages.start } else { &mut pages.end }) = middle;
        }
        Ok(pages.start)
    }
}

/// Walks the group table a page at a time.
#[derive(Debug, Default)]
pub struct Cursor {
    /// The records that have not been visited yet.
    wanted: Range<u64>,
    /// The next page, and where the text of the one before it ends.
    page: Option<(u64, u64)>,
}

impl Cursor {
    /// A cursor over those records of `wanted` that `index` has.
    pub fn new(index: &Index, wanted: Range<u64>) -> Self {
        let Range { start, end } = index.records();
        Self { wanted: wanted.start.max(start)..wanted.end.min(end), page: None }
    }

    /// Whether the walk has ended.
    pub fn is_done(&self) -> bool {
        self.wanted.is_empty()
    }

    /// Shows `visit` the groups of the next page that hold wanted records, of which there are
    /// none only at the end. An error ends the walk.
    pub fn next_page<I: Input>(
        &mut self,
        index: &Index,
        input: &mut I,
        buffer: &mut I::Buffer,
        mut visit: impl FnMut(&mut I, &Group<'_>) -> Result<(), I::Error>,
    ) -> Result<(), I::Error> {
        let Range { start, end } = mem::take(&mut self.wanted);
        let (number, mut offset) = match self.page {
            _ if start >= end => return Ok(()),
            Some(next) => next,
            None => (index.page_of(input, buffer, start)?, 0),
        };
        let mut groups =
            GroupReader::new(index.page(input, buffer, Table::Groups, number)?, index)?;
        let mut next = start;
        while !groups.is_empty() && groups.record < end {
            let group = groups.next()?;
            Rule::Q3.require(group.records.start <= next && group.text.start >= offset)?;
            offset = group.text.end;
            if group.records.end > next {
                visit(input, &group)?;
                next = group.records.end;
            }
        }
        Rule::Q3.require(next > start)?;
        *self = Self { wanted: next..end, page: Some((number + 1, offset)) };
        Ok(())
    }
}
