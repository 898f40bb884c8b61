//! The kernel for x86-64-v3. Half a vector has all the extra bits that eight tokens can take.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::{TOO_LARGE, for_each_round};
use crate::dense::field::bits::BitReader;
use crate::dense::field::token::{DIRECT, extra_bits};
use crate::dense::field::word::piece;

#[target_feature(enable = "avx2,bmi1,bmi2")]
pub(super) fn expand<'a>(
    tokens: &[i8],
    extra: BitReader<'a>,
    residuals: &mut [i16],
) -> Option<BitReader<'a>> {
    let splat = |it: u8| _mm256_set1_epi16(it.into());
    for_each_round(tokens, extra, residuals, |round, extra| {
        let magnitudes = _mm256_abs_epi8(cast(round));
        let reaches = |least: u8| {
            _mm256_movemask_epi8(_mm256_cmpgt_epi8(magnitudes, _mm256_set1_epi8(least as i8 - 1)))
                != 0
        };
        let [first, second]: [__m128i; 2] = cast(round);
        let mut out = [_mm256_cvtepi8_epi16(first), _mm256_cvtepi8_epi16(second)];
        if !reaches(DIRECT) {
            return Some(cast(out));
        } else if reaches(TOO_LARGE) {
            return None;
        }
        let (bytes, skipped) = extra.ahead::<64>()?;
        let mut at = u16::from(skipped);
        for tokens in &mut out {
            let magnitudes = _mm256_abs_epi16(*tokens);
            let is_large = _mm256_cmpgt_epi16(magnitudes, splat(DIRECT - 1));
            let halves = _mm256_srli_epi16::<1>(magnitudes);
            let widths = _mm256_sub_epi16(halves, splat(DIRECT / 2 - extra_bits(DIRECT) as u8));
            let widths = _mm256_and_si256(widths, is_large);

            let mut ends = _mm256_add_epi16(widths, _mm256_bslli_epi128::<2>(widths));
            ends = _mm256_add_epi16(ends, _mm256_bslli_epi128::<4>(ends));
            ends = _mm256_add_epi16(ends, _mm256_bslli_epi128::<8>(ends));
            let lens = cast::<_, [u16; 16]>(ends);
            let places = [at, at + lens[7]];
            at = places[1] + lens[15];
            let eight = |place: u16| piece::<_, 16>(bytes, usize::from(place / 8));
            let words: __m256i = cast([eight(places[0]), eight(places[1])]);
            let skipped: __m256i = cast([[places[0] % 8; 8], [places[1] % 8; 8]]);
            let starts = _mm256_add_epi16(_mm256_sub_epi16(ends, widths), skipped);

            // There is no shift by a number for each lane, so products stand in for it.
            let first =
                _mm256_mullo_epi16(_mm256_srli_epi16::<3>(starts), _mm256_set1_epi16(0x101));
            let from = |bytes: i16| _mm256_add_epi16(first, _mm256_set1_epi16(bytes));
            let factor = power(_mm256_sub_epi16(splat(8), _mm256_and_si256(starts, splat(7))));
            let low = _mm256_mullo_epi16(_mm256_shuffle_epi8(words, from(0x0100)), factor);
            let high = _mm256_mullo_epi16(_mm256_shuffle_epi8(words, from(0x0201)), factor);
            let fields = _mm256_or_si256(_mm256_srli_epi16::<8>(low), high);

            let unit = power(widths);
            let leads = _mm256_or_si256(_mm256_and_si256(magnitudes, splat(1)), splat(2));
            let leads = _mm256_blendv_epi8(magnitudes, leads, is_large);
            let rest = _mm256_and_si256(fields, _mm256_sub_epi16(unit, splat(1)));
            *tokens =
                _mm256_sign_epi16(_mm256_or_si256(_mm256_mullo_epi16(leads, unit), rest), *tokens);
        }
        extra.skip(u32::from(at) - u32::from(skipped));
        Some(cast(out))
    })
}

/// 2 to the power of each of `exponents`, which are below 16.
#[inline]
#[target_feature(enable = "avx2")]
fn power(exponents: __m256i) -> __m256i {
    // The low byte looks up the exponent, and the high byte 8 less.
    let bytes =
        cast([[1u8, 2, 4, 8, 16, 32, 64, 128], [0; 8], [1, 2, 4, 8, 16, 32, 64, 128], [0; 8]]);
    let both = _mm256_or_si256(exponents, _mm256_slli_epi16::<8>(exponents));
    _mm256_shuffle_epi8(bytes, _mm256_xor_si256(both, _mm256_set1_epi16(0x0800)))
}
