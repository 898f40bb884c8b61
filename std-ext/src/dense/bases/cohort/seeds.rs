//! Finds the places in the pool that start with the same bases, on either strand.
//!
//! A *seed* is 24 bases in which two chosen pairs are complementary. About one place in 16 starts one.
//! The other strand has its seeds in the same places, and 32 places are tested at once.

use std::ops::Range;

use apexz_core::low_level::dense::bases::{Packed, WORD_BASES, reverse_complement};

use crate::{Result, interrupt, memory, threads};

pub(in crate::dense::bases) const SEED_LEN: usize = 24;
/// The first base of each pair. The second is as far from the other end.
const PAIRS: [usize; 2] = [3, 8];

/// A slot holds a place plus one in its lower bits, and bits of the hash in these.
const TAG_BITS: u32 = 22;
const PLACE_BITS: u32 = 64 - TAG_BITS;
/// So the table takes 0.8 to 1.2 bytes for each base of the pool.
const BASES_PER_BUCKET: usize = 40;
/// The most places of one seed that are kept.
const MAX_REPEATS: usize = 3;
/// Seeds are added for so many bases at a time.
const BATCH_LEN: usize = 1 << 13;
/// A thread helps with that for each so many new bases. Beyond a few, the search is all that is left.
const THREAD_LEN: usize = 1 << 20;
const MAX_THREADS: usize = 8;

/// The hash of a seed, which is the same for both strands.
#[derive(Clone, Copy)]
pub(in crate::dense::bases) struct Seed(u64);

impl Seed {
    #[inline(always)]
    fn new(word: u64) -> Self {
        let spare = 2 * (WORD_BASES - SEED_LEN);
        let least = (word << spare >> spare).min(reverse_complement(word) >> spare);
        let hash = least.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        Self((hash ^ hash >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9))
    }

    #[inline(always)]
    fn bucket(self, buckets: usize) -> usize {
        ((u128::from(self.0) * buckets as u128) >> 64) as usize
    }

    #[inline(always)]
    fn tag(self) -> u64 {
        self.0 >> 8 << PLACE_BITS
    }

    #[inline(always)]
    fn is_in(self, slot: u64) -> bool {
        slot != 0 && (slot ^ self.tag()) >> PLACE_BITS == 0
    }
}

/// The seeds of `bases` that start in `range`, and their places.
#[inline]
pub(in crate::dense::bases) fn seeds_in(
    bases: Packed<'_>,
    range: Range<usize>,
) -> impl Iterator<Item = (usize, Seed)> {
    let end = range.end.min((bases.len() + 1).saturating_sub(SEED_LEN));
    let (mut next, mut bits) = (range.start, 0u64);
    std::iter::from_fn(move || {
        while bits == 0 {
            if next >= end {
                return None;
            }
            let pair = |at: usize| bases.word(next + at) ^ bases.word(next + SEED_LEN - 1 - at);
            let both = pair(PAIRS[0]) & pair(PAIRS[1]);
            bits = both
                & both >> 1
                & 0x5555_5555_5555_5555 >> (2 * WORD_BASES.saturating_sub(end - next));
            next += WORD_BASES;
        }
        let at = next - WORD_BASES + bits.trailing_zeros() as usize / 2;
        bits &= bits - 1;
        Some((at, Seed::new(bases.word(at))))
    })
}

/// A hash table of the pool's seeds. It depends on the pool alone, not on the steps by which that grew.
#[derive(Default)]
pub(in crate::dense::bases) struct Seeds {
    /// A seed that finds its bucket full is left out.
    buckets: Vec<[u64; 4]>,
    /// The seeds that start before this place are in it.
    end: usize,
}

impl Seeds {
    /// Adds what is new in `pool`.
    pub(super) fn update(&mut self, pool: Packed<'_>, threads: usize) -> Result<()> {
        let needed = pool.len().div_ceil(BASES_PER_BUCKET).max(4).next_power_of_two();
        let smaller = needed / 4 * 3;
        let len = if smaller * BASES_PER_BUCKET >= pool.len() { smaller } else { needed };
        if len != self.buckets.len() {
            // The old table goes first, so that the two are never held together.
            *self = Self::default();
            self.buckets = memory::zeroed(len as u64)?;
        }
        let new = self.end..(pool.len() + 1).saturating_sub(SEED_LEN);
        // Each thread goes through all the new seeds, and keeps those of its own part of the table.
        let threads = threads::count(threads, (new.len() / THREAD_LEN).min(MAX_THREADS) as u64);
        let part_len = len.div_ceil(threads);
        let parts = self.buckets.chunks_mut(part_len).zip((0..).step_by(part_len));
        threads::for_each(threads, parts, Vec::new, |batch, (part, first)| {
            new.clone().step_by(BATCH_LEN).try_for_each(|start| {
                batch.clear();
                batch.extend(seeds_in(pool, start..start + BATCH_LEN));
                insert(batch, part, |seed| seed.bucket(len).wrapping_sub(first));
                interrupt::check()
            })
        })?;
        self.end = new.end;
        Ok(())
    }

    /// Places that very likely start with `seed`, or end with its other strand 24 bases on.
    #[inline]
    pub(in crate::dense::bases) fn places(
        &self,
        seed: Seed,
    ) -> impl Iterator<Item = usize> + use<> {
        let slots = self.buckets[seed.bucket(self.buckets.len())].into_iter();
        slots
            .filter(move |&slot| seed.is_in(slot))
            .map(|slot| (slot << TAG_BITS >> TAG_BITS) as usize - 1)
    }
}

/// Puts each of `seeds` into the bucket with its `number`, if that is among `buckets`.
fn insert(seeds: &mut [(usize, Seed)], buckets: &mut [[u64; 4]], number: impl Fn(Seed) -> usize) {
    let mut kept = 0;
    for i in 0..seeds.len() {
        seeds[kept] = seeds[i];
        kept += usize::from(number(seeds[i].1) < buckets.len());
    }
    // This loop has no branch that waits for memory, so its misses overlap.
    let touched = seeds[..kept].iter().fold(0, |all, seed| all ^ buckets[number(seed.1)][0]);
    std::hint::black_box(touched);
    for &(place, seed) in &seeds[..kept] {
        let bucket = &mut buckets[number(seed)];
        let repeats = bucket.iter().filter(|&&slot| seed.is_in(slot)).count();
        let free = bucket.iter().filter(|&&slot| slot != 0).count();
        if let Some(slot) = bucket.get_mut(free).filter(|_| repeats < MAX_REPEATS) {
            *slot = seed.tag() | (place as u64 + 1);
        }
    }
}
