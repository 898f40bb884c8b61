//! What the rANS kernel shares with the plain code.

/// For each symbol, its first slot in the high half and its frequency in the low.
pub(crate) type Symbols = [u32; 256];

/// Refill words, written from the back of `buffer`. Kernels scribble on 8 places before `start`.
pub(crate) struct Words<'a> {
    pub(crate) buffer: &'a mut [[u8; 2]],
    pub(crate) start: usize,
}

impl Words<'_> {
    /// Adds to `state` a symbol, in the form of [`Symbols`], from a table of 2^`BITS` slots.
    #[inline(always)]
    pub(crate) fn encode<const BITS: u32>(&mut self, state: &mut u32, symbol: u32) {
        let (base, frequency) = (symbol >> 16, symbol & 0xFFFF);
        let is_full = *state >> (32 - BITS) >= frequency;
        self.buffer[self.start - 1] = (*state as u16).to_le_bytes();
        self.start -= usize::from(is_full);
        let kept = *state >> (16 * u32::from(is_full));
        *state = ((kept / frequency) << BITS) + kept % frequency + base;
    }
}
