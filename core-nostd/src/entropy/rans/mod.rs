//! Static order-0 rANS over bytes, with 32 interleaved states and 16-bit refills.

pub(crate) mod compact;
#[cfg(feature = "planes")]
pub(crate) mod model;
#[cfg(feature = "planes")]
mod search;
pub(crate) mod simd;
pub(crate) mod table;

use table::{Body, Table};
pub(crate) use table::{Error, LANES, MIN_STATE, SCALE_BITS, SLOTS, TABLE_LEN};

use crate::Isa;
use crate::bytes::u32_at;

/// Decodes a body from front to back.
pub(crate) struct Decoder<'a> {
    isa: Isa,
    only_symbol: Option<u8>,
    table: &'a Table,
    states: [u32; LANES],
    words: &'a [[u8; 2]],
    done: usize,
    len: usize,
    /// Where the letters of these bytes will end up, if they are packed bases. The loop waits on its
    /// own latency, so fetching that memory meanwhile is free, and saves a stall in the final copy.
    pub(crate) prefetch: Option<usize>,
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(
        isa: Isa,
        bytes: &'a [u8],
        len: usize,
        table: &'a mut Table,
    ) -> Result<Self, Error> {
        let Body { only_symbol, states, words } = simd::build_table(isa, bytes, table)?;
        let states = core::array::from_fn(|lane| u32_at(states, 4 * lane));
        Ok(Self { isa, only_symbol, table, states, words, done: 0, len, prefetch: None })
    }

    pub(crate) fn left(&self) -> usize {
        self.len - self.done
    }

    /// Decodes the next `out.len()` bytes.
    pub(crate) fn read(&mut self, out: &mut [u8]) -> Result<(), Error> {
        if let Some(symbol) = self.only_symbol {
            out.fill(symbol);
            self.done += out.len();
            return Ok(());
        }
        let (head, rest) = out.split_at_mut(out.len().min(self.done.wrapping_neg() % LANES));
        self.read_plain(head)?;
        let prefetch = self.prefetch.map(|address| address.wrapping_add(4 * self.done));
        let Self { isa, table, states, words, .. } = self;
        let count = simd::read_groups(*isa, table, states, words, rest, prefetch)?;
        self.done += count;
        self.read_plain(&mut rest[count..])
    }

    /// Decodes the front of two bodies side by side, which hides the latency of each, and returns how
    /// many bytes of each that was. Nothing of either is read yet.
    #[cfg(feature = "bytes")]
    pub(crate) fn read_pair(pair: [&mut Self; 2], outs: [&mut [u8]; 2]) -> usize {
        let [a, b] = pair;
        if a.only_symbol.or(b.only_symbol).is_some() {
            return 0;
        }
        let (states, words) = ([&mut a.states, &mut b.states], [&mut a.words, &mut b.words]);
        let count = simd::read_pairs(a.isa, [a.table, b.table], states, words, outs);
        (a.done, b.done) = (count, count);
        count
    }

    fn read_plain(&mut self, out: &mut [u8]) -> Result<(), Error> {
        let (slots, mut words) = (self.table.as_chunks().0, self.words);
        for (byte, i) in out.iter_mut().zip(self.done..) {
            let state = &mut self.states[i % LANES];
            let slot = u32::from_ne_bytes(slots[*state as usize % SLOTS]);
            *byte = slot as u8;
            *state = (slot >> 20) * (*state >> SCALE_BITS) + (slot >> 8) % SLOTS as u32;
            if *state < MIN_STATE {
                let word = *words.split_off_first().ok_or(Error::WordCount)?;
                *state = *state << 16 | u32::from(u16::from_le_bytes(word));
            }
        }
        (self.words, self.done) = (words, self.done + out.len());
        Ok(())
    }

    /// Checks the end of the body, once every byte is read.
    pub(crate) fn finish(&self) -> Result<(), Error> {
        Error::WordCount.unless(self.words.is_empty())?;
        Error::FinalState.unless(self.states == [MIN_STATE; LANES])
    }
}
