//! The kernels for x86-64-v3.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::wide;
use crate::bytes::array_at;
use crate::lossless::Rule;
use crate::lossless::commands::{Input, Progress};
use crate::lossless::dna::BASES;
use crate::lossless::fast;
use crate::lossless::rans::{self, LANES, SLOTS, Table};

#[repr(align(32))]
struct Shuffles([[u8; 32]; 256]);

/// For each mask of lanes that need a word, the shuffle that deals them the next ones in order.
static DEAL_WORDS: Shuffles = {
    let mut table = [[0x80; 32]; 256];
    let mut i: usize = 0;
    while i < 256 * 8 {
        let (mask, lane) = (i / 8, i % 8);
        if mask >> lane & 1 != 0 {
            let word = (mask & ((1 << lane) - 1)).count_ones() as u8;
            table[mask][4 * lane] = 2 * word;
            table[mask][4 * lane + 1] = 2 * word + 1;
        }
        i += 1;
    }
    Shuffles(table)
};

#[target_feature(enable = "avx2,bmi1,bmi2")]
pub(super) fn rans_table<'a>(
    bytes: &'a [u8],
    table: &mut Table,
) -> Option<Result<rans::Body<'a>, Rule>> {
    Some(wide::rans_table(bytes, table))
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn rans_groups(
    table: &Table,
    states: &mut [u32; LANES],
    words: &mut &[[u8; 2]],
    out: &mut [u8],
    warm: Option<usize>,
) -> usize {
    let mut x: [__m256i; 4] = cast(*states);
    let (mut rest, mut done) = (*words, 0);
    for group in out.as_chunks_mut::<LANES>().0 {
        let Some(next) = rest.first_chunk() else { break };
        prefetch_letters(warm, done);
        rest = &rest[rans_group(table, &mut x, next, group)..];
        done += LANES;
    }
    (*states, *words) = (cast(x), rest);
    done
}

/// Prefetches the place of the letters of the group that starts at byte `done`.
#[inline]
#[target_feature(enable = "sse")]
pub(super) fn prefetch_letters(warm: Option<usize>, done: usize) {
    if let Some(warm) = warm {
        let ahead = core::ptr::without_provenance::<i8>(warm).wrapping_add(4 * done);
        _mm_prefetch::<_MM_HINT_T1>(ahead);
        _mm_prefetch::<_MM_HINT_T1>(ahead.wrapping_add(64));
    }
}

/// Decodes one byte in each lane, and returns how many of `words` that took.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn rans_group(
    table: &Table,
    x: &mut [__m256i; 4],
    words: &[[u8; 2]; LANES],
    out: &mut [u8; LANES],
) -> usize {
    let low_12 = _mm256_set1_epi32(SLOTS as i32 - 1);
    let mut symbols = [_mm256_setzero_si256(); 4];
    let mut used = 0;
    for i in 0..4 {
        let place = _mm256_and_si256(x[i], low_12);
        // SAFETY: the indices are below `SLOTS`. (Eight plain loads measured slower, even on Zen 3.)
        let slot = unsafe { _mm256_i32gather_epi32::<4>(table.as_ptr().cast(), place) };
        symbols[i] = _mm256_and_si256(slot, _mm256_set1_epi32(0xFF));
        let scaled =
            _mm256_mullo_epi32(_mm256_srli_epi32::<20>(slot), _mm256_srli_epi32::<12>(x[i]));
        let state =
            _mm256_add_epi32(scaled, _mm256_and_si256(_mm256_srli_epi32::<8>(slot), low_12));

        let is_low = _mm256_cmpeq_epi32(_mm256_srli_epi32::<16>(state), _mm256_setzero_si256());
        let mask = _mm256_movemask_ps(_mm256_castsi256_ps(is_low)) as u8;
        let next =
            _mm256_broadcastsi128_si256(cast(array_at::<16>(words.as_flattened(), 2 * used)));
        let dealt = _mm256_shuffle_epi8(next, cast(DEAL_WORDS.0[usize::from(mask)]));
        let shift = _mm256_and_si256(is_low, _mm256_set1_epi32(16));
        x[i] = _mm256_or_si256(_mm256_sllv_epi32(state, shift), dealt);
        used += mask.count_ones() as usize;
    }
    let halves = [0, 2].map(|i| _mm256_packus_epi32(symbols[i], symbols[i + 1]));
    let bytes = _mm256_packus_epi16(halves[0], halves[1]);
    *out = cast(_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
    used
}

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

/// Decodes the LEBs that fill `padded[..len]`, as [`wide::commands`] asks.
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
    wide::commands(progress, inputs, out, |padded, len, out| read_numbers(padded, len, out));
}

#[target_feature(enable = "avx2,bmi1,bmi2")]
pub(super) fn fast_tokens(block: &mut fast::Block<'_>, min_match: usize, out: &mut [u8]) -> usize {
    wide::fast_tokens(block, min_match, out)
}
