//! The kernels for AArch64. Each returns how many bytes of its input it used.

#![cfg(all(feature = "simd", target_arch = "aarch64", target_endian = "little"))]

use core::arch::aarch64::*;

use bytemuck::cast;

#[target_feature(enable = "neon")]
pub(super) fn spell_ranks(tables: &[[u8; 16]; 2], ranks: &[u8], out: &mut [u8]) -> usize {
    let [first, second]: [uint8x16_t; 2] = cast(*tables);
    let spell = |nibbles| zip(vqtbl1q_u8(first, nibbles), vqtbl1q_u8(second, nibbles));
    let mut done = 0;
    for (&ranks, out) in ranks.as_chunks::<16>().0.iter().zip(out.as_chunks_mut::<64>().0) {
        let [early, late] = nibbles(cast(ranks));
        (*out, done) = (cast([spell(early), spell(late)]), done + 16);
    }
    done
}

#[cfg(feature = "reads")]
#[target_feature(enable = "neon")]
pub(super) fn spell_pairs(letters: &[u8; 16], pairs: &[u8], out: &mut [u8]) -> usize {
    let letters = cast(*letters);
    let mut done = 0;
    for (&pairs, out) in pairs.as_chunks::<16>().0.iter().zip(out.as_chunks_mut::<32>().0) {
        let [early, late] = nibbles(cast(pairs));
        (*out, done) = (cast([vqtbl1q_u8(letters, early), vqtbl1q_u8(letters, late)]), done + 16);
    }
    done
}

/// A byte for each nibble, the low one first.
#[inline]
#[target_feature(enable = "neon")]
fn nibbles(bytes: uint8x16_t) -> [uint8x16_t; 2] {
    zip(vandq_u8(bytes, vdupq_n_u8(15)), vshrq_n_u8::<4>(bytes))
}

#[inline]
#[target_feature(enable = "neon")]
fn zip(even: uint8x16_t, odd: uint8x16_t) -> [uint8x16_t; 2] {
    [vzip1q_u8(even, odd), vzip2q_u8(even, odd)]
}
