//! The kernel for x86-64-v3.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::state::{Classes, State, Words};
use super::tile::Row;
use crate::dense::reads::limits::{MAX_TABLES, SLOT_BITS, SLOTS, STEPS};
use crate::dense::reads::model::{Entries, FREQUENCY_SHIFT, Model, OFFSET_SHIFT, SYMBOL_SHIFT};
use crate::entropy::rans::LANES;
use crate::entropy::rans::simd::avx2::refill;
use crate::entropy::rans::simd::gathering::prefetch_letters;
use crate::simd::ByteMap;

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn decode_rows<const HAS_CLASSES: bool>(
    _: Classes<HAS_CLASSES>,
    model: &Model<'_>,
    state: &mut State,
    words: &Words,
    rows: &mut [Row],
) -> usize {
    let (low_slot, low_table) =
        (_mm256_set1_epi32(SLOTS as i32 - 1), _mm256_set1_epi32(MAX_TABLES as i32 - 1));
    let map = ByteMap::new(model.map);
    let [mut x, mut contexts]: [[__m256i; 4]; 2] = cast([state.states, state.contexts]);
    let mut used = 0;
    for (done, row) in (0..).step_by(STEPS).zip(rows) {
        let bytes: &mut [[u32; 8]] = row.as_chunks_mut().0;
        for step in done..done + STEPS {
            prefetch_letters(state.prefetch, step * LANES);
            let tables = map.look_up_words(core::array::from_fn(|i| {
                _mm256_add_epi32(cast(bytes[i]), contexts[i])
            }));
            for i in 0..4 {
                let table = if HAS_CLASSES { tables[i] } else { contexts[i] };
                let table = _mm256_and_si256(table, low_table);
                let table = _mm256_slli_epi32::<{ SLOT_BITS as i32 }>(table);
                let place = _mm256_or_si256(table, _mm256_and_si256(x[i], low_slot));
                let entry = load(model.entries, place);
                contexts[i] = _mm256_and_si256(entry, low_table);
                let symbol = _mm256_slli_epi32::<{ 24 - SYMBOL_SHIFT as i32 }>(entry);
                let symbol = _mm256_and_si256(symbol, _mm256_set1_epi32(0x7F << 24));
                bytes[i] = cast(_mm256_or_si256(_mm256_srli_epi32::<8>(cast(bytes[i])), symbol));

                let frequency = _mm256_srli_epi32::<{ FREQUENCY_SHIFT as i32 }>(entry);
                let scaled =
                    _mm256_mullo_epi32(frequency, _mm256_srli_epi32::<{ SLOT_BITS as i32 }>(x[i]));
                let offset =
                    _mm256_and_si256(_mm256_srli_epi32::<{ OFFSET_SHIFT as i32 }>(entry), low_slot);
                x[i] = refill(_mm256_add_epi32(scaled, offset), words, &mut used);
            }
        }
    }
    (state.states, state.contexts) = (cast(x), cast(contexts));
    used
}

/// The entry at each of `places`. With this much to wait for, plain loads beat a gather.
#[inline]
#[target_feature(enable = "avx2")]
fn load(entries: &Entries, places: __m256i) -> __m256i {
    let pairs: [u64; 4] = cast(places);
    let entry = |place: u64| i32::from_ne_bytes(entries[place as usize % entries.len()]);
    let four = |a: u64, b: u64| _mm_setr_epi32(entry(a), entry(a >> 32), entry(b), entry(b >> 32));
    _mm256_setr_m128i(four(pairs[0], pairs[1]), four(pairs[2], pairs[3]))
}
