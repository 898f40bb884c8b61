//! The float encoders, above all the strict one's promise, on seeded hostile input and every path.

use apexz::ReadOptions;
use apexz::float::{self, Array, Bound, Element, ElementType, Input, Mode, Options};
use apexz::low_level::{Isa, WithIsa};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

fn from_bits<F: Element>(bits: u64) -> F {
    F::read_le(&bits.to_le_bytes(), 0)
}

/// A power of two from anywhere in the type's range, subnormals included.
fn any_scale<F: Element>(rng: &mut SmallRng) -> f64 {
    let most: f64 = if F::TYPE == ElementType::F32 { 127.0 } else { 1023.0 };
    rng.random_range(-most - 20.0..most).exp2()
}

/// Stretches of smooth, straight, level and noisy values and of raw bits, with faults sown in.
fn field<F: Element>(rng: &mut SmallRng, scale: f64, fill: f64) -> Vec<F> {
    let len = match rng.random_range(0..8) {
        0 => rng.random_range(0..4),
        1 => 256 * rng.random_range(1..4),
        2 => rng.random_range(8000..9000),
        _ => rng.random_range(1..1500),
    };
    let offset = if rng.random() { 0.0 } else { scale * rng.random_range(0.0..40f64).exp2() };
    let kinds = if rng.random() { 4 } else { 9 };
    let mut values = Vec::new();
    while values.len() < len {
        let (kind, rate, bits) = (rng.random_range(0..kinds), rng.random::<f64>(), rng.random());
        let longest = if kind < 4 || rng.random() { 600 } else { 3 };
        values.extend((0..rng.random_range(1..longest)).map(|i| match kind {
            0 => F::from_f64(offset + scale * (f64::from(i) * rate / 20.0).sin()),
            1 => F::from_f64(offset + scale * f64::from(i) * (rate * 8.0).floor() / 512.0),
            2 => F::from_f64(offset + scale * (rate * 2.0).floor()),
            3 => F::from_f64(offset + scale * rate * rng.random_range(-1.0..1.0)),
            4 => from_bits(rng.random()),
            5 => from_bits(bits),
            6 => F::from_f64(f64::NAN),
            7 => F::from_f64([f64::INFINITY, -f64::INFINITY, -0.0][rng.random_range(0..3)]),
            _ => F::from_f64(fill),
        }));
    }
    values.truncate(len);
    values
}

fn any_bound<F: Element>(rng: &mut SmallRng, scale: f64) -> Bound {
    let usable = |bound: f64| bound.clamp(0f64.next_up(), f64::MAX);
    match rng.random_range(0..8) {
        0 => Bound::Absolute(usable(any_scale::<F>(rng))),
        1 => Bound::Relative(usable(any_scale::<f64>(rng))),
        // A step that divides the straight stretches, so that they become ramps.
        2 => Bound::Absolute(usable(scale / 1024.0 * 128.0 / 127.0)),
        3..6 => Bound::Absolute(usable(scale * rng.random_range(-34.0..2f64).exp2())),
        _ => Bound::Relative(rng.random_range(-34.0..0f64).exp2()),
    }
}

/// Whether `|x - y| <= bound` in exact arithmetic.
fn is_within(x: f64, y: f64, bound: f64) -> bool {
    let (x, y) = (x.max(y), -x.min(y));
    let sum = x + y;
    let lost = (x - (sum - (sum - x))) + (y - (sum - x));
    sum < bound || sum == bound && lost <= 0.0
}

