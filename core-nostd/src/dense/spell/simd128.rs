//! The kernels for WebAssembly. Each returns how many bytes of its input it used.

#![cfg(all(feature = "simd", target_arch = "wasm32", target_feature = "simd128"))]

use core::arch::wasm32::*;

use bytemuck::cast;

pub(super) fn spell_ranks(tables: &[[u8; 16]; 2], ranks: &[u8], out: &mut [u8]) -> usize {
    let [first, second]: [v128; 2] = cast(*tables);
    let spell = |nibbles| zip(u8x16_swizzle(first, nibbles), u8x16_swizzle(second, nibbles));
    let (groups, _) = ranks.as_chunks::<16>();
    for (&ranks, out) in groups.iter().zip(out.as_chunks_mut::<64>().0) {
        *out = cast(nibbles(cast(ranks)).map(spell));
    }
    16 * groups.len()
}

#[cfg(feature = "reads")]
pub(super) fn spell_pairs(letters: &[u8; 16], pairs: &[u8], out: &mut [u8]) -> usize {
    let (groups, _) = pairs.as_chunks::<16>();
    for (&pairs, out) in groups.iter().zip(out.as_chunks_mut::<32>().0) {
        *out = cast(nibbles(cast(pairs)).map(|ranks| u8x16_swizzle(cast(*letters), ranks)));
    }
    16 * groups.len()
}

/// A byte for each nibble, the low one first.
#[inline]
fn nibbles(bytes: v128) -> [v128; 2] {
    zip(v128_and(bytes, u8x16_splat(15)), u8x16_shr(bytes, 4))
}

#[inline]
fn zip(even: v128, odd: v128) -> [v128; 2] {
    [
        u8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(even, odd),
        u8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(even, odd),
    ]
}
