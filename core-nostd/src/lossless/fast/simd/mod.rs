//! The kernel of version 3.

mod avx2;
#[cfg(test)]
mod tests;
mod tokens;

use super::block::Block;
use crate::Isa;
use crate::checksum::Prefix;
use crate::isa::dispatch;
#[cfg(feature = "simd")]
#[allow(unused_imports, reason = "this target may have neither unit")]
use {tokens as neon, tokens as simd128};

/// Takes tokens off `block` while they are valid and far from the end of `out`, and returns the bytes
/// that they produced. If `should_sum`, it may also return the sum of some of those.
#[inline]
pub(super) fn tokens(
    isa: Isa,
    block: &mut Block<'_>,
    out: &mut [u8],
    should_sum: bool,
) -> (usize, Prefix) {
    dispatch!(isa, [avx2, neon, simd128]::tokens(block, out, should_sum), else Default::default())
}
