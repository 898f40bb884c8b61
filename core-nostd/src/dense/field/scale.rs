//! From integers back to values (`spec/apz-field.md`, section 7).

use super::float_type::Format;
use super::lines::{PIECE, Places};
use super::word::{Word, nearest, piece, piece_mut, widely_vectorised};
use crate::Isa;

/// The integers of a tile, where the classes of its finest level have them.
#[derive(Clone, Copy)]
pub struct Integers<'a, W> {
    pub(super) cells: &'a [W],
    /// Along each axis, the cells from an even point to the next.
    pub(super) odd: [usize; 3],
    /// Along y and z, those to the next but one.
    pub(super) pitch: [usize; 2],
}

impl<'a, W: Word> Integers<'a, W> {
    /// Those of a tile that has one integer throughout. `cells` are as many of it as a line is long.
    pub(super) fn constant(cells: &'a [W]) -> Self {
        Self { cells, odd: [0; 3], pitch: [0; 2] }
    }

    /// The cell at which a line starts.
    #[inline(always)]
    fn line(&self, [y, z]: [usize; 2]) -> usize {
        let Self { odd, pitch, .. } = *self;
        y % 2 * odd[1] + y / 2 * pitch[0] + z % 2 * odd[2] + z / 2 * pitch[1]
    }

    /// The cells from there to a point, and to the next.
    #[inline(always)]
    fn cells(&self, x: usize) -> [usize; 2] {
        [x % 2 * self.odd[0] + x / 2, (x + 1) % 2 * self.odd[0] + x.div_ceil(2)]
    }

    /// A piece of a line, whose first two points have these cells.
    #[inline(always)]
    fn piece(&self, line: usize, cells: [usize; 2]) -> [W; PIECE] {
        let first = piece::<_, { PIECE / 2 }>(self.cells, line + cells[0]);
        let second = piece::<_, { PIECE / 2 }>(self.cells, line + cells[1]);
        let mut pairs = [[first[0]; 2]; PIECE / 2];
        for i in 0..PIECE / 2 {
            pairs[i] = [first[i], second[i]];
        }
        bytemuck::cast(pairs)
    }
}

/// A byte for each value of a tile, 1 or 0, and slack.
#[derive(Clone, Copy)]
pub struct Masks<'a> {
    /// Whether it is negative. This is read only if the scale [has signs](Scale::has_signs).
    pub signs: &'a [u8],
    /// Whether it is an exception. This is read then too, and if there is a `filler`.
    pub exceptions: &'a [u8],
    /// The bits that the exceptions get.
    pub filler: Option<u64>,
}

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

    /// Writes the values of `integers` to their `places` in `out`.
    pub fn restore<T: Format, W: Word>(
        &self,
        isa: Isa,
        integers: Integers<'_, W>,
        Masks { signs, exceptions, filler }: Masks<'_>,
        places: Places,
        out: &mut [T::Stored],
    ) {
        let (Self { map, min, max, .. }, bits) = (*self, filler.unwrap_or(0));
        let linear = move |v: W, unit: f64| {
            T::narrow(at_most(min + (v + W::new(W::BIAS)).to_f64() * unit, max))
        };
        // Only the last piece of a line may start at an odd point.
        let last = places.last_piece();
        let last_cells = integers.cells(last);
        // The arguments say whether each mask is read.
        macro_rules! each {
            ($has_exceptions:literal, $has_signs:literal, |$v:ident, $sign:pat_param| $value:expr) => {
                places.for_each_piece(
                    #[inline(always)]
                    |[x, y, z], number, place| {
                        let cells =
                            if x < last { [x / 2, x / 2 + integers.odd[0]] } else { last_cells };
                        let (integers, none) =
                            (integers.piece(integers.line([y, z]), cells), [0; PIECE]);
                        let signs = if $has_signs { piece(signs, number) } else { none };
                        let marks = if $has_exceptions { piece(exceptions, number) } else { none };
                        let mut values = [T::from_bits(0); PIECE];
                        for i in 0..PIECE {
                            let ($v, $sign) = (integers[i], signs[i]);
                            let own = T::bits($value);
                            // The compiler would make a branch of a choice.
                            let change = own ^ bits ^ u64::from(signs[i]).wrapping_mul(T::SIGN);
                            let is_marked = u64::from(marks[i]).wrapping_neg();
                            values[i] = T::from_bits(own ^ change & is_marked);
                        }
                        *piece_mut(out, place) = values;
                    },
                )
            };
        }
        widely_vectorised(
            isa,
            #[inline(always)]
            move || match map {
                Map::Linear { unit } if filler.is_none() => {
                    each!(false, false, |v, _| linear(v, unit))
                }
                Map::Linear { unit } => each!(true, false, |v, _| linear(v, unit)),
                _ if W::BIAS != 0 => unreachable!("short words are for linear maps"),
                Map::Log { origin, unit } => each!(true, true, |v, sign| {
                    let magnitude = power(origin + v.to_f64() * unit);
                    let value = if sign != 0 { -magnitude } else { magnitude };
                    T::narrow(at_most(if value > min { value } else { min }, max))
                }),
                Map::Exact { origin } => each!(true, true, |v, sign| {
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
