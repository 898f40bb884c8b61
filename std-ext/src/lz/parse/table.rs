//! A hash table of the latest position of each string of one length.

use apexz_core::low_level::bytes::u64_at;

use crate::lz::simd::WIDTH;

/// Odd numbers with no pattern in their bits.
const FACTORS: [u64; 4] =
    [0x9E37_79B1_85EB_CA87, 0xC2B2_AE3D_27D4_EB4F, 0x1656_67B1_9E37_79F9, 0x85EB_CA77_C2B2_AE63];

/// The sizes of a table: of the strings that it hashes, and of its slots.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TableSize {
    /// The length of the strings, 4 to [`MAX_LEN`](Self::MAX_LEN).
    pub(crate) len: u32,
    /// The table has at most 2 to this power slots.
    pub(crate) bits: u32,
}

impl TableSize {
    pub(crate) const MAX_LEN: u32 = WIDTH as u32;

    /// The size of the table for a block of `len` bytes.
    pub(super) fn slots(self, len: usize) -> usize {
        1 << self.bits.min(position_bits(len))
    }
}

fn position_bits(len: usize) -> u32 {
    len.next_power_of_two().ilog2().max(8)
}

/// A slot holds a position, and above it as many more bits of the hash as fit. So most false
/// candidates are told without the cache miss of reading them.
pub(super) struct Table<'a> {
    slots: &'a mut [u32],
    /// One for each word. Zeros at the bottom push the bytes past the string out of the top.
    factors: [u64; 4],
    shift: u32,
    tag_mask: u32,
}

impl<'a> Table<'a> {
    /// A table for a block of `len` bytes, in [`TableSize::slots`] zeros.
    pub(super) fn new(size: TableSize, len: usize, slots: &'a mut [u32]) -> Self {
        let bytes = |word: usize| size.len.saturating_sub(8 * word as u32).min(8);
        let factors = std::array::from_fn(|word| FACTORS[word].unbounded_shl(64 - 8 * bytes(word)));
        let tag_mask = u32::MAX << position_bits(len);
        Self { shift: 64 - slots.len().ilog2(), slots, factors, tag_mask }
    }

    /// The same table. A loop that owns it keeps its fields in registers.
    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> Table<'_> {
        Table { slots: self.slots, ..*self }
    }

    /// Whether the strings fit in one word. Knowing that, the compiler drops the others.
    #[inline(always)]
    pub(super) fn is_narrow(&self) -> bool {
        self.factors[1] == 0
    }

    /// The slot of the string at the start of `window`, and its entry for position `at`.
    #[inline(always)]
    fn locate(&mut self, window: &[u8; WIDTH], at: usize) -> (&mut u32, u32) {
        let word = |i: usize| u64_at(window, 8 * i).wrapping_mul(self.factors[i]);
        let mut hash = word(0);
        if !self.is_narrow() {
            hash = hash.wrapping_add(word(1));
            if self.factors[2] != 0 {
                hash = hash.wrapping_add(word(2)).wrapping_add(word(3));
            }
        }
        (
            &mut self.slots[(hash >> self.shift) as usize],
            (hash >> 12) as u32 & self.tag_mask | at as u32,
        )
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, window: &[u8; WIDTH], at: usize) {
        let (slot, entry) = self.locate(window, at);
        *slot = entry;
    }

    /// The distance back to where the string at `at` probably was last; above `at` if nowhere.
    #[inline(always)]
    pub(super) fn find(&mut self, window: &[u8; WIDTH], at: usize) -> u32 {
        let (slot, entry) = self.locate(window, at);
        entry.wrapping_sub(*slot)
    }

    /// [`find`](Self::find), then [`insert`](Self::insert).
    #[inline(always)]
    pub(super) fn exchange(&mut self, window: &[u8; WIDTH], at: usize) -> u32 {
        let (slot, entry) = self.locate(window, at);
        entry.wrapping_sub(std::mem::replace(slot, entry))
    }
}
