//! The loop that the kernels of x86-64 share.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(unsafe_code)]

use core::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
use core::array::from_fn;

use bytemuck::{Pod, cast};

use crate::entropy::rans::table::LANES;

/// Decodes whole groups of `N` bodies in turn while each has room and a group's worth of words, and
/// returns the byte count of each.
///
/// `decode_group(body, states, words, out)` returns how many words it took.
#[inline(always)]
pub(super) fn run<X: Pod, const N: usize>(
    states: [&mut [u32; LANES]; N],
    words: [&mut &[[u8; 2]]; N],
    outs: [&mut [u8]; N],
    prefetch: Option<usize>,
    decode_group: impl Fn(usize, &mut X, &[[u8; 2]; LANES], &mut [u8; LANES]) -> usize,
) -> usize {
    let mut x: [X; N] = from_fn(|i| cast(*states[i]));
    let mut rests: [_; N] = from_fn(|i| *words[i]);
    let outs = outs.map(|out| out.as_chunks_mut::<LANES>().0);
    let mut done = 0;
    while (0..N).all(|i| done < outs[i].len() && rests[i].len() >= LANES) {
        prefetch_letters(prefetch, done * LANES);
        for i in 0..N {
            let next = rests[i].first_chunk().expect("the loop has checked");
            rests[i] = &rests[i][decode_group(i, &mut x[i], next, &mut outs[i][done])..];
        }
        done += 1;
    }
    for i in 0..N {
        (*states[i], *words[i]) = (cast(x[i]), rests[i]);
    }
    done * LANES
}

/// Prefetches four bytes of output for each symbol of the group that starts at symbol `done`.
#[inline(always)]
pub(crate) fn prefetch_letters(prefetch: Option<usize>, done: usize) {
    if let Some(prefetch) = prefetch {
        let ahead = core::ptr::without_provenance::<i8>(prefetch).wrapping_add(4 * done);
        // SAFETY: a prefetch touches no memory, so any address will do.
        unsafe {
            _mm_prefetch::<_MM_HINT_T1>(ahead);
            _mm_prefetch::<_MM_HINT_T1>(ahead.wrapping_add(64));
        }
    }
}
