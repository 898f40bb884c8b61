//! Lanes as plain arrays: what the encoder runs on without a vector unit, and what the units are
//! tested against.

use core::array::from_fn;
use core::ops::{Add, BitAnd, BitOr, BitXor, Mul, Sub};

use super::lanes::{Floats, Kernel, Lanes};
use crate::array::element::Element;

#[inline(never)]
pub(super) fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Ints>()
}

#[derive(Clone, Copy)]
struct Ints([i32; 8]);

#[derive(Clone, Copy)]
struct Reals<F>([F; 8]);

macro_rules! operators {
    ($([$($generics:tt)*] $vector:ty: $trait:ident $method:ident $lane:ident;)*) => {$(
        impl<$($generics)*> $trait for $vector {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(from_fn(|i| self.0[i].$lane(other.0[i])))
            }
        }
    )*};
}
operators! {
    [] Ints: Add add wrapping_add;
    [] Ints: Sub sub wrapping_sub;
    [] Ints: BitAnd bitand bitand;
    [] Ints: BitOr bitor bitor;
    [] Ints: BitXor bitxor bitxor;
    [F: Element] Reals<F>: Add add add;
    [F: Element] Reals<F>: Sub sub sub;
    [F: Element] Reals<F>: Mul mul mul;
}

impl Lanes for Ints {
    type Floats<F: Element> = Reals<F>;

    #[inline]
    fn new(lanes: [i32; 8]) -> Self {
        Self(lanes)
    }

    #[inline]
    fn get(self) -> [i32; 8] {
        self.0
    }

    #[inline]
    fn from_bytes(bytes: [u8; 8]) -> Self {
        Self(bytes.map(i32::from))
    }

    #[inline]
    fn to_bytes(self) -> [u8; 8] {
        self.0.map(|lane| lane as u8)
    }

    #[inline]
    fn shl(self, count: usize) -> Self {
        Self(self.0.map(|lane| lane << count))
    }

    #[inline]
    fn shr(self, count: usize) -> Self {
        Self(self.0.map(|lane| lane >> count))
    }

    #[inline]
    fn abs(self) -> Self {
        Self(self.0.map(i32::wrapping_abs))
    }

    #[inline]
    fn above(self, other: Self) -> Self {
        Self(from_fn(|i| -i32::from(self.0[i] > other.0[i])))
    }

    #[inline]
    fn bit_length(self) -> Self {
        Self(self.0.map(|lane| 32 - lane.leading_zeros() as i32))
    }

    #[inline]
    fn signs(self) -> u8 {
        (0..8).fold(0, |bits, i| bits | u8::from(self.0[i] < 0) << i)
    }

    #[inline]
    fn permute(self, from: Self) -> Self {
        Self(from.0.map(|lane| self.0[lane as usize % 8]))
    }

    #[inline]
    fn running_sum(mut self) -> Self {
        (1..8).for_each(|i| self.0[i] = self.0[i].wrapping_add(self.0[i - 1]));
        self
    }

    #[inline]
    fn transpose(rows: [Self; 8]) -> [Self; 8] {
        from_fn(|i| Self(from_fn(|j| rows[j].0[i])))
    }
}

impl<F: Element> Floats<F, Ints> for Reals<F> {
    fn new(lanes: [F; 8]) -> Self {
        Self(lanes)
    }

    fn get(self) -> [F; 8] {
        self.0
    }

    fn from_lanes(lanes: Ints) -> Self {
        Self(lanes.0.map(F::from_i32))
    }

    fn round(self) -> Ints {
        Self(self.0.map(F::rint)).truncate()
    }

    fn truncate(self) -> Ints {
        Ints(self.0.map(|lane| lane.into() as i32))
    }

    fn abs(self) -> Self {
        Self(self.0.map(F::magnitude))
    }

    fn fma(self, a: Self, b: Self) -> Self {
        Self(from_fn(|i| self.0[i].fma(a.0[i], b.0[i])))
    }

    fn below(self, other: Self) -> Ints {
        Ints(from_fn(|i| -i32::from(self.0[i] < other.0[i])))
    }

    fn equals(self, other: Self) -> Ints {
        Ints(from_fn(|i| -i32::from(self.0[i] == other.0[i])))
    }
}
