//! The kernel for AVX-512.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]
#![allow(unsafe_code)]
#![allow(clippy::incompatible_msrv, reason = "the `simd` feature asks for Rust 1.89")]

use core::arch::x86_64::*;
use core::array::from_fn;

use bytemuck::cast;

use super::FewSymbols;
use crate::entropy::rans::Decoder;
use crate::entropy::rans::table::{LANES, SCALE_BITS, SLOTS};

const STEPS: usize = FewSymbols::MOST.ilog2() as usize;

/// If a stream runs out of words, it leaves them all unread.
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi2,popcnt")]
pub(super) fn side_by_side<const N: usize>(
    few: &FewSymbols,
    decoders: &mut [Decoder<'_>; N],
    outs: &mut [&mut [u8]; N],
    mut meanwhile: impl FnMut(usize),
) {
    let search = Search::new(few);
    let groups = outs.iter().map(|out| out.len() / LANES).min().unwrap_or(0);
    let outs = outs.each_mut().map(|out| &mut out.as_chunks_mut::<LANES>().0[..groups]);
    let half = |i: usize, shift: u32| cast(decoders[i].states.map(|x| (x >> shift) as u16));
    let mut states: [_; N] = from_fn(|i| States { low: half(i, 0), high: half(i, 16) });
    let mut words: [_; N] = from_fn(|i| decoders[i].words);
    #[expect(clippy::needless_range_loop, reason = "`group` indexes each of `outs`")]
    for group in 0..groups {
        for i in 0..N {
            outs[i][group] = search.step(&mut states[i]);
            let Some(rest) = states[i].refill(words[i]) else { return };
            words[i] = rest;
        }
        meanwhile(N * LANES);
    }
    for ((decoder, States { low, high }), words) in decoders.iter_mut().zip(states).zip(words) {
        let [low, high]: [[u16; LANES]; 2] = cast([low, high]);
        decoder.states = from_fn(|lane| u32::from(high[lane]) << 16 | u32::from(low[lane]));
        (decoder.words, decoder.done) = (words, groups * LANES);
    }
}

struct States {
    low: __m512i,
    high: __m512i,
}

impl States {
    /// Gives the next of `words` to each state that is too small, and returns the others.
    #[inline]
    #[target_feature(enable = "avx512f,avx512bw,avx512vbmi2,popcnt")]
    fn refill<'a>(&mut self, words: &'a [[u8; 2]]) -> Option<&'a [[u8; 2]]> {
        let next = match words.first_chunk::<LANES>() {
            Some(next) => cast(*next),
            // SAFETY: the mask has a bit for each word that there is, and the others are not read.
            None => unsafe {
                _mm512_maskz_loadu_epi16((1 << words.len()) - 1, words.as_ptr().cast())
            },
        };
        let is_low = _mm512_testn_epi16_mask(self.high, self.high);
        self.high = _mm512_mask_mov_epi16(self.high, is_low, self.low);
        self.low = _mm512_mask_expand_epi16(self.low, is_low, next);
        words.get(is_low.count_ones() as usize..)
    }
}

struct Search {
    /// For each step of the search and each rank, the first slot of the rank that the step tries.
    tried: [__m512i; STEPS],
    first_slots: __m512i,
    frequencies: __m512i,
    symbols: __m512i,
}

impl Search {
    #[inline]
    fn new(few: &FewSymbols) -> Self {
        let tried = |step: usize| -> [u16; FewSymbols::MOST] {
            from_fn(|rank| few.first_slots[rank | Self::stride(step)])
        };
        Self {
            tried: from_fn(|step| cast(tried(step))),
            first_slots: cast(few.first_slots),
            frequencies: cast(few.frequencies),
            symbols: cast(few.symbols),
        }
    }

    const fn stride(step: usize) -> usize {
        FewSymbols::MOST >> (step + 1)
    }

    /// Takes a symbol out of each state.
    #[inline]
    #[target_feature(enable = "avx512f,avx512bw,avx512vbmi2")]
    fn step(&self, States { low, high }: &mut States) -> [u8; LANES] {
        let slot = _mm512_and_si512(*low, _mm512_set1_epi16(SLOTS as i16 - 1));
        let mut rank = _mm512_setzero_si512();
        for (step, &tried) in self.tried.iter().enumerate() {
            let is_past = _mm512_cmpge_epu16_mask(slot, _mm512_permutexvar_epi16(rank, tried));
            let stride = _mm512_set1_epi16(Self::stride(step) as i16);
            rank = _mm512_mask_add_epi16(rank, is_past, rank, stride);
        }
        let frequency = _mm512_permutexvar_epi16(rank, self.frequencies);
        let place = _mm512_sub_epi16(slot, _mm512_permutexvar_epi16(rank, self.first_slots));

        // The state without its slot has 20 bits, so its product with the frequency takes two parts.
        let under = _mm512_shrdi_epi16::<{ SCALE_BITS as i32 }>(*low, *high);
        let over = _mm512_mullo_epi16(frequency, _mm512_srli_epi16::<SCALE_BITS>(*high));
        *low = _mm512_add_epi16(_mm512_mullo_epi16(frequency, under), place);
        *high = _mm512_add_epi16(_mm512_mulhi_epu16(frequency, under), over);
        let carries = _mm512_cmplt_epu16_mask(*low, place);
        *high = _mm512_mask_add_epi16(*high, carries, *high, _mm512_set1_epi16(1));
        cast(_mm512_cvtepi16_epi8(_mm512_permutexvar_epi16(rank, self.symbols)))
    }
}
