//! Lanes on WebAssembly, in pairs of registers.
//!
//! simd128 has no fused multiply-add, so [`fused_f32`] and [`fused_f64`] build an exact one from
//! sums that are rounded to odd (Boldo and Melquiond, 2008).

#![cfg(all(target_arch = "wasm32", target_feature = "simd128"))]

use core::arch::wasm32::*;
use core::array::from_fn;

use bytemuck::cast;

use super::lanes::{Floats, Kernel, Lanes, operators};
use crate::array::element::{Element, ElementType};

pub(super) fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Ints>()
}

#[derive(Clone, Copy)]
struct Ints([v128; 2]);

/// Only the arithmetic that decoders use is spelled out in vectors.
#[derive(Clone, Copy)]
struct Reals<F>([F; 8]);

operators! { |a, b|
    Add add => a.zip(b, |a, b| i32x4_add(a, b)),
    Sub sub => a.zip(b, |a, b| i32x4_sub(a, b)),
    BitAnd bitand => a.zip(b, |a, b| v128_and(a, b)),
    BitOr bitor => a.zip(b, |a, b| v128_or(a, b)),
    BitXor bitxor => a.zip(b, |a, b| v128_xor(a, b));
    Add add => Self(from_fn(|i| a.0[i] + b.0[i])),
    Sub sub => Self(from_fn(|i| a.0[i] - b.0[i])),
    Mul mul => Self(from_fn(|i| a.0[i] * b.0[i]))
}

impl Ints {
    #[inline(always)]
    fn map(self, op: impl Fn(v128) -> v128) -> Self {
        Self([op(self.0[0]), op(self.0[1])])
    }

    #[inline(always)]
    fn zip(self, other: Self, op: impl Fn(v128, v128) -> v128) -> Self {
        Self([op(self.0[0], other.0[0]), op(self.0[1], other.0[1])])
    }
}

impl Lanes for Ints {
    type Floats<F: Element> = Reals<F>;

    #[inline(always)]
    fn new(lanes: [i32; 8]) -> Self {
        Self(cast(lanes))
    }

    #[inline(always)]
    fn get(self) -> [i32; 8] {
        cast(self.0)
    }

    #[inline(always)]
    fn from_bytes(bytes: [u8; 8]) -> Self {
        let words = u16x8_extend_low_u8x16(u64x2_splat(u64::from_le_bytes(bytes)));
        Self([u32x4_extend_low_u16x8(words), u32x4_extend_high_u16x8(words)])
    }

    #[inline(always)]
    fn to_bytes(self) -> [u8; 8] {
        let words = i16x8_narrow_i32x4(self.0[0], self.0[1]);
        u64x2_extract_lane::<0>(i8x16_narrow_i16x8(words, words)).to_le_bytes()
    }

    #[inline(always)]
    fn shl(self, count: usize) -> Self {
        self.map(|half| i32x4_shl(half, count as u32))
    }

    #[inline(always)]
    fn shr(self, count: usize) -> Self {
        self.map(|half| i32x4_shr(half, count as u32))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.map(|v| i32x4_abs(v))
    }

    #[inline(always)]
    fn above(self, other: Self) -> Self {
        self.zip(other, |a, b| i32x4_gt(a, b))
    }

    #[inline(always)]
    fn bit_length(self) -> Self {
        Self::new(self.get().map(|lane| (i32::BITS - lane.leading_zeros()) as i32))
    }

    #[inline(always)]
    fn signs(self) -> u8 {
        i32x4_bitmask(self.0[0]) | i32x4_bitmask(self.0[1]) << 4
    }

    #[inline(always)]
    fn permute(self, from: Self) -> Self {
        // Lane `i` is bytes `4i..4i + 4`, and a swizzle gives 0 for those of the other register.
        (from & Self::splat(7)).map(|lanes| {
            let bytes =
                i32x4_add(i32x4_mul(lanes, i32x4_splat(0x0404_0404)), i32x4_splat(0x0302_0100));
            let high = u8x16_swizzle(self.0[1], u8x16_sub(bytes, u8x16_splat(16)));
            v128_or(u8x16_swizzle(self.0[0], bytes), high)
        })
    }

    #[inline(always)]
    fn running_sum(self) -> Self {
        let zero = i32x4_splat(0);
        let pairs = self + self.map(|half| i32x4_shuffle::<0, 4, 5, 6>(zero, half));
        let halves = pairs + pairs.map(|half| i32x4_shuffle::<0, 1, 4, 5>(zero, half));
        halves + Self([zero, i32x4_shuffle::<3, 3, 3, 3>(halves.0[0], zero)])
    }

    #[inline(always)]
    fn transpose(rows: [Self; 8]) -> [Self; 8] {
        let weave = |a, b| (i32x4_shuffle::<0, 4, 1, 5>(a, b), i32x4_shuffle::<2, 6, 3, 7>(a, b));
        let mut out = rows;
        for quarter in 0..4 {
            let (top, side) = (quarter / 2, quarter % 2);
            let row = |i: usize| rows[4 * top + i].0[side];
            let (even, odd) = (weave(row(0), row(2)), weave(row(1), row(3)));
            (out[4 * side].0[top], out[4 * side + 1].0[top]) = weave(even.0, odd.0);
            (out[4 * side + 2].0[top], out[4 * side + 3].0[top]) = weave(even.1, odd.1);
        }
        out
    }
}

