//! The command kernel for x86-64-v3.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::commands::{Job, run_commands};
use crate::bytes::array_at;

#[repr(align(32))]
struct Shuffles([[u8; 32]; 256]);

/// For each mask of bytes that start a number, the shuffle that gives each number a lane.
static DEAL_NUMBERS: Shuffles = {
    let mut table = [[0x80; 32]; 256];
    let mut i: usize = 0;
    while i < 256 * 32 {
        let (mask, start, byte) = (i / 32, i / 4 % 8, i % 4);
        if mask >> start & 1 != 0 {
            let lane = (mask & ((1 << start) - 1)).count_ones() as usize;
            table[mask][4 * lane + byte] = (start + byte) as u8;
        }
        i += 1;
    }
    Shuffles(table)
};

/// Decodes the LEBs that fill `padded[..len]`, as [`commands`](super::commands()) asks.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn read_numbers(padded: &[u8], len: usize, out: &mut [u32]) -> usize {
    let (mut count, mut carry) = (0, 1);
    for at in (0..len).step_by(32) {
        let bytes: &[u8; 48] = padded[at..].first_chunk().expect("the input is padded");
        let ends = !_mm256_movemask_epi8(cast(array_at::<32>(bytes, 0))) as u32;
        let starts = _bzhi_u32(ends << 1 | carry, (len - at).min(32) as u32);
        carry = ends >> 31;
        for (i, mask) in starts.to_le_bytes().into_iter().enumerate() {
            let window = _mm256_broadcastsi128_si256(cast(array_at::<16>(bytes, 8 * i)));
            let lanes = _mm256_shuffle_epi8(window, cast(DEAL_NUMBERS.0[usize::from(mask)]));
            let end_bits = _mm256_andnot_si256(lanes, _mm256_set1_epi8(i8::MIN));
            let own = _mm256_xor_si256(end_bits, _mm256_sub_epi32(end_bits, _mm256_set1_epi32(1)));
            // The fourth byte keeps its top bit, which makes a longer number negative.
            let digits = _mm256_and_si256(lanes, _mm256_set1_epi32(0xFF7F_7F7Fu32 as i32));
            let pairs = _mm256_maddubs_epi16(
                _mm256_set1_epi16(0x8001u16 as i16),
                _mm256_and_si256(digits, own),
            );
            let numbers = _mm256_madd_epi16(pairs, _mm256_set1_epi32(0x4000_0001));
            out[count..count + 8].copy_from_slice(&cast::<_, [u32; 8]>(numbers));
            count += mask.count_ones() as usize;
        }
    }
    count
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn commands(job: Job<'_, '_>) -> usize {
    let reorder = |old, order, new| _mm_blendv_epi8(_mm_shuffle_epi8(old, order), new, order);
    run_commands(job, reorder)
}
