//! Made-up arrays of any type.

use apexz::dense::field::{self, FloatType, Input, Options};
use apexz::float::Shape;
use apexz::lossless::Archive;
use apexz_core::low_level::dense::field::{Format, with_format};
use bytemuck::cast_slice;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

pub(crate) const FILL: f64 = -960.0;

pub(crate) fn rng(seed: u64) -> SmallRng {
    SmallRng::seed_from_u64(seed)
}

/// An array as little-endian bytes.
#[derive(Clone)]
pub(crate) struct Data {
    pub(crate) element: FloatType,
    pub(crate) shape: Shape,
    pub(crate) bytes: Vec<u8>,
}

impl Data {
    /// `value` is given a smooth wave between −1 and 1, and the number of the value.
    pub(crate) fn new(
        element: FloatType,
        dims: &[u64],
        mut value: impl FnMut(f64, u64) -> f64,
    ) -> Self {
        let (shape, mut bytes) = (Shape::new(dims).unwrap(), Vec::new());
        for number in 0..shape.len() {
            let (mut rest, mut phase) = (number, 0.3);
            for (axis, &len) in dims.iter().rev().enumerate() {
                phase += ((rest % len) as f64 * (0.03 + 0.02 * axis as f64)).sin() * 1.5;
                rest /= len;
            }
            let value = value(phase.sin(), number);
            with_format!(element, T => bytes.extend(match value.is_nan() {
                // All ones is a NaN in every type.
                true => T::from_bits(!0 - number / 50 % 3),
                false => T::narrow(value),
            }));
        }
        Self { element, shape, bytes }
    }

    /// A wave with a little noise.
    pub(crate) fn wave(element: FloatType, dims: &[u64]) -> Self {
        let mut rng = rng(1);
        Self::new(element, dims, |wave, _| 10.0 * wave + rng.random_range(0.0..0.02))
    }

    /// Any bits at all.
    pub(crate) fn noise(element: FloatType, dims: &[u64]) -> Self {
        let mut data = Self::new(element, dims, |_, _| 0.0);
        rng(2).fill(&mut data.bytes[..]);
        data
    }

    pub(crate) fn input(&self) -> Input<'_> {
        Input::raw(&self.bytes, self.element).unwrap().reshape(self.shape).unwrap()
    }

    pub(crate) fn compress(&self, options: &Options) -> Vec<u8> {
        field::compress(self.input(), options).unwrap()
    }

    pub(crate) fn ratio(&self, options: &Options) -> f64 {
        self.bytes.len() as f64 / self.compress(options).len() as f64
    }

    /// The bits and the value of each of `bytes`.
    pub(crate) fn values(&self, bytes: &[u8]) -> Vec<(u64, f64)> {
        with_format!(self.element, T => cast_slice(bytes).iter().map(|&it| (T::bits(it), T::widen(it))).collect())
    }
}

pub(crate) fn awkward(element: FloatType, dims: &[u64]) -> Vec<(&'static str, Data)> {
    let (mut rng, of) =
        (rng(3), |value: &mut dyn FnMut(f64, u64) -> f64| Data::new(element, dims, value));
    let (tiny, huge) = match element {
        FloatType::F16 => (1e-5, 6e4),
        FloatType::Bf16 | FloatType::F32 => (1e-38, 3e38),
        FloatType::F64 => (1e-308, 1.7e308),
    };
    let specials = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, FILL, 0.0, -0.0];
    vec![
        ("a wave", Data::wave(element, dims)),
        ("any bits", Data::noise(element, dims)),
        ("a constant", of(&mut |_, _| 3.25)),
        ("only NaN", of(&mut |_, _| f64::NAN)),
        ("rain", of(&mut |wave, _| wave.max(0.0).powi(3))),
        ("a negative plateau", of(&mut |wave, _| wave.max(-0.4))),
        ("land", of(&mut |wave, _| if wave > 0.5 { FILL } else { wave + 300.0 })),
        (
            "specials",
            of(&mut |wave, _| specials.get(rng.random_range(0..40)).copied().unwrap_or(wave)),
        ),
        ("spikes", of(&mut |wave, i| if i % 97 == 5 { huge * wave } else { wave })),
        ("the whole range", of(&mut |wave, _| wave * huge)),
        ("subnormals", of(&mut |wave, _| wave * tiny)),
        (
            "many octaves",
            of(&mut |wave, i| (wave * 9.0).exp2() * if i % 11 == 0 { -1.0 } else { 1.0 }),
        ),
    ]
}

pub(crate) fn restored(file: &[u8]) -> Vec<u8> {
    Archive::new(file).unwrap().decompress().unwrap()
}
