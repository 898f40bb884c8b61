//! The integers that values are predicted as, and the fixed-size pieces that kernels work on.

use core::num::Wrapping;
use core::ops::{Add, BitAnd, Mul, Shr, Sub};

use bytemuck::Pod;

use crate::Isa;

/// A word that a decoder may try first, if the bound is wide.
pub(super) type Short = Wrapping<i16>;
/// The word of most models.
pub type Narrow = Wrapping<i32>;
/// The word of a model with a very tight bound.
pub type Wide = Wrapping<i64>;

/// A wrapping integer.
pub trait Word:
    Pod
    + Ord
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + BitAnd<Output = Self>
    + Shr<usize, Output = Self>
{
    /// A cell of a lattice holds its integer less this.
    const BIAS: i64 = if size_of::<Self>() == size_of::<Short>() { 1 << 13 } else { 0 };

    /// The low bits of `value`.
    fn new(value: i64) -> Self;
    /// The value.
    fn get(self) -> i64;
    /// The nearest float.
    fn to_f64(self) -> f64;
    /// The same in single precision.
    fn to_f32(self) -> f32;
}

macro_rules! word {
    ($($int:ty),*) => {$(
        impl Word for Wrapping<$int> {
            #[inline(always)]
            fn new(value: i64) -> Self {
                Self(value as $int)
            }

            #[inline(always)]
            fn get(self) -> i64 {
                self.0.into()
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.0 as f64
            }

            #[inline(always)]
            fn to_f32(self) -> f32 {
                self.0 as f32
            }
        }
    )*};
}
word!(i16, i32, i64);

/// Kernels take whole pieces, so they read and write up to this many items past their data.
pub const SLACK: usize = 64;

/// The `N` items at `at`.
///
/// Kernels load whole pieces, compute, and then store. A store between two loads might change what
/// the second finds, as far as the compiler knows, and that stops it from vectorising.
#[inline(always)]
pub fn piece<T: Copy, const N: usize>(items: &[T], at: usize) -> [T; N] {
    #[cfg(feature = "simd")]
    let piece = crate::simd::memory::piece(items, at);
    #[cfg(not(feature = "simd"))]
    let piece = items[at..].first_chunk();
    *piece.unwrap_or_else(|| out_of_bounds())
}

/// The same place, to be written.
#[inline(always)]
pub fn piece_mut<T, const N: usize>(items: &mut [T], at: usize) -> &mut [T; N] {
    #[cfg(feature = "simd")]
    let piece = crate::simd::memory::piece_mut(items, at);
    #[cfg(not(feature = "simd"))]
    let piece = items[at..].first_chunk_mut();
    piece.unwrap_or_else(|| out_of_bounds())
}

/// Shows `visit` the start of each piece of `N` in a row of `len` items, which is not empty.
#[inline(always)]
pub fn along<const N: usize>(len: usize, mut visit: impl FnMut(usize)) {
    let mut at = 0;
    loop {
        visit(at);
        at += N;
        if at >= len {
            return;
        }
    }
}

/// One place to panic keeps the loops short.
#[cold]
#[inline(never)]
fn out_of_bounds() -> ! {
    panic!("a piece passes the end of its slack")
}

/// Runs plain code that the compiler has vectorised for `isa`. Mark `work` `#[inline(always)]`.
#[inline(always)]
#[cfg_attr(not(feature = "simd"), allow(unused_variables))]
pub fn vectorised<T>(isa: Isa, work: impl FnOnce() -> T) -> T {
    #[cfg(feature = "simd")]
    return crate::simd::run(isa, work);
    #[cfg(not(feature = "simd"))]
    work()
}

/// The same for the hottest loops, which are compiled for AVX-512 as well.
#[inline(always)]
#[cfg_attr(not(feature = "simd"), allow(unused_variables))]
pub fn widely_vectorised<T>(isa: Isa, work: impl FnOnce() -> T) -> T {
    #[cfg(feature = "simd")]
    return crate::simd::run_wide(isa, work);
    #[cfg(not(feature = "simd"))]
    work()
}

/// The bytes that [`carve`] takes for `count` items of `size` bytes.
pub const fn carved_len(count: usize, size: usize) -> usize {
    ((count + SLACK) * size).next_multiple_of(64)
}

/// Takes `count` items and their slack off `scratch`, which starts at a cache line and keeps doing so.
pub fn carve<'a, T: Pod>(scratch: &mut &'a mut [u8], count: usize) -> &'a mut [T] {
    let bytes = scratch.split_off_mut(..carved_len(count, size_of::<T>()));
    bytemuck::cast_slice_mut(bytes.expect("the scratch was sized for this"))
}

/// The nearest integer to `value`, ties to even, if that is below 2⁵¹ in magnitude.
///
/// Unlike a cast, it compiles to two vector instructions.
#[inline(always)]
pub fn nearest(value: f64) -> i64 {
    const SHIFT: f64 = (3u64 << 51) as f64;
    (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64
}
