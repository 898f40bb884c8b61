//! The frame of the index section: checked pages, their directory, and the summary.
//!
//! ```text
//! mark pages | group pages | name pages | directory | summary
//! ```

use apexz_core::low_level::bytes::u64_at;
use apexz_core::low_level::checksum::checksum;
use apexz_core::trailer::Rule;

use super::Format;
use super::groups::PAGE_GROUPS;
use super::names::NameTable;
use crate::memory::zeroed;
use crate::spill::Spill;
use crate::{Isa, Result};

/// The section's tag in the trailer.
pub(super) const TAG: [u8; 4] = *b"SEQI";
/// The marks in each mark page but the last.
pub(super) const PAGE_MARKS: u64 = 256;
const SUM_LEN: usize = 8;
const SUMMARY_LEN: u64 = 8 * 8;
/// About what a section takes however little it holds: the summary, the frames of part-filled
/// pages, and its entry in the trailer.
pub(super) const FIXED_LEN: u64 = 192;

/// The three kinds of page, in the order that they are stored.
#[derive(Clone, Copy, Debug)]
pub(super) enum Table {
    Marks,
    Groups,
    Names,
}

impl Table {
    fn checksum(self, number: u64, content: &[u8]) -> [u8; SUM_LEN] {
        checksum(Isa::best(), 4 * number + self as u64 + 1, content).to_le_bytes()
    }
}

/// What the index holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    pub(super) format: Format,
    pub(super) records: u64,
    /// The records whose name an earlier record has.
    pub(super) repeats: u64,
    pub(super) marks: u64,
    pub(super) groups: u64,
    pub(super) names: NameTable,
}

impl Summary {
    fn to_bytes(self) -> Vec<u8> {
        let Self { format, records, repeats, marks, groups, names } = self;
        let format = u64::from(format == Format::Fastq);
        let fields =
            [format, records, repeats, marks, groups, names.pages, names.check_bits.into()];
        let mut bytes = fields.map(u64::to_le_bytes).concat();
        bytes.extend(checksum(Isa::best(), 0, &bytes).to_le_bytes());
        bytes
    }

    fn parse(bytes: &[u8; SUMMARY_LEN as usize], text_len: u64) -> Result<Self> {
        let [format, records, repeats, marks, groups, name_pages, check_bits, sum] =
            std::array::from_fn(|i| u64_at(bytes, 8 * i));
        Rule::Q1.require(sum == checksum(Isa::best(), 0, &bytes[..bytes.len() - SUM_LEN]))?;
        Rule::Q1.require(
            format <= 1 && groups <= records && records <= text_len && repeats < records,
        )?;
        let format = if format == 0 { Format::Fasta } else { Format::Fastq };
        let names = NameTable::new(name_pages, check_bits, groups)?;
        Ok(Self { format, records, repeats, marks, groups, names })
    }

    /// The pages of each table.
    pub(super) fn page_counts(&self) -> [u64; 3] {
        [self.marks.div_ceil(PAGE_MARKS), self.groups.div_ceil(PAGE_GROUPS), self.names.pages]
    }
}

/// Collects the pages of one table.
#[derive(Debug)]
pub(super) struct PageWriter {
    /// The content of the page being written.
    pub(super) page: Vec<u8>,
    table: Table,
    done: Spill,
    /// Where each finished page starts in `done`.
    starts: Vec<u64>,
}

impl PageWriter {
    pub(super) fn new(table: Table, spill_limit: usize) -> Self {
        Self { page: Vec::new(), table, done: Spill::new(spill_limit), starts: Vec::new() }
    }

    /// The finished pages.
    pub(super) fn count(&self) -> u64 {
        self.starts.len() as u64
    }

    /// The bytes that the pages take so far, in the directory too.
    pub(super) fn size(&self) -> u64 {
        self.done.size() + self.page.len() as u64 + 8 * self.count()
    }

    pub(super) fn end_page(&mut self) -> Result<()> {
        let sum = self.table.checksum(self.count(), &self.page);
        self.page.extend(sum);
        self.starts.push(self.done.size());
        self.done.push(&self.page)?;
        self.page.clear();
        Ok(())
    }
}

/// Joins the tables, given in stored order, into a section.
pub(super) fn assemble(
    tables: [PageWriter; 3],
    summary: Summary,
    spill_limit: usize,
) -> Result<Spill> {
    let mut section = Spill::new(spill_limit);
    let mut directory = Vec::new();
    for mut table in tables {
        if !table.page.is_empty() {
            table.end_page()?;
        }
        let base = section.size();
        directory.extend(table.starts.iter().flat_map(|start| (base + start).to_le_bytes()));
        table.done.replay(|bytes| section.push(bytes))?;
    }
    directory.extend(section.size().to_le_bytes());
    section.push(&directory)?;
    section.push(&summary.to_bytes())?;
    Ok(section)
}

/// Fills a buffer from an offset within the section.
pub(super) trait ReadSection: Fn(&mut [u8], u64) -> Result<()> {}

impl<F: Fn(&mut [u8], u64) -> Result<()>> ReadSection for F {}

/// Finds the pages of a section whose summary has been checked.
#[derive(Debug)]
pub(super) struct Pages {
    pub(super) summary: Summary,
    /// Where the directory starts.
    directory: u64,
}

impl Pages {
    /// Opens a section of `len` bytes that indexes `text_len` bytes of text.
    pub(super) fn open(read: impl ReadSection, len: u64, text_len: u64) -> Result<Self> {
        let at = len.checked_sub(SUMMARY_LEN).ok_or(Rule::Q1)?;
        let mut bytes = [0; SUMMARY_LEN as usize];
        read(&mut bytes, at)?;
        let summary = Summary::parse(&bytes, text_len)?;
        let entries = summary.page_counts().into_iter().fold(1, u64::saturating_add);
        let directory = at.checked_sub(entries.saturating_mul(8)).ok_or(Rule::Q1)?;
        Ok(Self { summary, directory })
    }

    /// The checked content of a page.
    pub(super) fn get(&self, read: impl ReadSection, table: Table, number: u64) -> Result<Vec<u8>> {
        let counts = self.summary.page_counts();
        Rule::Q2.require(number < counts[table as usize])?;
        let entry = counts[..table as usize].iter().sum::<u64>() + number;
        let mut bounds = [0; 16];
        read(&mut bounds, self.directory + 8 * entry)?;
        let (start, end) = (u64_at(&bounds, 0), u64_at(&bounds, 8));
        Rule::Q2.require(start <= end && end <= self.directory)?;

        let mut page = zeroed(end - start)?;
        read(&mut page, start)?;
        let (content, sum) = page.split_last_chunk().ok_or(Rule::Q2)?;
        Rule::Q2.require(*sum == table.checksum(number, content))?;
        page.truncate(page.len() - SUM_LEN);
        Ok(page)
    }
}
