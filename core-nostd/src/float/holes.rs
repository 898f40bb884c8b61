//! Puts a tile's exact values among those of its sequence (`spec/fsz.md`, section 4).

use super::tile::{BLOCK, BLOCKS, Holes, TILE, count_holes};
use super::{Element, Rule};
use crate::Isa;
use crate::bytes::u32_at;

/// Turns `tile` from the sequence into the tile's values. `record` starts with the mask words.
#[cfg_attr(not(feature = "simd"), allow(unused_variables))]
pub(super) fn fill<F: Element>(
    isa: Isa,
    holes: Holes,
    record: &[u8],
    tile: &mut [F; TILE],
) -> Result<(), Rule> {
    let exact = |values: &[u8], i: usize| F::read_le(values, i * size_of::<F>());
    match holes {
        Holes::None => {}
        Holes::Uniform { masked, full } => {
            let (mask, values) = read_mask(record, masked, full);
            let value = exact(values, 0);
            #[cfg(feature = "simd")]
            if crate::simd::try_run(isa, super::simd::holes::Spread { mask: &mask, value, tile })
                .is_some()
            {
                return Ok(());
            }
            spread(&mask, tile, |_| value);
        }
        Holes::Listed { masked, last } => {
            let (mask, values) = read_mask(record, masked, 0);
            Rule::S11.require(count_holes(&mask) == usize::from(last) + 1)?;
            spread(&mask, tile, |i| exact(values, i));
        }
        Holes::Raw { last } => {
            let count = usize::from(last) + 1;
            tile.copy_within(..TILE - count, count);
            let values = record[..count * size_of::<F>()].chunks_exact(size_of::<F>());
            tile.iter_mut().zip(values).for_each(|(value, bytes)| *value = exact(bytes, 0));
        }
    }
    Ok(())
}

/// The mask of all 256 positions, and what follows the stored words.
fn read_mask(record: &[u8], masked: u8, full: u8) -> ([u32; BLOCKS], &[u8]) {
    let (mut mask, mut at) = ([0; BLOCKS], 0);
    for (b, word) in mask.iter_mut().enumerate() {
        // No branch: coasts make masks unpredictable. A value always follows the words.
        let (is_stored, is_full) = (u32::from(masked >> b & 1), u32::from(full >> b & 1));
        *word = (u32_at(record, at) * is_stored) | (u32::MAX * is_full);
        at += 4 * is_stored as usize;
    }
    (mask, &record[at..])
}

/// Works from the end, where a value never lands on one that has yet to move.
fn spread<F: Element>(mask: &[u32; BLOCKS], tile: &mut [F; TILE], hole: impl Fn(usize) -> F) {
    let mut holes_before = count_holes(mask);
    for i in (0..TILE).rev() {
        let is_hole = mask[i / BLOCK] >> (i % BLOCK) & 1 != 0;
        holes_before -= usize::from(is_hole);
        tile[i] = if is_hole { hole(holes_before) } else { tile[i - holes_before] };
    }
}
