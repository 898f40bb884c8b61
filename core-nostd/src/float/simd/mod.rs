//! Vector kernels, written once against [`Lanes`].
//!
//! A tile is handled as 32 *columns*: column `k` holds value `k` of each of the eight blocks, one
//! block to a lane. Differences, running sums and widths are then plain lane-wise operations, and no
//! branch depends on the width of a single block.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod decode;
mod holes;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod planes;
mod portable;
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
mod simd128;
#[cfg(test)]
mod tests;

use core::ops::{Add, BitAnd, BitOr, BitXor, Mul, Sub};

pub(super) use decode::decode;
pub use decode::ramp;
pub use holes::compact;
pub(super) use holes::spread;
pub use planes::{Planes, pack};

use super::{BLOCK, Element};
use crate::isa::{Isa, Unit};

/// The integers of a tile, by their place in their block.
pub type Columns<V> = [V; BLOCK];

/// Eight `i32`, with wrapping arithmetic. A *mask* has −1 for true and 0 for false.
///
/// Code that is generic over this must be `#[inline(always)]` and avoid closures, or it is compiled
/// without the vector unit's instructions.
pub trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
{
    /// Eight floats.
    type Floats<F: Element>: Floats<F, Self>;

    /// From an array.
    fn new(lanes: [i32; 8]) -> Self;
    /// To an array.
    fn get(self) -> [i32; 8];
    /// Widens eight bytes.
    fn from_bytes(bytes: [u8; 8]) -> Self;
    /// Narrows lanes that are below 128.
    fn to_bytes(self) -> [u8; 8];
    /// Shifts left by less than 32.
    fn shl(self, count: usize) -> Self;
    /// Shifts right by less than 32, keeping the sign.
    fn shr(self, count: usize) -> Self;
    /// The magnitude. That of −2³¹ is itself.
    fn abs(self) -> Self;
    /// The mask of `self > other`.
    fn above(self, other: Self) -> Self;
    /// The bit length of lanes that are not negative.
    fn bit_length(self) -> Self;
    /// Bit `i` is the sign of lane `i`.
    fn signs(self) -> u8;
    /// Lane `i` takes lane `from[i] % 8`.
    fn permute(self, from: Self) -> Self;
    /// Lane `i` takes the sum of lanes `0..=i`.
    fn running_sum(self) -> Self;
    /// Swaps the roles of vector and lane.
    fn transpose(rows: [Self; 8]) -> [Self; 8];

    /// Asks for the cache line at `address`, which need not be valid.
    #[inline(always)]
    fn prefetch(_address: *const u8) {}

    /// The same in every lane.
    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self::new([value; 8])
    }

    /// Bit `i` says that lane `i` is not 0.
    #[inline(always)]
    fn nonzero(self) -> u8 {
        (self | (Self::splat(0) - self)).signs()
    }

    /// Lane `i` takes lane `i - 1`, and lane 0 becomes 0.
    #[inline(always)]
    fn shift_up(self) -> Self {
        self.permute(Self::new([0, 0, 1, 2, 3, 4, 5, 6]))
            & Self::new([0, -1, -1, -1, -1, -1, -1, -1])
    }
}

/// Eight floats, with IEEE arithmetic. `V` is the integer vector that goes with them.
pub trait Floats<F: Element, V>:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    /// From an array.
    fn new(lanes: [F; 8]) -> Self;
    /// To an array.
    fn get(self) -> [F; 8];
    /// Converts integers, to nearest even.
    fn from_lanes(lanes: V) -> Self;
    /// The nearest integers, ties to even. Overflow gives 2³¹ − 1 or −2³¹, and NaN anything.
    fn round(self) -> V;
    /// Like [`round`](Self::round), but toward zero.
    fn truncate(self) -> V;
    /// The magnitude.
    fn abs(self) -> Self;
    /// `self * a + b`, rounded once.
    fn fma(self, a: Self, b: Self) -> Self;
    /// The mask of `self < other`.
    fn below(self, other: Self) -> V;
    /// The mask of `self == other`.
    fn equals(self, other: Self) -> V;

    /// The same in every lane.
    #[inline(always)]
    fn splat(value: F) -> Self {
        Self::new([value; 8])
    }
}

/// Work that can run on any vector unit.
pub trait Kernel {
    /// What it returns.
    type Output;

    /// Does the work. Mark it `#[inline(always)]`.
    fn run<V: Lanes>(self) -> Self::Output;
}

/// Runs `kernel` on a vector unit, or on arrays if `isa` is the portable one.
#[inline(always)]
pub fn run<K: Kernel>(isa: Isa, kernel: K) -> K::Output {
    match isa.unit() {
        Unit::Portable => portable::run(kernel),
        #[cfg(target_arch = "x86_64")]
        #[allow(unsafe_code)]
        // SAFETY: the `Isa` proves that the CPU has x86-64-v3.
        Unit::Avx2 => unsafe { avx2::run(kernel) },
        #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
        Unit::Neon => neon::run(kernel),
        #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
        Unit::Simd128 => simd128::run(kernel),
    }
}

/// Asks for the cache lines of a tile some way ahead, one of `PARTS` equal parts at a time.
///
/// Tiles alternate between touching memory and computing, which starves the hardware's prefetcher,
/// and a burst of requests for a whole tile would stall.
#[inline(always)]
pub fn prefetch_ahead<V: Lanes, F, const PARTS: usize>(tile: *const F, part: usize) {
    const AHEAD: usize = 4096;
    let lines = super::TILE * size_of::<F>() / 64 / PARTS;
    for line in 0..lines {
        V::prefetch(tile.cast::<u8>().wrapping_add(AHEAD + 64 * (part * lines + line)));
    }
}

/// Repeats a block with `$i` counting from 0 to 31. The compiler leaves loops of this length rolled,
/// with variable shifts and their vectors in memory.
macro_rules! for_each_of_32 {
    ($i:ident => $body:block) => {
        $crate::float::simd::for_each_of_32!($i $body
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)
    };
    ($i:ident $body:block $($value:literal)*) => {{
        $({
            let $i: usize = $value;
            $body
        })*
    }};
}
use for_each_of_32;
