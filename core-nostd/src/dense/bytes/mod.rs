//! The `bytes` kind.

use core::ops::Range;

use super::Rule;
use crate::Isa;

/// The scratch for a block of `block_len` bytes.
pub const fn work_len(_block_len: usize) -> usize {
    0
}

/// Decodes at least `out[wanted]`, where `out` is the whole block.
pub fn decode(
    _isa: Isa,
    payload: &[u8],
    _work: &mut [u8],
    out: &mut [u8],
    wanted: Range<usize>,
) -> Result<(), Rule> {
    Rule::Y1.require(payload.len() == out.len())?;
    out[wanted.clone()].copy_from_slice(&payload[wanted]);
    Ok(())
}
