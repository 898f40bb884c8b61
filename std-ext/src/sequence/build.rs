//! Builds the index section from the records, in one pass and in bounded memory.

use std::collections::HashSet;
use std::ops::Range;

use apexz_core::low_level::sequence::{
    Lines, Location, MAX_RUN_LEN, MAX_RUN_RECORDS, NameTable, PAGE_GROUPS, PAGE_MARKS, Summary,
    Table, Wrapping, run,
};
use apexz_core::sequence::Format;

use super::names::{self, NameHash, NameWriter};
use super::pages::{self, PageWriter};
use super::record::quoted;
use super::shards::SHARDS;
use super::survey::{LONG_READ_LEN, Read};
use crate::io::spill::Spill;
use crate::{Error, Result, threads};

/// A run may end once it has this much text. Less would not make a lookup decode less.
const RUN_LEN: u64 = 8 << 10;
/// A FASTA record of this size is a group of its own.
const LONG_SEQUENCE_LEN: u64 = 32 << 10;
/// The fewest names that are worth a thread to sort.
const THREAD_NAMES: u64 = 1 << 13;
/// The bytes of names kept so that a warning can quote a repeated one.
const EARLY_NAMES_LEN: usize = 1 << 20;

/// Turns records into the three tables.
#[derive(Debug)]
pub(super) struct Builder {
    /// The number and the text of the short records since the last finished group.
    run: (u64, Range<u64>),
    records: u64,
    groups: u64,
    group_pages: PageWriter,
    marks: u64,
    mark_pages: PageWriter,
    pub(super) names: NameWriter,
    /// The first names of the file, each followed by an LF.
    early_names: Vec<u8>,
}

impl Builder {
    pub(super) fn new(spill_limit: usize) -> Self {
        Self {
            run: (0, 0..0),
            records: 0,
            groups: 0,
            group_pages: PageWriter::new(Table::Groups, spill_limit),
            marks: 0,
            mark_pages: PageWriter::new(Table::Marks, spill_limit),
            names: NameWriter::new(spill_limit),
            early_names: Vec::new(),
        }
    }

    /// Adds the next record. `marks` are those of its bases and of its scores.
    #[inline]
    pub(super) fn add(
        &mut self,
        name: &[u8],
        record: &Location,
        marks: &[Vec<u64>; 2],
    ) -> Result<()> {
        let is_read = record.scores.is_some();
        let long_len = if is_read { LONG_READ_LEN } else { LONG_SEQUENCE_LEN };
        if record.text.end - record.text.start >= long_len {
            return self.add_long(name, record, marks);
        }
        self.remember(|| name);
        self.add_short(NameHash::of(name), record.text.clone(), is_read)
    }

    /// Adds the next records, which are the `reads` of `text`. That starts at `offset`.
    pub(super) fn add_reads(&mut self, reads: &[Read], text: &[u8], offset: u64) -> Result<()> {
        let mut at = 0;
        for read in reads {
            let (header, start) = (&text[at + 1..], offset + at as u64);
            self.remember(|| &header[..run(header, 0)]);
            self.add_short(read.name, start..start + u64::from(read.size), true)?;
            at += read.size as usize;
        }
        Ok(())
    }

    #[inline]
    fn add_short(&mut self, name: NameHash, text: Range<u64>, is_read: bool) -> Result<()> {
        // A read may cost four bytes. So reads share groups, and share them more widely as the
        // groups' numbers, which the name table holds, grow longer.
        let least_records = if is_read { 4.max(self.groups >> 15) } else { 1 };
        self.add_name(name)?;
        let start = if self.run.0 == 0 { text.start } else { self.run.1.start };
        let (count, size) = (self.run.0 + 1, text.end - start);
        self.run = (count, start..text.end);
        let is_full = count == MAX_RUN_RECORDS || size >= MAX_RUN_LEN / 2;
        if is_full || (count >= least_records && size >= RUN_LEN) { self.end_run() } else { Ok(()) }
    }

