//! The kernel for x86-64-v3.
//!
//! A shuffle looks up 16 bytes, so it searches the commonest run of 16 symbols. A group that has
//! another symbol goes to the table.

#![cfg(all(feature = "simd", target_arch = "x86_64"))]

use core::arch::x86_64::*;
use core::array::from_fn;
use core::hint::black_box;

use bytemuck::cast;

use super::FewSymbols;
use crate::bytes::array_at;
use crate::entropy::rans::Decoder;
use crate::entropy::rans::table::{LANES, SCALE_BITS, SLOTS, Table};
use crate::simd::unrolled;

const SEARCHED: usize = 16;
/// The slots that the other symbols may have, beyond the one that even the rarest gets.
const MOST_MISSED: u16 = 16;
/// Frequencies are kept shifted by this, so that they fill 16 bits.
const FREQUENCY_SHIFT: u32 = 16 - SCALE_BITS;

/// A `u16` for each lane: 0-7 and 16-23 in the first vector, and the others in the second. Packing
/// them gives bytes in order.
type Halves = [__m256i; 2];

#[repr(align(16))]
struct Shuffles([[u8; 16]; 256]);

/// For each mask of eight lanes that need a word, the shuffle that deals them the next ones in order.
static DEAL_WORDS: Shuffles = {
    let mut table = [[0x80; 16]; 256];
    let mut i: usize = 0;
    while i < 256 * 8 {
        let (mask, lane) = (i / 8, i % 8);
        let word = (mask & ((1 << lane) - 1)).count_ones() as u8;
        (table[mask][2 * lane], table[mask][2 * lane + 1]) = (2 * word, 2 * word + 1);
        i += 1;
    }
    Shuffles(table)
};

/// It stops when a stream has less than a group's worth of words.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn side_by_side<const N: usize>(
    few: &FewSymbols,
    decoders: &mut [Decoder<'_>; N],
    outs: &mut [&mut [u8]; N],
    mut meanwhile: impl FnMut(usize),
) {
    let Some(search) = Search::new(few) else { return };
    let groups = outs.iter().map(|out| out.len() / LANES).min().unwrap_or(0);
    let outs = outs.each_mut().map(|out| &mut out.as_chunks_mut::<LANES>().0[..groups]);
    let half = |i: usize, shift: u32| spread(decoders[i].states.map(|x| (x >> shift) as u16));
    let mut states: [_; N] = from_fn(|i| States { low: half(i, 0), high: half(i, 16) });
    let (table, mut words): (_, [_; N]) = (decoders[0].table, from_fn(|i| decoders[i].words));
    let mut group = 0;
    while group < groups && words.iter().all(|words| words.len() >= LANES) {
        let found = search.find(&states, table);
        let mut masks = [0; N];
        unrolled::<N>(
            #[inline(always)]
            |i| {
                masks[i] = states[i].advance(&found[i]);
                outs[i][group] = cast(found[i].symbols);
            },
        );
        unrolled::<N>(
            #[inline(always)]
            |i| {
                states[i].refill(masks[i], words[i].first_chunk().expect("the loop has checked"));
                words[i] = &words[i][masks[i].count_ones() as usize..];
            },
        );
        meanwhile(N * LANES);
        group += 1;
    }
    for ((decoder, States { low, high }), words) in decoders.iter_mut().zip(states).zip(words) {
        let (low, high) = (in_order(low), in_order(high));
        decoder.states = from_fn(|lane| u32::from(high[lane]) << 16 | u32::from(low[lane]));
        (decoder.words, decoder.done) = (words, group * LANES);
    }
}

#[inline(always)]
fn spread(lanes: [u16; LANES]) -> Halves {
    let [a, b, c, d]: [__m128i; 4] = cast(lanes);
    cast([a, c, b, d])
}

#[inline(always)]
fn in_order(halves: Halves) -> [u16; LANES] {
    cast(spread(cast(halves)))
}

#[derive(Clone, Copy)]
struct States {
    low: Halves,
    high: Halves,
}

/// What the slots of a group stand for.
#[derive(Clone, Copy)]
struct Found {
    symbols: __m256i,
    /// Shifted by [`FREQUENCY_SHIFT`].
    frequencies: Halves,
    /// That of each slot among its symbol's.
    places: Halves,
}

