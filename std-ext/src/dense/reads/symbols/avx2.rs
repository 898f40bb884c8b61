//! The kernels for x86-64-v3.

#![cfg(target_arch = "x86_64")]
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use apexz_core::low_level::dense::reads::*;
use apexz_core::low_level::simd::ByteMap;
use bytemuck::cast;

use crate::dense::reads::model::Codes;
use crate::entropy::rans::avx2::encode;
use crate::entropy::rans::words::Words;

#[target_feature(enable = "avx2")]
pub(super) fn find_codes(
    map: &[u8; MAP_LEN],
    codes: &Codes,
    classes: &Tile,
    symbols: &Tile,
    contexts: &mut Row,
    steps: &mut [Row],
) {
    let (map, low_table) = (ByteMap::new(map), _mm256_set1_epi32(MAX_TABLES as i32 - 1));
    let mut context: [__m256i; 4] = cast(*contexts);
    for ((steps, &classes), &symbols) in steps.chunks_mut(STEPS).zip(&classes.0).zip(&symbols.0) {
        let [mut classes, mut symbols]: [[__m256i; 4]; 2] = cast([classes, symbols]);
        for step in steps {
            let tables = map
                .look_up_words(std::array::from_fn(|i| _mm256_add_epi32(classes[i], context[i])));
            for (i, out) in step.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                let table = _mm256_slli_epi32::<{ MAX_SYMBOLS.ilog2() as i32 }>(_mm256_and_si256(
                    tables[i], low_table,
                ));
                let place = _mm256_or_si256(
                    table,
                    _mm256_and_si256(symbols[i], _mm256_set1_epi32(MAX_SYMBOLS as i32 - 1)),
                );
                // SAFETY: the two masks keep each index under `MAX_TABLES * MAX_SYMBOLS`.
                let code = unsafe { _mm256_i32gather_epi32::<4>(codes.as_ptr().cast(), place) };
                context[i] =
                    _mm256_and_si256(_mm256_srli_epi32::<{ SLOT_BITS as i32 }>(code), low_table);
                *out = cast(_mm256_andnot_si256(
                    _mm256_slli_epi32::<{ SLOT_BITS as i32 }>(low_table),
                    code,
                ));
                (classes[i], symbols[i]) =
                    (_mm256_srli_epi32::<8>(classes[i]), _mm256_srli_epi32::<8>(symbols[i]));
            }
        }
    }
    *contexts = cast(context);
}

/// Encodes `steps` from last to first.
#[target_feature(enable = "avx2,fma,popcnt")]
pub(super) fn encode_steps(steps: &[Row], states: &mut Row, words: &mut Words<'_>) {
    let mut x: [__m256i; 4] = cast(*states);
    let mut local = Words { buffer: &mut *words.buffer, start: words.start };
    for &step in steps.iter().rev() {
        let codes: [__m256i; 4] = cast(step);
        for i in (0..4).rev() {
            encode::<SLOT_BITS>(&mut local, &mut x[i], codes[i]);
        }
    }
    (*states, words.start) = (cast(x), local.start);
}