/// Checks the promise, and returns the file.
fn round_trip<F: Element>(values: &[F], bound: Bound, fill: Option<f64>, case: &str) -> Vec<u8> {
    let options = fill.map_or(Options::new(bound), |fill| Options::new(bound).fill(fill));
    let file = float::compress(values, &options).unwrap();
    let is_ordinary = |x: F| x.into().is_finite() && fill.is_none_or(|fill| x != F::from_f64(fill));
    let ordinary = || values.iter().filter(|&&x| is_ordinary(x)).map(|&x| x.into());
    let (min, max) = (ordinary().fold(f64::MAX, f64::min), ordinary().fold(f64::MIN, f64::max));
    let limit = match bound {
        Bound::Absolute(limit) => limit,
        Bound::Relative(_) if min >= max => 0.0,
        Bound::Relative(share) if max - min < f64::INFINITY => (max - min) * share,
        Bound::Relative(share) => max * share - min * share,
        _ => unreachable!(),
    };

    let decoded: Vec<F> = float::decompress(&file).unwrap();
    assert_eq!(decoded.len(), values.len(), "{case}");
    for (i, (&x, &y)) in values.iter().zip(&decoded).enumerate() {
        let is_kept = y.into().is_finite() && is_within(x.into(), y.into(), limit);
        let is_kept = if is_ordinary(x) { is_kept } else { x.bits() == y.bits() };
        assert!(is_kept, "{case}: value {i} went from {x:?} to {y:?} under {bound:?}");
    }
    for isa in Isa::available() {
        assert!(
            float::compress(values, &options.with_isa(isa)).unwrap() == file,
            "{case}: {isa:?}"
        );
        let array = Array::with_options(&file, &ReadOptions::new().with_isa(isa)).unwrap();
        let again: Vec<F> = array.to_vec().unwrap();
        assert!(again.iter().zip(&decoded).all(|(a, b)| a.bits() == b.bits()), "{case}: {isa:?}");
    }
    // Version 1 cannot store a few last values for less than whole blocks.
    let frame = if file[4] == 1 { 512 } else { 256 };
    assert!(file.len() <= size_of_val(values) * 101 / 100 + frame, "{case}: {} bytes", file.len());
    assert!(file.len() as u64 <= float::max_compressed_len(F::TYPE, values.len() as u64), "{case}");
    file
}

fn hostile<F: Element>() {
    let mut versions = [0; 2];
    for seed in 0..4000 {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let scale = if rng.random() { 1.0 } else { any_scale::<F>(rng) };
        let fill = [-1e34, 0.0, -999.0][rng.random_range(0..3)];
        let (values, bound) = (field::<F>(rng, scale, fill), any_bound::<F>(rng, scale));
        let file = round_trip(
            &values,
            bound,
            rng.random_bool(0.3).then_some(fill),
            &format!("seed {seed}"),
        );
        versions[usize::from(file[4]) - 1] += 1;

        let compatible = Options::new(bound).mode(Mode::Compatible);
        let files =
            Isa::available().map(|isa| float::compress(&values, &compatible.with_isa(isa)).ok());
        assert!(files.collect::<Vec<_>>().is_sorted_by(|a, b| a == b), "seed {seed}");
    }
    assert!(versions.iter().all(|&count| count > 800), "{versions:?}");
}

#[test]
fn hostile_f32() {
    hostile::<f32>();
}

#[test]
fn hostile_f64() {
    hostile::<f64>();
}

fn sine<F: Element>(offset: f64, scale: f64) -> Vec<F> {
    (0..20_000).map(|i| F::from_f64(offset + scale * (f64::from(i) / 1000.0).sin())).collect()
}

/// The version, and the ratio.
fn outcome<F: Element>(values: &[F], bound: Bound, fill: Option<f64>) -> (u8, f64) {
    let file = round_trip(values, bound, fill, "");
    (file[4], size_of_val(values) as f64 / file.len() as f64)
}

#[test]
fn version_1_serves_where_fsz_itself_misses() {
    for share in [1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7] {
        assert_eq!(outcome(&sine::<f32>(0.0, 1.0), Bound::Relative(share), None).0, 1, "{share}");
        assert_eq!(outcome(&sine::<f32>(300.0, 1.0), Bound::Relative(share), None).0, 1, "{share}");
    }
    for (version, ratio) in [
        outcome(&sine::<f64>(1e7, 1.0), Bound::Relative(1e-3), None),
        outcome(&sine::<f64>(0.0, 1.0), Bound::Relative(1e-9), None),
        outcome(&sine::<f32>(0.0, 3e38), Bound::Relative(1e-3), None),
        outcome(&sine::<f64>(0.0, 1.7e308), Bound::Relative(1e-3), None),
        outcome(&sine::<f32>(273.15, 0.0), Bound::Relative(1e-3), None),
        outcome(&sine::<f32>(0.0, 1.0), Bound::Absolute(1e-3), Some(-999.0)),
    ] {
        assert!(version == 1 && ratio > 4.0, "version {version}, ratio {ratio}");
    }
}

