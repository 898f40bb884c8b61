//! Lanes on NEON, in pairs of registers.

#![cfg(all(target_arch = "aarch64", target_endian = "little"))]
#![allow(unsafe_code)]

use core::arch::aarch64::*;

use bytemuck::{cast, cast_slice};

use super::lanes::{Floats, Kernel, Lanes, operators};
use crate::array::element::{Element, ElementType};

pub(super) fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Ints>()
}

/// Evaluates intrinsics that touch no memory.
macro_rules! neon {
    ($($code:tt)*) => {{
        // SAFETY: this module is compiled only for AArch64, where NEON is always there.
        unsafe { $($code)* }
    }};
}

#[derive(Clone, Copy)]
struct Ints([int32x4_t; 2]);

#[derive(Clone, Copy)]
struct Reals<F>([F; 8]);

/// Applies an intrinsic to both registers of integer vectors.
macro_rules! both {
    ($intrinsic:ident, $($vector:expr),*) => {
        Ints(cast(neon!([$intrinsic($($vector.0[0]),*), $intrinsic($($vector.0[1]),*)])))
    };
}

/// Applies the `f32` or the `f64` form of an intrinsic to every register of float vectors.
macro_rules! lanewise {
    ($single:ident, $double:ident, $($vector:expr),*) => {
        match F::TYPE {
            ElementType::F32 => Self(cast(lanewise!($single, $($vector),*; 0 1))),
            ElementType::F64 => Self(cast(lanewise!($double, $($vector),*; 0 1 2 3))),
        }
    };
    ($intrinsic:ident, $($vector:expr),*; $($i:literal)*) => {
        lanewise!(@each $intrinsic, ($($vector),*); $($i)*)
    };
    (@each $intrinsic:ident, $vectors:tt; $($i:literal)*) => {
        [$(lanewise!(@one $intrinsic, $vectors, $i)),*]
    };
    (@one $intrinsic:ident, ($($vector:expr),*), $i:literal) => {
        neon!($intrinsic($($vector.register($i)),*))
    };
}

operators! { |a, b|
    Add add => both!(vaddq_s32, a, b),
    Sub sub => both!(vsubq_s32, a, b),
    BitAnd bitand => both!(vandq_s32, a, b),
    BitOr bitor => both!(vorrq_s32, a, b),
    BitXor bitxor => both!(veorq_s32, a, b);
    Add add => lanewise!(vaddq_f32, vaddq_f64, a, b),
    Sub sub => lanewise!(vsubq_f32, vsubq_f64, a, b),
    Mul mul => lanewise!(vmulq_f32, vmulq_f64, a, b)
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
        neon! {
            let words = vmovl_u8(cast(bytes));
            Self(cast([vmovl_u16(vget_low_u16(words)), vmovl_high_u16(words)]))
        }
    }

    #[inline(always)]
    fn to_bytes(self) -> [u8; 8] {
        cast(neon!(vmovn_s16(vuzp1q_s16(cast(self.0[0]), cast(self.0[1])))))
    }

    #[inline(always)]
    fn shl(self, count: usize) -> Self {
        both!(vshlq_s32, self, Self::splat(count as i32))
    }

    #[inline(always)]
    fn shr(self, count: usize) -> Self {
        both!(vshlq_s32, self, Self::splat(-(count as i32)))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        both!(vabsq_s32, self)
    }

    #[inline(always)]
    fn above(self, other: Self) -> Self {
        both!(vcgtq_s32, self, other)
    }

    #[inline(always)]
    fn bit_length(self) -> Self {
        Self::splat(32) - both!(vclzq_s32, self)
    }

    #[inline(always)]
    fn signs(self) -> u8 {
        let [low, high] = (self.shr(31) & Self::new([1, 2, 4, 8, 16, 32, 64, 128])).0;
        neon!(vaddvq_s32(vorrq_s32(low, high))) as u8
    }

    #[inline(always)]
    fn permute(self, from: Self) -> Self {
        // Lane `i` is bytes `4i..4i + 4` of the table.
        let firsts = both!(vmulq_s32, from & Self::splat(7), Self::splat(0x0404_0404));
        let [low, high]: [uint8x16_t; 2] = cast((firsts + Self::splat(0x0302_0100)).0);
        let table = uint8x16x2_t(cast(self.0[0]), cast(self.0[1]));
        Self(cast(neon!([vqtbl2q_u8(table, low), vqtbl2q_u8(table, high)])))
    }

    #[inline(always)]
    fn running_sum(self) -> Self {
        let zero = Self::splat(0).0[0];
        neon! {
            let pairs = self + Self([vextq_s32::<3>(zero, self.0[0]), vextq_s32::<3>(zero, self.0[1])]);
            let [low, high] = pairs.0;
            let halves = pairs + Self([vextq_s32::<2>(zero, low), vextq_s32::<2>(zero, high)]);
            halves + Self([zero, vdupq_laneq_s32::<3>(halves.0[0])])
        }
    }

    #[inline(always)]
    fn transpose(rows: [Self; 8]) -> [Self; 8] {
        let mut out = rows;
        for (top, &[a, b, c, d]) in rows.as_chunks().0.iter().enumerate() {
            for side in 0..2 {
                neon! {
                    let (even, odd) = (vzipq_s32(a.0[side], c.0[side]), vzipq_s32(b.0[side], d.0[side]));
                    let (front, back) = (vzipq_s32(even.0, odd.0), vzipq_s32(even.1, odd.1));
                    for (i, column) in [front.0, front.1, back.0, back.1].into_iter().enumerate() {
                        out[4 * side + i].0[top] = column;
                    }
                }
            }
        }
        out
    }
}

