//! The host's picture of a file: its members, and where their blocks are stored.

use std::ops::Range;

use apexz::ReadAt;
use apexz::low_level::dense::Part;
use apexz::low_level::memory;
use apexz_core::dense::Rule;
use apexz_core::low_level::dense::{self as format, MAX_PAGE_LEN, PAGE_BLOCKS, entries, index_len};

use super::abi::{Member, Place};
use crate::call::decoder::most_spanned;
use crate::{Error, Result};

/// The pages of an index that are fetched together.
const PAGES_AT_ONCE: u64 = 1024;
/// The blocks whose places are summed up together.
const GROUP_BLOCKS: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Tables {
    pub(super) members: Vec<Member>,
    pub(super) places: Vec<Place>,
    /// The part of the file that holds each whole group of blocks. Every call asks for that of all
    /// its blocks, and going through a cohort's would take longer than the kernels do.
    groups: Vec<Range<u64>>,
    /// A member of each archive.
    pub(super) archives: Vec<format::Member>,
    pub(super) size: u64,
    /// The largest block of any member.
    pub(super) block_size: u32,
    /// The smallest block size of the members that have several blocks, and the smallest member.
    least: (u32, u64),
}

impl Tables {
    /// Reads the index of each part of a file of `file_size` bytes.
    pub(super) fn read(input: &dyn ReadAt, parts: &[Part], file_size: u64) -> Result<Self> {
        // Members that all claim one index could make a small file ask for any amount of memory.
        let (mut blocks, mut indexes) = (0u64, 0u64);
        for Part { stored, .. } in parts {
            blocks += stored.blocks();
            indexes += index_len(stored.blocks(), stored.width());
            Rule::C9.require(indexes <= file_size)?;
        }
        narrow(blocks + 1)?;
        let mut tables = Self {
            places: memory::zeroed(blocks)?,
            least: (u32::MAX, u64::MAX),
            ..Self::default()
        };
        let mut buf = memory::zeroed(indexes.min(PAGES_AT_ONCE * MAX_PAGE_LEN as u64))?;
        let mut first_block = 0;
        for part in parts {
            let places = &mut tables.places[first_block..][..part.stored.blocks() as usize];
            read_index(input, &part.stored, &mut buf, places)?;
            tables.add(part, first_block as u32)?;
            first_block += part.stored.blocks() as usize;
        }
        tables.groups = groups_of(&tables.places);
        Ok(tables)
    }

    fn add(&mut self, &Part { origin, stored }: &Part, first_block: u32) -> Result<()> {
        let (size, last) = (stored.size(), self.members.last());
        let mut first_shared = last.map_or(0, |last| last.first_shared);
        if self.archives.last().is_none_or(|last| last.base() != stored.base()) {
            first_shared += last.map_or(0, |last| last.shared_count);
            self.archives.push(stored);
        }
        let block_size = size.min(stored.block_size().into()) as u32;
        self.members.push(Member {
            origin,
            size,
            seed: stored.start().wrapping_sub(stored.base()),
            first_block,
            block_size,
            kinds: stored.kinds(),
            first_shared,
            shared_count: narrow(u64::from(first_shared) + stored.shared_count())? - first_shared,
            unused: 0,
        });
        (self.size, self.block_size) = (origin + size, self.block_size.max(block_size));
        let cut_every = if stored.blocks() > 1 { block_size } else { u32::MAX };
        self.least = (self.least.0.min(cut_every), self.least.1.min(size));
        Ok(())
    }

    pub(super) fn blocks_of(&self, bytes: &Range<u64>) -> Range<u32> {
        let block_at = |offset| {
            let member = &self.members[self.members.partition_point(|it| it.origin <= offset) - 1];
            member.first_block + ((offset - member.origin) / u64::from(member.block_size)) as u32
        };
        if bytes.is_empty() { 0..0 } else { block_at(bytes.start)..block_at(bytes.end - 1) + 1 }
    }

