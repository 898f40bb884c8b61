//! The four types of value, and their conversions to and from `f64`.

use core::fmt;

use bytemuck::Pod;

use crate::array::element::ElementType;

/// The type of a field's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatType {
    /// IEEE binary16.
    F16,
    /// The upper half of an IEEE binary32.
    Bf16,
    /// IEEE binary32.
    F32,
    /// IEEE binary64.
    F64,
}

/// Evaluates `$body` with `$T` standing for the [`Format`] of a [`FloatType`].
#[doc(hidden)]
#[macro_export]
macro_rules! __with_format {
    ($type:expr, $T:ident => $body:expr) => {
        $crate::__with_format!(@arms $type, $T, $body, F16 Bf16 F32 F64)
    };
    (@arms $type:expr, $T:ident, $body:expr, $($name:ident)*) => {
        match $type {
            $($crate::dense::field::FloatType::$name => {
                type $T = $crate::low_level::dense::field::$name;
                $body
            })*
        }
    };
}
pub use __with_format as with_format;

impl FloatType {
    /// Every type, in the order of their codes.
    pub const ALL: [Self; 4] = [Self::F16, Self::Bf16, Self::F32, Self::F64];

    /// The bytes of one value.
    pub const fn size(self) -> usize {
        match self {
            Self::F16 | Self::Bf16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// Its name as the type of a member, such as `"BF16"`.
    pub const fn label(self) -> &'static str {
        match self {
            Self::F16 => "F16",
            Self::Bf16 => "BF16",
            Self::F32 => "F32",
            Self::F64 => "F64",
        }
    }

    /// The type with this name, in either case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.label().eq_ignore_ascii_case(name))
    }

    /// The value of these little-endian bytes. Panics unless there are [`size`](Self::size).
    pub fn read_le(self, bytes: &[u8]) -> f64 {
        with_format!(self, T => T::widen(bytemuck::pod_read_unaligned(bytes)))
    }

    /// The nearest value of this type. The types of 16 bits round to `f32` first.
    pub fn round(self, value: f64) -> f64 {
        if value.is_nan() { value } else { with_format!(self, T => T::widen(T::narrow(value))) }
    }
}

impl From<ElementType> for FloatType {
    fn from(element: ElementType) -> Self {
        match element {
            ElementType::F32 => Self::F32,
            ElementType::F64 => Self::F64,
        }
    }
}

impl fmt::Display for FloatType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["f16", "bf16", "f32", "f64"][*self as usize])
    }
}

/// What a field's values are handed over as: `f32`, `f64`, or `u16` for the bits of the other two.
pub trait Value: Pod + Send + Sync + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! value {
    ($($type:ty),*) => {$(
        impl sealed::Sealed for $type {}
        impl Value for $type {}
    )*};
}
value!(u16, f32, f64);

/// A [`FloatType`], for code that is compiled for each.
pub trait Format {
    /// A value as it is stored: little-endian, at any address.
    type Stored: Pod + Eq;
    /// The bits of the significand, with the hidden one.
    const PRECISION: u32;
    /// The least positive normal value.
    const MIN_NORMAL: f64;
    /// The sign bit.
    const SIGN: u64 = 1 << (8 * size_of::<Self::Stored>() - 1);

    /// The bits of a value.
    fn bits(value: Self::Stored) -> u64;
    /// The value with these low bits.
    fn from_bits(bits: u64) -> Self::Stored;
    /// The same value.
    fn widen(value: Self::Stored) -> f64;
    /// The nearest value to one that is not NaN, ties to even.
    fn narrow(value: f64) -> Self::Stored;
}

