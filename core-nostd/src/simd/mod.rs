//! Kernels that are written once, and compiled for each vector unit.

mod avx2;
#[cfg(feature = "field")]
mod avx512;
mod byte_map;
mod lanes;
#[cfg(any(feature = "field", feature = "planes"))]
pub(crate) mod memory;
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

/// A WebAssembly module has one set of instructions throughout, so a second copy of plain code would
/// only lengthen its download.
pub(crate) const PLAIN_IS_VECTORISED: bool = cfg!(target_arch = "wasm32");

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
    if PLAIN_IS_VECTORISED { plain() } else { run(isa, plain) }
}

/// Like [`run_plain`], with AVX-512 too. That is one more copy to compile, so it is for hot loops.
#[cfg(feature = "field")]
#[inline(always)]
pub(crate) fn run_wide<T>(isa: Isa, plain: impl FnOnce() -> T) -> T {
    dispatch!(isa, [avx512]::run(plain), else run_plain(isa, plain))
}

/// Calls `step`, which must be `#[inline(always)]`, with each number below `N`, without a loop.
///
/// The compiler unrolls only short loops, and in any other keeps the arrays that it indexes in memory.
#[cfg(all(target_arch = "x86_64", any(feature = "field", feature = "planes")))]
#[inline(always)]
pub(crate) fn unrolled<const N: usize>(mut step: impl FnMut(usize)) {
    const { assert!(N <= 4) };
    macro_rules! steps {
        ($($i:literal)*) => {$(
            if N > $i {
                step($i);
            }
        )*};
    }
    steps!(0 1 2 3);
}

/// Runs `kernel` if `isa` is a vector unit. A caller with plain code of its own saves compiling the
/// kernel for arrays.
#[inline(always)]
pub(crate) fn try_run<K: Kernel>(isa: Isa, kernel: K) -> Option<K::Output> {
    Some(dispatch!(isa, [avx2, neon, simd128]::run(kernel), else None?))
}
