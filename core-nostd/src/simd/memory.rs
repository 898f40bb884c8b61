//! Cheap ways to reach memory, which need no vector unit.

#![allow(unsafe_code)]

/// The `N` items at `at`, if they exist. Slicing would cost a loop two comparisons, and this one.
#[cfg(feature = "field")]
#[inline(always)]
pub(crate) fn piece<T, const N: usize>(items: &[T], at: usize) -> Option<&[T; N]> {
    // SAFETY: `at + N` is at most the length.
    fits::<N>(items.len(), at).then(|| unsafe { &*items.as_ptr().add(at).cast() })
}

/// The same, to be written.
#[cfg(feature = "field")]
#[inline(always)]
pub(crate) fn piece_mut<T, const N: usize>(items: &mut [T], at: usize) -> Option<&mut [T; N]> {
    // SAFETY: `at + N` is at most the length.
    fits::<N>(items.len(), at).then(|| unsafe { &mut *items.as_mut_ptr().add(at).cast() })
}

#[cfg(feature = "field")]
#[inline(always)]
fn fits<const N: usize>(len: usize, at: usize) -> bool {
    at < len.saturating_sub(const { N - 1 })
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
#[allow(unused_variables, reason = "this target may have no such instruction")]
pub(crate) fn prefetch(address: *const u8) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    // SAFETY: the target has SSE, and a prefetch neither faults nor changes anything.
    unsafe {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
    #[cfg(all(target_arch = "aarch64", not(miri)))]
    // SAFETY: a prefetch neither faults nor changes anything.
    unsafe {
        core::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
