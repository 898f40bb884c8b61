//! Copies for the kernels of every unit that moves 32 bytes cheaply.
//!
//! A copy is one move of a fixed width, whatever its length. That scribbles on output that is yet to
//! be written, so a loop stops a margin before the end of the block. Anything longer than the
//! width costs a mispredicted branch, so each loop samples its input and widens where that pays.
//!
//! Measured no faster on Zen 3: prefetching match sources or the output, 16-byte moves, aligned or
//! non-temporal stores, and planning a batch of moves before making them.

#![cfg(feature = "simd")]
#![allow(unsafe_code)]

use core::sync::atomic::{Ordering, compiler_fence};

pub(crate) const NARROW: usize = 32;
pub(crate) const WIDE: usize = 64;

/// Whether `WIDE` moves suit `items`: a mispredicted branch costs about twenty extra moves.
#[inline(always)]
pub(crate) fn should_widen<T: Copy>(items: &[T], len: impl Fn(T) -> usize) -> bool {
    const SAMPLES: usize = 96;
    let sample = items.iter().step_by(items.len() / SAMPLES + 1);
    let gains = sample.clone().filter(|&&item| (NARROW + 1..=WIDE).contains(&len(item))).count();
    20 * gains > sample.len()
}

/// Moves `N` bytes forwards, `NARROW` at a time.
///
/// # Safety
/// `N` bytes are readable at `from` and writable at `to`.
#[inline(always)]
pub(crate) unsafe fn copy<const N: usize>(from: *const u8, to: *mut u8) {
    const { assert!(N.is_multiple_of(NARROW)) };
    for i in 0..N / NARROW {
        // SAFETY: the caller has checked both ranges.
        unsafe { from.add(i * NARROW).copy_to(to.add(i * NARROW), NARROW) };
        keep_order();
    }
}

/// Keeps stores in the order of the source. Left alone, the compiler stores the parts of a move from
/// the top down, which is slower, and turns a loop of moves into a call of `memmove`.
#[inline(always)]
pub(crate) fn keep_order() {
    compiler_fence(Ordering::SeqCst);
}

/// Moves `len` bytes forwards, `WIDE` at a time and at least that.
///
/// # Safety
/// `len + WIDE` bytes are readable at `from` and writable at `to`.
#[inline(always)]
pub(crate) unsafe fn copy_long(from: *const u8, to: *mut u8, len: usize) {
    let mut done = 0;
    loop {
        // SAFETY: the loop ends before `done` passes `len`, and `WIDE` more bytes are there.
        unsafe { copy::<WIDE>(from.add(done), to.add(done)) };
        done += WIDE;
        if done >= len {
            return;
        }
    }
}

/// Copies a match of any distance and length.
///
/// # Safety
/// `distance` bytes, at least one, are readable before `to`, and `len + WIDE` are writable at it.
#[inline(always)]
pub(crate) unsafe fn copy_match(mut to: *mut u8, mut distance: usize, mut len: usize) {
    // SAFETY: `to` advances by less than `len`, and `to - distance` stays where it is.
    unsafe {
        // Each copy of a short pattern doubles the distance from which it can be copied. Going on
        // past one move keeps the loads of a long run away from stores that are still in flight.
        while distance < len && distance < 4 * WIDE {
            copy_long(to.sub(distance), to, distance);
            (to, len, distance) = (to.add(distance), len - distance, 2 * distance);
        }
        copy_long(to.sub(distance), to, len);
    }
}
