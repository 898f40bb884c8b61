//! The kernel that splits letters, for x86-64-v3.

#![cfg(target_arch = "x86_64")]

use std::arch::x86_64::*;

use apexz_core::low_level::lossless::chunk::BASES;
use bytemuck::cast;

use super::letters::Letters;

/// Appends a [`Letters`] for each of `letters`, and returns their count.
#[target_feature(enable = "avx2")]
pub(super) fn split_bases(letters: &[[u8; 32]], groups: &mut Vec<Letters>) -> usize {
    let bases: __m256i = cast([BASES; 8]);
    groups.extend(letters.iter().map(|&letters| {
        let letters: __m256i = cast(letters);
        let bits =
            _mm256_xor_si256(_mm256_srli_epi16::<1>(letters), _mm256_srli_epi16::<2>(letters));
        let codes = _mm256_and_si256(bits, _mm256_set1_epi8(3));
        let upper = _mm256_andnot_si256(_mm256_set1_epi8(0x20), letters);
        let is_base = _mm256_cmpeq_epi8(_mm256_shuffle_epi8(bases, codes), upper);
        let pairs =
            _mm256_maddubs_epi16(_mm256_and_si256(codes, is_base), _mm256_set1_epi16(0x0104));
        let fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(0x0001_0010));
        let halves: [u32; 8] = cast(_mm256_shuffle_epi8(fours, _mm256_set1_epi32(0x0C08_0400)));
        let is_base = _mm256_movemask_epi8(is_base) as u32;
        Letters {
            bases: cast([halves[0], halves[4]]),
            lower: _mm256_movemask_epi8(_mm256_slli_epi16::<2>(letters)) as u32 & is_base,
            exceptions: !is_base,
        }
    }));
    letters.len()
}
