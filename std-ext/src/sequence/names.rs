//! Writes the name table.

use std::mem;
use std::sync::Arc;

use apexz_core::low_level::sequence::{NameTable, SLOT_BITS, Table};
use twox_hash::XxHash3_64;

use super::backlog::{BATCH_LEN, Backlog};
use super::pages::PageWriter;
use super::shards::{SHARDS, Shards};
use super::sort::Sorter;
use crate::{Result, memory, threads};

/// The bytes of pages that a thread keeps in memory.
const PART_LIMIT: usize = 2 << 20;

/// The pages and check bits for `records` names in about `bits` bits each.
pub(super) fn dimensions(records: u64, groups: u64, bits: u64, max_check_bits: u64) -> (u64, u64) {
    // A slot's unary code takes two bits a name; the page's frame takes half a bit.
    let spare = bits.saturating_sub(3 + u64::from(groups.next_power_of_two().ilog2()));
    (records.div_ceil(1 << SLOT_BITS), spare.min(max_check_bits))
}

/// What stands for a name in the index.
#[derive(Clone, Copy, Debug)]
pub(super) struct NameHash {
    hash: u64,
    /// Another, which tells colliding names from repeated ones.
    other: u32,
}

impl NameHash {
    #[inline]
    pub(super) fn of(name: &[u8]) -> Self {
        Self {
            hash: XxHash3_64::oneshot(name),
            other: XxHash3_64::oneshot_with_seed(1, name) as u32,
        }
    }
}

/// Collects the names of a file.
#[derive(Debug)]
pub(super) struct NameWriter {
    /// From the top: the two hashes, and the group.
    recent: Vec<u128>,
    pub(super) backlog: Arc<Backlog>,
    spill_limit: usize,
}

/// The entries of one shard. Its first and its last page also take those of its neighbours.
struct Part {
    first: Vec<u64>,
    /// The pages between the two, if they differ.
    inner: Option<PageWriter>,
    last: Vec<u64>,
    repeats: u64,
}

impl NameWriter {
    pub(super) fn new(spill_limit: usize) -> Self {
        let backlog = Arc::new(Backlog::new(Shards::new(spill_limit)));
        Self { recent: Vec::new(), backlog, spill_limit }
    }

    #[inline]
    pub(super) fn push(&mut self, name: NameHash, group: u32) -> Result<()> {
        let rest = u64::from(name.other) << 32 | u64::from(group);
        self.recent.push(u128::from(name.hash) << 64 | u128::from(rest));
        if self.recent.len() < BATCH_LEN {
            return Ok(());
        }
        self.backlog.add(mem::replace(&mut self.recent, Vec::with_capacity(BATCH_LEN)))
    }

    /// The pages of the table, and how many names repeat an earlier one.
    pub(super) fn finish(self, table: NameTable, threads: usize) -> Result<(PageWriter, u64)> {
        self.backlog.add(self.recent)?;
        let items = &*self.backlog.finish()?;
        let mut pages = PageWriter::new(Table::Names, self.spill_limit);
        let (mut shards, mut entries, mut repeats) = (0..SHARDS, Vec::new(), 0);
        threads::pipeline(
            threads,
            || (0, None),
            |job| Ok(shards.next().map(|shard| job.0 = shard).is_some()),
            |job| Part::new(items, job.0, table, self.spill_limit).map(|part| job.1 = Some(part)),
            |job| {
                let part = job.1.take().expect("the job has been worked");
                repeats += part.repeats;
                memory::extend(&mut entries, &part.first)?;
                let Some(inner) = part.inner else { return Ok(()) };
                write_page(table, &mut entries, &mut pages)?;
                entries = part.last;
                pages.append(&inner)
            },
        )?;
        write_page(table, &mut entries, &mut pages)?;
        Ok((pages, repeats))
    }
}

impl Part {
    fn new(items: &Shards, shard: usize, table: NameTable, spill_limit: usize) -> Result<Self> {
        let mut sorter = Sorter::new(spill_limit);
        items.replay(shard, |item| sorter.push(item))?;

        let place = |item: u128| table.place((item >> 64) as u64);
        let end = if shard + 1 < SHARDS { Shards::start(shard + 1) } else { u128::MAX };
        let (first_page, last_page) = (place(Shards::start(shard)).0, place(end).0);
        let limit = spill_limit.min(PART_LIMIT);
        let mut inner = PageWriter::starting_at(first_page + 1, Table::Names, limit);
        let (mut first, mut entries) = (Vec::new(), Vec::new());
        let (mut last_name, mut copies, mut repeats) = (None, 0u64, 0);
        sorter.drain(|item| {
            let name = Some(item >> 32);
            copies = if name == last_name { copies + 1 } else { 0 };
            (last_name, repeats) = (name, repeats + copies.min(1));
            // The second copy lets a reader warn. More would only lengthen its search.
            if copies < 2 {
                let (page, key) = place(item);
                while inner.number() < page {
                    write_page(table, &mut entries, &mut inner)?;
                }
                let entries = if page == first_page { &mut first } else { &mut entries };
                entries.push(key | u64::from(item as u32));
            }
            Ok(())
        })?;
        while inner.number() < last_page {
            write_page(table, &mut entries, &mut inner)?;
        }
        Ok(Self { first, inner: (first_page < last_page).then_some(inner), last: entries, repeats })
    }
}

fn write_page(table: NameTable, entries: &mut Vec<u64>, pages: &mut PageWriter) -> Result<()> {
    entries.sort();
    entries.dedup();
    let mut least = 0;
    let gaps = entries.drain(..).map(|entry| entry - mem::replace(&mut least, entry + 1));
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
