//! Version 3, the fast profile: blocks of fixed-width tokens, with no entropy coding.

pub(super) mod archive;
pub(crate) mod block;
mod simd;

use super::Rule;
use crate::Isa;
use crate::checksum::Prefix;
use block::Block;

/// Fills `out` with the whole of `block`.
///
/// If it `sums`, a kernel adds up what it can of the block's checksum on the way.
#[inline]
pub(super) fn run(isa: Isa, mut block: Block, out: &mut [u8], sums: bool) -> Result<Prefix, Rule> {
    let (produced, summed) = simd::tokens(isa, &mut block, out, sums);
    block.finish(produced, out).map(|()| summed)
}
