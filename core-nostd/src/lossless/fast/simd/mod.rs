//! The kernel of version 3.

mod tokens;

use super::block::Block;
use crate::Isa;

/// Takes tokens off `block` while they are valid and far from the end of `out`, and returns the bytes
/// that they produced.
#[inline]
#[cfg_attr(not(feature = "simd"), allow(unused_variables))]
pub(super) fn tokens(isa: Isa, block: &mut Block<'_>, out: &mut [u8]) -> usize {
    #[cfg(feature = "simd")]
    if let Some(produced) = crate::simd::try_run(
        isa,
        #[inline(always)]
        || tokens::run_tokens(block, out),
    ) {
        return produced;
    }
    0
}
