//! Sizes at which the layout changes, and at which 32-bit positions end.

use apexz::float::{self, Array, Bound, Element, ElementType, Mode, Options, max_compressed_len};
use apexz_gpu::float::{DeviceArray, HostCodec};
use apexz_gpu::{DeviceBuffer, Stream};
use libtest_mimic::Failed;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::data;
use crate::twin::{Twin, assert_same_bytes};

/// Above 20,000,000 values, version 1 has groups of 128 tiles.
pub(crate) fn large_groups<F: Element>(stream: &Stream) -> Result<(), Failed> {
    let (mut twin, codec) = (Twin::new(stream)?, HostCodec::new(stream.device()));
    let (mut values, strict) = (data::field::<F>(20_030_001), Options::new(Bound::Absolute(1e-3)));
    let cases = [(strict.mode(Mode::Compatible), 0.0, 1), (strict, 0.0, 1), (strict, f64::NAN, 2)];
    for (number, (options, odd_one, version)) in cases.into_iter().enumerate() {
        values[7_654_321] = F::from_f64(odd_one);
        (twin.case, twin.shifts) = (format!("case {number}"), [0, 4 * number]);
        let file = twin.compress(&values, &options)?.unwrap();
        assert!(twin.decompress::<F>(&file, values.len())?);

        assert_same_bytes(&codec.compress(&values, &options)?, &file, &twin.case);
        let (array, mut decoded) = (Array::new(&file)?, vec![F::ZERO; values.len()]);
        assert_eq!(array.header().format_version(), version);
        codec.read(&array, 0, &mut decoded)?;
        let expected = float::decompress::<F>(&file)?;
        assert_same_bytes(
            bytemuck::cast_slice(&decoded),
            bytemuck::cast_slice(&expected),
            &twin.case,
        );
    }
    Ok(())
}

/// Needs 11 GiB of device memory.
pub(crate) fn huge_payload_passes_4_gib(stream: &Stream) -> Result<(), Failed> {
    const PART: usize = 1 << 20;
    const PARTS: usize = 1300;
    let (mut twin, rng) = (Twin::new(stream)?, &mut SmallRng::seed_from_u64(2));
    let part = Vec::from_iter((0..PART).map(|_| rng.random_range(-1e9..1e9f32)));
    let resident = stream.to_device(&part)?;
    let mut values = DeviceBuffer::new(stream.device(), PARTS * PART)?;
    for at in (0..values.len()).step_by(PART) {
        stream.copy(resident.as_slice(), values.as_mut_slice().slice(at..at + PART))?;
    }
    let room = max_compressed_len(ElementType::F32, values.len() as u64);
    let mut file = DeviceBuffer::new(stream.device(), room as usize)?;

    let options = Options::new(Bound::Absolute(1.0));
    let fsz = options.mode(Mode::Compatible);
    let refused = twin.encoder.compress(stream, values.as_slice(), &fsz, file.as_mut_slice());
    assert!(refused.unwrap_err().to_string().contains("4 GiB"));

    let len = twin.encoder.compress(stream, values.as_slice(), &options, file.as_mut_slice())?;
    assert!(len > 1 << 32);
    stream.fill(values.as_mut_slice(), 0)?;
    let array = DeviceArray::open(stream, file.as_slice().slice(0..len))?;
    twin.decoder.decompress(stream, &array, values.as_mut_slice())?;
    for at in [0, 1100 * PART, (PARTS - 1) * PART] {
        let decoded = stream.to_host(values.as_slice().slice(at..at + PART))?;
        assert!(decoded.iter().zip(&part).all(|(a, b)| (a - b).abs() <= 1.0));
    }
    Ok(())
}
