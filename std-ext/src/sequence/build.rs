//! Builds the index section from the text, in one pass and in bounded memory.

use std::collections::HashSet;
use std::io;

use super::groups::{Group, Long, MAX_RUN_LEN, MAX_RUN_RECORDS, PAGE_GROUPS};
use super::names::{NameTable, NameWriter};
use super::pages::{self, PAGE_MARKS, PageWriter, Summary, TAG, Table};
use super::scan::{Fault, Scanned, Scanner, Stop};
use super::track::{Shape, Track, Tracker};
use super::{Format, quoted};
use crate::spill::Spill;
use crate::{Error, Result};

/// A run may end once it has this much text. Less would not make a lookup decode less.
const RUN_LEN: u64 = 8 << 10;
/// The bytes of names kept so that a warning can quote a repeated one.
const EARLY_NAMES_LEN: usize = 1 << 20;

/// Indexes text that may be FASTA or FASTQ. It does no work once the text is seen to be neither.
#[derive(Debug)]
pub(crate) struct Indexer {
    scanner: Scanner,
    builder: Builder,
    fault: Option<Fault>,
}

/// What indexing came to.
#[derive(Debug, Default)]
pub(crate) struct Indexed {
    /// The section for the trailer, with its tag.
    pub(crate) section: Option<([u8; 4], Spill)>,
    /// Stray bytes, repeated names, or the line that kept a FASTA or FASTQ file from being indexed.
    pub(crate) warnings: Vec<String>,
}

impl Indexer {
    /// An indexer whose few buffers each move to a temporary file beyond `spill_limit` bytes.
    pub(crate) fn new(spill_limit: usize) -> Self {
        Self { scanner: Scanner::new(None, 0), builder: Builder::new(spill_limit), fault: None }
    }

    /// Takes the next bytes of the text.
    pub(crate) fn push(&mut self, text: &[u8]) -> Result<()> {
        if self.fault.is_none() {
            match self.scanner.push(text, |format, record| self.builder.add(format, record)) {
                Ok(()) => {}
                Err(Stop::Fault(fault)) => self.fault = Some(fault),
                Err(Stop::Error(error)) => return Err(error),
            }
        }
        Ok(())
    }

    /// Ends the text. One that cannot be indexed is no error.
    pub(crate) fn finish(self) -> Result<Indexed> {
        match self.build() {
            Ok((section, warnings)) => Ok(Indexed { section: Some((TAG, section)), warnings }),
            Err(Stop::Fault(fault)) if fault.is_foreign => Ok(Indexed::default()),
            Err(Stop::Fault(fault)) => {
                Ok(Indexed { section: None, warnings: vec![fault.to_string()] })
            }
            Err(Stop::Error(error)) => Err(error),
        }
    }

    /// Ends the text, and returns the section and any warnings.
    pub(super) fn build(mut self) -> Result<(Spill, Vec<String>), Stop> {
        self.fault.map_or(Ok(()), |fault| Err(Stop::Fault(fault)))?;
        let format = self.scanner.finish(|format, record| self.builder.add(format, record))?;
        let (section, repeats) = self.builder.finish(format).map_err(Stop::Error)?;
        Ok((section, self.scanner.stray.into_iter().chain(repeats).collect()))
    }

    pub(super) fn has_fault(&self) -> bool {
        self.fault.is_some()
    }
}

