//! The rANS encoder.

pub(crate) mod avx2;
mod neon;
pub(crate) mod words;

use std::collections::BinaryHeap;

use apexz_core::low_level::dispatch;
use apexz_core::low_level::rans::{LANES, MIN_STATE, SCALE_BITS, SLOTS};

use self::words::{Symbols, Words};
use super::counts::{Counts, LOG_BITS, log2};
use super::leb::push_leb;
use crate::Isa;

/// No body is shorter: it has a bitmap, a frequency, the states and the count of words.
pub(crate) const MIN_BODY_LEN: usize = 256 / 8 + 2 + 4 * LANES + 4;

/// The frequencies for some bytes, and what a body would take with them.
pub(crate) struct Model {
    frequencies: [u32; 256],
    /// The size of the body, to within a few bytes in a thousand.
    pub(crate) size: usize,
}

impl Model {
    /// The model for bytes with these `counts`, which are not all 0.
    pub(crate) fn new(counts: &Counts) -> Self {
        let frequencies = normalise(counts);
        let (mut table, mut bits) = (MIN_BODY_LEN - 2, 0);
        for (&count, &frequency) in counts.iter().zip(&frequencies).filter(|pair| *pair.0 > 0) {
            table += if frequency < 0x80 { 1 } else { 2 };
            bits += u64::from(count) * u64::from((SCALE_BITS << LOG_BITS) - log2(frequency));
        }
        // Each state ends up holding about a byte.
        let words = ((bits >> (LOG_BITS + 3)) as usize).saturating_sub(LANES);
        Self { frequencies, size: table + words }
    }

    /// Whether there is only one symbol, which decodes as a fill.
    pub(crate) fn is_constant(&self) -> bool {
        self.frequencies.contains(&(SLOTS as u32))
    }

    /// Appends the body for `data`, whose counts made this model.
    pub(crate) fn encode(
        &self,
        isa: Isa,
        data: &[u8],
        buffer: &mut Vec<[u8; 2]>,
        out: &mut Vec<u8>,
    ) {
        let symbols = push_table(&self.frequencies, out);
        // A symbol that owns every slot leaves the states as they are.
        let data = if self.is_constant() { &[] } else { data };
        let (states, words) = encode_stream(isa, &symbols, data, buffer);
        out.extend_from_slice(states.as_flattened());
        out.extend_from_slice(&(words.len() as u32).to_le_bytes());
        out.extend_from_slice(words.as_flattened());
    }
}

/// Appends the bitmap and the `frequencies`, and returns what encodes with them.
pub(crate) fn push_table(frequencies: &[u32; 256], out: &mut Vec<u8>) -> Symbols {
    let bit = |bits: u8, frequency: &u32| bits << 1 | u8::from(*frequency > 0);
    out.extend(frequencies.chunks(8).map(|eight| eight.iter().rfold(0, bit)));
    let (mut symbols, mut base) = ([0; 256], 0);
    for (symbol, &frequency) in symbols.iter_mut().zip(frequencies) {
        if frequency > 0 {
            push_leb(out, frequency);
            (*symbol, base) = (base << 16 | frequency, base + frequency);
        }
    }
    symbols
}

/// Encodes `data`. Returns the states as they are stored, and the words, which lie in `buffer`.
pub(crate) fn encode_stream<'a>(
    isa: Isa,
    symbols: &Symbols,
    data: &[u8],
    buffer: &'a mut Vec<[u8; 2]>,
) -> ([[u8; 4]; LANES], &'a [[u8; 2]]) {
    // A symbol adds 12 bits at most, and a little for rounding.
    let room = data.len() - data.len() / 8 + 2 * LANES;
    buffer.resize(buffer.len().max(room), [0; 2]);
    let mut words = Words { buffer: &mut buffer[..room], start: room };
    let mut states = [MIN_STATE; LANES];
    let (groups, rest) = data.as_chunks::<LANES>();
    encode_group(symbols, rest, &mut states, &mut words);
    dispatch!(isa, [avx2, neon]::encode_groups(symbols, groups, &mut states, &mut words), else {
        for group in groups.iter().rev() {
            encode_group(symbols, group, &mut states, &mut words);
        }
    });
    (states.map(u32::to_le_bytes), &words.buffer[words.start..])
}

/// Encodes one byte into each of the first lanes.
#[inline]
fn encode_group(symbols: &Symbols, bytes: &[u8], states: &mut [u32; LANES], words: &mut Words<'_>) {
    for (state, &byte) in states.iter_mut().zip(bytes).rev() {
        words.encode::<SCALE_BITS>(state, symbols[usize::from(byte)]);
    }
}

/// Scales `counts` to frequencies that add up to `SLOTS`, with at least 1 for each that occurs.
pub(crate) fn normalise(counts: &Counts) -> [u32; 256] {
    normalise_to(counts, SLOTS)
}

/// The same for a table of `slots`.
pub(crate) fn normalise_to(counts: &Counts, slots: usize) -> [u32; 256] {
    let total: u64 = counts.iter().map(|&count| u64::from(count)).sum();
    let scale = ((slots as u64) << 40) / total;
    let rounded = |count: u32| ((u64::from(count) * scale + (1 << 39)) >> 40) as u32;
    let mut frequencies = counts.map(|count| rounded(count).max(count.min(1)));

    // Rounding leaves some slots over or short. Each goes where it changes the size for the best.
    let short = slots as i32 - frequencies.iter().sum::<u32>() as i32;
    let step = short.signum();
    let offer = |symbol: usize, frequency: u32| {
        (frequency.saturating_add_signed(step.min(0)) > 0).then(|| {
            let worth = (i64::from(counts[symbol]) << 20) / i64::from(2 * frequency as i32 + step);
            (worth * i64::from(step), symbol)
        })
    };
    let mut offers: BinaryHeap<_> = (0..256).filter_map(|s| offer(s, frequencies[s])).collect();
    for _ in 0..short.unsigned_abs() {
        let (_, symbol) = offers.pop().expect("there are more slots than symbols");
        frequencies[symbol] = frequencies[symbol].saturating_add_signed(step);
        offers.extend(offer(symbol, frequencies[symbol]));
    }
    frequencies
}
