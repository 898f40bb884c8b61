//! Turns tokens into residuals of 16 bits, which is enough for all but tight bounds.

#![cfg_attr(
    not(all(feature = "simd", target_arch = "x86_64")),
    allow(dead_code, reason = "no kernel")
)]

mod avx2;
mod avx512;

use super::bits::BitReader;
use super::token::{DIRECT, find_large, residual};
use crate::isa::{Isa, dispatch};

/// From this magnitude on, a token's residual does not fit.
const TOO_LARGE: u8 = DIRECT + 20;

/// Fills `residuals` from whole rounds of `tokens` and their `extra` bits. It gives up, and takes no
/// bits, if one does not fit or if `isa` has no kernel.
pub(super) fn expand(
    isa: Isa,
    tokens: &[i8],
    extra: &mut BitReader<'_>,
    residuals: &mut [i16],
) -> Option<()> {
    let bits = *extra;
    *extra = dispatch!(isa, [avx512, avx2]::expand(tokens, bits, residuals), else None)?;
    Some(())
}

/// `fast` may give the residuals of a round, and take their bits.
#[inline(always)]
fn for_each_round<'a>(
    tokens: &[i8],
    mut extra: BitReader<'a>,
    residuals: &mut [i16],
    fast: impl Fn([i8; 32], &mut BitReader<'a>) -> Option<[i16; 32]>,
) -> Option<BitReader<'a>> {
    for (round, out) in tokens.as_chunks().0.iter().zip(residuals.as_chunks_mut().0) {
        match fast(*round, &mut extra) {
            Some(found) => *out = found,
            None => extra = one_by_one(round, extra, out)?,
        }
    }
    Some(extra)
}

#[inline(always)]
fn one_by_one<'a>(
    tokens: &[i8; 32],
    mut extra: BitReader<'a>,
    out: &mut [i16; 32],
) -> Option<BitReader<'a>> {
    let (round, mut large) = (*tokens, find_large(tokens));
    for i in 0..32 {
        out[i] = round[i].into();
    }
    while large != 0 {
        let i = large.trailing_zeros() as usize % 32;
        out[i] = residual(tokens[i], &mut extra).try_into().ok()?;
        large &= large - 1;
    }
    Some(extra)
}
