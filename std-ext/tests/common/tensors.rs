//! Tensors of every sort that the encoder tells apart.

use apexz::dense::{Tensor, Writer};
use apexz::lossless::Options;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

pub(crate) type Sample = (Tensor, Vec<u8>);

/// A tensor whose number `i` is the low bytes of `bits(i)`.
pub(crate) fn tensor(
    (name, element_type): (&str, &str),
    shape: &[u64],
    mut bits: impl FnMut(u64) -> u64,
) -> Sample {
    let tensor = Tensor::new(name, element_type, shape).unwrap();
    let parts = if element_type.starts_with('C') { 2 } else { 1 };
    let count = parts * shape.iter().product::<u64>();
    let width = (tensor.size() / count.max(1)) as usize;
    (tensor, (0..count).flat_map(|i| bits(i).to_le_bytes().into_iter().take(width)).collect())
}

/// Values that are spread as a model's weights are.
pub(crate) fn weights(seed: u64) -> impl FnMut(u64) -> f32 {
    let mut rng = SmallRng::seed_from_u64(seed);
    move |_| (0..4).map(|_| rng.random_range(-0.05..0.05)).sum()
}

/// Rows of 300 values that change slowly both ways.
pub(crate) fn smooth(i: u64) -> f64 {
    280.0 + 20.0 * ((i % 300) as f64 / 90.0).sin() * ((i / 300) as f64 / 70.0).cos()
}

/// Their odd sizes leave each at another alignment.
pub(crate) fn samples() -> Vec<Sample> {
    let (mut weight, mut rng) = (weights(1), SmallRng::seed_from_u64(2));
    let mut f32_bits = move |i| u64::from(weight(i).to_bits());
    let mut all = vec![
        tensor(("bf16", "BF16"), &[300, 513], |i| f32_bits(i) >> 16),
        tensor(("f32", "F32"), &[70_001], &mut f32_bits),
        tensor(("widened", "F32"), &[100, 333], |i| f32_bits(i) >> 16 << 16),
        tensor(("f16", "F16"), &[50_000], |i| f32_bits(i) >> 13),
        tensor(("big-endian", "F32_BE"), &[9000], |i| f32_bits(i).swap_bytes() >> 32),
        tensor(("f8", "F8_E4M3"), &[66_001], |i| f32_bits(i) >> 21),
        tensor(("f64", "F64"), &[20_001], |i| {
            f64::from(f32::from_bits(f32_bits(i) as u32) / 3.0).to_bits()
        }),
        tensor(("map", "F32"), &[250, 300], |i| (smooth(i) as f32).to_bits().into()),
        tensor(("flag", "BOOL"), &[], |_| 1),
        tensor(("precise", "F64"), &[2, 60, 300], |i| smooth(i).to_bits()),
        tensor(("terrain", "I16"), &[130, 300], |i| (smooth(i) * 50.0) as u64),
        tensor(("pixels", "U8"), &[9000, 3], |i| i / 3 / 7 + 80 * (i % 3)),
        tensor(("complex", "C64"), &[5000], |i| {
            (smooth(i / 2) as f32 + (i % 2 * 900) as f32).to_bits().into()
        }),
        tensor(("positions", "I64"), &[1, 512], |i| i),
        tensor(("empty", "F32"), &[0, 7], |_| 0),
        tensor(("zeros", "F32"), &[40_000], |_| 0),
        tensor(("noise", "U32"), &[17_000], |_| rng.random()),
        tensor(("uneven", "U8"), &[65_536], |i| if i < 16_384 { rng.random() } else { 0 }),
        tensor(("rare", "U8"), &[65_536], |_| u64::from(rng.random_ratio(1, 3000))),
    ];
    for len in [1, 2, 31, 33, 511, 512, 2047, 2049, 16_385] {
        all.push(tensor((&format!("bias.{len}"), "BF16"), &[len], |i| f32_bits(i) >> 16));
    }
    all
}

/// An archive of `samples`.
pub(crate) fn archive(samples: &[Sample], options: &Options) -> Vec<u8> {
    let borrowed =
        Vec::from_iter(samples.iter().map(|(tensor, bytes)| (tensor.clone(), &bytes[..])));
    let mut file = Vec::new();
    let mut writer = Writer::new(&mut file, options).unwrap();
    writer.add_tensors(&borrowed).unwrap();
    writer.finish().unwrap();
    file
}

/// The original of that archive.
pub(crate) fn original(samples: &[Sample]) -> Vec<u8> {
    samples.iter().flat_map(|sample| &sample.1).copied().collect()
}
