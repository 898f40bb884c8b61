//! Lanes on AVX2.

#![cfg(target_arch = "x86_64")]
#![allow(unsafe_code)]

use core::arch::x86_64::*;
use core::marker::PhantomData;

use bytemuck::cast;

use super::lanes::{Floats, Kernel, Lanes, operators};
use crate::array::element::{Element, ElementType};

#[target_feature(enable = "avx2,bmi1,bmi2,fma,popcnt")]
pub(super) fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Ints>()
}

/// Evaluates intrinsics that touch no memory.
macro_rules! avx2 {
    ($($code:tt)*) => {{
        // SAFETY: this module's types are private, and only `run` hands them to other code, which
        // `dispatch!` calls only with an `Isa` that has AVX2.
        unsafe { $($code)* }
    }};
}

#[derive(Clone, Copy)]
struct Ints(__m256i);

/// Eight `f64`, or eight `f32` in the first register alone.
#[derive(Clone, Copy)]
struct Reals<F>([__m256d; 2], PhantomData<F>);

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
        Self(avx2!(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(cast(bytes)))))
    }

    #[inline(always)]
    fn to_bytes(self) -> [u8; 8] {
        let [low, high]: [__m128i; 2] = cast(self.0);
        avx2! {
            let words = _mm_packs_epi32(low, high);
            cast(_mm_cvtsi128_si64(_mm_packs_epi16(words, words)))
        }
    }

    #[inline(always)]
    fn shl(self, count: usize) -> Self {
        Self(avx2!(_mm256_sllv_epi32(self.0, Self::splat(count as i32).0)))
    }

    #[inline(always)]
    fn shr(self, count: usize) -> Self {
        Self(avx2!(_mm256_srav_epi32(self.0, Self::splat(count as i32).0)))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(avx2!(_mm256_abs_epi32(self.0)))
    }

    #[inline(always)]
    fn above(self, other: Self) -> Self {
        Self(avx2!(_mm256_cmpgt_epi32(self.0, other.0)))
    }

    #[inline(always)]
    fn bit_length(self) -> Self {
        // The exponent of a float. Clearing the bit below the highest stops it from rounding up.
        let float = avx2!(_mm256_cvtepi32_ps(_mm256_andnot_si256(self.shr(1).0, self.0)));
        Self(avx2!(_mm256_subs_epu16(Self(cast(float)).shr(23).0, Self::splat(126).0)))
    }

    #[inline(always)]
    fn signs(self) -> u8 {
        avx2!(_mm256_movemask_ps(cast(self.0))) as u8
    }

    #[inline(always)]
    fn permute(self, from: Self) -> Self {
        Self(avx2!(_mm256_permutevar8x32_epi32(self.0, from.0)))
    }

    #[inline(always)]
    fn running_sum(self) -> Self {
        avx2! {
            let pairs = self + Self(_mm256_slli_si256::<4>(self.0));
            let halves = pairs + Self(_mm256_slli_si256::<8>(pairs.0));
            let totals = _mm256_shuffle_epi32::<0xFF>(halves.0);
            halves + Self(_mm256_permute2x128_si256::<0x08>(totals, totals))
        }
    }

    #[inline(always)]
    fn transpose(rows: [Self; 8]) -> [Self; 8] {
        let [mut crossed, mut out] = [rows; 2];
        for i in 0..4 {
            crossed[i].0 = avx2!(_mm256_permute2x128_si256::<0x20>(rows[i].0, rows[i + 4].0));
            crossed[i + 4].0 = avx2!(_mm256_permute2x128_si256::<0x31>(rows[i].0, rows[i + 4].0));
        }
        for (&[a, b, c, d], out) in crossed.as_chunks().0.iter().zip(out.as_chunks_mut().0) {
            *out = avx2! {
                let low = [_mm256_unpacklo_epi32(a.0, b.0), _mm256_unpacklo_epi32(c.0, d.0)];
                let high = [_mm256_unpackhi_epi32(a.0, b.0), _mm256_unpackhi_epi32(c.0, d.0)];
                [
                    Self(_mm256_unpacklo_epi64(low[0], low[1])),
                    Self(_mm256_unpackhi_epi64(low[0], low[1])),
                    Self(_mm256_unpacklo_epi64(high[0], high[1])),
                    Self(_mm256_unpackhi_epi64(high[0], high[1])),
                ]
            };
        }
        out
    }

    #[inline(always)]
    fn outlined<T>(work: impl FnOnce() -> T) -> T {
        #[inline(never)]
        #[target_feature(enable = "avx2,bmi1,bmi2,fma,popcnt")]
        fn call<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        avx2!(call(work))
    }

    #[inline(always)]
    fn prefetch(address: *const u8) {
        avx2!(_mm_prefetch::<_MM_HINT_T0>(address.cast()));
    }
}

