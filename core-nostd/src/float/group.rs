//! Finds the records of each tile in a group (`spec/fsz.md`, sections 3 and 4).

use super::header::{Header, HeaderExt, Version};
use super::sequence::Sequence;
use super::tile::{BLOCKS, ENTRY_LEN, Entry, Holes, MAX_GROUP_TILES, SLOT_TILES, TILE};
use super::{Element, Rule, holes};
use crate::Isa;
use crate::checksum::Checksum;

const MAX_SLOTS: usize = MAX_GROUP_TILES / SLOT_TILES;

/// The checksum that the index holds for a group.
pub fn group_checksum(isa: Isa, group: u64, entries: &[u8], records: &[u8]) -> u64 {
    let mut sum = Checksum::new(isa, group);
    sum.update(entries);
    sum.update(records);
    sum.finish()
}

/// Walks forward through the tiles of one group.
pub(super) struct GroupReader<'a> {
    entries: &'a [[u8; ENTRY_LEN]],
    version: Version,
    /// The bytes of an element.
    size: usize,
    stored_bound: f64,
    /// The slots of a group, less 1.
    slot_mask: usize,
    /// The first tile not yet passed.
    next: usize,
    /// Version 1: where the next record starts, by slot and block. Version 2 uses `[0][0]` alone.
    cursors: [[u32; BLOCKS]; MAX_SLOTS],
    /// The bytes of all the records.
    pub len: usize,
}

impl<'a> GroupReader<'a> {
    /// Measures the records that a group's part of the table describes.
    pub(super) fn new(header: &Header, table: &'a [u8]) -> Result<Self, Rule> {
        let mut group = Self {
            entries: table.as_chunks().0,
            version: header.version,
            size: header.element.size(),
            stored_bound: header.stored_bound,
            slot_mask: header.tiles_per_group() / SLOT_TILES - 1,
            next: 0,
            cursors: [[0; BLOCKS]; MAX_SLOTS],
            len: 0,
        };
        // A walk from zero leaves each cursor at the length of its run of records.
        for _ in group.entries {
            group.advance()?;
        }
        for cursor in group.cursors.as_flattened_mut() {
            group.len += core::mem::replace(cursor, group.len as u32) as usize;
        }
        Ok(Self { next: 0, ..group })
    }

    /// Passes the next tile. Returns its entry and where each of its blocks starts.
    #[inline(always)]
    fn advance(&mut self) -> Result<(Entry, [u32; BLOCKS]), Rule> {
        let bytes = self.entries[self.next];
        let cursors = &mut self.cursors[self.next & self.slot_mask];
        self.next += 1;
        match self.version {
            Version::One => {
                let entry = Entry::from_v1(bytes);
                let mut starts = *cursors;
                let offset_len = entry.offset_len(self.size) as u32;
                for (b, planes) in entry.planes().into_iter().enumerate() {
                    starts[b] += if b == 0 { offset_len } else { 0 };
                    cursors[b] = starts[b] + 4 * u32::from(planes);
                }
                Ok((entry, starts))
            }
            Version::Two => {
                let entry = Entry::from_v2(bytes, self.size)?;
                let mut starts = [0; BLOCKS];
                let front = entry.holes.stored_len(self.size) + entry.offset_len(self.size);
                let mut at = cursors[0] + front as u32;
                for (start, planes) in starts.iter_mut().zip(entry.planes()) {
                    *start = at;
                    at += 4 * u32::from(planes);
                }
                cursors[0] = at;
                Ok((entry, starts))
            }
        }
    }

    /// Decodes a tile that has not been passed. `records` holds at least the group's.
    #[inline]
    pub(super) fn decode<F: Element>(
        &mut self,
        isa: Isa,
        tile: usize,
        records: &[u8],
        out: &mut [F; TILE],
    ) -> Result<(), Rule> {
        while self.next < tile {
            self.advance()?;
        }
        let (entry @ Entry { centred, fine, holes, .. }, starts) = self.advance()?;
        let mu_at = starts[0] as usize - usize::from(centred) * self.size;
        let mu = if centred { F::read_le(records, mu_at) } else { F::ZERO };
        let eb = F::from_f64(self.stored_bound);
        let step = if fine { eb } else { eb + eb };
        decode_sequence(isa, &Sequence { records, starts, entry, step, mu }, out);
        if holes != Holes::None {
            holes::fill(isa, holes, &records[mu_at - holes.stored_len(self.size)..], out)?;
        }
        Ok(())
    }
}

#[inline(always)]
#[cfg_attr(not(feature = "simd"), allow(unused_variables))]
fn decode_sequence<F: Element>(isa: Isa, sequence: &Sequence<'_, F>, out: &mut [F; TILE]) {
    #[cfg(feature = "simd")]
    if let Some(Some(())) = crate::simd::try_run(isa, super::simd::decode::Decode { sequence, out })
    {
        return;
    }
    sequence.decode(out);
}
