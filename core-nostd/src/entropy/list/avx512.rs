//! Reads Golomb codes sixteen at a time.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(unsafe_code)]
#![allow(clippy::incompatible_msrv, reason = "the `simd` feature asks for Rust 1.89")]

use core::arch::x86_64::*;

use bytemuck::cast;

use crate::entropy::fields::Bits;

const LANES: usize = 16;
/// A code up to this wide lies within four bytes, and sixteen of them within a vector.
const MAX_WIDTH: i32 = 25;

/// Reads codes of `least` bits or more from these places of `bits`, and returns their number.
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
pub(super) fn read_golomb(
    bits: Bits<'_>,
    least: u32,
    unary: &mut u32,
    code: &mut u32,
    out: &mut [u32],
) -> usize {
    let splat = |value: u32| _mm512_set1_epi32(value as i32);
    let counting: __m512i = cast(core::array::from_fn::<u8, 64, _>(|i| i as u8 + 1));
    let lanes: __m512i = cast(core::array::from_fn::<u32, LANES, _>(|i| i as u32));
    // A code is this much wider than its width is long in unary.
    let (surplus, mut done) = (least.wrapping_sub(1), 0);
    let surpluses = _mm512_mullo_epi32(lanes, splat(surplus));
    loop {
        let ones = bits.number(*unary, Bits::WORD);
        let count = (out.len() - done).min(LANES).min(ones.count_ones() as usize);
        let used = ((1u32 << count) - 1) as u16;
        let ends = _mm512_maskz_compress_epi8(ones, counting);
        let ends = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(ends));
        let starts = _mm512_alignr_epi32::<15>(ends, splat(0));
        let widths = _mm512_add_epi32(_mm512_sub_epi32(ends, starts), splat(surplus));
        let too_wide = _mm512_mask_cmpgt_epi32_mask(used, widths, _mm512_set1_epi32(MAX_WIDTH));
        if count == 0 || too_wide != 0 {
            return done;
        }

        let bytes = bits.bytes_from(*code);
        let present = _bzhi_u64(u64::MAX, bytes.len().min(64) as u32);
        // SAFETY: the mask covers only bytes of the slice, and no others are touched.
        let bytes = unsafe { _mm512_maskz_loadu_epi8(present, bytes.as_ptr().cast()) };
        let places = _mm512_add_epi32(starts, _mm512_add_epi32(surpluses, splat(*code % 8)));
        let firsts = _mm512_mullo_epi32(_mm512_srli_epi32::<3>(places), splat(0x0101_0101));
        let words = _mm512_permutexvar_epi8(_mm512_add_epi32(firsts, splat(0x0302_0100)), bytes);
        let words = _mm512_srlv_epi32(words, _mm512_and_si512(places, splat(7)));
        let tops = _mm512_sub_epi32(_mm512_sllv_epi32(splat(1), widths), splat(1));
        let bases = _mm512_sub_epi32(tops, splat((1 << least) - 1));
        let values = _mm512_add_epi32(_mm512_and_si512(words, tops), bases);
        // SAFETY: the mask covers `count` values, and the slice has that many.
        unsafe { _mm512_mask_storeu_epi32(out[done..].as_mut_ptr().cast(), used, values) };

        let len = _pdep_u64(1 << (count - 1), ones).trailing_zeros() + 1;
        *code = code.wrapping_add(len.wrapping_add(surplus.wrapping_mul(count as u32)));
        (*unary, done) = (*unary + len, done + count);
        if done == out.len() {
            return done;
        }
    }
}
