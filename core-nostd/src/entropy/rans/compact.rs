//! A decoder without the lookup table. It searches for each symbol, in a twenty-fifth of the memory.

use super::table::{self, Error, LANES, MIN_STATE, SCALE_BITS, SLOTS};

/// The most bytes that the tables at the front of a body can take.
pub(crate) const MAX_TABLES_LEN: usize = 32 + 3 * 256 + 4 * LANES + 4;
/// The memory of a [`Decoder`].
pub(crate) const MEMORY_LEN: usize = 4 * LANES + 2 * 257;

/// A view of memory that holds the whole state, so decoding can stop and go on at any byte.
pub(crate) struct Decoder<'a> {
    states: &'a mut [[u8; 4]],
    /// For each symbol, and for one past the last, the slots of all before it.
    firsts: &'a mut [[u8; 2]],
}

impl<'a> Decoder<'a> {
    /// The decoder in `memory`, which has `MEMORY_LEN` bytes.
    pub(crate) fn within(memory: &'a mut [u8]) -> Self {
        let (states, firsts) = memory.split_at_mut(4 * LANES);
        Self { states: states.as_chunks_mut().0, firsts: firsts.as_chunks_mut().0 }
    }

    /// Begins a body of `stored` bytes from its `front`, and returns where its words start.
    pub(crate) fn start(&mut self, front: &[u8], stored: u64) -> Result<usize, Error> {
        let mut next = 0;
        let (states, words) = table::parse(front, stored, |symbol, first, _| {
            self.firsts[next..=symbol as usize].fill((first as u16).to_le_bytes());
            next = symbol as usize + 1;
        })?;
        self.firsts[next..].fill((SLOTS as u16).to_le_bytes());
        self.states.as_flattened_mut().copy_from_slice(states);
        Ok(front.len() - words.len())
    }

    /// Decodes byte number `position`, which must be the next. `word` gives the body's next word.
    pub(crate) fn next<E>(
        &mut self,
        position: usize,
        word: impl FnOnce() -> Result<u16, E>,
    ) -> Result<u8, E> {
        let number = |first: &[u8; 2]| u32::from(u16::from_le_bytes(*first));
        let mut state = u32::from_le_bytes(self.states[position % LANES]);
        let slot = state % SLOTS as u32;
        let symbol = self.firsts.partition_point(|first| number(first) <= slot) - 1;
        let (first, end) = (number(&self.firsts[symbol]), number(&self.firsts[symbol + 1]));
        state = (end - first) * (state >> SCALE_BITS) + (slot - first);
        if state < MIN_STATE {
            state = state << 16 | u32::from(word()?);
        }
        self.states[position % LANES] = state.to_le_bytes();
        Ok(symbol as u8)
    }
}
