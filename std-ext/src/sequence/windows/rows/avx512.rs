//! Looks up 64 letters at a time.

#![cfg(target_arch = "x86_64")]

use std::arch::x86_64::*;

use bytemuck::cast;

/// Writes to the start of `out` what `table` has for the first `letters`, or for the last ones in
/// reverse, and returns their number. It stops before a byte that is not ASCII.
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
pub(super) fn translate(
    table: &[u8; 128],
    letters: &[u8],
    is_reverse: bool,
    out: &mut [u8],
) -> usize {
    let [low, high]: [__m512i; 2] = cast(*table);
    let backward: __m512i = cast(std::array::from_fn::<u8, 64, _>(|i| 63 - i as u8));
    let (mut done, firsts, lasts) = (0, letters.as_chunks::<64>().0, letters.as_rchunks::<64>().1);
    for ((out, &first), &last) in
        out.as_chunks_mut::<64>().0.iter_mut().zip(firsts).zip(lasts.iter().rev())
    {
        let letters =
            if is_reverse { _mm512_permutexvar_epi8(backward, cast(last)) } else { cast(first) };
        if _mm512_movepi8_mask(letters) != 0 {
            break;
        }
        (*out, done) = (cast(_mm512_permutex2var_epi8(low, letters, high)), done + 64);
    }
    done
}
