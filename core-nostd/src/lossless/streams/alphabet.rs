//! The letters of a DNA pack.

/// The letter of each two-bit code.
pub const BASES: [u8; 4] = *b"ACGT";
/// The bit that makes a letter lower case.
pub(super) const LOWER_CASE: u8 = 0x20;
