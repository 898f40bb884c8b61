//! The LZ loops of both versions and the rANS table, written once for every unit that moves 32
//! bytes cheaply.
//!
//! A copy is one move of a fixed width, whatever its length. That scribbles on output that is yet to
//! be written, so both loops stop a margin before the end of the block. Anything longer than the
//! width costs a mispredicted branch, so each loop samples its input and widens where that pays.
//!
//! Measured no faster on Zen 3: prefetching match sources or the output, and 16-byte moves.

mod commands;
mod slots;
mod tokens;

pub(super) use commands::commands;
pub(super) use slots::rans_table;
pub(super) use tokens::fast_tokens;

const NARROW: usize = 32;
const WIDE: usize = 64;

/// Whether `WIDE` moves suit `items`: a mispredicted branch costs about a dozen extra moves.
#[inline(always)]
fn should_widen<T: Copy>(items: &[T], len: impl Fn(T) -> usize) -> bool {
    const SAMPLES: usize = 96;
    let sample = items.iter().step_by(items.len() / SAMPLES + 1);
    let gains = sample.clone().filter(|&&item| (NARROW + 1..=WIDE).contains(&len(item))).count();
    12 * gains > sample.len()
}

/// Moves `N` bytes. All are loaded before any is stored.
///
/// # Safety
/// `N` bytes are readable at `from` and writable at `to`.
#[inline(always)]
unsafe fn copy<const N: usize>(from: *const u8, to: *mut u8) {
    // SAFETY: the caller's duty.
    unsafe { to.cast::<[u8; N]>().write(from.cast::<[u8; N]>().read()) }
}

/// Moves `len` bytes forwards, `WIDE` at a time and at least that.
///
/// # Safety
/// `len + WIDE` bytes are readable at `from` and writable at `to`.
#[inline(always)]
unsafe fn copy_long(from: *const u8, to: *mut u8, len: usize) {
    let mut done = 0;
    loop {
        // SAFETY: `done` is at most `len`.
        unsafe { copy::<WIDE>(from.add(done), to.add(done)) };
        // Keeps the compiler from turning the loop into a call of `memmove`.
        core::sync::atomic::compiler_fence(core::sync::atomic::Ordering::SeqCst);
        done += WIDE;
        if done >= len {
            return;
        }
    }
}
