//! An allocator that counts. It counts for the whole process, so its users run one test at a time.

#![allow(unsafe_code)]
#![allow(dead_code, reason = "each test program uses its own part")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
static CAP: AtomicUsize = AtomicUsize::new(usize::MAX);

/// The most bytes that were held, or asked for in vain, since the last call.
pub(crate) fn take_peak() -> usize {
    PEAK.swap(0, Relaxed)
}

/// Runs `call` with at most `more` bytes beyond those that are held now.
pub(crate) fn capped<T>(more: usize, call: impl FnOnce() -> T) -> T {
    CAP.store(HELD.load(Relaxed) + more, Relaxed);
    let result = call();
    CAP.store(usize::MAX, Relaxed);
    result
}

fn counted(layout: Layout, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let held = HELD.fetch_add(layout.size(), Relaxed) + layout.size();
    PEAK.fetch_max(held, Relaxed);
    let pointer = if held <= CAP.load(Relaxed) { allocate() } else { std::ptr::null_mut() };
    if pointer.is_null() {
        HELD.fetch_sub(layout.size(), Relaxed);
    }
    pointer
}

struct Counting;

// SAFETY: it only counts, and leaves the work to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's duties are the same.
        counted(layout, || unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's duties are the same.
        counted(layout, || unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's duties are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;
