//! The rANS kernel for x86-64-v3.

#![cfg(target_arch = "x86_64")]

use std::arch::x86_64::__m256i;

use apexz_core::low_level::dense::field::TABLE_BITS;
use apexz_core::low_level::rans::LANES;
use bytemuck::cast;

use crate::entropy::rans::avx2;
use crate::entropy::rans::words::Words;

/// Encodes `rounds` from last to first.
#[target_feature(enable = "avx2,fma,popcnt")]
pub(super) fn encode(
    rounds: &[[u32; LANES]],
    lanes: usize,
    states: &mut [u32; LANES],
    words: &mut Words<'_>,
) {
    let mut x: [__m256i; 4] = cast(*states);
    let mut local = Words { buffer: &mut *words.buffer, start: words.start };
    for &round in rounds.iter().rev() {
        for (i, symbols) in cast::<_, [__m256i; 4]>(round).into_iter().enumerate().rev() {
            avx2::encode::<TABLE_BITS>(&mut local, &mut x[i & (lanes / 8 - 1) & 3], symbols);
        }
    }
    (*states, words.start) = (cast(x), local.start);
}
