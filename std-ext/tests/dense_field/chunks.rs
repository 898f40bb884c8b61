//! Chunks that are decoded, changed in part and compressed again.

use apexz::ReadOptions;
use apexz::dense::field::{Bound, ChunkFormat, FloatType, Options, compress_chunk};
use apexz::low_level::dense::AnyArray;
use rand::Rng;

use crate::data::{Data, rng};

const FORMATS: [ChunkFormat; 2] = [ChunkFormat::Field, ChunkFormat::Fsz];

fn round_trip(data: &Data, options: &Options, format: ChunkFormat) -> Data {
    let (file, mut bytes) = (compress_chunk(data.input(), options, format).unwrap(), Vec::new());
    AnyArray::open(file, &ReadOptions::new()).unwrap().write_to(&mut bytes, false).unwrap();
    Data { bytes, ..data.clone() }
}

fn assert_kept(truth: &Data, found: &Data, bound: f64, fill: f64) {
    let fill = truth.element.round(fill);
    for ((bits, x), (found_bits, y)) in
        truth.values(&truth.bytes).into_iter().zip(found.values(&found.bytes))
    {
        if x.is_finite() && x != fill {
            let has_its_sign = x.signum() == y.signum() || y == 0.0;
            assert!((x - y).abs() <= bound && has_its_sign, "{x} became {y} within {bound}");
            assert!(y != fill && (x != 0.0 || y == 0.0), "{x} became {y}");
        } else {
            assert_eq!(bits, found_bits);
        }
    }
}

#[test]
fn errors_do_not_add_up() {
    let mut rng = rng(3);
    for round in 0..240 {
        let (element, format) = (FloatType::ALL[round % 4], FORMATS[round / 4 % 2]);
        let bound = [0.01, 0.5, 0.51, 3e-5, 700.0][round % 5] * rng.random_range(1..3) as f64;
        let fill = [-999.0, bound * 2.0, 1e4, f64::NAN][rng.random_range(0..4)];
        let options = Options::new(Bound::Absolute(bound)).fill(fill).level(1);
        let mut truth = Data::new(element, &[20, 30], |_, _| fill);
        let mut stored = truth.clone();
        for _ in 0..8 {
            // From below the bound to beyond the precision of the type, so that every step is met.
            let scale = bound * 2f64.powi(rng.random_range(-2..8 * element.size() as i32));
            let offset = [0.0, 4.0 * scale, fill][rng.random_range(0..3)];
            let new = Data::new(element, &[20, 30], |wave, _| match rng.random_range(0..40) {
                0 => fill,
                1 => 0.0,
                2 => f64::NAN,
                _ => offset + scale * wave,
            });
            let ends = [(); 2].map(|()| rng.random_range(0..=600) * element.size());
            let part = ends[0].min(ends[1])..ends[0].max(ends[1]);
            truth.bytes[part.clone()].copy_from_slice(&new.bytes[part.clone()]);
            stored.bytes[part.clone()].copy_from_slice(&new.bytes[part]);
            stored = round_trip(&stored, &options, format);
            assert_kept(&truth, &stored, bound, fill);
        }
    }
}

#[test]
fn any_bits_and_any_bound_are_kept() {
    for (element, format) in FloatType::ALL.into_iter().flat_map(|it| FORMATS.map(|of| (it, of))) {
        for bound in [5e-324, 1e-300, 1e-38, 1e-4, 1.0, 3e4, 1e38, 1e300, f64::MAX] {
            let options = Options::new(Bound::Absolute(bound)).level(1);
            let near_the_bound = Data::new(element, &[300], |wave, _| wave * 3.0 * bound);
            for data in [Data::noise(element, &[300]), near_the_bound, Data::noise(element, &[0])] {
                assert_kept(&data, &round_trip(&data, &options, format), bound, f64::NAN);
            }
        }
    }
}

#[test]
fn the_grid_is_that_of_the_specification() {
    for format in FORMATS {
        // At this precision an `.fsz` file leaves values as they are, which a writer always may.
        let coarse = if format == ChunkFormat::Fsz { 70_000.007_812_5 } else { 70_000.0 };
        for (bound, fill, value, expected) in [
            (0.01, -999.0, 1.0, 51.0 * 5.0 / 256.0),
            // The step of 1 would reach the fill value.
            (0.51, f64::NAN, 10.4, 10.0),
            (0.51, -999.0, 10.4, 11.0 * 31.0 / 32.0),
            // This `f32` has too few bits for multiples of 5/256.
            (0.01, f64::NAN, 70_000.007_812_5, coarse),
        ] {
            let data = Data::new(FloatType::F32, &[999], |_, i| value + 20.0 * i.min(1) as f64);
            let options = Options::new(Bound::Absolute(bound)).fill(fill);
            assert_eq!(data.values(&round_trip(&data, &options, format).bytes)[0].1, expected);
        }
    }
}

#[test]
fn a_marker_that_was_not_declared_is_kept() {
    for format in FORMATS {
        for marker in [-999.0, 9999.9, 1e20] {
            let data = Data::new(FloatType::F32, &[40, 50], |wave, i| match i % 7 {
                0 => marker,
                _ => 900.0 * wave,
            });
            let found = round_trip(&data, &Options::new(Bound::Absolute(0.3)), format);
            assert_kept(&data, &found, 0.3, marker);
            assert_ne!(found.bytes, data.bytes);
        }
    }
}

#[test]
fn chunks_are_nearly_as_small_as_other_files() {
    let options = Options::new(Bound::Absolute(1e-3));
    for element in [FloatType::F32, FloatType::F64] {
        let data = Data::wave(element, &[200, 300]);
        let [field, fsz] = FORMATS.map(|it| compress_chunk(data.input(), &options, it).unwrap());
        assert!(field.len() * 10 < data.compress(&options).len() * 11);
        assert!(fsz.starts_with(b"FSZ") && fsz.len() < 2 * 200 * 300);
    }
}

#[test]
fn only_an_absolute_bound_is_taken() {
    let options = Options::new(Bound::Relative(1e-3));
    let error = compress_chunk(&[1f32, 2.0][..], &options, ChunkFormat::Field).unwrap_err();
    assert!(error.to_string().contains("absolute bound"), "{error}");
}