/// Lets a decoder feed the indexer, and stops it at a fault.
impl io::Write for Indexer {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.push(text)?;
        if self.has_fault() { Err(io::ErrorKind::InvalidData.into()) } else { Ok(text.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Turns records into the three tables.
#[derive(Debug)]
pub(super) struct Builder {
    spill_limit: usize,
    /// The short records since the last finished group.
    run: Group<'static>,
    records: u64,
    groups: u64,
    group_pages: PageWriter,
    marks: u64,
    mark_pages: PageWriter,
    names: NameWriter,
    /// The first names of the file, each followed by an LF.
    early_names: Vec<u8>,
}

impl Builder {
    pub(super) fn new(spill_limit: usize) -> Self {
        Self {
            spill_limit,
            run: Group::default(),
            records: 0,
            groups: 0,
            group_pages: PageWriter::new(Table::Groups, spill_limit),
            marks: 0,
            mark_pages: PageWriter::new(Table::Marks, spill_limit),
            names: NameWriter::new(spill_limit),
            early_names: Vec::new(),
        }
    }

    fn add(&mut self, format: Format, record: &Scanned) -> Result<()> {
        let (long_len, least_records) = match format {
            Format::Fasta => (32 << 10, 1),
            // A read may cost four bytes. So reads share groups, and share them more widely as the
            // groups' numbers, which the name table holds, grow longer.
            Format::Fastq => (MAX_RUN_LEN / 2, 4.max(self.groups >> 15)),
        };
        if record.end - record.start >= long_len {
            let bases = self.mark(&record.bases)?;
            let scores =
                (format == Format::Fastq).then(|| self.mark(&record.scores)).transpose()?;
            let long = Long { name: &record.name, len: record.bases.len, bases, scores };
            return self.add_long(record.start..record.end, long);
        }

        if self.run.records.is_empty() {
            (self.run.records.start, self.run.text.start) = (self.records, record.start);
        }
        self.add_name(&record.name)?;
        (self.run.records.end, self.run.text.end) = (self.records, record.end);
        let (count, size) =
            (self.records - self.run.records.start, record.end - self.run.text.start);
        let is_full = count == MAX_RUN_RECORDS || size >= MAX_RUN_LEN / 2;
        if is_full || (count >= least_records && size >= RUN_LEN) {
            self.end_run()?;
        }
        Ok(())
    }

    /// Adds a record that takes up `text` as a group of its own.
    pub(super) fn add_long(&mut self, text: std::ops::Range<u64>, long: Long<'_>) -> Result<()> {
        self.end_run()?;
        self.add_name(long.name)?;
        self.add_group(&Group { records: self.records - 1..self.records, text, long: Some(long) })
    }

    fn add_name(&mut self, name: &[u8]) -> Result<()> {
        if self.early_names.len() < EARLY_NAMES_LEN {
            self.early_names.extend_from_slice(name);
            self.early_names.push(b'\n');
        }
        self.records += 1;
        let group = u32::try_from(self.groups);
        self.names.push(name, group.map_err(|_| Error::Invalid("too many sequences".into()))?)
    }

    fn end_run(&mut self) -> Result<()> {
        let run = std::mem::take(&mut self.run);
        if run.records.is_empty() { Ok(()) } else { self.add_group(&run) }
    }

    fn add_group(&mut self, group: &Group<'_>) -> Result<()> {
        group.write(&mut self.group_pages.page);
        self.groups += 1;
        if self.groups.is_multiple_of(PAGE_GROUPS) { self.group_pages.end_page() } else { Ok(()) }
    }

    /// The track, with its marks stored if it needs any.
    fn mark(&mut self, tracker: &Tracker) -> Result<Track> {
        let mut track = tracker.track();
        if track.shape == Shape::Uneven {
            track.shape = Shape::Marked(self.marks);
        }
        for mark in &tracker.marks {
            self.mark_pages.page.extend(mark.to_le_bytes());
            self.marks += 1;
            if self.marks.is_multiple_of(PAGE_MARKS) {
                self.mark_pages.end_page()?;
            }
        }
        Ok(track)
    }

    /// The section, and a warning if names repeat. There must be a record.
    pub(super) fn finish(mut self, format: Format) -> Result<(Spill, Option<String>)> {
        self.end_run()?;
        let Self { records, groups, marks, spill_limit, .. } = self;
        let names = match format {
            // Every region is also tried as a whole name, so misses are common and must be cheap.
            Format::Fasta => NameTable::fit(records, groups, u64::MAX, 10)?,
            Format::Fastq => {
                let spent = self.group_pages.size() + self.mark_pages.size() + pages::FIXED_LEN;
                let bits = 8 * (4 * records).saturating_sub(spent) / records;
                NameTable::fit(records, groups, bits, 5)?
            }
        };
        let mut name_pages = PageWriter::new(Table::Names, spill_limit);
        let repeats = self.names.finish(names, &mut name_pages)?;
        let summary = Summary { format, records, repeats, marks, groups, names };
        let tables = [self.mark_pages, self.group_pages, name_pages];
        let warning = (repeats > 0).then(|| repeat_warning(repeats, &self.early_names));
        Ok((pages::assemble(tables, summary, spill_limit)?, warning))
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
