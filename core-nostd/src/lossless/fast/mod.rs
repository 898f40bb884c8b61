//! Version 3, the fast profile: blocks of fixed-width tokens, with no entropy coding.

pub(super) mod archive;
pub(crate) mod block;
#[cfg(feature = "simd")]
mod simd;

use super::Rule;
use crate::Isa;
use block::Block;

/// Fills `out`, a whole block, from its `stored` bytes.
#[inline]
#[cfg_attr(not(feature = "simd"), allow(unused_mut, unused_variables))]
pub(super) fn decode(isa: Isa, min_match: u32, stored: &[u8], out: &mut [u8]) -> Result<(), Rule> {
    let (mut block, mut produced) = (Block::parse(stored, min_match as u8)?, 0);
    #[cfg(feature = "simd")]
    crate::simd::try_run(
        isa,
        #[inline(always)]
        || produced = simd::tokens(&mut block, out),
    );
    block.finish(produced, out)
}
