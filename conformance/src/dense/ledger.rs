//! Section 5 of `spec/apz.md`: the indexes and directories that follow from the records so far.

use std::ops::Range;

use super::fields::Fields;
use super::record::{FOOTER_MAGIC, size_code};
use crate::bytes::{ints, leb};

/// What an archive has held so far. All places are offsets.
#[derive(Default)]
pub(super) struct Ledger {
    /// The shared records, spare copies left out.
    pub(super) shared: Vec<Range<usize>>,
    pub(super) members: Vec<Entry>,
    pub(super) directories: usize,
}

#[derive(Default)]
pub(super) struct Entry {
    pub(super) start: usize,
    pub(super) size: usize,
    pub(super) block_size: usize,
    label: Vec<u8>,
    kinds: usize,
    /// The place of each block, and the first two bytes of its checksum.
    pub(super) blocks: Vec<(Range<usize>, [u8; 2])>,
    pub(super) index: usize,
    pub(super) sequences: Range<usize>,
}

impl Ledger {
    /// The bytes of the original so far.
    pub(super) fn size(&self) -> usize {
        self.members.iter().map(|member| member.size).sum()
    }

    pub(super) fn start_member(&mut self, block_size: usize, label: &[u8]) {
        let (start, label) = (self.size(), label.to_vec());
        self.members.push(Entry { start, block_size, label, ..Entry::default() });
    }

    /// The latest member.
    pub(super) fn member(&mut self) -> &mut Entry {
        self.members.last_mut().expect("a member has started")
    }

    /// The payload of a directory whose record lies at `place`.
    pub(super) fn directory(&self, place: Range<usize>) -> Fields {
        let mut fields = Fields::of("count", leb(self.shared.len(), 1));
        for shared in &self.shared {
            fields.push("shared offset", ints(6, [shared.start]));
            fields.push("shared length", ints(4, [shared.len()]));
        }
        for member in &self.members {
            fields.push("size", leb(member.size, 1));
            fields.push("block size", leb(size_code(member.block_size), 1));
            fields.push("kinds", leb(member.kinds, 1));
            fields.push("width", leb(member.width(), 1));
            fields.push("index", leb(member.index, 1));
            fields.push("sequences length", leb(member.sequences.len(), 1));
            if !member.sequences.is_empty() {
                fields.push("sequences", leb(member.sequences.start, 1));
            }
            fields.push("label length", leb(member.label.len(), 1));
            fields.push("label", &member.label[..]);
        }
        fields.push("archive length", ints(6, [place.end]));
        fields.push("record length", ints(4, [place.len()]));
        fields.push("magic", FOOTER_MAGIC);
        fields
    }
}

impl Entry {
    /// Adds the block record at `place` in `archive`.
    pub(super) fn add_block(&mut self, archive: &[u8], place: Range<usize>, span: usize) {
        self.size += span;
        self.kinds |= 1 << (archive[place.start] % 32);
        self.blocks.push((place.clone(), [archive[place.end - 4], archive[place.end - 3]]));
    }

    fn distance(&self, block: usize) -> usize {
        let place = &self.blocks[block].0;
        self.blocks.get(block + 1).map_or(place.end, |next| next.0.start) - place.start
    }

    pub(super) fn width(&self) -> usize {
        let longest = (0..self.blocks.len()).map(|block| self.distance(block)).max();
        longest.map_or(0, |longest| longest.ilog2() as usize / 8 + 1)
    }

    /// The payload of its index.
    pub(super) fn pages(&self) -> Fields {
        let (mut fields, width) = (Fields::default(), self.width());
        for (block, (place, check)) in self.blocks.iter().enumerate() {
            if block % 64 == 0 {
                fields.push("offset", ints(6, [place.start]));
            }
            fields.push("check", *check);
            fields.push("distance", ints(width, [self.distance(block)]));
        }
        fields
    }
}
