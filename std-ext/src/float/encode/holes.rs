//! Codes a tile of version 2, which stores exactly what it cannot bound (`spec/fsz.md`, 6.4).

use apexz_core::float::simd::{Floats, Lanes, compact};
use apexz_core::float::{BLOCK, BLOCKS, Element, Entry, Holes, TILE};

use super::Records;
use super::residuals::Coded;
use super::strict::{Quantiser, integer_limit};
use crate::float::plan::Attempt;

/// A bit for each position of a tile.
type Mask = [u32; BLOCKS];

pub(super) struct Coder<F> {
    /// The full step, then the fine one.
    quantisers: [Quantiser<F>; 2],
    fill: F,
    /// The values that are not holes.
    kept: [F; TILE],
}

impl<F: Element> Coder<F> {
    pub(super) fn new(attempt: &Attempt, limit: f64) -> Self {
        let eb = attempt.header.stored_bound;
        let quantisers = [2.0 * eb, eb].map(|step| Quantiser::new(step, limit));
        Self { quantisers, fill: F::from_f64(attempt.fill), kept: [F::ZERO; TILE] }
    }

    /// Appends the record of the first `len` values of `tile`. The rest repeat the last of them.
    #[inline(always)]
    pub(super) fn write<V: Lanes>(
        &mut self,
        tile: &[F; TILE],
        len: usize,
        coded: &mut Coded<F>,
        out: &mut Records<'_>,
    ) -> Entry {
        let values = &tile[..len];
        if let Some((mask, fine)) = self.attempts::<V>(tile, len, coded) {
            let entry = Entry { holes: describe(&mask, values), fine, ..coded.entry };
            if entry.stored_len(size_of::<F>()) < size_of_val(values) {
                write_holes(entry.holes, &mask, values, out);
                out.push_blocks(std::slice::from_ref(coded));
                return entry;
            }
        }
        values.iter().for_each(|&value| out.push_value(value, true));
        Entry { holes: Holes::Raw { last: (len - 1) as u8 }, ..Entry::default() }
    }

    /// Codes the sequence. Returns the holes, and whether the step is fine.
    #[inline(always)]
    fn attempts<V: Lanes>(
        &mut self,
        tile: &[F; TILE],
        len: usize,
        coded: &mut Coded<F>,
    ) -> Option<(Mask, bool)> {
        let mut mask = special::<V, F>(tile, self.fill);
        for without_far in [false, true] {
            if without_far {
                let bound = F::from_i32(integer_limit::<F>() / 8);
                mask = outside::<V, F>(tile, self.quantisers[0].inv, bound, self.fill);
            }
            let mut sequence = tile;
            if mask != [0; BLOCKS] {
                // Padding is a hole only where the last value is, so it needs no care here.
                let count = compact::<V, F>(&mask, tile, &mut self.kept);
                (len..TILE).for_each(|i| mask[i / BLOCK] &= !(1 << (i % BLOCK)));
                let Some(&last) = self.kept[..count].last() else {
                    coded.set_entry(Entry::default());
                    return Some((mask, false));
                };
                self.kept[count..].fill(last);
                sequence = &self.kept;
            }
            for fine in [false, true] {
                if self.quantisers[usize::from(fine)].code::<V>(sequence, coded) {
                    return Some((mask, fine));
                }
            }
        }
        None
    }
}

/// The special values.
#[inline(always)]
pub(super) fn special<V: Lanes, F: Element>(tile: &[F; TILE], fill: F) -> Mask {
    outside::<V, F>(tile, F::from_i32(1), F::from_f64(f64::INFINITY), fill)
}

/// The values that equal `fill`, or for which `|value * scale| < bound` does not hold.
#[inline(always)]
fn outside<V: Lanes, F: Element>(tile: &[F; TILE], scale: F, bound: F, fill: F) -> Mask {
    let (scale, bound) = (V::Floats::splat(scale), V::Floats::splat(bound));
    let mut mask = [0; BLOCKS];
    for (word, block) in mask.iter_mut().zip(tile.as_chunks::<BLOCK>().0) {
        for (i, &x) in block.as_chunks().0.iter().enumerate() {
            let x = V::Floats::new(x);
            let is_beyond = (x * scale).abs().below(bound) ^ V::splat(-1);
            *word |= u32::from((is_beyond | x.equals(V::Floats::splat(fill))).signs()) << (8 * i);
        }
    }
    mask
}

/// The holes in order.
#[inline(always)]
fn exact<F: Element>(mask: &Mask, values: &[F]) -> impl Iterator<Item = F> {
    let is_hole = |i: usize| mask[i / BLOCK] >> (i % BLOCK) & 1 != 0;
    values.iter().enumerate().filter(move |&(i, _)| is_hole(i)).map(|(_, &value)| value)
}

/// The set of blocks whose word is as `test` asks.
#[inline(always)]
fn blocks_where(mask: &Mask, test: impl Fn(u32) -> bool) -> u8 {
    (0..BLOCKS).fold(0, |set, b| set | u8::from(test(mask[b])) << b)
}

/// The value of the first hole. There must be one.
#[inline(always)]
fn first_hole<F: Element>(mask: &Mask, values: &[F]) -> F {
    let b = blocks_where(mask, |word| word != 0).trailing_zeros() as usize;
    values[b * BLOCK + mask[b].trailing_zeros() as usize]
}

#[inline(always)]
fn describe<F: Element>(mask: &Mask, values: &[F]) -> Holes {
    let count: u32 = mask.iter().map(|word| word.count_ones()).sum();
    if count == 0 {
        return Holes::None;
    }
    // Whatever has the bits of a hole is a hole, so counting is enough.
    let bits = first_hole(mask, values).bits();
    let alike: u32 = values.iter().map(|value| u32::from(value.bits() == bits)).sum();
    let (any, full) = (blocks_where(mask, |w| w != 0), blocks_where(mask, |w| w == u32::MAX));
    if alike == count {
        Holes::Uniform { masked: any & !full, full }
    } else {
        Holes::Listed { masked: any, last: (count - 1) as u8 }
    }
}

#[inline(always)]
fn write_holes<F: Element>(holes: Holes, mask: &Mask, values: &[F], out: &mut Records<'_>) {
    let (Holes::Uniform { masked, .. } | Holes::Listed { masked, .. }) = holes else { return };
    for (b, word) in mask.iter().enumerate() {
        out.push(&word.to_le_bytes(), 4 * usize::from(masked >> b & 1));
    }
    match holes {
        Holes::Uniform { .. } => out.push_value(first_hole(mask, values), true),
        _ => exact(mask, values).for_each(|value| out.push_value(value, true)),
    }
}
