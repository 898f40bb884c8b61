//! What is guaranteed holds for any input.

use apexz::dense::field::{Bound, FloatType, Options};
use apexz::lossless::Archive;
use rand::Rng;

use crate::data::{Data, FILL, awkward, restored, rng};

/// Checks every guarantee without the library's help, and returns the PSNR.
fn check(data: &Data, bound: Bound, what: &str) -> f64 {
    let file = data.compress(&Options::new(bound).fill(FILL).threads(1));
    let what = format!("{what}, {} {}, {bound}", data.shape, data.element);
    assert!(
        file.len() <= data.bytes.len() + data.bytes.len() / 100 + 4400,
        "{what}: {} bytes",
        file.len()
    );
    let (original, back) = (data.values(&data.bytes), data.values(&restored(&file)));
    assert_eq!(original.len(), back.len(), "{what}");
    let is_ordinary = |x: f64| x.is_finite() && x != FILL;
    let ordinary = original.iter().map(|it| it.1).filter(|&x| is_ordinary(x));
    let (min, max) =
        ordinary.fold((f64::INFINITY, f64::NEG_INFINITY), |it, x| (it.0.min(x), it.1.max(x)));
    let (half_range, mut squares, mut count) = (max / 2.0 - min / 2.0, 0.0, 0.0);
    for (i, (&(x_bits, x), &(y_bits, y))) in original.iter().zip(&back).enumerate() {
        let error = (x - y).abs();
        let holds = match bound {
            _ if !is_ordinary(x) => x_bits == y_bits,
            _ if !(min..=max).contains(&y) || x == min && y != x => false,
            Bound::Absolute(most) => error <= most,
            Bound::Relative(share) => error / 2.0 <= share * half_range,
            Bound::Pointwise(share) => {
                error <= share * x.abs() && x.is_sign_negative() == y.is_sign_negative()
            }
            _ => true,
        };
        assert!(holds, "{what}: value {i} went from {x:e} to {y:e}");
        if is_ordinary(x) {
            squares += if error > 0.0 { (error / 2.0 / half_range).powi(2) } else { 0.0 };
            count += 1.0;
        }
    }
    let psnr = if squares > 0.0 { -10.0 * (squares / count).log10() } else { f64::INFINITY };
    assert!(!matches!(bound, Bound::Psnr(least) if psnr < least), "{what}: {psnr} dB");
    let archive = Archive::new(&file).unwrap();
    assert!(archive.field().unwrap().unwrap().compare(data.input()).unwrap().is_kept, "{what}");
    psnr
}

#[test]
fn every_bound_holds_for_every_type_and_kind_of_data() {
    let bounds = [1e-300, 1e-9, 1e-4, 0.3, 1e300].map(Bound::Absolute).into_iter();
    let bounds = bounds.chain([1e-13, 1e-7, 1e-2, 5.0].map(Bound::Relative));
    let bounds = bounds.chain([1e-14, 1e-6, 1e-2, 0.99].map(Bound::Pointwise));
    let bounds: Vec<Bound> = bounds.chain([20.0, 70.0, 400.0].map(Bound::Psnr)).collect();
    for (element, dims) in
        FloatType::ALL.into_iter().zip([&[37, 50][..], &[2000], &[9, 12, 19], &[45, 41]])
    {
        for (what, data) in awkward(element, dims) {
            for &bound in &bounds {
                check(&data, bound, what);
            }
        }
    }
}

#[test]
fn it_holds_for_every_shape() {
    let mut rng = rng(4);
    let fixed = [
        &[][..],
        &[0],
        &[3, 0, 2],
        &[1],
        &[2],
        &[1, 1, 1],
        &[3; 8],
        &[70_001],
        &[9000, 3],
        &[2, 34, 35, 36],
    ];
    let random: Vec<Vec<u64>> = (0..60)
        .map(|i| {
            (0..=i % 8).map(|_| rng.random_range(1..[900, 70, 22, 11, 8, 6, 5, 4][i % 8])).collect()
        })
        .collect();
    for (i, dims) in fixed.into_iter().chain(random.iter().map(Vec::as_slice)).enumerate() {
        let element = FloatType::ALL[i % 4];
        check(&Data::wave(element, dims), Bound::Relative(1e-2), "a wave");
        check(&Data::noise(element, dims), Bound::Absolute(1e-300), "any bits");
    }
}

#[test]
fn a_psnr_is_not_overshot_by_much() {
    for decibels in [40.0, 65.0, 90.0] {
        let found =
            check(&Data::wave(FloatType::F32, &[150, 200]), Bound::Psnr(decibels), "a wave");
        assert!(found < decibels + 1.0, "{found} dB for {decibels}");
    }
}

/// A tile that misses the bound is stored raw, which would hide a wrong unit from the other tests.
#[test]
fn hard_cases_still_compress() {
    let (dims, ratio) = ([160, 170], |data: Data, bound| data.ratio(&Options::new(bound)));
    let of = |element, value: fn(f64, u64) -> f64| Data::new(element, &dims, value);
    let sine = Data::new(FloatType::F64, &[100_000], |_, i| (i as f64 / 1000.0).sin());
    let cases = [
        ("a tight sine", ratio(sine, Bound::Absolute(1e-12)), 12.0),
        ("f16", ratio(of(FloatType::F16, |wave, _| wave), Bound::Absolute(3e-4)), 2.5),
        ("bf16", ratio(of(FloatType::Bf16, |wave, _| wave), Bound::Absolute(2e-3)), 3.0),
        (
            "below the spacing",
            ratio(of(FloatType::F32, |wave, _| wave + 300.0), Bound::Absolute(1e-9)),
            5.0,
        ),
        (
            "all of an f64",
            ratio(of(FloatType::F64, |wave, _| wave + 300.0), Bound::Absolute(1e-20)),
            1.5,
        ),
        (
            "pointwise",
            ratio(of(FloatType::F32, |wave, _| (wave * 40.0).exp()), Bound::Pointwise(1e-2)),
            15.0,
        ),
        (
            "pointwise with signs",
            ratio(of(FloatType::F16, |wave, _| wave), Bound::Pointwise(1e-2)),
            4.0,
        ),
        ("rain", ratio(of(FloatType::F32, |wave, _| wave.max(0.0)), Bound::Relative(1e-3)), 20.0),
        (
            "an undeclared fill",
            ratio(
                of(FloatType::F32, |it, _| if it > 0.5 { 1e34 } else { it }),
                Bound::Absolute(1e-3),
            ),
            20.0,
        ),
    ];
    assert!(cases.iter().all(|(_, found, least)| found > least), "{cases:?}");
}

#[test]
fn a_comparison_notices_another_original() {
    let data = Data::new(FloatType::F32, &[40, 50], |wave, i| if i == 9 { f64::NAN } else { wave });
    let archive = Archive::new(data.compress(&Options::new(Bound::Absolute(0.01)))).unwrap();
    let array = archive.field().unwrap().unwrap();
    let changed = |at: u64, by: f64| {
        let other = Data::new(FloatType::F32, &[2000], |_, i| {
            data.values(&data.bytes[4 * i as usize..][..4])[0].1 + if i == at { by } else { 0.0 }
        });
        array.compare(other.input()).unwrap()
    };
    let (moved, lost) = (changed(70, 0.03), changed(70, f64::INFINITY));
    assert!(!moved.is_kept && moved.max_error > 0.019 && moved.lost == 0, "{moved:?}");
    assert!(!lost.is_kept && lost.lost == 1, "{lost:?}");
    assert!(array.compare(Data::wave(FloatType::F64, &[2000]).input()).is_err());
}
