//! Static order-0 rANS over bytes, with 32 interleaved states and 16-bit refills.

use super::{Rule, leb, simd};
use crate::Isa;
use crate::bytes::u32_at;

/// The number of interleaved states. Byte `i` belongs to lane `i % LANES`.
pub const LANES: usize = 32;
/// Frequencies add up to `1 << SCALE_BITS`.
pub const SCALE_BITS: u32 = 12;
/// What the frequencies add up to.
pub const SLOTS: usize = 1 << SCALE_BITS;
/// The least state, and the one that the encoder starts from.
pub const MIN_STATE: u32 = 1 << 16;

const BITMAP_LEN: usize = 32;
pub(super) const TABLE_LEN: usize = 4 * SLOTS;

/// For each slot a native-endian `u32`: the frequency in bits 20-31, the slot's place among its
/// symbol's in bits 8-19, and the symbol in bits 0-7.
pub(super) type Table = [u8; TABLE_LEN];

/// A body whose tables obey rules R1 and R2, and whose words fill it.
pub(super) struct Body<'a> {
    /// The symbol, if there is only one. It leaves the states alone and needs no table.
    only_symbol: Option<u8>,
    /// The initial states, as stored.
    states: &'a [u8; 4 * LANES],
    /// The refill words.
    words: &'a [[u8; 2]],
}

/// Decodes a body from front to back.
pub(super) struct Decoder<'a> {
    isa: Isa,
    only_symbol: Option<u8>,
    table: &'a Table,
    states: [u32; LANES],
    words: &'a [[u8; 2]],
    done: usize,
    len: usize,
    /// Where the letters of these bytes will end up, if they are packed bases. The loop waits on its
    /// own latency, so fetching that memory meanwhile is free, and saves a stall in the final copy.
    pub(super) warm: Option<usize>,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(
        isa: Isa,
        bytes: &'a [u8],
        len: usize,
        table: &'a mut Table,
    ) -> Result<Self, Rule> {
        let built = simd::rans_table(isa, bytes, table);
        let Body { only_symbol, states, words } =
            built.unwrap_or_else(|| build_table(bytes, table, fill_slots))?;
        let states = core::array::from_fn(|lane| u32_at(states, 4 * lane));
        Ok(Self { isa, only_symbol, table, states, words, done: 0, len, warm: None })
    }

    pub(super) fn left(&self) -> usize {
        self.len - self.done
    }

    /// Decodes the next `out.len()` bytes.
    pub(super) fn read(&mut self, out: &mut [u8]) -> Result<(), Rule> {
        if let Some(symbol) = self.only_symbol {
            out.fill(symbol);
            self.done += out.len();
            return Ok(());
        }
        let (head, rest) = out.split_at_mut(out.len().min(self.done.wrapping_neg() % LANES));
        self.read_plain(head)?;
        let mut words = self.words;
        let mut count = self.read_groups(&mut words, rest);
        self.words = words;
        // Kernels stop a group's worth of words early, and skewed data can spend most groups there.
        if cfg!(feature = "simd") && words.len() < LANES && rest.len() - count >= LANES {
            let mut padded = [[0; 2]; 2 * LANES];
            padded[..words.len()].copy_from_slice(words);
            let mut left = &padded[..];
            count += self.read_groups(&mut left, &mut rest[count..]);
            self.words = words.get(padded.len() - left.len()..).ok_or(Rule::R3)?;
        }
        self.read_plain(&mut rest[count..])
    }

    fn read_groups(&mut self, words: &mut &[[u8; 2]], out: &mut [u8]) -> usize {
        let warm = self.warm.map(|address| address.wrapping_add(4 * self.done));
        let count = simd::rans_groups(self.isa, self.table, &mut self.states, words, out, warm);
        self.done += count;
        count
    }

    fn read_plain(&mut self, out: &mut [u8]) -> Result<(), Rule> {
        let (slots, mut words) = (self.table.as_chunks().0, self.words);
        for (byte, i) in out.iter_mut().zip(self.done..) {
            let state = &mut self.states[i % LANES];
            let slot = u32::from_ne_bytes(slots[*state as usize % SLOTS]);
            *byte = slot as u8;
            *state = (slot >> 20) * (*state >> SCALE_BITS) + (slot >> 8) % SLOTS as u32;
            if *state < MIN_STATE {
                let word = *words.split_off_first().ok_or(Rule::R3)?;
                *state = *state << 16 | u32::from(u16::from_le_bytes(word));
            }
        }
        (self.words, self.done) = (words, self.done + out.len());
        Ok(())
    }

    /// Checks the end of the body, once every byte is read.
    pub(super) fn finish(&self) -> Result<(), Rule> {
        Rule::R3.require(self.words.is_empty())?;
        Rule::R4.require(self.states == [MIN_STATE; LANES])
    }
}

/// Checks a body and fills `table` for it.
///
/// `fill(slots, count, first)` writes `first` and its successors to the front `count` of `slots`.
/// It may scribble on the rest.
#[inline(always)]
pub(super) fn build_table<'a>(
    bytes: &'a [u8],
    table: &mut Table,
    fill: impl Fn(&mut [[u8; 4]], usize, u32),
) -> Result<Body<'a>, Rule> {
    let (bitmap, mut rest) = bytes.split_first_chunk::<BITMAP_LEN>().ok_or(Rule::R1)?;
    let (slots, mut base, mut only_symbol) = (table.as_chunks_mut().0, 0, None);
    for word in 0..BITMAP_LEN / 4 {
        let mut present = u32_at(bitmap, 4 * word);
        while present != 0 {
            let symbol = 32 * word as u32 + present.trailing_zeros();
            let (frequency, len) = leb::read(rest, 3).ok_or(Rule::R1)?;
            let count = frequency as usize;
            Rule::R1.require(count != 0 && count <= SLOTS - base)?;
            match count {
                SLOTS => only_symbol = Some(symbol as u8),
                _ => fill(&mut slots[base..], count, frequency << 20 | symbol),
            }
            (base, rest, present) = (base + count, &rest[len..], present & (present - 1));
        }
    }
    Rule::R1.require(base == SLOTS)?;
    let (states, rest) = rest.split_first_chunk().ok_or(Rule::R1)?;
    let (count, words) = rest.split_first_chunk().ok_or(Rule::R1)?;
    Rule::R2.require((0..LANES).all(|lane| u32_at(states, 4 * lane) >= MIN_STATE))?;
    Rule::R3.require(words.len() as u64 == 2 * u64::from(u32::from_le_bytes(*count)))?;
    Ok(Body { only_symbol, states, words: words.as_chunks().0 })
}

fn fill_slots(slots: &mut [[u8; 4]], count: usize, first: u32) {
    for (place, slot) in slots[..count].iter_mut().enumerate() {
        *slot = (first + ((place as u32) << 8)).to_ne_bytes();
    }
}
