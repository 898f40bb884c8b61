//! Kernels that are written once, and compiled for each vector unit.

mod avx2;
mod byte_map;
mod lanes;
mod neon;
mod portable;
mod simd128;
#[cfg(test)]
mod tests;

#[cfg(all(feature = "reads", target_arch = "x86_64"))]
pub use byte_map::ByteMap;
pub(crate) use lanes::cold_path;
pub use lanes::{Floats, Kernel, Lanes};

use crate::isa::{Isa, dispatch};

/// Runs `kernel` on a vector unit, or on arrays if `isa` is the portable one.
#[inline(always)]
pub fn run<K: Kernel>(isa: Isa, kernel: K) -> K::Output {
    dispatch!(isa, [avx2, neon, simd128]::run(kernel), else portable::run(kernel))
}

/// Compiles `plain`, which must be `#[inline(always)]`, for each vector unit.
///
/// A closure that is handed to [`run`] itself is called through a shim, which may stay out of line and
/// then has no vector unit. This bound spares it the shim.
#[inline(always)]
pub fn run_plain<T>(isa: Isa, plain: impl FnOnce() -> T) -> T {
    run(isa, plain)
}

/// Runs `kernel` if `isa` is a vector unit. A caller with plain code of its own saves compiling the
/// kernel for arrays.
#[inline(always)]
pub(crate) fn try_run<K: Kernel>(isa: Isa, kernel: K) -> Option<K::Output> {
    Some(dispatch!(isa, [avx2, neon, simd128]::run(kernel), else None?))
}
