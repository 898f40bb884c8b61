//! The kernels for AArch64.

#![cfg(all(feature = "simd", target_arch = "aarch64", target_endian = "little"))]
#![allow(unsafe_code)]

use core::arch::aarch64::*;

use bytemuck::cast;

use crate::lossless::streams::alphabet::BASES;

#[target_feature(enable = "neon")]
pub(super) fn unpack_bases(packed: &[u8], out: &mut [u8]) -> usize {
    let bases: uint8x16_t = cast([BASES; 4]);
    let letter = |codes| vqtbl1q_u8(bases, vandq_u8(codes, vdupq_n_u8(3)));
    let mut done = 0;
    for (&codes, letters) in packed.as_chunks::<16>().0.iter().zip(out.as_chunks_mut::<64>().0) {
        let codes: uint8x16_t = cast(codes);
        let shifted =
            [vshrq_n_u8::<6>(codes), vshrq_n_u8::<4>(codes), vshrq_n_u8::<2>(codes), codes];
        let [a, b, c, d] = shifted.map(letter);
        // SAFETY: `letters` is an array of 64 bytes, which the four vectors fill.
        unsafe { vst4q_u8(letters.as_mut_ptr(), uint8x16x4_t(a, b, c, d)) };
        done += 64;
    }
    done
}

#[target_feature(enable = "neon")]
pub(super) fn lower_case(bits: &[u8], out: &mut [u8]) -> usize {
    let bit: uint8x16_t = cast::<[u8; 16], _>(core::array::from_fn(|i| 0x80 >> (i % 8)));
    let mut done = 0;
    for (&[a, b], letters) in bits.as_chunks().0.iter().zip(out.as_chunks_mut::<16>().0) {
        let is_lower = vtstq_u8(vcombine_u8(vdup_n_u8(a), vdup_n_u8(b)), bit);
        *letters = cast(vorrq_u8(cast(*letters), vandq_u8(is_lower, vdupq_n_u8(0x20))));
        done += 16;
    }
    done
}