#[test]
fn holes_cost_little() {
    let clean = sine::<f32>(20.0, 10.0);
    let (_, full_ratio) = outcome(&clean, Bound::Absolute(1e-3), None);
    for (hole, fill) in [(f32::NAN, None), (-1e34, Some(-1e34)), (-1e34, None), (20.5, Some(20.5))]
    {
        let mut values = clean.clone();
        values.chunks_mut(700).for_each(|row| row[..300].fill(hole));
        let (version, ratio) = outcome(&values, Bound::Absolute(1e-3), fill);
        assert!(version == 2 && ratio > full_ratio, "{hole}: {ratio} against {full_ratio}");
    }
}

#[test]
fn bytes_do_not_depend_on_threads_or_on_where_they_go() {
    let mut values: Vec<f32> = (0..700_001).map(|i| (i as f32 / 300.0).sin()).collect();
    // Late faults make an attempt fail when it has written nearly everything.
    for late in [0.0, 3e4, f32::NAN] {
        values[699_000] = late;
        let options = Options::new(Bound::Absolute(1e-4));
        let expected = float::compress(&values, &options.threads(1)).unwrap();
        assert!(float::compress(&values, &options.threads(5)).unwrap() == expected);

        let mut exact = vec![0xAA; expected.len()];
        assert_eq!(
            float::compress_into(&values, &options, &mut exact).unwrap().len,
            exact.len() as u64
        );
        assert!(exact == expected);
        let error = float::compress_into(&values, &options, &mut exact[1..]).unwrap_err();
        assert!(error.to_string().contains(&format!("{} is needed", expected.len())), "{error}");

        let mut streamed = Vec::new();
        float::compress_to_writer(&values, &options, &mut streamed).unwrap();
        assert!(streamed == expected);

        let (raw, out) =
            (tempfile::NamedTempFile::new().unwrap(), tempfile::NamedTempFile::new().unwrap());
        std::fs::write(&raw, values.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>())
            .unwrap();
        std::fs::write(&out, vec![1; 2 * expected.len()]).unwrap();
        let input = Input::raw(raw.as_file(), ElementType::F32).unwrap();
        float::compress_to_file(input, &options, out.as_file()).unwrap();
        assert!(std::fs::read(&out).unwrap() == expected);
    }
}

#[test]
fn unusable_requests_name_their_cause() {
    let refusal = |values: &[f32], options: Options| {
        float::compress(values, &options).unwrap_err().to_string()
    };
    for bound in [0.0, -1.0, f64::NAN] {
        assert!(refusal(&[1.0], Options::new(Bound::Absolute(bound))).contains("must be positive"));
    }
    assert!(refusal(&[1.0], Options::new(Bound::Relative(f64::INFINITY))).contains("finite"));
    assert!(
        refusal(&[1.0], Options::new(Bound::Absolute(1.0)).fill(1e300)).contains("does not fit")
    );

    let fsz = |bound| Options::new(bound).mode(Mode::Compatible);
    assert!(refusal(&[], fsz(Bound::Absolute(1.0))).contains("none empty"));
    assert!(refusal(&[1.0], fsz(Bound::Absolute(1.0)).fill(0.0)).contains("fill"));
    assert!(refusal(&[1.0], fsz(Bound::Absolute(1e-60))).contains("rounds to 0"));
    assert!(refusal(&[1.0, 1.0], fsz(Bound::Relative(0.1))).contains("constant"));
    assert!(refusal(&[f32::NAN, 1.0, 2.0], fsz(Bound::Relative(0.1))).contains("NaN"));

    assert!(
        Input::raw(&vec![0; 12], ElementType::F64).unwrap_err().to_string().contains("12 bytes")
    );
    assert!(Input::from(&[0f32; 6][..]).dims(&[2, 4]).unwrap_err().to_string().contains("2x4"));
    assert!(Input::from(&[0f32][..]).dims(&[1; 9]).unwrap_err().to_string().contains("at most 8"));
}

#[test]
fn compatible_payloads_are_those_of_fsz() {
    let bare = |values: &[f32], bound| {
        float::compress(values, &Options::new(Bound::Absolute(bound)).mode(Mode::Bare)).unwrap()
    };
    let words = [3u32, 0, 0x18, 0x18, 0xE0, 8].map(u32::to_le_bytes);
    assert_eq!(bare(&[1.0, 2.0, 3.0, 2.5], 0.25), words.as_flattened());
    assert_eq!(bare(&[42.5; 256], 0.01), [0x40, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x2A, 0x42]);
}
