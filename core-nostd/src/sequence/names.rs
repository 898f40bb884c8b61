//! The name table: from the hash of a name to the groups that may hold it.
//!
//! It stores no names, only enough of each hash to make a wrong group unlikely. That is how a read
//! costs under four bytes.

use crate::trailer::Rule;

/// A page has `2^SLOT_BITS` slots, and a writer gives it about as many names.
pub const SLOT_BITS: u32 = 8;
/// With these limits, the low bits of a Rice code and a byte's offset fit one word.
const MAX_GROUP_BITS: u32 = 32;
const MAX_CHECK_BITS: u64 = 16;

/// The checked dimensions of a name table.
#[derive(Clone, Copy, Debug)]
pub struct NameTable {
    pages: u64,
    /// Each one halves the chance that a lookup tries a wrong group.
    check_bits: u32,
    group_bits: u32,
}

impl NameTable {
    /// Checks dimensions.
    pub fn new(pages: u64, check_bits: u64, groups: u64) -> Result<Self, Rule> {
        Rule::Q1.require(pages > 0 && (1..=1 << MAX_GROUP_BITS).contains(&groups))?;
        Rule::Q1.require(check_bits <= MAX_CHECK_BITS)?;
        let group_bits = groups.next_power_of_two().ilog2();
        Ok(Self { pages, check_bits: check_bits as u32, group_bits })
    }

    /// The low bits of each Rice code.
    pub fn low_bits(self) -> u32 {
        self.check_bits + self.group_bits
    }

    /// The page for a name's XXH3 `hash`, and its entry there if it were in group 0.
    #[inline]
    pub fn place(self, hash: u64) -> (u64, u64) {
        let scaled = u128::from(hash) * u128::from(self.pages);
        let key = scaled as u64 >> (64 - SLOT_BITS - self.check_bits);
        ((scaled >> 64) as u64, key << self.group_bits)
    }

    /// The entries of `page`, which rise. One that is too large comes out as `u64::MAX`.
    #[inline]
    pub fn entries(self, page: &[u8]) -> impl Iterator<Item = u64> + Clone {
        rice_codes(page, self.low_bits()).scan(0u64, |least, gap| {
            let entry = least.saturating_add(gap);
            *least = entry.saturating_add(1);
            Some(entry)
        })
    }

    /// The entries that share a key.
    pub fn key_len(self) -> u64 {
        1 << self.group_bits
    }

    /// The groups that `page` lists from the entry `first` on, under its key, in rising order.
    pub(super) fn groups(self, page: &[u8], first: u64) -> Result<impl Iterator<Item = u64>, Rule> {
        let mut entries = self.entries(page);
        let entries = entries.find(|&entry| entry >= first).into_iter().chain(entries);
        let end = first + self.key_len();
        Rule::Q7.require(entries.clone().find(|&entry| entry >= end) != Some(u64::MAX))?;
        Ok(entries.take_while(move |&entry| entry < end).map(move |entry| entry - first))
    }
}

/// The Rice codes in `page`. One that is too large for a word comes out as `u64::MAX`.
#[inline]
pub fn rice_codes(page: &[u8], low_bits: u32) -> impl Iterator<Item = u64> + Clone {
    /// The bits that a word is sure to hold, wherever in its first byte they start.
    const WINDOW_BITS: usize = 56;
    let window = move |bit: usize| {
        let rest = page.get(bit / 8..).filter(|rest| !rest.is_empty())?;
        let word = rest.first_chunk().map_or_else(
            || rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
            |&word| u64::from_le_bytes(word),
        );
        Some(word >> (bit % 8))
    };
    let mut bit = 0;
    core::iter::from_fn(move || {
        let (start, mut word) = (bit, window(bit)?);
        while word == 0 {
            bit += WINDOW_BITS;
            word = window(bit)?;
        }
        let zeros = word.trailing_zeros();
        bit += zeros as usize;
        let is_whole = ((zeros + low_bits) as usize) < WINDOW_BITS;
        let low = if is_whole { word >> zeros } else { window(bit)? } >> 1 & ((1 << low_bits) - 1);
        let high = ((bit - start) as u64).saturating_mul(1 << low_bits);
        bit += 1 + low_bits as usize;
        Some(high | low)
    })
}
