//! The name table: from the hash of a name to the groups that may hold it.
//!
//! It stores no names, only enough of each hash to make a wrong group unlikely. That is how a read
//! costs under four bytes.

use apexz_core::trailer::Rule;
use twox_hash::XxHash3_64;

use super::pages::PageWriter;
use super::sort::Sorter;
use super::wire::{MAX_RICE_BITS, put_rice, take_rice};
use crate::Result;

/// A page has `2^SLOT_BITS` slots, and a writer gives it about as many names.
const SLOT_BITS: u32 = 8;
/// The bits that a group's number may take.
pub(super) const MAX_GROUP_BITS: u32 = 32;

/// The dimensions of a name table.
#[derive(Clone, Copy, Debug)]
pub(super) struct NameTable {
    pub(super) pages: u64,
    /// Each one halves the chance that a lookup tries a wrong group.
    pub(super) check_bits: u32,
    group_bits: u32,
}

impl NameTable {
    /// Checks dimensions.
    pub(super) fn new(pages: u64, check_bits: u64, groups: u64) -> Result<Self> {
        Rule::Q1.require(pages > 0 && (1..=1 << MAX_GROUP_BITS).contains(&groups))?;
        Rule::Q1.require(check_bits <= u64::from(MAX_RICE_BITS - MAX_GROUP_BITS))?;
        let group_bits = groups.next_power_of_two().ilog2();
        Ok(Self { pages, check_bits: check_bits as u32, group_bits })
    }

    /// A table for `records` names in about `bits` bits each, with at most `max_check_bits`.
    pub(super) fn fit(records: u64, groups: u64, bits: u64, max_check_bits: u64) -> Result<Self> {
        // A slot's unary code takes two bits a name; the page's frame takes half a bit.
        let spare = bits.saturating_sub(3 + u64::from(groups.next_power_of_two().ilog2()));
        Self::new(records.div_ceil(1 << SLOT_BITS), spare.min(max_check_bits), groups)
    }

    /// The page for `hash`, and its key within that page.
    pub(super) fn place(self, hash: u64) -> (u64, u64) {
        let scaled = u128::from(hash) * u128::from(self.pages);
        ((scaled >> 64) as u64, scaled as u64 >> (64 - SLOT_BITS - self.check_bits))
    }

    /// The groups that `page` lists under `key`, in rising order.
    pub(super) fn groups(self, page: &[u8], key: u64) -> Result<Vec<u64>> {
        let mut groups = Vec::new();
        let mut least = 0u64;
        for gap in take_rice(page, self.check_bits + self.group_bits) {
            least = least.checked_add(gap).and_then(|e| e.checked_add(1)).ok_or(Rule::Q7)?;
            let entry = least - 1;
            match (entry >> self.group_bits).cmp(&key) {
                std::cmp::Ordering::Less => {}
                std::cmp::Ordering::Equal => groups.push(entry - (key << self.group_bits)),
                std::cmp::Ordering::Greater => break,
            }
        }
        Ok(groups)
    }

    fn write_page(self, entries: &mut Vec<u64>, pages: &mut PageWriter) -> Result<()> {
        entries.sort();
        entries.dedup();
        let mut least = 0;
        let gaps = entries.drain(..).map(|entry| entry - std::mem::replace(&mut least, entry + 1));
        put_rice(&mut pages.page, self.check_bits + self.group_bits, gaps);
        pages.end_page()
    }
}

pub(super) fn hash(name: &[u8]) -> u64 {
    XxHash3_64::oneshot(name)
}

/// Collects the names of a file.
#[derive(Debug)]
pub(super) struct NameWriter {
    /// From the top: the hash, 32 bits of another that tell colliding names apart, the group.
    entries: Sorter,
}

impl NameWriter {
    pub(super) fn new(spill_limit: usize) -> Self {
        Self { entries: Sorter::new(spill_limit) }
    }

    pub(super) fn push(&mut self, name: &[u8], group: u32) -> Result<()> {
        let rest = XxHash3_64::oneshot_with_seed(1, name) << 32 | u64::from(group);
        self.entries.push(u128::from(hash(name)) << 64 | u128::from(rest))
    }

    /// Writes the table, and returns how many names repeat an earlier one.
    pub(super) fn finish(self, table: NameTable, pages: &mut PageWriter) -> Result<u64> {
        let mut entries = Vec::new();
        let (mut last_name, mut copies, mut repeats) = (None, 0u64, 0);
        self.entries.drain(|item| {
            let name = Some(item >> 32);
            copies = if name == last_name { copies + 1 } else { 0 };
            (last_name, repeats) = (name, repeats + copies.min(1));
            // The second copy lets a reader warn. More would only lengthen its search.
            if copies < 2 {
                let (page, key) = table.place((item >> 64) as u64);
                while pages.count() < page {
                    table.write_page(&mut entries, pages)?;
                }
                entries.push(key << table.group_bits | u64::from(item as u32));
            }
            Ok(())
        })?;
        while pages.count() < table.pages {
            table.write_page(&mut entries, pages)?;
        }
        Ok(repeats)
    }
}