impl Found {
    #[cold]
    fn in_table(table: &Table, low: Halves) -> Self {
        let slots = table.as_chunks().0;
        let entries = in_order(low).map(|low| u32::from_ne_bytes(slots[usize::from(low) % SLOTS]));
        Self {
            symbols: cast(entries.map(|entry| entry as u8)),
            frequencies: spread(entries.map(|entry| (entry >> 20 << FREQUENCY_SHIFT) as u16)),
            places: spread(entries.map(|entry| (entry >> 8) as u16 % SLOTS as u16)),
        }
    }
}

impl States {
    /// Takes a symbol out of each state, and returns a bit for each that is then too small.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn advance(&mut self, found: &Found) -> u32 {
        for i in 0..2 {
            // The four bits above the slot add less than 2^16, even with the place.
            let above = _mm256_and_si256(self.low[i], _mm256_set1_epi16(-(SLOTS as i16)));
            let (frequency, high) = (found.frequencies[i], self.high[i]);
            let small = _mm256_add_epi16(_mm256_mulhi_epu16(frequency, above), found.places[i]);
            let low = _mm256_add_epi16(_mm256_mullo_epi16(frequency, high), small);
            let sign = _mm256_set1_epi16(i16::MIN);
            let carries =
                _mm256_cmpgt_epi16(_mm256_xor_si256(small, sign), _mm256_xor_si256(low, sign));
            self.low[i] = low;
            self.high[i] = _mm256_sub_epi16(_mm256_mulhi_epu16(frequency, high), carries);
        }
        let [first, second] = self.are_low();
        _mm256_movemask_epi8(_mm256_packs_epi16(first, second)) as u32
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn are_low(&self) -> Halves {
        let zero = _mm256_setzero_si256();
        [_mm256_cmpeq_epi16(self.high[0], zero), _mm256_cmpeq_epi16(self.high[1], zero)]
    }

    /// Gives the next of `words` to each state that has a bit in `mask`.
    #[inline]
    #[target_feature(enable = "avx2,bmi2,popcnt")]
    fn refill(&mut self, mask: u32, words: &[[u8; 2]; LANES]) {
        let is_low = self.are_low();
        let next = |lane: usize| {
            let before = (mask & ((1 << lane) - 1)).count_ones() as usize;
            array_at::<16>(words.as_flattened(), 2 * before)
        };
        let deal = |lane: usize| DEAL_WORDS.0[usize::from((mask >> lane) as u8)];
        for (i, lanes) in [[0, 16], [8, 24]].into_iter().enumerate() {
            let both = |low: [u8; 16], high: [u8; 16]| _mm256_set_m128i(cast(high), cast(low));
            let dealt = _mm256_shuffle_epi8(
                both(next(lanes[0]), next(lanes[1])),
                both(deal(lanes[0]), deal(lanes[1])),
            );
            self.high[i] = _mm256_blendv_epi8(self.high[i], self.low[i], is_low[i]);
            self.low[i] = _mm256_blendv_epi8(self.low[i], dealt, is_low[i]);
        }
    }
}

/// Tables of 16 bytes. Slots and ranks count from the first symbol that is searched.
struct Search {
    /// The first slot that is searched, and the last.
    start: __m256i,
    last: __m256i,
    /// By the high byte of a slot, the least and the greatest rank that it can have.
    ranks: [__m256i; 2],
    /// By rank, the low byte of the first slot, less 128: AVX2 compares only signed bytes.
    thresholds: __m256i,
    /// By rank, the low bytes and the high bytes.
    first_slots: [__m256i; 2],
    frequencies: [__m256i; 2],
    symbols: __m256i,
    /// The shuffle that sets the low bytes of eight words apart from the high.
    apart: __m256i,
}

