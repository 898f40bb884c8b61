//! What the rANS kernels share with the plain code.

use crate::dense::field::token::{MAX_TABLES, TABLE_SLOTS, Table};
use crate::entropy::rans::LANES;

/// For each slot of each table: the frequency in bits 20-31, the slot's place among its token's in
/// bits 8-18, and the token in bits 0-7.
pub(super) type Slots = [u32; (MAX_TABLES + 1) * TABLE_SLOTS];
pub(crate) const SLOTS_LEN: usize = size_of::<Slots>();

/// The tables of some tokens, and the place for those.
pub(super) type Round<'a> = (&'a [u8; LANES], &'a mut [i8; LANES]);

/// Fills `out`, which has [`SLOTS_LEN`] aligned bytes, for table 0 and these.
pub(crate) fn build(tables: &[Table], out: &mut [u8]) {
    let all = bytemuck::cast_slice_mut::<_, u32>(&mut out[..SLOTS_LEN]).chunks_mut(TABLE_SLOTS);
    for (table, slots) in [&Table::CERTAIN].into_iter().chain(tables).zip(all) {
        for (token, first, count) in table.symbols() {
            let entry = count << 20 | u32::from(token as u8);
            for (place, slot) in slots[first as usize..][..count as usize].iter_mut().enumerate() {
                *slot = entry | (place as u32) << 8;
            }
        }
    }
}

#[inline(always)]
pub(super) fn look_up(slots: &Slots, table: u8, state: u32) -> u32 {
    slots[usize::from(table).min(MAX_TABLES) * TABLE_SLOTS + state as usize % TABLE_SLOTS]
}

/// The tables of a model.
pub(crate) struct Tables<'a> {
    pub(super) slots: &'a Slots,
    #[cfg(all(feature = "simd", target_arch = "x86_64"))]
    pub(super) search: super::search::Search,
}

impl<'a> Tables<'a> {
    /// From `tables`, and what [`build`] has made of them.
    #[allow(unused_variables, reason = "this target may search no tables")]
    pub(crate) fn new(tables: &[Table], built: &'a [u8]) -> Self {
        Self {
            slots: bytemuck::cast_slice(&built[..SLOTS_LEN]).try_into().expect("the length"),
            #[cfg(all(feature = "simd", target_arch = "x86_64"))]
            search: super::search::Search::new(tables),
        }
    }
}

/// The words of a tile, followed by zeros without end, so that a round need not check for it.
pub(super) struct Words<'a> {
    words: &'a [[u8; 2]],
    /// The last [`LANES`] words, and then as many zeros.
    tail: [[u8; 2]; 2 * LANES],
    pub(super) used: usize,
}

impl<'a> Words<'a> {
    pub(super) fn new(words: &'a [[u8; 2]]) -> Self {
        let (mut tail, count) = ([[0; 2]; 2 * LANES], words.len().min(LANES));
        tail[LANES - count..LANES].copy_from_slice(&words[words.len() - count..]);
        Self { words, tail, used: 0 }
    }

    /// As many of the next words as a round can take.
    #[inline(always)]
    pub(super) fn next(&self) -> &[[u8; 2]; LANES] {
        let left = self.words.get(self.used..).unwrap_or_default();
        left.first_chunk().unwrap_or_else(|| self.last(left.len()))
    }

    /// Out of line, so that a round need not wait for a choice between the two.
    #[cold]
    #[inline(never)]
    fn last(&self, count: usize) -> &[[u8; 2]; LANES] {
        self.tail[LANES - count..].first_chunk().expect("the zeros")
    }

    pub(super) fn is_used_up(&self) -> bool {
        self.used == self.words.len()
    }
}

/// The loop of the units that have four lanes and no gather.
///
/// `step(states, slots, words, used)` returns the next states, and adds the words that it took.
#[cfg(all(feature = "simd", any(target_arch = "aarch64", target_arch = "wasm32")))]
#[allow(dead_code, reason = "the unit may be missing from this target")]
#[inline(always)]
pub(super) fn for_each_four<'a>(
    slots: &Slots,
    states: &mut [u32],
    words: &mut Words<'_>,
    rounds: impl Iterator<Item = Round<'a>>,
    step: impl Fn([u32; 4], [u32; 4], &[[u8; 2]], &mut usize) -> [u32; 4],
) {
    let states = states.as_chunks_mut::<4>().0;
    for (tables, tokens) in rounds {
        let (next, mut used) = (words.next(), 0);
        for (i, tokens) in tokens.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let x = &mut states[i & (states.len() - 1)];
            let found = core::array::from_fn(|lane| look_up(slots, tables[4 * i + lane], x[lane]));
            *tokens = found.map(|slot| slot as i8);
            *x = step(*x, found, next, &mut used);
        }
        words.used += used;
    }
}
