//! The kernel for AVX-512. One vector has all the extra bits that a round can take.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(clippy::incompatible_msrv, reason = "the `simd` feature asks for Rust 1.89")]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::{TOO_LARGE, for_each_round};
use crate::dense::field::bits::BitReader;
use crate::dense::field::token::{DIRECT, extra_bits};

#[target_feature(enable = "avx512bw,avx512dq,avx512vl,avx512vbmi2,bmi1,bmi2")]
pub(super) fn expand<'a>(
    tokens: &[i8],
    extra: BitReader<'a>,
    residuals: &mut [i16],
) -> Option<BitReader<'a>> {
    let (splat, zero) = (|it: u8| _mm512_set1_epi16(it.into()), _mm512_setzero_si512());
    for_each_round(tokens, extra, residuals, |round, extra| {
        let tokens = _mm512_cvtepi8_epi16(cast(round));
        let magnitudes = _mm512_abs_epi16(tokens);
        let is_large = _mm512_cmpge_epu16_mask(magnitudes, splat(DIRECT));
        if is_large == 0 {
            return Some(cast(tokens));
        } else if _mm512_cmpge_epu16_mask(magnitudes, splat(TOO_LARGE)) != 0 {
            return None;
        }
        let (bytes, skipped) = extra.ahead::<64>()?;
        let halves = _mm512_srli_epi16::<1>(magnitudes);
        let widths =
            _mm512_maskz_sub_epi16(is_large, halves, splat(DIRECT / 2 - extra_bits(DIRECT) as u8));

        // The sums of the widths: within each four by a product, and then across those.
        let within = _mm512_mullo_epi64(widths, splat(1));
        let fours = _mm512_shufflehi_epi16::<0xFF>(_mm512_shufflelo_epi16::<0xFF>(within));
        let mut sums = _mm512_add_epi16(fours, _mm512_alignr_epi64::<7>(fours, zero));
        sums = _mm512_add_epi16(sums, _mm512_alignr_epi64::<6>(sums, zero));
        sums = _mm512_add_epi16(sums, _mm512_alignr_epi64::<4>(sums, zero));
        let ends = _mm512_add_epi16(within, _mm512_sub_epi16(sums, fours));
        extra.skip(cast::<_, [u16; 32]>(sums)[31].into());

        let starts = _mm512_add_epi16(_mm512_sub_epi16(ends, widths), splat(skipped));
        let (first, words) = (_mm512_srli_epi16::<4>(starts), cast(*bytes));
        let fields = _mm512_shrdv_epi16(
            _mm512_permutexvar_epi16(first, words),
            _mm512_permutexvar_epi16(_mm512_add_epi16(first, splat(1)), words),
            starts,
        );
        let odd = _mm512_and_si512(magnitudes, splat(1));
        let leads = _mm512_mask_add_epi16(magnitudes, is_large, odd, splat(2));
        let above = _mm512_sllv_epi16(_mm512_set1_epi16(-1), widths);
        let whole =
            _mm512_or_si512(_mm512_sllv_epi16(leads, widths), _mm512_andnot_si512(above, fields));
        Some(cast(_mm512_mask_sub_epi16(whole, _mm512_movepi16_mask(tokens), zero, whole)))
    })
}
