//! Codes a tile of version 2, which stores exactly what it cannot bound (`spec/fsz.md`, 6.4).

use apexz_core::float::Element;
use apexz_core::low_level::float::{BLOCK, BLOCKS, Entry, Holes, TILE};
use apexz_core::low_level::simd::{Floats, Lanes, compact, prefetch_ahead};

use super::records::Records;
use super::residuals::{Coded, Work};
use super::strict::{Quantiser, integer_limit};
use crate::float::plan::Attempt;

/// A bit for each position of a tile.
type Mask = [u32; BLOCKS];

pub(super) struct Coder<F> {
    /// The full step, then the fine one.
    quantisers: [Quantiser<F>; 2],
    fill: F,
    /// The values that are not holes.
    kept: [F; 2 * TILE],
}

impl<F: Element> Coder<F> {
    pub(super) fn new(attempt: &Attempt, limit: f64) -> Self {
        let eb = attempt.header.stored_bound;
        let quantisers = [2.0 * eb, eb].map(|step| Quantiser::new(step, limit));
        Self { quantisers, fill: F::from_f64(attempt.fill), kept: [F::ZERO; _] }
    }

    /// Appends the record of the first `len` values of `tile`. The rest repeat the last of them.
    #[inline(always)]
    pub(super) fn write<V: Lanes>(
        &mut self,
        tile: &[F; TILE],
        len: usize,
        work: &mut Work<V, F>,
        coded: &mut Coded,
        out: &mut Records<'_>,
    ) -> Entry {
        let values = &tile[..len];
        if let Some((mask, fine)) = self.attempts::<V>(tile, len, work, coded) {
            let (holes, first) = describe::<V, F>(&mask, values);
            let entry = Entry { holes, fine, ..coded.entry };
            if entry.stored_len(size_of::<F>()) < size_of_val(values) {
                write_holes(holes, &mask, first, values, out);
                out.push_blocks::<F>(std::slice::from_ref(coded));
                return entry;
            }
        }
        values.iter().for_each(|&value| out.push_value(value));
        Entry { holes: Holes::Raw { last: (len - 1) as u8 }, ..Entry::default() }
    }

    /// Codes the sequence. Returns the holes, and whether the step is fine.
    #[inline(always)]
    fn attempts<V: Lanes>(
        &mut self,
        tile: &[F; TILE],
        len: usize,
        work: &mut Work<V, F>,
        coded: &mut Coded,
    ) -> Option<(Mask, bool)> {
        let mut mask = special::<V, F>(tile, self.fill);
        for without_far in [false, true] {
            if without_far {
                let bound = F::from_i32(integer_limit::<F>() / 8);
                mask = outside::<V, F>(tile, self.quantisers[0].inv, bound, self.fill);
            }
            let mut sequence = tile;
            if any(&mask) {
                // Padding is a hole only where the last value is, so it needs no care here.
                let kept = compact::<V, F>(&mask, tile, &mut self.kept);
                (len..TILE).for_each(|i| mask[i / BLOCK] &= !(1 << (i % BLOCK)));
                let Some(kept) = kept else {
                    prefetch_ahead::<V, F, 1>(work.place, 0);
                    coded.set_entry(Entry::default());
                    return Some((mask, false));
                };
                sequence = kept;
            }
            for fine in [false, true] {
                if self.quantisers[usize::from(fine)].code::<V>(sequence, work, coded) {
                    return Some((mask, fine));
                }
            }
        }
        None
    }
}

#[inline(always)]
pub(super) fn any(mask: &Mask) -> bool {
    mask.iter().fold(0, |all, word| all | word) != 0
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

/// The kind of the tile, and the value of its first hole.
#[inline(always)]
fn describe<V: Lanes, F: Element>(mask: &Mask, values: &[F]) -> (Holes, F) {
    let words = V::new(bytemuck::cast(*mask));
    let (any, full) = (words.nonzero(), !(words ^ V::splat(-1)).nonzero());
    if any == 0 {
        return (Holes::None, F::ZERO);
    }
    let b = any.trailing_zeros() as usize;
    let first = values[b * BLOCK + mask[b].trailing_zeros() as usize];
    // Whatever has the bits of a hole is a hole, so counting is enough.
    let alike: u32 = values.iter().map(|value| u32::from(value.bits() == first.bits())).sum();
    match mask.iter().map(|word| word.count_ones()).sum::<u32>() {
        count if count == alike => (Holes::Uniform { masked: any & !full, full }, first),
        count => (Holes::Listed { masked: any, last: (count - 1) as u8 }, first),
    }
}

#[inline(always)]
fn write_holes<F: Element>(
    holes: Holes,
    mask: &Mask,
    first: F,
    values: &[F],
    out: &mut Records<'_>,
) {
    let (Holes::Uniform { masked, .. } | Holes::Listed { masked, .. }) = holes else { return };
    for (b, word) in mask.iter().enumerate() {
        out.push(&word.to_le_bytes(), 4 * usize::from(masked >> b & 1));
    }
    match holes {
        Holes::Uniform { .. } => out.push_value(first),
        _ => exact(mask, values).for_each(|value| out.push_value(value)),
    }
}
