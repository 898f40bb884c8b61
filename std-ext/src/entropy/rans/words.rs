//! What the rANS kernel shares with the plain code.

/// For each symbol, its first slot in the high half and its frequency in the low.
pub(super) type Symbols = [u32; 256];

/// Refill words, written from the back of `buffer`. Kernels scribble on 8 places before `start`.
pub(super) struct Words<'a> {
    pub(super) buffer: &'a mut [[u8; 2]],
    pub(super) start: usize,
}
