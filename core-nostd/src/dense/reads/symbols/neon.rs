//! The kernel for AArch64.

#![cfg(all(feature = "simd", target_arch = "aarch64", target_endian = "little"))]

use core::arch::aarch64::*;

use bytemuck::cast;

use super::state::{Classes, State, Words};
use super::tile::Row;
use crate::dense::reads::limits::{MAX_TABLES, SLOT_BITS, SLOTS, STEPS};
use crate::dense::reads::model::{FREQUENCY_SHIFT, Model, OFFSET_SHIFT, SYMBOL_SHIFT};
use crate::entropy::rans::simd::neon::refill;

#[target_feature(enable = "neon")]
pub(super) fn decode_rows<const HAS_CLASSES: bool>(
    _: Classes<HAS_CLASSES>,
    model: &Model<'_>,
    state: &mut State,
    words: &Words,
    rows: &mut [Row],
) -> usize {
    let map: [uint8x16x4_t; 2] = cast(*model.map);
    let [mut x, mut contexts]: [[uint32x4_t; 8]; 2] = cast([state.states, state.contexts]);
    let mut used = 0;
    for row in rows {
        let mut bytes: [uint32x4_t; 8] = cast(*row);
        for _ in 0..STEPS {
            for half in [0, 4] {
                // Byte `i` of each word of these vectors serves vector `half + i` of the lanes.
                let index = |i: usize| vaddq_u32(bytes[half + i], contexts[half + i]);
                let (low, high) =
                    (vsliq_n_u32::<8>(index(0), index(1)), vsliq_n_u32::<8>(index(2), index(3)));
                let indices = vreinterpretq_u8_u32(vsliq_n_u32::<16>(low, high));
                let late = vqtbl4q_u8(map[1], vsubq_u8(indices, vdupq_n_u8(64)));
                let mut tables = vreinterpretq_u32_u8(vorrq_u8(vqtbl4q_u8(map[0], indices), late));
                for i in half..half + 4 {
                    let places: [u32; 4] = cast(vsliq_n_u32::<{ SLOT_BITS as i32 }>(
                        x[i],
                        if HAS_CLASSES { tables } else { contexts[i] },
                    ));
                    let entry: uint32x4_t = cast(
                        places.map(|place| model.entries[place as usize % (MAX_TABLES * SLOTS)]),
                    );
                    tables = vshrq_n_u32::<8>(tables);
                    contexts[i] = vandq_u32(entry, vdupq_n_u32(MAX_TABLES as u32 - 1));
                    let symbol = vshlq_n_u32::<{ 24 - SYMBOL_SHIFT as i32 }>(entry);
                    bytes[i] =
                        vsriq_n_u32::<8>(vandq_u32(symbol, vdupq_n_u32(0x7F << 24)), bytes[i]);

                    let offset = vandq_u32(
                        vshrq_n_u32::<{ OFFSET_SHIFT as i32 }>(entry),
                        vdupq_n_u32(SLOTS as u32 - 1),
                    );
                    let frequency = vshrq_n_u32::<{ FREQUENCY_SHIFT as i32 }>(entry);
                    let next =
                        vmlaq_u32(offset, frequency, vshrq_n_u32::<{ SLOT_BITS as i32 }>(x[i]));
                    x[i] = refill(next, words, &mut used);
                }
            }
        }
        *row = cast(bytes);
    }
    (state.states, state.contexts) = (cast(x), cast(contexts));
    used
}
