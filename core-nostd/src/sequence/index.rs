//! The frame of the index section: checked pages, their directory, and the summary.
//!
//! ```text
//! mark pages | group pages | name pages | directory | summary
//! ```

use core::ops::Range;

use super::names::NameTable;
use super::track::Format;
use crate::bytes::u64_at;
use crate::checksum::checksum;
use crate::isa::Isa;
use crate::trailer::Rule;

/// The section's tag in the trailer.
pub const TAG: [u8; 4] = *b"SEQI";
/// The marks in each mark page but the last.
pub const PAGE_MARKS: u64 = 256;
/// The groups in each group page but the last.
pub const PAGE_GROUPS: u64 = 64;
const SUMMARY_LEN: usize = 8 * 8;

/// The section, the text that it indexes, and the memory that they are read into.
pub trait Input {
    /// Why a lookup failed.
    type Error: From<Rule>;
    /// Holds one page.
    type Buffer: ?Sized;

    /// Exactly `len` bytes of `buffer`.
    fn room<'b>(&self, buffer: &'b mut Self::Buffer, len: u64)
    -> Result<&'b mut [u8], Self::Error>;
    /// Fills `buf` from `offset` within the section.
    fn read_section(&mut self, buf: &mut [u8], offset: u64) -> Result<(), Self::Error>;
    /// The start of `range` of the text, which is not empty: as much as fits, and at least a byte.
    fn read_text(&mut self, range: Range<u64>) -> Result<&[u8], Self::Error>;
}

/// The three kinds of page, in the order that they are stored.
#[derive(Clone, Copy, Debug)]
pub enum Table {
    /// The offsets of bases in uneven lines.
    Marks,
    /// The records, in the order of the text.
    Groups,
    /// The hashes of their names.
    Names,
}

impl Table {
    /// The bytes that end page `number`.
    pub fn checksum(self, number: u64, content: &[u8]) -> [u8; 8] {
        checksum(Isa::best(), 4 * number + self as u64 + 1, content).to_le_bytes()
    }
}

/// The summary's fields, in stored order.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "they have the specification's names")]
pub struct Summary {
    pub format: Format,
    pub records: u64,
    pub repeats: u64,
    pub marks: u64,
    pub groups: u64,
    pub name_pages: u64,
    pub check_bits: u64,
}

impl Summary {
    /// The end of the section.
    pub fn to_bytes(self) -> [u8; SUMMARY_LEN] {
        let Self { format, records, repeats, marks, groups, name_pages, check_bits } = self;
        let fields = [format as u64, records, repeats, marks, groups, name_pages, check_bits, 0];
        let mut words = fields.map(u64::to_le_bytes);
        words[7] = checksum(Isa::best(), 0, words[..7].as_flattened()).to_le_bytes();
        bytemuck::cast(words)
    }

    fn parse(bytes: &[u8; SUMMARY_LEN], text_len: u64) -> Result<Self, Rule> {
        let [format, records, repeats, marks, groups, name_pages, check_bits] =
            core::array::from_fn(|i| u64_at(bytes, 8 * i));
        let format = if format == 0 { Format::Fasta } else { Format::Fastq };
        let summary = Self { format, records, repeats, marks, groups, name_pages, check_bits };
        // This checks the format's range as well as the checksum.
        Rule::Q1.require(summary.to_bytes() == *bytes)?;
        Rule::Q1.require(groups <= records && records <= text_len && repeats < records)?;
        Ok(summary)
    }

    /// The pages of each table.
    pub(super) fn page_counts(&self) -> [u64; 3] {
        [self.marks.div_ceil(PAGE_MARKS), self.groups.div_ceil(PAGE_GROUPS), self.name_pages]
    }
}

/// A section whose summary has been checked. Pages are fetched as lookups need them.
#[derive(Clone, Copy, Debug)]
pub struct Index {
    pub(super) summary: Summary,
    pub(super) names: NameTable,
    /// Where the directory starts, and so the bytes of all pages.
    pub(super) directory: u64,
    /// The number of the first record, and where the text starts and ends.
    pub(super) first: u64,
    pub(super) origin: u64,
    pub(super) text_end: u64,
}

impl Index {
    /// Opens a section of `len` bytes that indexes `text_len` bytes of text.
    pub fn open<I: Input>(input: &mut I, len: u64, text_len: u64) -> Result<Self, I::Error> {
        let at = len.checked_sub(SUMMARY_LEN as u64).ok_or(Rule::Q1)?;
        let mut bytes = [0; SUMMARY_LEN];
        input.read_section(&mut bytes, at)?;
        let summary = Summary::parse(&bytes, text_len)?;
        let names = NameTable::new(summary.name_pages, summary.check_bits, summary.groups)?;
        let entries = summary.page_counts().into_iter().fold(1, u64::saturating_add);
        let directory = at.checked_sub(entries.saturating_mul(8)).ok_or(Rule::Q1)?;
        Ok(Self { summary, names, directory, first: 0, origin: 0, text_end: text_len })
    }

    /// The index of a text that follows `records` records and `bytes` bytes of other texts.
    /// Both must stay below 2⁶².
    #[must_use]
    pub fn behind(self, records: u64, bytes: u64) -> Self {
        let (origin, text_end) = (self.origin + bytes, self.text_end + bytes);
        Self { first: self.first + records, origin, text_end, ..self }
    }

    /// The numbers of its records.
    pub fn records(&self) -> Range<u64> {
        self.first..self.first + self.summary.records
    }

    /// Where its text lies.
    pub fn text(&self) -> Range<u64> {
        self.origin..self.text_end
    }

    /// The bytes of all pages.
    pub fn pages_len(&self) -> u64 {
        self.directory
    }

    /// The dimensions of its name table.
    pub fn names(&self) -> NameTable {
        self.names
    }

    /// What the index holds.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The checked content of a page.
    pub fn page<'b, I: Input>(
        &self,
        input: &mut I,
        buffer: &'b mut I::Buffer,
        table: Table,
        number: u64,
    ) -> Result<&'b [u8], I::Error> {
        let counts = self.summary.page_counts();
        Rule::Q2.require(number < counts[table as usize])?;
        let entry = counts[..table as usize].iter().sum::<u64>() + number;
        let mut bounds = [0; 16];
        input.read_section(&mut bounds, self.directory + 8 * entry)?;
        let (start, end) = (u64_at(&bounds, 0), u64_at(&bounds, 8));
        Rule::Q2.require(start <= end && end <= self.directory)?;

        let page = input.room(buffer, end - start)?;
        input.read_section(page, start)?;
        let (content, sum) = page.split_last_chunk().ok_or(Rule::Q2)?;
        Rule::Q2.require(*sum == table.checksum(number, content))?;
        Ok(content)
    }
}
