//! Lanes as plain arrays: what the encoder runs on without a vector unit, and what the units are
//! tested against.

use core::array::from_fn;

use super::lanes::{Floats, Kernel, Lanes, operators};
use crate::array::element::Element;

#[inline(never)]
pub(super) fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Ints>()
}

#[derive(Clone, Copy)]
struct Ints([i32; 8]);

#[derive(Clone, Copy)]
struct Reals<F>([F; 8]);

operators! { |a, b|
    Add add => Self(from_fn(|i| a.0[i].wrapping_add(b.0[i]))),
    Sub sub => Self(from_fn(|i| a.0[i].wrapping_sub(b.0[i]))),
    BitAnd bitand => Self(from_fn(|i| a.0[i] & b.0[i])),
    BitOr bitor => Self(from_fn(|i| a.0[i] | b.0[i])),
    BitXor bitxor => Self(from_fn(|i| a.0[i] ^ b.0[i]));
    Add add => Self(from_fn(|i| a.0[i] + b.0[i])),
    Sub sub => Self(from_fn(|i| a.0[i] - b.0[i])),
    Mul mul => Self(from_fn(|i| a.0[i] * b.0[i]))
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

    fn fma(self, a: Self, b: Self) -> Self {
        Self(from_fn(|i| self.0[i].fma(a.0[i], b.0[i])))
    }
}