impl<F: Element> Floats<F, Ints> for Reals<F> {
    #[inline(always)]
    fn new(lanes: [F; 8]) -> Self {
        Self(lanes)
    }

    #[inline(always)]
    fn get(self) -> [F; 8] {
        self.0
    }

    #[inline(always)]
    fn from_lanes(Ints([low, high]): Ints) -> Self {
        Self(match F::TYPE {
            ElementType::F32 => cast([low, high].map(|v| f32x4_convert_i32x4(v))),
            ElementType::F64 => {
                cast([low, upper(low), high, upper(high)].map(|v| f64x2_convert_low_i32x4(v)))
            }
        })
    }

    #[inline(always)]
    fn fma(self, a: Self, b: Self) -> Self {
        Self(match F::TYPE {
            ElementType::F32 => {
                let [x, a, b]: [[v128; 2]; 3] = cast([self.0, a.0, b.0]);
                cast([fused_f32(x[0], a[0], b[0]), fused_f32(x[1], a[1], b[1])])
            }
            ElementType::F64 => {
                let [x, a, b]: [[v128; 4]; 3] = cast([self.0, a.0, b.0]);
                cast(from_fn::<_, 4, _>(|i| fused_f64(x[i], a[i], b[i])))
            }
        })
    }
}

/// The upper half of a register, moved down.
#[inline(always)]
fn upper(v: v128) -> v128 {
    i64x2_shuffle::<1, 1>(v, v)
}

/// `a + b`, and exactly what its rounding lost.
#[inline(always)]
fn two_sum(a: v128, b: v128) -> (v128, v128) {
    let sum = f64x2_add(a, b);
    let from_b = f64x2_sub(sum, a);
    (sum, f64x2_add(f64x2_sub(a, f64x2_sub(sum, from_b)), f64x2_sub(b, from_b)))
}

/// `a + b` if that is exact, or else its odd neighbour. A second, coarser rounding is then right.
#[inline(always)]
fn sum_to_odd(a: v128, b: v128) -> v128 {
    let (sum, lost) = two_sum(a, b);
    let one_if_inexact = v128_and(f64x2_gt(f64x2_abs(lost), f64x2_splat(0.0)), u64x2_splat(1));
    let overshoot = v128_and(u64x2_shr(v128_xor(sum, lost), 63), one_if_inexact);
    v128_or(u64x2_sub(sum, overshoot), one_if_inexact)
}

/// `x * a + b` on four `f32`, rounded once. Their products are exact as `f64`.
#[inline(always)]
fn fused_f32(x: v128, a: v128, b: v128) -> v128 {
    let two = |x, a, b| {
        let product = f64x2_mul(f64x2_promote_low_f32x4(x), f64x2_promote_low_f32x4(a));
        f32x4_demote_f64x2_zero(sum_to_odd(product, f64x2_promote_low_f32x4(b)))
    };
    i64x2_shuffle::<0, 2>(two(x, a, b), two(upper(x), upper(a), upper(b)))
}

/// `x * a + b` on two `f64`, rounded once.
#[inline]
fn fused_f64(x: v128, a: v128, b: v128) -> v128 {
    let zero = f64x2_splat(0.0);
    // Within these limits no step below overflows or underflows.
    let is_tame = |v| {
        let size = f64x2_abs(v);
        let is_large_enough = v128_or(f64x2_ge(size, f64x2_splat(1e-90)), f64x2_eq(v, zero));
        v128_and(is_large_enough, f64x2_le(size, f64x2_splat(1e90)))
    };
    if !i64x2_all_true(v128_and(is_tame(x), v128_and(is_tame(a), is_tame(b)))) {
        super::lanes::cold_path();
        let [x, a, b]: [[f64; 2]; 3] = cast([x, a, b]);
        return f64x2(libm::fma(x[0], a[0], b[0]), libm::fma(x[1], a[1], b[1]));
    }

    // Dekker's product: halves of 26 bits multiply exactly.
    let split = |v| {
        let scaled = f64x2_mul(v, f64x2_splat(f64::from((1 << 27) + 1)));
        let high = f64x2_sub(scaled, f64x2_sub(scaled, v));
        (high, f64x2_sub(v, high))
    };
    let ((x_high, x_low), (a_high, a_low), product) = (split(x), split(a), f64x2_mul(x, a));
    let mut lost = f64x2_sub(f64x2_mul(x_high, a_high), product);
    for (x, a) in [(x_high, a_low), (x_low, a_high), (x_low, a_low)] {
        lost = f64x2_add(lost, f64x2_mul(x, a));
    }
    let (sum, also_lost) = two_sum(b, product);
    let rest = sum_to_odd(also_lost, lost);
    // Adding a zero would lose the sign of a zero sum.
    v128_bitselect(sum, f64x2_add(sum, rest), f64x2_eq(rest, zero))
}
