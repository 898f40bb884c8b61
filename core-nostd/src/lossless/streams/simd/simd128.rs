//! The kernels for WebAssembly.

#![cfg(all(feature = "simd", target_arch = "wasm32", target_feature = "simd128"))]

use core::arch::wasm32::*;

use bytemuck::cast;

use crate::lossless::streams::alphabet::BASES;

pub(super) fn unpack_bases(packed: &[u8], out: &mut [u8]) -> usize {
    // A nibble holds two bases. Masking leaves one of them, in its place or two bits up.
    let letters: v128 = cast::<[u8; 16], _>(core::array::from_fn(|n| BASES[(n | n >> 2) & 3]));
    let mut done = 0;
    for (&codes, out) in packed.as_chunks::<16>().0.iter().zip(out.as_chunks_mut::<64>().0) {
        let low: v128 = cast(codes);
        let high = u16x8_shr(low, 4);
        let front =
            u8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(high, low);
        let back = u8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(
            high, low,
        );
        let letter = |twice| u8x16_swizzle(letters, v128_and(twice, u16x8_splat(0x030C)));
        *out = cast([front, back].map(|n| {
            let first = u8x16_shuffle::<0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7>(n, n);
            let second =
                u8x16_shuffle::<8, 8, 9, 9, 10, 10, 11, 11, 12, 12, 13, 13, 14, 14, 15, 15>(n, n);
            [letter(first), letter(second)]
        }));
        done += 64;
    }
    done
}

pub(super) fn lower_case(bits: &[u8], out: &mut [u8]) -> usize {
    let (spread, bit) = (u64x2(0, 0x0101_0101_0101_0101), u64x2_splat(0x0102_0408_1020_4080));
    let mut done = 0;
    for (&bits, letters) in bits.as_chunks().0.iter().zip(out.as_chunks_mut::<16>().0) {
        let bits = u8x16_swizzle(u16x8_splat(u16::from_le_bytes(bits)), spread);
        let case = v128_and(u8x16_eq(v128_and(bits, bit), bit), u8x16_splat(0x20));
        *letters = cast(v128_or(cast(*letters), case));
        done += 16;
    }
    done
}
