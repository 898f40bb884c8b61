//! Takes holes out of a tile and puts them back, 32 bytes at a time.
//!
//! Values are only moved, so an `f64` is simply two lanes that go together.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::array::element::Element;
use crate::float::tile::{BLOCK, BLOCKS, TILE, count_holes};
use crate::simd::{Kernel, Lanes};

/// Marks a lane of `SPREAD` that is a hole. It is 0 modulo 8, so it is a valid lane too.
const HOLE: u8 = 8;

/// For each set of holes among eight lanes: the other lanes, in order.
static COMPACT: [[u8; 8]; 256] = permutations().0;
/// For each set of holes among eight lanes: each other lane's rank, or `HOLE`.
static SPREAD: [[u8; 8]; 256] = permutations().1;

const fn permutations() -> ([[u8; 8]; 256], [[u8; 8]; 256]) {
    let (mut compact, mut spread) = ([[0; 8]; 256], [[HOLE; 8]; 256]);
    let mut case = 0;
    while case < 256 * 8 {
        let (holes, lane) = (case / 8, case % 8);
        if holes >> lane & 1 == 0 {
            let rank = (!holes & ((1usize << lane) - 1)).count_ones();
            compact[holes][rank as usize] = lane as u8;
            spread[holes][lane] = rank as u8;
        }
        case += 1;
    }
    (compact, spread)
}

/// The lanes of vector number `vector` of a block that belong to holes.
#[inline(always)]
fn lanes_of_holes<F>(word: u32, vector: usize) -> u8 {
    const DOUBLED: [u8; 16] =
        [0, 3, 12, 15, 48, 51, 60, 63, 192, 195, 204, 207, 240, 243, 252, 255];
    let bits = (word >> (vector * 32 / size_of::<F>())) as u8;
    if size_of::<F>() == 4 { bits } else { DOUBLED[usize::from(bits & 15)] }
}

/// The values that are not holes, then copies of the last. Gives `None` if all are holes.
#[inline(always)]
pub fn compact<'k, V: Lanes, F: Element>(
    mask: &[u32; BLOCKS],
    tile: &[F; TILE],
    kept: &'k mut [F; 2 * TILE],
) -> Option<&'k [F; TILE]> {
    let (out, mut len) = (cast_slice_mut::<F, i32>(kept), 0);
    for (&word, block) in mask.iter().zip(tile.as_chunks::<BLOCK>().0) {
        for (vector, &lanes) in cast_slice::<F, [i32; 8]>(block).iter().enumerate() {
            let holes = lanes_of_holes::<F>(word, vector);
            let moved = V::new(lanes).permute(V::from_bytes(COMPACT[usize::from(holes)]));
            // The remainder changes nothing, but spares a bounds check.
            out[len % lanes_in_tile::<F>()..][..8].copy_from_slice(&moved.get());
            len += 8 - u32::from(holes).count_ones() as usize;
        }
    }
    let count = len * 4 / size_of::<F>();
    let last = *kept[..count].last()?;
    // A whole tile of copies, since a loop of varying length would be mispredicted.
    kept[count..][..TILE].fill(last);
    kept.first_chunk()
}

const fn lanes_in_tile<F>() -> usize {
    TILE * size_of::<F>() / 4
}

/// The reverse of [`compact`], in place, with `value` in the holes.
pub(in crate::float) struct Spread<'a, F> {
    pub(in crate::float) mask: &'a [u32; BLOCKS],
    pub(in crate::float) value: F,
    pub(in crate::float) tile: &'a mut [F; TILE],
}

impl<F: Element> Kernel for Spread<'_, F> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let value = V::new(cast_slice::<F, [i32; 8]>(&[self.value; 8])[0]);
        let mut len = (TILE - count_holes(self.mask)) * size_of::<F>() / 4;
        let tile = cast_slice_mut::<F, i32>(self.tile);
        let vectors = lanes_in_tile::<F>() / BLOCKS / 8;
        for (b, &word) in self.mask.iter().enumerate().rev() {
            for vector in (0..vectors).rev() {
                let holes = lanes_of_holes::<F>(word, vector);
                len -= 8 - u32::from(holes).count_ones() as usize;
                let from = V::from_bytes(SPREAD[usize::from(holes)]);
                let kept = V::new(cast_slice(&tile[len..len + 8])[0]).permute(from);
                let is_hole = from.above(V::splat(i32::from(HOLE) - 1));
                let merged = kept ^ ((kept ^ value) & is_hole);
                tile[8 * (b * vectors + vector)..][..8].copy_from_slice(&merged.get());
            }
        }
    }
}
