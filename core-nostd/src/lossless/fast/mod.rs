//! Version 3, the fast profile: blocks of fixed-width tokens, with no entropy coding.

pub(super) mod archive;
pub(crate) mod block;
mod simd;

use super::Rule;
use crate::Isa;
use block::Block;

/// Fills `out`, a whole block, from its `stored` bytes.
#[inline]
pub(super) fn decode(isa: Isa, min_match: u32, stored: &[u8], out: &mut [u8]) -> Result<(), Rule> {
    let mut block = Block::parse(stored, min_match as u8)?;
    let produced = simd::tokens(isa, &mut block, out);
    block.finish(produced, out)
}
