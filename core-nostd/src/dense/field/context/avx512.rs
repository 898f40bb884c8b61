//! The kernels for AVX-512. They take a plane of short rows as one line, and drop or insert the
//! cells between those.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(clippy::incompatible_msrv, reason = "the `simd` feature asks for Rust 1.89")]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::{Around, activities, record_rows, sum_rows, sums};
use crate::dense::field::filter::Choice;
use crate::dense::field::level::Class;
use crate::dense::field::word::{along, piece, piece_mut};

const BYTES: [u8; 256] = {
    let (mut bytes, mut i) = ([0; 256], 0);
    while i < bytes.len() {
        (bytes[i], i) = (i as u8, i + 1);
    }
    bytes
};

/// Shows `visit` 64 cells of `pass` at a time: the first, the compact place, and a bit for each point.
/// A row has fewer than 64 cells.
#[inline(always)]
fn for_each_piece(pass: &Class, mut visit: impl FnMut(usize, usize, u64)) {
    let ([width, height, depth], [[row_len, plane_len], _]) = (pass.count, pass.pitches());
    let (mut first_points, mut period) = ((1u64 << width) - 1, row_len);
    while period < 64 {
        (first_points, period) = (first_points | first_points << period, 2 * period);
    }
    let turn = usize::from(64 % row_len as u8);
    for z in 0..depth {
        let (mut at, mut x) = (z * height * width, 0);
        along::<64>(
            (height - 1) * row_len + width,
            #[inline(always)]
            |cell| {
                let points = first_points >> x | first_points << (row_len - x);
                visit(z * plane_len + cell, at, points);
                at += points.count_ones() as usize;
                x = (x + turn).min((x + turn).wrapping_sub(row_len));
            },
        );
    }
}

#[target_feature(enable = "avx512bw,avx512vbmi2,bmi2,popcnt")]
pub(super) fn record(pass: &Class, tokens: &[i8], cells: &mut [u8]) {
    if pass.level.pitch[1] >= 64 {
        return record_rows::<64>(pass, tokens, cells);
    }
    for_each_piece(pass, |cell, at, points| {
        let activities = cast(activities::<64>(piece(tokens, at)));
        *piece_mut::<_, 64>(cells, cell) = cast(_mm512_maskz_expand_epi8(points, activities));
    });
}

#[target_feature(enable = "avx512bw,avx512vbmi2,bmi2,popcnt")]
pub(super) fn sum(pass: &Class, around: Around<'_>, out: &mut [u8]) {
    if pass.level.pitch[1] >= 64 {
        return sum_rows::<64>(pass, around, out);
    }
    // Slices of one length need one check between them.
    let len = around.iter().fold(usize::MAX, |len, it| len.min(it.len()));
    let [a, b, c, d, e, f] = around;
    for_each_piece(pass, |cell, at, points| {
        let read = |cells: &[u8]| piece(&cells[..len], cell);
        let sums = cast(sums::<64>([read(a), read(b), read(c), read(d), read(e), read(f)]));
        *piece_mut::<_, 64>(out, at) = cast(_mm512_maskz_compress_epi8(points, sums));
    });
}

#[target_feature(enable = "avx512bw,avx512vbmi")]
pub(super) fn choose(choice: &Choice, contexts: &mut [u8]) {
    let [a, b, c, d]: [__m512i; 4] = cast(choice.tables(BYTES));
    for place in contexts.as_chunks_mut::<64>().0 {
        let contexts = cast(*place);
        let (low, high) =
            (_mm512_permutex2var_epi8(a, contexts, b), _mm512_permutex2var_epi8(c, contexts, d));
        *place = cast(_mm512_mask_blend_epi8(_mm512_movepi8_mask(contexts), low, high));
    }
}
