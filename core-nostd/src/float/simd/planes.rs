//! Converts between columns of residuals and stored planes.
//!
//! `N`, which is 8, 16 or 32, is a number of bits that holds every residual of the tile with its sign.
//! Between sign-and-magnitude and two's complement the work is done on planes, where one operation
//! covers all 256 residuals.

use super::Columns;
use crate::float::tile::BLOCKS;
use crate::simd::Lanes;

/// Repeats a block with `$i` counting from 0 to 31. The compiler leaves loops of this length rolled,
/// with variable shifts and their vectors in memory.
macro_rules! for_each_of_32 {
    ($i:ident => $body:block) => {
        for_each_of_32!($i $body
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)
    };
    ($i:ident $body:block $($value:literal)*) => {{
        $({
            let $i: usize = $value;
            $body
        })*
    }};
}

/// The planes of a tile in sets of eight, by set and block. Those past a block's width mean nothing.
pub type Planes = [[[u8; 32]; BLOCKS]; 4];

/// Reads the residuals of a tile, as running sums within each block. Gives `None` if a load would
/// pass the end of `records`.
#[inline(always)]
pub(super) fn unpack<V: Lanes, const N: usize>(
    records: &[u8],
    starts: &[u32; BLOCKS],
    widths: V,
    columns: &mut Columns<V>,
) -> Option<()> {
    let zero = V::splat(0);
    let mut planes = [zero; N];
    for set in 0..N / 8 {
        let mut rows = [zero; BLOCKS];
        for b in 0..BLOCKS {
            let at = starts[b] as usize + 32 * set;
            let words: [i32; 8] = bytemuck::pod_read_unaligned(records.get(at..at + 32)?);
            rows[b] = V::new(little_endian(words));
        }
        planes[8 * set..][..8].copy_from_slice(&V::transpose(rows));
    }

    // Negation flips every bit above the lowest that is set.
    let (signs, mut flips) = (planes[0], zero);
    for p in 0..N - 1 {
        let bits = planes[p + 1] & widths.above(V::splat(p as i32));
        planes[p] = bits ^ flips;
        flips = flips | (bits & signs);
    }
    planes[N - 1] = flips;

    transpose_bits(&mut planes);
    let mut sum = zero;
    for_each_of_32!(k => {
        let (word, shift) = place::<N>(k);
        sum = sum + planes[word].shl(32 - N - shift).shr(32 - N);
        columns[k] = sum;
    });
    Some(())
}

/// Writes the first `N` planes of each block.
#[inline(always)]
pub fn pack<V: Lanes, const N: usize>(columns: &Columns<V>, out: &mut Planes) {
    V::outlined(
        #[inline(always)]
        || pack_inline::<V, N>(columns, out),
    );
}

#[inline(always)]
fn pack_inline<V: Lanes, const N: usize>(columns: &Columns<V>, out: &mut Planes) {
    let zero = V::splat(0);
    let mut planes = [zero; N];
    let field = V::splat((u32::MAX >> (32 - N)) as i32);
    for_each_of_32!(k => {
        let (word, shift) = place::<N>(k);
        planes[word] = planes[word] | (columns[k] & field).shl(shift);
    });
    transpose_bits(&mut planes);

    let (signs, mut flips) = (planes[N - 1], zero);
    let mut stored = [signs; N];
    for p in 0..N - 1 {
        stored[p + 1] = planes[p] ^ flips;
        flips = flips | (planes[p] & signs);
    }

    for (set, out) in stored.as_chunks().0.iter().zip(out) {
        let rows = V::transpose(*set);
        for b in 0..BLOCKS {
            out[b] = bytemuck::cast(little_endian(rows[b].get()));
        }
    }
}

/// The word and the shift of residual `k` on the other side of [`transpose_bits`] from the planes.
#[inline(always)]
const fn place<const N: usize>(k: usize) -> (usize, usize) {
    let bit = k ^ 7;
    (bit % N, bit / N * N)
}

/// Within every field of `N` bits, swaps bit `i` of word `j` with bit `j` of word `i`.
#[inline(always)]
fn transpose_bits<V: Lanes, const N: usize>(words: &mut [V; N]) {
    swap_bits::<V, N, 1>(words);
    swap_bits::<V, N, 2>(words);
    swap_bits::<V, N, 4>(words);
    swap_bits::<V, N, 8>(words);
    swap_bits::<V, N, 16>(words);
}

/// One round of [`transpose_bits`]: words and bits that are `D` apart.
#[inline(always)]
fn swap_bits<V: Lanes, const N: usize, const D: usize>(words: &mut [V; N]) {
    let low_bits = V::splat((u32::MAX / ((1 << D) + 1)) as i32);
    for pair in 0..if D < N { N / 2 } else { 0 } {
        let i = pair / D * 2 * D + pair % D;
        let differences = (words[i].shr(D) ^ words[i + D]) & low_bits;
        words[i] = words[i] ^ differences.shl(D);
        words[i + D] = words[i + D] ^ differences;
    }
}

#[inline(always)]
fn little_endian(words: [i32; 8]) -> [i32; 8] {
    if cfg!(target_endian = "little") { words } else { words.map(i32::swap_bytes) }
}
