//! The command loop, for each vector unit.

mod avx2;
pub(crate) mod commands;
mod neon;
mod simd128;

use super::commands::{Input, Progress};
use crate::isa::{Isa, dispatch};

/// Runs commands while they are valid and far from any end. Their distances are LEBs.
#[inline]
pub(crate) fn commands(
    isa: Isa,
    progress: &mut Progress,
    inputs: &mut [Input<'_>; 4],
    out: &mut [u8],
) {
    dispatch!(isa, [avx2, neon, simd128]::commands(progress, inputs, out), else {});
}
