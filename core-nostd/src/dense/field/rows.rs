//! Loops over the rows of a class. Most rows are one piece, so each instruction around that counts,
//! and the bounds are checked once for all.

#![cfg_attr(feature = "simd", allow(unsafe_code))]

use super::word::along;

/// Fills the rows of a box of this `size` in `to` from those in each of `from`, `N` items at a time.
/// Both come with the distance between their rows and that between their planes.
#[inline(always)]
pub(super) fn map_rows<T: Copy, U: Copy, const N: usize, const K: usize>(
    size: [usize; 3],
    (from, from_pitch): ([&[T]; K], [usize; 2]),
    (to, to_pitch): (&mut [U], [usize; 2]),
    map: impl Fn([[T; N]; K]) -> [U; N],
) {
    // With such small numbers nothing below can wrap. A length of 0 makes a large one.
    let [x, y, z] = size.map(|len| len.wrapping_sub(1));
    let all = x | y | z | from_pitch[0] | from_pitch[1] | to_pitch[0] | to_pitch[1];
    let end = |[row, plane]: [usize; 2]| {
        (x / N * N + N) as u64 + y as u64 * row as u64 + z as u64 * plane as u64
    };
    let shortest = from.iter().fold(usize::MAX, |len, it| len.min(it.len()));
    assert!(
        all >> 24 == 0 && end(from_pitch) <= shortest as u64 && end(to_pitch) <= to.len() as u64
    );

    #[cfg(not(feature = "simd"))]
    let mut put = |source: usize, target: usize| {
        *super::word::piece_mut(to, target) = map(from.map(|it| super::word::piece(it, source)));
    };
    #[cfg(feature = "simd")]
    let mut put = {
        #[inline(always)]
        |source: usize, target: usize| {
            // SAFETY: no piece ends later than the last, which is inside each slice.
            unsafe {
                let mut pieces = [from[0].as_ptr().add(source).cast::<[T; N]>().read(); K];
                for i in 1..K {
                    pieces[i] = from[i].as_ptr().add(source).cast::<[T; N]>().read();
                }
                to.as_mut_ptr().add(target).cast::<[U; N]>().write(map(pieces));
            }
        }
    };
    for z in 0..size[2] {
        let (mut source, mut target) = (z * from_pitch[1], z * to_pitch[1]);
        if size[0] <= N {
            for _ in 0..size[1] {
                put(source, target);
                (source, target) = (source + from_pitch[0], target + to_pitch[0]);
            }
            continue;
        }
        for _ in 0..size[1] {
            along::<N>(
                size[0],
                #[inline(always)]
                |x| put(source + x, target + x),
            );
            (source, target) = (source + from_pitch[0], target + to_pitch[0]);
        }
    }
}

/// Copies the rows of a plane between two slices, in each of which they lie so far apart.
#[inline(always)]
pub(super) fn copy_rows<T: Copy, U: Copy>(
    [width, height]: [usize; 2],
    (from, from_len): (&[T], usize),
    (to, to_len): (&mut [U], usize),
    convert: impl Fn(T) -> U,
) {
    macro_rules! in_pieces_of {
        ($n:literal) => {
            map_rows(
                [width, height, 1],
                ([from], [from_len, 0]),
                (to, [to_len, 0]),
                #[inline(always)]
                |[items]: [[T; $n]; 1]| {
                    let mut out = [convert(items[0]); $n];
                    for i in 0..$n {
                        out[i] = convert(items[i]);
                    }
                    out
                },
            )
        };
    }
    if width <= 8 { in_pieces_of!(8) } else { in_pieces_of!(32) }
}
