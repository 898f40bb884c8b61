//! From integers back to values (`spec/apz-field.md`, section 7).

use super::float_type::Format;
use super::lines::{PIECE, Places};
use super::word::{Word, nearest, piece, piece_mut, widely_vectorised};
use crate::Isa;

/// What an integer stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Map {
    /// The value `min + v × unit`.
    Linear {
        /// The distance between neighbours.
        unit: f64,
    },
    /// A magnitude of about 2 to the power of `origin + v × unit − 1023`.
    Log {
        /// The exponent for 0.
        origin: f64,
        /// The distance between neighbours.
        unit: f64,
    },
    /// The magnitude whose bits are `origin + v`.
    Exact {
        /// The bits for 0.
        origin: u64,
    },
}

/// How the integers of a field become its values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// What an integer stands for.
    pub map: Map,
    /// The greatest integer.
    pub top: i64,
    /// No value but an exception is less.
    pub min: f64,
    /// No value but an exception is greater.
    pub max: f64,
}

impl Scale {
    /// From this `top` on, a model's words have 64 bits.
    pub const WIDE_TOP: i64 = 1 << 25;

    /// Whether the words have 64 bits.
    pub fn is_wide(&self) -> bool {
        self.top >= Self::WIDE_TOP
    }

    /// Whether integers stand for magnitudes, so that a tile may have a mask of signs.
    pub fn has_signs(&self) -> bool {
        !matches!(self.map, Map::Linear { .. })
    }

    /// Whether every integer up to `top` gives a number of type `T`.
    pub(super) fn is_sound<T: Format>(&self) -> bool {
        let is_held = |value: f64| value.is_finite() && T::widen(T::narrow(value)) == value;
        let is_unit = |unit: f64| unit > 0.0 && unit.is_finite();
        (is_held(self.min) && is_held(self.max) && self.min <= self.max)
            && match self.map {
                Map::Linear { unit } => is_unit(unit),
                Map::Log { origin, unit } => {
                    is_unit(unit) && origin >= 1.0 && origin + self.top as f64 * unit <= 2047.0
                }
                Map::Exact { origin } => origin + (self.top as u64) < T::SIGN,
            }
    }

    /// Writes the values of `integers` to their `places` in `out`. `signs` is read if the scale
    /// [has](Self::has_signs) them, and is not 0 where a value is negative.
    pub fn restore<T: Format, W: Word>(
        &self,
        isa: Isa,
        (integers, signs): (&[W], &[u8]),
        places: Places,
        out: &mut [T::Stored],
    ) {
        let Self { map, min, max, .. } = *self;
        macro_rules! each {
            (|$v:ident, $sign:pat_param| $value:expr) => {
                places.for_each_piece(
                    #[inline(always)]
                    |from, to| {
                        let (integers, signs) =
                            (piece::<_, PIECE>(integers, from), piece::<_, PIECE>(signs, from));
                        let mut values = [T::from_bits(0); PIECE];
                        for i in 0..PIECE {
                            let ($v, $sign) = (integers[i], signs[i]);
                            values[i] = $value;
                        }
                        *piece_mut(out, to) = values;
                    },
                )
            };
        }
        widely_vectorised(
            isa,
            #[inline(always)]
            move || match map {
                Map::Linear { unit } => {
                    each!(|v, _| T::narrow(at_most(min + v.to_f64() * unit, max)))
                }
                Map::Log { origin, unit } => each!(|v, sign| {
                    let magnitude = power(origin + v.to_f64() * unit);
                    let value = if sign != 0 { -magnitude } else { magnitude };
                    T::narrow(at_most(if value > min { value } else { min }, max))
                }),
                Map::Exact { origin } => each!(|v, sign| {
                    T::from_bits(
                        origin.wrapping_add_signed(v.get()) | if sign != 0 { T::SIGN } else { 0 },
                    )
                }),
            },
        );
    }
}

#[inline(always)]
fn at_most(value: f64, max: f64) -> f64 {
    if value < max { value } else { max }
}

/// About 2 to the power of `exponent − 1023`: a parabola in each octave, joined without a kink.
#[inline(always)]
fn power(exponent: f64) -> f64 {
    let octave = nearest(exponent - 0.5);
    let root = exponent - f64::from(octave as i32) + 1.0;
    (root * root + 2.0) * (1.0 / 3.0) * f64::from_bits((octave as u64) << 52)
}