    /// Adds the next record as a group of its own.
    pub(super) fn add_long(
        &mut self,
        name: &[u8],
        record: &Location,
        marks: &[Vec<u64>; 2],
    ) -> Result<()> {
        self.end_run()?;
        self.begin_group(self.records, 0, &record.text);
        self.remember(|| name);
        self.add_name(NameHash::of(name))?;
        self.group_pages.put([name.len() as u64]);
        self.group_pages.page.extend_from_slice(name);
        self.group_pages.put([record.len]);
        for (track, marks) in [record.bases].into_iter().chain(record.scores).zip(marks) {
            self.group_pages.put([track.start - record.text.start, track.end - track.start]);
            self.group_pages.put(match track.wrapping {
                Wrapping::Even(Lines { width, stride }) => [width, stride],
                Wrapping::Marked(_) | Wrapping::Uneven => [0, self.marks],
            });
            marks.iter().try_for_each(|&mark| self.add_mark(mark))?;
        }
        self.end_group()
    }

    /// Keeps an early name. Later ones are not even looked at.
    #[inline]
    fn remember<'n>(&mut self, name: impl FnOnce() -> &'n [u8]) {
        if self.early_names.len() < EARLY_NAMES_LEN {
            self.early_names.extend_from_slice(name());
            self.early_names.push(b'\n');
        }
    }

    #[inline]
    fn add_name(&mut self, name: NameHash) -> Result<()> {
        self.records += 1;
        let group = u32::try_from(self.groups);
        self.names.push(name, group.map_err(|_| Error::Invalid("too many sequences".into()))?)
    }

    fn end_run(&mut self) -> Result<()> {
        let (count @ 1.., text) = std::mem::take(&mut self.run) else { return Ok(()) };
        self.begin_group(self.records - count, count, &text);
        self.end_group()
    }

    fn begin_group(&mut self, first_record: u64, count: u64, text: &Range<u64>) {
        if self.group_pages.page.is_empty() {
            self.group_pages.put([first_record, text.start]);
        }
        self.group_pages.put([count, text.end - text.start]);
    }

    fn end_group(&mut self) -> Result<()> {
        self.groups += 1;
        if self.groups.is_multiple_of(PAGE_GROUPS) { self.group_pages.end_page() } else { Ok(()) }
    }

    fn add_mark(&mut self, mark: u64) -> Result<()> {
        self.mark_pages.page.extend(mark.to_le_bytes());
        self.marks += 1;
        if self.marks.is_multiple_of(PAGE_MARKS) { self.mark_pages.end_page() } else { Ok(()) }
    }

    /// The section, and a warning if names repeat. There must be a record.
    pub(super) fn finish(
        mut self,
        format: Format,
        threads: usize,
    ) -> Result<(Spill, Option<String>)> {
        self.end_run()?;
        let Self { records, groups, marks, .. } = self;
        let (name_pages, check_bits) = if format == Format::Fasta {
            // Every region is also tried as a whole name, so misses are common and must be cheap.
            names::dimensions(records, groups, u64::MAX, 10)
        } else {
            let spent = self.group_pages.size() + self.mark_pages.size() + pages::FIXED_LEN;
            names::dimensions(records, groups, 8 * (4 * records).saturating_sub(spent) / records, 5)
        };
        let table = NameTable::new(name_pages, check_bits, groups)?;
        let threads = threads::count(threads, (records / THREAD_NAMES).min(SHARDS as u64));
        let (names, repeats) = self.names.finish(table, threads)?;
        let summary = Summary { format, records, repeats, marks, groups, name_pages, check_bits };
        let tables = [self.mark_pages, self.group_pages, names];
        let warning = (repeats > 0).then(|| repeat_warning(repeats, &self.early_names));
        Ok((pages::assemble(tables, summary)?, warning))
    }
}

fn repeat_warning(repeats: u64, early_names: &[u8]) -> String {
    let mut seen = HashSet::new();
    let mut names = early_names.split_inclusive(|&byte| byte == b'\n');
    let example = names.find(|&name| !seen.insert(name)).map(|name| quoted(name.trim_ascii_end()));
    let what = match (example, repeats) {
        (Some(name), 1) => format!("the name {name} occurs twice"),
        (Some(name), _) => format!("{repeats} records repeat an earlier name, such as {name}"),
        (None, 1) => "a name occurs twice".to_owned(),
        (None, _) => format!("{repeats} records repeat an earlier name"),
    };
    format!("{what}; a lookup gives the first")
}
