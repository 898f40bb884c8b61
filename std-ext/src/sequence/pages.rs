//! Writes the frame of the index section: checked pages, their directory, and the summary.

use apexz_core::low_level::sequence::{Summary, Table};

use crate::Result;
use crate::entropy::push_leb;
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
    /// Where each finished page starts in `done`, as a `u64`.
    starts: Spill,
    /// The number of its first page.
    first: u64,
}

impl PageWriter {
    pub(super) fn new(table: Table, spill_limit: usize) -> Self {
        Self::starting_at(0, table, spill_limit)
    }

    /// A writer of the pages from `first` on, which another will [`append`](Self::append).
    pub(super) fn starting_at(first: u64, table: Table, spill_limit: usize) -> Self {
        let (done, starts) = (Spill::new(spill_limit), Spill::new(spill_limit / 8));
        Self { page: Vec::new(), table, done, starts, first }
    }

    /// The number of the page being written.
    pub(super) fn number(&self) -> u64 {
        self.first + self.starts.size() / 8
    }

    /// The bytes that the pages take so far, in the directory too.
    pub(super) fn size(&self) -> u64 {
        self.done.size() + self.page.len() as u64 + self.starts.size()
    }

    /// Appends `values` as unsigned LEB128.
    pub(super) fn put<const N: usize>(&mut self, values: [u64; N]) {
        values.into_iter().for_each(|value| push_leb(&mut self.page, value));
    }

    pub(super) fn end_page(&mut self) -> Result<()> {
        let sum = self.table.checksum(self.number(), &self.page);
        self.page.extend(sum);
        self.starts.push(&self.done.size().to_le_bytes())?;
        self.done.push(&self.page)?;
        self.page.clear();
        Ok(())
    }

    /// Appends the finished pages of `later`, which follow this one's.
    pub(super) fn append(&mut self, later: &Self) -> Result<()> {
        let base = self.done.size();
        later.starts.replay(|starts| {
            starts.as_chunks().0.iter().try_for_each(|&start| {
                self.starts.push(&(base + u64::from_le_bytes(start)).to_le_bytes())
            })
        })?;
        later.done.replay(|bytes| self.done.push(bytes))
    }
}

/// Joins the tables, given in stored order, into a section.
pub(super) fn assemble(mut tables: [PageWriter; 3], summary: Summary) -> Result<Spill> {
    tables.iter_mut().filter(|table| !table.page.is_empty()).try_for_each(PageWriter::end_page)?;
    let [mut all, later @ ..] = tables;
    later.into_iter().try_for_each(|table| all.append(&table))?;
    let PageWriter { done: mut section, starts: mut directory, .. } = all;
    directory.push(&section.size().to_le_bytes())?;
    directory.replay(|bytes| section.push(bytes))?;
    section.push(&summary.to_bytes())?;
    Ok(section)
}