/// Applies the `f32` or the `f64` form of an intrinsic to whole vectors.
macro_rules! lanewise {
    ($single:expr, $double:expr, $($vector:expr),*) => {
        match F::TYPE {
            ElementType::F32 => Self::single(avx2!($single($(cast($vector.0[0])),*))),
            ElementType::F64 => {
                Self(avx2!([$double($($vector.0[0]),*), $double($($vector.0[1]),*)]), PhantomData)
            }
        }
    };
}

operators! { |a, b|
    Add add => Self(avx2!(_mm256_add_epi32(a.0, b.0))),
    Sub sub => Self(avx2!(_mm256_sub_epi32(a.0, b.0))),
    BitAnd bitand => Self(avx2!(_mm256_and_si256(a.0, b.0))),
    BitOr bitor => Self(avx2!(_mm256_or_si256(a.0, b.0))),
    BitXor bitxor => Self(avx2!(_mm256_xor_si256(a.0, b.0)));
    Add add => lanewise!(_mm256_add_ps, _mm256_add_pd, a, b),
    Sub sub => lanewise!(_mm256_sub_ps, _mm256_sub_pd, a, b),
    Mul mul => lanewise!(_mm256_mul_ps, _mm256_mul_pd, a, b)
}

/// Converts to integers with the `f32` or the `f64` form of an intrinsic.
macro_rules! convert {
    ($single:ident, $double:ident, $vector:expr) => {
        Ints(match F::TYPE {
            ElementType::F32 => avx2!($single(cast($vector.0[0]))),
            ElementType::F64 => {
                avx2!(_mm256_set_m128i($double($vector.0[1]), $double($vector.0[0])))
            }
        })
    };
}

impl<F: Element> Reals<F> {
    #[inline(always)]
    fn single(lanes: __m256) -> Self {
        Self([cast(lanes); 2], PhantomData)
    }

    #[inline(always)]
    fn compare<const HOW: i32>(self, other: Self) -> Ints {
        let [low, high] = lanewise!(_mm256_cmp_ps::<HOW>, _mm256_cmp_pd::<HOW>, self, other).0;
        Ints(match F::TYPE {
            ElementType::F32 => cast(low),
            ElementType::F64 => avx2! {
                let mixed = _mm256_shuffle_ps::<0b10_00_10_00>(cast(low), cast(high));
                _mm256_permute4x64_epi64::<0b11_01_10_00>(cast(mixed))
            },
        })
    }
}

impl<F: Element> Floats<F, Ints> for Reals<F> {
    #[inline(always)]
    fn new(lanes: [F; 8]) -> Self {
        match F::TYPE {
            ElementType::F32 => Self::single(cast(lanes)),
            ElementType::F64 => Self(cast(lanes), PhantomData),
        }
    }

    #[inline(always)]
    fn get(self) -> [F; 8] {
        match F::TYPE {
            ElementType::F32 => cast(self.0[0]),
            ElementType::F64 => cast(self.0),
        }
    }

    #[inline(always)]
    fn from_lanes(lanes: Ints) -> Self {
        match F::TYPE {
            ElementType::F32 => Self::single(avx2!(_mm256_cvtepi32_ps(lanes.0))),
            ElementType::F64 => {
                let [low, high]: [__m128i; 2] = cast(lanes.0);
                Self(avx2!([_mm256_cvtepi32_pd(low), _mm256_cvtepi32_pd(high)]), PhantomData)
            }
        }
    }

    #[inline(always)]
    fn round(self) -> Ints {
        convert!(_mm256_cvtps_epi32, _mm256_cvtpd_epi32, self)
    }

    #[inline(always)]
    fn truncate(self) -> Ints {
        convert!(_mm256_cvttps_epi32, _mm256_cvttpd_epi32, self)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        lanewise!(_mm256_andnot_ps, _mm256_andnot_pd, Self::splat(F::from_f64(-0.0)), self)
    }

    #[inline(always)]
    fn fma(self, a: Self, b: Self) -> Self {
        lanewise!(_mm256_fmadd_ps, _mm256_fmadd_pd, self, a, b)
    }

    #[inline(always)]
    fn below(self, other: Self) -> Ints {
        self.compare::<_CMP_LT_OQ>(other)
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Ints {
        self.compare::<_CMP_EQ_OQ>(other)
    }
}
