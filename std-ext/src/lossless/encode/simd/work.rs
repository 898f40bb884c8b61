//! The data that the kernels share with the plain code that finishes their work.

/// For each symbol, its first slot in the high half and its frequency in the low.
pub(in crate::lossless::encode) type Symbols = [u32; 256];

/// Refill words, written from the back of `buffer`. Kernels scribble on 8 places before `start`.
pub(in crate::lossless::encode) struct Words<'a> {
    pub(in crate::lossless::encode) buffer: &'a mut [[u8; 2]],
    pub(in crate::lossless::encode) start: usize,
}

/// Thirty-two letters. Bit `i` of a mask stands for letter `i`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::lossless::encode) struct Letters {
    /// Two bits a letter, as the packs store them; 0 for an exception.
    pub(in crate::lossless::encode) bases: [u8; 8],
    /// The lower-case bases.
    pub(in crate::lossless::encode) lower: u32,
    /// The letters that are no bases.
    pub(in crate::lossless::encode) exceptions: u32,
}
