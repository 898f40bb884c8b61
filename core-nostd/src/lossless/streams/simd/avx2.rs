//! The kernels for x86-64-v3.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]

use core::arch::x86_64::*;

use bytemuck::cast;

use super::commands::run_commands;
use crate::bytes::array_at;
use crate::lossless::streams::alphabet::BASES;
use crate::lossless::streams::commands::{Input, Progress};

#[repr(align(32))]
struct Shuffles([[u8; 32]; 256]);

#[target_feature(enable = "avx2")]
pub(super) fn unpack_bases(packed: &[u8], out: &mut [u8]) -> usize {
    // A nibble holds two bases; these give the letter of its first and of its second.
    let first: __m256i = cast::<[u8; 32], _>(core::array::from_fn(|n| BASES[n >> 2 & 3]));
    let second: __m256i = cast::<[u8; 32], _>(core::array::from_fn(|n| BASES[n & 3]));
    let nibble = _mm256_set1_epi8(0x0F);
    let mut done = 0;
    for (&codes, letters) in packed.as_chunks::<32>().0.iter().zip(out.as_chunks_mut::<128>().0) {
        // Interleaving stays within 128-bit halves, so each half first gets every other word.
        let codes =
            _mm256_permutevar8x32_epi32(cast(codes), _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
        let high = _mm256_and_si256(_mm256_srli_epi16::<4>(codes), nibble);
        let low = _mm256_and_si256(codes, nibble);
        let spread = |nibbles| {
            let (a, b) =
                (_mm256_shuffle_epi8(first, nibbles), _mm256_shuffle_epi8(second, nibbles));
            [_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)]
        };
        *letters = cast([
            spread(_mm256_unpacklo_epi8(high, low)),
            spread(_mm256_unpackhi_epi8(high, low)),
        ]);
        done += 128;
    }
    done
}

#[target_feature(enable = "avx2")]
pub(super) fn lower_case(bits: &[u8], out: &mut [u8]) -> usize {
    let spread: __m256i = cast::<[u8; 32], _>(core::array::from_fn(|i| i as u8 / 8));
    let bit: __m256i = cast::<[u8; 32], _>(core::array::from_fn(|i| 0x80 >> (i % 8)));
    let mut done = 0;
    for (&bits, letters) in bits.as_chunks().0.iter().zip(out.as_chunks_mut::<32>().0) {
        let bits = _mm256_shuffle_epi8(_mm256_set1_epi32(i32::from_le_bytes(bits)), spread);
        let is_lower = _mm256_cmpeq_epi8(_mm256_and_si256(bits, bit), bit);
        let case = _mm256_and_si256(is_lower, _mm256_set1_epi8(0x20));
        *letters = cast(_mm256_or_si256(cast(*letters), case));
        done += 32;
    }
    done
}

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

/// Decodes the LEBs that fill `padded[..len]`, as [`run_commands`] asks.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn read_numbers(padded: &[u8], len: usize, out: &mut [u32]) -> usize {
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
pub(super) fn commands(progress: &mut Progress, inputs: &mut [Input<'_>; 4], out: &mut [u8]) {
    run_commands(progress, inputs, out, |padded, len, out| read_numbers(padded, len, out));
}
