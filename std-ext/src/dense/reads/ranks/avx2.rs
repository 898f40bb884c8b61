//! The kernel for x86-64-v3.

#![cfg(target_arch = "x86_64")]

use std::arch::x86_64::*;

use apexz_core::low_level::simd::ByteMap;
use bytemuck::cast;

/// Writes the first ranks, and returns their number. No letter is above 127.
#[target_feature(enable = "avx2")]
pub(super) fn look_up(table: &[u8; 256], values: &[u8], ranks: &mut [u8]) -> usize {
    let (map, foreign) =
        (ByteMap::new(&table.as_chunks().0[0]), _mm256_set1_epi8(table[255] as i8));
    let (groups, _) = values.as_chunks::<32>();
    for (&values, ranks) in groups.iter().zip(ranks.as_chunks_mut::<32>().0) {
        *ranks = cast(_mm256_blendv_epi8(map.look_up(cast(values)), foreign, cast(values)));
    }
    32 * groups.len()
}
