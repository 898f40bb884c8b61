//! Writes the name table.

use apexz_core::low_level::sequence::{NameTable, SLOT_BITS};
use twox_hash::XxHash3_64;

use super::pages::PageWriter;
use super::sort::Sorter;
use crate::Result;

/// The pages and check bits for `records` names in about `bits` bits each.
pub(super) fn dimensions(records: u64, groups: u64, bits: u64, max_check_bits: u64) -> (u64, u64) {
    // A slot's unary code takes two bits a name; the page's frame takes half a bit.
    let spare = bits.saturating_sub(3 + u64::from(groups.next_power_of_two().ilog2()));
    (records.div_ceil(1 << SLOT_BITS), spare.min(max_check_bits))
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
        self.entries.push(u128::from(XxHash3_64::oneshot(name)) << 64 | u128::from(rest))
    }

    /// Writes the `count` pages of the table, and returns how many names repeat an earlier one.
    pub(super) fn finish(
        self,
        table: NameTable,
        count: u64,
        pages: &mut PageWriter,
    ) -> Result<u64> {
        let mut entries = Vec::new();
        let (mut last_name, mut copies, mut repeats) = (None, 0u64, 0);
        self.entries.drain(|item| {
            let name = Some(item >> 32);
            copies = if name == last_name { copies + 1 } else { 0 };
            (last_name, repeats) = (name, repeats + copies.min(1));
            // The second copy lets a reader warn. More would only lengthen its search.
            if copies < 2 {
                let (page, first) = table.place((item >> 64) as u64);
                while pages.count() < page {
                    write_page(table, &mut entries, pages)?;
                }
                entries.push(first | u64::from(item as u32));
            }
            Ok(())
        })?;
        while pages.count() < count {
            write_page(table, &mut entries, pages)?;
        }
        Ok(repeats)
    }
}

fn write_page(table: NameTable, entries: &mut Vec<u64>, pages: &mut PageWriter) -> Result<()> {
    entries.sort();
    entries.dedup();
    let mut least = 0;
    let gaps = entries.drain(..).map(|entry| entry - std::mem::replace(&mut least, entry + 1));
    put_rice(&mut pages.page, table.low_bits(), gaps);
    pages.end_page()
}

/// Appends each gap as a Rice code: its high part as zeros and a one, then its `low_bits` low bits.
fn put_rice(page: &mut Vec<u8>, low_bits: u32, gaps: impl Iterator<Item = u64>) {
    let mut bit = 8 * page.len();
    for gap in gaps {
        bit += (gap >> low_bits) as usize;
        let code = (gap & ((1 << low_bits) - 1)) << 1 | 1;
        page.resize(bit / 8 + 8, 0);
        let word = page.last_chunk_mut().expect("eight bytes were just ensured");
        *word = (u64::from_le_bytes(*word) | code << (bit % 8)).to_le_bytes();
        bit += 1 + low_bits as usize;
    }
    page.truncate(bit.div_ceil(8));
}

#[cfg(test)]
mod tests {
    use apexz_core::low_level::sequence::rice_codes;

    use super::*;

    #[test]
    fn rice_codes_round_trip_at_every_width() {
        for low_bits in 0..=48 {
            let unit = 1 << low_bits;
            let gaps = [0, 1, unit - 1, unit, 200 * unit + unit / 3, 0, 57 * unit, unit - 1];
            let mut page = Vec::new();
            put_rice(&mut page, low_bits, gaps.into_iter());
            assert_eq!(rice_codes(&page, low_bits).collect::<Vec<_>>(), gaps);
        }
    }
}