impl Search {
    /// The search for `few`, unless it would often be in vain.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn new(few: &FewSymbols) -> Option<Self> {
        let spare = few.frequencies.map(|frequency| frequency.saturating_sub(1));
        let sums = spare.windows(SEARCHED).map(|run| run.iter().sum::<u16>());
        let runs = sums
            .zip(0..)
            .take_while(|&(_, first)| first == 0 || few.frequencies[first + SEARCHED - 1] > 0);
        let (covered, first) = runs.max()?;
        if spare.iter().sum::<u16>() - covered > MOST_MISSED {
            return None;
        }
        let run = |all: &[u16]| -> [u16; SEARCHED] { from_fn(|rank| all[first + rank]) };
        let (start, frequencies) = (few.first_slots[first], run(&few.frequencies));
        let first_slots = run(&few.first_slots).map(|slot| slot - start);
        let rank_of = |slot: usize| {
            first_slots.iter().filter(|&&first| usize::from(first) <= slot).count() as u16 - 1
        };
        let table = |numbers: [u16; SEARCHED], shift: u32| {
            _mm256_broadcastsi128_si256(cast(numbers.map(|number| (number >> shift) as u8)))
        };
        Some(Self {
            start: _mm256_set1_epi16(start as i16),
            last: _mm256_set1_epi16(frequencies.iter().sum::<u16>() as i16 - 1),
            ranks: [0, 0xFF].map(|low| table(from_fn(|high| rank_of(high << 8 | low)), 0)),
            thresholds: table(first_slots.map(|slot| slot ^ 0x80), 0),
            first_slots: [0, 8].map(|shift| table(first_slots, shift)),
            frequencies: [0, 8]
                .map(|shift| table(frequencies.map(|it| it << FREQUENCY_SHIFT), shift)),
            symbols: table(run(&few.symbols), 0),
            // A compiler that knows it takes half as many shuffles again.
            apart: black_box(table(from_fn(|i| (i % 8 * 2 + i / 8) as u16), 0)),
        })
    }

    /// Each step waits for the last, so all streams take it before any takes the next.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn find<const N: usize>(&self, states: &[States; N], table: &Table) -> [Found; N] {
        let zero = _mm256_setzero_si256();
        let (mut slots, mut greatest) = ([[zero; 2]; N], zero);
        let [mut ranks, mut last_ranks, mut low_bytes] = [[zero; N]; 3];
        for i in 0..N {
            let mut bytes = [zero; 2];
            for half in 0..2 {
                let slot = _mm256_sub_epi16(states[i].low[half], self.start);
                slots[i][half] = _mm256_and_si256(slot, _mm256_set1_epi16(SLOTS as i16 - 1));
                greatest = _mm256_max_epi16(greatest, slots[i][half]);
                bytes[half] = _mm256_shuffle_epi8(slots[i][half], self.apart);
            }
            let (low, high) = (
                _mm256_unpacklo_epi64(bytes[0], bytes[1]),
                _mm256_unpackhi_epi64(bytes[0], bytes[1]),
            );
            low_bytes[i] = _mm256_xor_si256(low, _mm256_set1_epi8(i8::MIN));
            ranks[i] = _mm256_shuffle_epi8(self.ranks[0], high);
            last_ranks[i] = _mm256_shuffle_epi8(self.ranks[1], high);
        }
        // The later ranks of a lane all start at its high byte, so the low byte decides among them.
        for stride in [8, 4, 2, 1] {
            for i in 0..N {
                let tried = _mm256_add_epi8(ranks[i], _mm256_set1_epi8(stride));
                let tried = _mm256_min_epu8(tried, last_ranks[i]);
                let is_before =
                    _mm256_cmpgt_epi8(_mm256_shuffle_epi8(self.thresholds, tried), low_bytes[i]);
                ranks[i] = _mm256_blendv_epi8(tried, ranks[i], is_before);
            }
        }
        let mut found = [Found { symbols: zero, frequencies: [zero; 2], places: [zero; 2] }; N];
        for i in 0..N {
            let look_up = |[low, high]: [__m256i; 2]| {
                let (low, high) =
                    (_mm256_shuffle_epi8(low, ranks[i]), _mm256_shuffle_epi8(high, ranks[i]));
                [_mm256_unpacklo_epi8(low, high), _mm256_unpackhi_epi8(low, high)]
            };
            let firsts = look_up(self.first_slots);
            found[i] = Found {
                symbols: _mm256_shuffle_epi8(self.symbols, ranks[i]),
                frequencies: look_up(self.frequencies),
                places: [
                    _mm256_sub_epi16(slots[i][0], firsts[0]),
                    _mm256_sub_epi16(slots[i][1], firsts[1]),
                ],
            };
        }
        let misses = |slots| _mm256_movemask_epi8(_mm256_cmpgt_epi16(slots, self.last)) != 0;
        if misses(greatest) {
            for i in 0..N {
                if misses(_mm256_max_epi16(slots[i][0], slots[i][1])) {
                    found[i] = Found::in_table(table, states[i].low);
                }
            }
        }
        found
    }
}
