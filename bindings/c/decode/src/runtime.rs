//! What std would give: an allocator, and an end for panics.

use core::alloc::{GlobalAlloc, Layout};
use core::ffi::c_void;
use core::panic::PanicInfo;
use core::ptr::null_mut;

unsafe extern "C" {
    safe fn abort() -> !;
    safe fn calloc(count: usize, size: usize) -> *mut c_void;
    fn free(memory: *mut c_void);
}

/// Nothing unwinds here, so there is nothing to catch.
pub(crate) fn caught<T>(call: impl FnOnce() -> T) -> Option<T> {
    Some(call())
}

#[panic_handler]
fn panic(_: &PanicInfo<'_>) -> ! {
    abort()
}

#[global_allocator]
static ALLOCATOR: Calloc = Calloc;

struct Calloc;

// SAFETY: `calloc` gives null, or that many zeroed bytes with the alignment of any C type.
unsafe impl GlobalAlloc for Calloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: both calls have the same contract.
        unsafe { self.alloc_zeroed(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let is_aligned = layout.align() <= align_of::<u64>();
        if is_aligned { calloc(1, layout.size()).cast() } else { null_mut() }
    }

    unsafe fn dealloc(&self, memory: *mut u8, _: Layout) {
        // SAFETY: it came from `calloc`.
        unsafe { free(memory.cast()) }
    }
}
