//! The token kernel for x86-64-v3.
//!
//! Unaligned stores set the pace of the loop, and leave the vector units all but idle. So these blend a
//! token's literals and match, which saves a store, and sum the checksum of earlier output.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(unsafe_code)]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::tokens::{Move, run_tokens};
use crate::checksum::Prefix;
use crate::checksum::avx2::RunningSum;
use crate::lossless::fast::block::Block;
use crate::lz::wide::keep_order;

#[target_feature(enable = "avx2,bmi1,bmi2")]
pub(super) fn tokens(block: &mut Block<'_>, out: &mut [u8], should_sum: bool) -> (usize, Prefix) {
    // SAFETY: `run_tokens` gives it only valid moves.
    let blend = |token| unsafe { blend(token) };
    if !should_sum {
        return (run_tokens::<false>(block, out, blend, |_| {}).0, Prefix::default());
    }
    let mut sum = RunningSum::new(0);
    let add = |bytes| cast::<_, [_; 2]>(bytes).into_iter().for_each(|words| sum.add(words));
    let (produced, summed) = run_tokens::<true>(block, out, blend, add);
    (produced, Prefix { words: summed / 8, sum: sum.total() })
}

/// Makes a move with three stores, where two copies would take four.
///
/// # Safety
/// The move is [valid](Move).
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn blend(Move { literals, count, earlier, to }: Move) {
    let places: [__m256i; 2] = cast(core::array::from_fn::<_, 64, _>(|i| i as u8));
    let count = _mm256_set1_epi8(count as i8);
    // SAFETY: a valid move has two vectors at `literals`, and three at `earlier` and at `to`.
    unsafe {
        let load = |from: *const u8, i| from.cast::<__m256i>().add(i).read_unaligned();
        let blend = |i| {
            _mm256_blendv_epi8(
                load(earlier, i),
                load(literals, i),
                _mm256_cmpgt_epi8(count, places[i]),
            )
        };
        for (i, part) in [blend(0), blend(1), load(earlier, 2)].into_iter().enumerate() {
            to.cast::<__m256i>().add(i).write_unaligned(part);
            keep_order();
        }
    }
}
