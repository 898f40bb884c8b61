//! The kernel for WebAssembly.

#![cfg(all(feature = "simd", target_arch = "wasm32", target_feature = "simd128"))]

use core::arch::wasm32::*;

use bytemuck::cast;

use super::state::{Classes, State, Words};
use super::tile::Row;
use crate::dense::reads::limits::{MAX_TABLES, SLOT_BITS, SLOTS, STEPS};
use crate::dense::reads::model::{FREQUENCY_SHIFT, Model, OFFSET_SHIFT, SYMBOL_SHIFT};
use crate::entropy::rans::simd::simd128::refill;

pub(super) fn decode_rows<const HAS_CLASSES: bool>(
    _: Classes<HAS_CLASSES>,
    model: &Model<'_>,
    state: &mut State,
    words: &Words,
    rows: &mut [Row],
) -> usize {
    let mut used = 0;
    for row in rows {
        for _ in 0..STEPS {
            let lanes = state
                .states
                .as_chunks_mut::<4>()
                .0
                .iter_mut()
                .zip(state.contexts.as_chunks_mut::<4>().0);
            for ((x, contexts), bytes) in lanes.zip(row.as_chunks_mut::<4>().0) {
                let entry: v128 = cast(
                    [0, 1, 2, 3].map(|i| model.entry::<HAS_CLASSES>(bytes[i], contexts[i], x[i])),
                );
                *contexts = cast(v128_and(entry, u32x4_splat(MAX_TABLES as u32 - 1)));
                let symbol = v128_and(u32x4_shl(entry, 24 - SYMBOL_SHIFT), u32x4_splat(0x7F << 24));
                *bytes = cast(v128_or(u32x4_shr(cast(*bytes), 8), symbol));

                let scaled =
                    u32x4_mul(u32x4_shr(entry, FREQUENCY_SHIFT), u32x4_shr(cast(*x), SLOT_BITS));
                let offset =
                    v128_and(u32x4_shr(entry, OFFSET_SHIFT), u32x4_splat(SLOTS as u32 - 1));
                *x = cast(refill(u32x4_add(scaled, offset), words, &mut used));
            }
        }
    }
    used
}