impl<F: Element> Reals<F> {
    #[inline(always)]
    fn register<R: bytemuck::Pod>(self, i: usize) -> R {
        bytemuck::pod_read_unaligned(&cast_slice(&self.0)[16 * i..][..16])
    }

    /// Takes the lanes as integers of their own size, and narrows them with saturation.
    #[inline(always)]
    fn narrow(self) -> Ints {
        Ints(match F::TYPE {
            ElementType::F32 => cast(self.0),
            ElementType::F64 => {
                let [a, b, c, d]: [int64x2_t; 4] = cast(self.0);
                neon!([vqmovn_high_s64(vqmovn_s64(a), b), vqmovn_high_s64(vqmovn_s64(c), d)])
            }
        })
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
    fn from_lanes(lanes: Ints) -> Self {
        let wide = Self(match F::TYPE {
            ElementType::F32 => cast(lanes.0),
            ElementType::F64 => {
                let [a, b, c, d]: [int32x2_t; 4] = cast(lanes.0);
                cast(neon!([vmovl_s32(a), vmovl_s32(b), vmovl_s32(c), vmovl_s32(d)]))
            }
        });
        lanewise!(vcvtq_f32_s32, vcvtq_f64_s64, wide)
    }

    #[inline(always)]
    fn round(self) -> Ints {
        lanewise!(vcvtnq_s32_f32, vcvtnq_s64_f64, self).narrow()
    }

    #[inline(always)]
    fn truncate(self) -> Ints {
        lanewise!(vcvtq_s32_f32, vcvtq_s64_f64, self).narrow()
    }

    #[inline(always)]
    fn abs(self) -> Self {
        lanewise!(vabsq_f32, vabsq_f64, self)
    }

    #[inline(always)]
    fn fma(self, a: Self, b: Self) -> Self {
        lanewise!(vfmaq_f32, vfmaq_f64, b, self, a)
    }

    #[inline(always)]
    fn below(self, other: Self) -> Ints {
        lanewise!(vcltq_f32, vcltq_f64, self, other).narrow()
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Ints {
        lanewise!(vceqq_f32, vceqq_f64, self, other).narrow()
    }
}
