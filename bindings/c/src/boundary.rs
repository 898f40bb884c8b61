//! Slices from the pointers that C passes.

use core::slice;

/// The caller's array, or `None` if no array can be there. An empty one may be null.
///
/// # Safety
///
/// `start` must be null, or lead to `len` elements that stay unchanged for `'a`.
pub(crate) unsafe fn array<'a, T>(start: *const T, len: usize) -> Option<&'a [T]> {
    match len {
        0 => Some(&[]),
        // SAFETY: the guard and the caller's promise.
        _ if is_possible(start, len) => Some(unsafe { slice::from_raw_parts(start, len) }),
        _ => None,
    }
}

/// As [`array`], to write to.
///
/// # Safety
///
/// `start` must be null, or lead to `len` elements that nothing else uses for `'a`.
pub(crate) unsafe fn array_mut<'a, T>(start: *mut T, len: usize) -> Option<&'a mut [T]> {
    match len {
        0 => Some(&mut []),
        // SAFETY: the guard and the caller's promise.
        _ if is_possible(start, len) => Some(unsafe { slice::from_raw_parts_mut(start, len) }),
        _ => None,
    }
}

fn is_possible<T>(start: *const T, len: usize) -> bool {
    !start.is_null() && start.is_aligned() && len <= isize::MAX as usize / size_of::<T>()
}
