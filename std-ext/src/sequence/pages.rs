//! Writes the frame of the index section: checked pages, their directory, and the summary.

use apexz_core::low_level::sequence::{Summary, Table};

use crate::Result;
use crate::io::spill::Spill;

/// About what a section takes however little it holds: the summary, the frames of part-filled
/// pages, and its entry in the trailer.
pub(super) const FIXED_LEN: u64 = 192;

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

    /// Appends `values` as unsigned LEB128.
    pub(super) fn put<const N: usize>(&mut self, values: [u64; N]) {
        for mut value in values {
            while value >= 0x80 {
                self.page.push(value as u8 | 0x80);
                value >>= 7;
            }
            self.page.push(value as u8);
        }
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