    pub(super) fn bytes_of(&self, block: u32) -> Option<Range<u64>> {
        self.places.get(block as usize)?;
        let member = &self.members[self.members.partition_point(|it| it.first_block <= block) - 1];
        let start = u64::from(block - member.first_block) * u64::from(member.block_size);
        let end = member.size.min(start + u64::from(member.block_size));
        Some(member.origin + start..member.origin + end)
    }

    /// The part of the file that holds these blocks. A damaged index may list them in any order.
    pub(super) fn stored(&self, blocks: &Range<u32>) -> Range<u64> {
        let (start, end) = (blocks.start as usize, blocks.end as usize);
        let from = start.next_multiple_of(GROUP_BLOCKS).min(end);
        let to = (end - end % GROUP_BLOCKS).max(from);
        let groups = &self.groups[from / GROUP_BLOCKS..to / GROUP_BLOCKS];
        let edges = self.places[start..from].iter().chain(&self.places[to..end]);
        hull(edges.map(range_of).chain(groups.iter().cloned()))
    }

    /// The most blocks that `count` ranges of `len` bytes touch.
    pub(super) fn most_touched(&self, count: u64, len: u64) -> u32 {
        let (block_size, member_size) = self.least;
        // Each start of a member inside a range can add a block.
        let starts = len.div_ceil(member_size).min(self.members.len().saturating_sub(1) as u64);
        let each = most_spanned(len, block_size).saturating_add(starts);
        each.saturating_mul(count).min(self.places.len() as u64) as u32
    }
}

fn range_of(place: &Place) -> Range<u64> {
    place.at..place.at + u64::from(place.room)
}

fn groups_of(places: &[Place]) -> Vec<Range<u64>> {
    places.chunks_exact(GROUP_BLOCKS).map(|group| hull(group.iter().map(range_of))).collect()
}

/// The least range that holds all of `ranges` that are not empty.
fn hull(ranges: impl Iterator<Item = Range<u64>>) -> Range<u64> {
    let ranges = ranges.filter(|range| !range.is_empty());
    ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
}

/// Fills `places` with what the index of `member` says. `buf` holds the pages fetched together.
fn read_index(
    input: &dyn ReadAt,
    member: &format::Member,
    buf: &mut [u8],
    places: &mut [Place],
) -> Result<()> {
    let page_len = index_len(PAGE_BLOCKS, member.width()) as usize;
    let batches = places.chunks_mut((PAGES_AT_ONCE * PAGE_BLOCKS) as usize);
    for (places, first) in batches.zip((0..).step_by(PAGES_AT_ONCE as usize)) {
        let (start, end) = (member.page(first).start, member.page(first + PAGES_AT_ONCE - 1).end);
        let pages = &mut buf[..(end - start) as usize];
        input.read_exact_at(pages, start).map_err(apexz::Error::Read)?;
        let listed = pages.chunks(page_len).flat_map(|page| entries(page, member.width()));
        for ((to, entry), number) in places.iter_mut().zip(listed).zip(first * PAGE_BLOCKS..) {
            let Range { start, end } = member.block_place(number, &entry).unwrap_or_default();
            *to = Place { at: start, room: (end - start) as u32, tag: entry.tag.into() };
        }
    }
    Ok(())
}

/// Kernels count blocks and shared records in 32 bits.
pub(super) fn narrow(count: u64) -> Result<u32> {
    count.try_into().map_err(|_| Error::invalid("the archive has too many blocks for a GPU"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_give_what_their_blocks_do() {
        let place = |i: u32| Place { at: u64::from(i * 7919 % 1009), room: i % 5, tag: 0 };
        let places = Vec::from_iter((0..1000).map(place));
        let tables = Tables { groups: groups_of(&places), places, ..Tables::default() };
        let ends = [0, 1, 5, 255, 256, 257, 511, 512, 767, 768, 769, 1000];
        for (i, start) in ends.into_iter().enumerate() {
            for &end in &ends[i..] {
                let plain = hull((start..end).map(|block| range_of(&place(block))));
                assert_eq!(tables.stored(&(start..end)), plain, "{start}..{end}");
            }
        }
    }
}