macro_rules! format {
    ($name:ident: $int:ty, $precision:literal, $min_normal:expr, $widen:expr, $narrow:expr) => {
        #[doc = concat!("[`FloatType::", stringify!($name), "`].")]
        pub struct $name;

        impl Format for $name {
            type Stored = [u8; size_of::<$int>()];
            const PRECISION: u32 = $precision;
            const MIN_NORMAL: f64 = $min_normal as f64;

            #[inline(always)]
            fn bits(value: Self::Stored) -> u64 {
                <$int>::from_le_bytes(value).into()
            }

            #[inline(always)]
            fn from_bits(bits: u64) -> Self::Stored {
                (bits as $int).to_le_bytes()
            }

            #[inline(always)]
            fn widen(value: Self::Stored) -> f64 {
                $widen(<$int>::from_le_bytes(value)).into()
            }

            #[inline(always)]
            fn narrow(value: f64) -> Self::Stored {
                $narrow(value as _).to_le_bytes()
            }
        }
    };
}
format!(F16: u16, 11, F16_MIN_NORMAL, from_f16, to_f16);
format!(Bf16: u16, 8, f32::MIN_POSITIVE, from_bf16, to_bf16);
format!(F32: u32, 24, f32::MIN_POSITIVE, f32::from_bits, f32::to_bits);
format!(F64: u64, 53, f64::MIN_POSITIVE, f64::from_bits, f64::to_bits);

const F16_MIN_NORMAL: f32 = 1.0 / 16384.0;
const F16_INFINITY: u32 = 0x7C00;
/// The difference between the exponent biases of `f32` and `f16`, in its place in an `f32`.
const REBIAS: u32 = (127 - 15) << 23;

#[inline(always)]
fn from_bf16(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

#[inline(always)]
fn to_bf16(value: f32) -> u16 {
    shift_to_even(value.to_bits(), 16) as u16
}

#[inline(always)]
fn from_f16(bits: u16) -> f32 {
    let (sign, rest) = (u32::from(bits & 0x8000) << 16, u32::from(bits & 0x7FFF));
    let magnitude = match rest {
        ..0x400 => (rest as f32 * (F16_MIN_NORMAL / 1024.0)).to_bits(),
        0x400..F16_INFINITY => (rest << 13) + REBIAS,
        F16_INFINITY.. => (rest << 13) + 2 * REBIAS,
    };
    f32::from_bits(sign | magnitude)
}

#[inline(always)]
fn to_f16(value: f32) -> u16 {
    let magnitude = if value.abs() < F16_MIN_NORMAL {
        // Beside one half, an `f32` has the spacing of the subnormals, so the addition rounds.
        (value.abs() + 0.5).to_bits().wrapping_sub(0.5f32.to_bits())
    } else {
        shift_to_even(value.abs().to_bits().wrapping_sub(REBIAS), 13).min(F16_INFINITY)
    };
    (value.to_bits() >> 16 & 0x8000 | magnitude) as u16
}

/// `bits >> count`, rounded to nearest, ties to even.
#[inline(always)]
fn shift_to_even(bits: u32, count: u32) -> u32 {
    bits.wrapping_add((1 << (count - 1)) - 1 + (bits >> count & 1)) >> count
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_rounding<T: Format>(infinity: u64) {
        let value = |bits| T::widen(T::from_bits(bits));
        assert_eq!([value(0), value(infinity)], [0.0, f64::INFINITY]);
        assert_eq!(value(1 << (T::PRECISION - 1)), T::MIN_NORMAL);
        assert!(value(infinity + 1).is_nan());
        for bits in 0..infinity - 1 {
            let (low, high) = (value(bits), value(bits + 1));
            let at = |share: f64| T::bits(T::narrow(low + (high - low) * share));
            assert_eq!([0.0, 0.49, 0.5, 0.51].map(at), [bits, bits, bits + bits % 2, bits + 1]);
            assert_eq!(T::bits(T::narrow(-low)), bits | T::SIGN);
        }
        assert_eq!(T::bits(T::narrow(1e300)), infinity);
    }

    #[test]
    fn the_short_types_round_to_nearest_even() {
        check_rounding::<F16>(0x7C00);
        check_rounding::<Bf16>(0x7F80);
        assert_eq!(F16::widen(F16::from_bits(0x7BFF)), 65504.0);
        assert_eq!(Bf16::widen(Bf16::from_bits(0x3FC0)), 1.5);
    }
}
