//! The `reads` kind.

use core::ops::Range;

use super::Rule;
use crate::Isa;

/// The largest block of this kind.
pub const MAX_BLOCK_LEN: usize = 1 << 16;
/// The largest payload of a tables record.
pub const MAX_TABLES_LEN: usize = 0;
/// The scratch for the built tables.
pub const MODEL_LEN: usize = 0;

/// The scratch for a block of `block_len` bytes.
pub const fn work_len(_block_len: usize) -> usize {
    0
}

/// Builds `model` from stored `tables`.
pub fn load(_isa: Isa, _tables: &[u8], _model: &mut [u8]) -> Result<(), Rule> {
    Err(Rule::N1)
}

/// Decodes at least `out[wanted]`, where `out` is the whole block.
pub fn decode(
    _isa: Isa,
    _model: &[u8],
    _payload: &[u8],
    _work: &mut [u8],
    _out: &mut [u8],
    _wanted: Range<usize>,
) -> Result<(), Rule> {
    Err(Rule::N1)
}
