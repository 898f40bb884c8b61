//! Plain loops that the compiler turns into vector code.

use crate::Isa;

/// Runs `job`, which is plain code, in the instructions of `isa`. It must be `#[inline(always)]`.
#[allow(clippy::redundant_closure, reason = "the call through a reference might not be inlined")]
#[inline(always)]
#[cfg_attr(not(feature = "simd"), allow(unused_variables))]
pub(crate) fn vectorised<T>(isa: Isa, mut job: impl FnMut() -> T) -> T {
    #[cfg(feature = "simd")]
    if crate::simd::PLAIN_IS_VECTORISED {
        return job();
    } else if let Some(result) = crate::simd::try_run(
        isa,
        #[inline(always)]
        || job(),
    ) {
        return result;
    }
    job()
}
