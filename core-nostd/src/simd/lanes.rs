//! What a kernel may ask of any vector unit.

use core::array::from_fn;
use core::ops::{Add, BitAnd, BitOr, BitXor, Mul, Sub};

use crate::array::element::Element;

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

    /// Runs `work` as a function of its own, with this unit's instructions. A large step that many
    /// kernels share is then compiled once, and not into each.
    #[inline(never)]
    fn outlined<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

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
///
/// What only encoders use has a default that works lane by lane.
pub trait Floats<F: Element, V: Lanes>:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    /// From an array.
    fn new(lanes: [F; 8]) -> Self;
    /// To an array.
    fn get(self) -> [F; 8];
    /// Converts integers, to nearest even.
    fn from_lanes(lanes: V) -> Self;
    /// The nearest integers, ties to even. Overflow gives 2³¹ − 1 or −2³¹, and NaN anything.
    fn round(self) -> V {
        Self::new(self.get().map(F::rint)).truncate()
    }
    /// Like [`round`](Self::round), but toward zero.
    fn truncate(self) -> V {
        V::new(self.get().map(|lane| lane.into() as i32))
    }
    /// The magnitude.
    fn abs(self) -> Self {
        Self::new(self.get().map(F::magnitude))
    }
    /// `self * a + b`, rounded once.
    fn fma(self, a: Self, b: Self) -> Self;
    /// The mask of `self < other`.
    fn below(self, other: Self) -> V {
        V::new(from_fn(|i| -i32::from(self.get()[i] < other.get()[i])))
    }
    /// The mask of `self == other`.
    fn equals(self, other: Self) -> V {
        V::new(from_fn(|i| -i32::from(self.get()[i] == other.get()[i])))
    }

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

/// Plain code is a kernel too: the compiler picks the unit's instructions for it.
impl<T, F: FnOnce() -> T> Kernel for F {
    type Output = T;

    #[inline(always)]
    fn run<V: Lanes>(self) -> T {
        self()
    }
}

/// Implements the operators of a unit's `Ints` and `Reals`, from an expression of `$a` and `$b` for
/// each.
macro_rules! operators {
    (|$a:ident, $b:ident| $($int_trait:ident $int:ident => $ints:expr),*; $($trait:ident $real:ident => $reals:expr),*) => {
        $(operators!(@one [] Ints, $int_trait $int, $a $b $ints);)*
        $(operators!(@one [F: Element] Reals<F>, $trait $real, $a $b $reals);)*
    };
    (@one [$($generics:tt)*] $vector:ty, $trait:ident $method:ident, $a:ident $b:ident $result:expr) => {
        impl<$($generics)*> core::ops::$trait for $vector {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $result
            }
        }
    };
}
pub(super) use operators;

/// Tells the compiler that its caller seldom comes this way.
#[cold]
#[inline(always)]
pub(crate) fn cold_path() {}
