//! The two element types, behind one trait so that the codec is written once.

use core::fmt::{self, Debug};
use core::ops::{Add, Div, Mul, Sub};

use crate::bytes::array_at;

/// The type of an array's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementType {
    /// IEEE binary32.
    F32,
    /// IEEE binary64.
    F64,
}

impl ElementType {
    /// The bytes of one value.
    pub const fn size(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// The nearest value of this type.
    pub fn round(self, value: f64) -> f64 {
        match self {
            Self::F32 => f64::from(value as f32),
            Self::F64 => value,
        }
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
        })
    }
}

/// `f32` or `f64`.
pub trait Element: sealed::Float {
    /// Which of the two it is.
    const TYPE: ElementType;
}

mod sealed {
    use super::*;

    /// The arithmetic that the format asks of an element.
    pub trait Float:
        bytemuck::Pod
        + Debug
        + Default
        + PartialOrd
        + Send
        + Sync
        + Into<f64>
        + Add<Output = Self>
        + Sub<Output = Self>
        + Mul<Output = Self>
        + Div<Output = Self>
    {
        const ZERO: Self;
        fn from_f64(value: f64) -> Self;
        fn from_i32(value: i32) -> Self;
        /// The little-endian value at `at`.
        fn read_le(bytes: &[u8], at: usize) -> Self;
        /// Turns native byte order into little-endian, or back.
        fn to_le(self) -> Self;
        fn swap_bytes(self) -> Self;
        fn bits(self) -> u64;
        fn magnitude(self) -> Self;
        /// `self * a + b`, rounded once.
        fn fma(self, a: Self, b: Self) -> Self;
        /// The nearest integer, ties to even.
        fn rint(self) -> Self;
    }
}

macro_rules! element {
    ($float:ty, $name:ident, $fma:ident) => {
        impl Element for $float {
            const TYPE: ElementType = ElementType::$name;
        }

        impl sealed::Float for $float {
            const ZERO: Self = 0.0;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn from_i32(value: i32) -> Self {
                value as Self
            }

            #[inline(always)]
            fn read_le(bytes: &[u8], at: usize) -> Self {
                Self::from_le_bytes(array_at(bytes, at))
            }

            #[inline(always)]
            fn to_le(self) -> Self {
                Self::from_bits(self.to_bits().to_le())
            }

            #[inline(always)]
            fn swap_bytes(self) -> Self {
                Self::from_bits(self.to_bits().swap_bytes())
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn magnitude(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn fma(self, a: Self, b: Self) -> Self {
                libm::$fma(self, a, b)
            }

            #[inline(always)]
            fn rint(self) -> Self {
                // From here up every value is an integer, so the addition itself rounds.
                const INTEGERS: $float = 1.0 / <$float>::EPSILON;
                if self.abs() < INTEGERS {
                    (self.abs() + INTEGERS - INTEGERS).copysign(self)
                } else {
                    self
                }
            }
        }
    };
}
element!(f32, F32, fmaf);
element!(f64, F64, fma);
