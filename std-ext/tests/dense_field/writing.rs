//! The bytes depend on the input and the options alone.

use std::io::Write;
use std::ops::RangeInclusive;
use std::sync::Mutex;

use apexz::dense::field::{self, Bound, FloatType, Input, Options};
use apexz::lossless::Archive;
use apexz::low_level::dense::field::{InputExt, Scan, guess_dims};
use apexz::low_level::dense::tensors::npy_header;
use apexz_core::low_level::{Isa, WithIsa};

use crate::data::{Data, restored};

fn options() -> Options {
    Options::new(Bound::Relative(1e-3))
}

#[test]
fn every_unit_and_thread_count_writes_and_reads_the_same() {
    let masked =
        Data::new(FloatType::F64, &[300, 400], |wave, _| if wave > 0.7 { f64::NAN } else { wave });
    let cases = [
        (Data::wave(FloatType::F32, &[40, 100, 150]), Bound::Relative(1e-5)),
        (Data::wave(FloatType::F32, &[30, 40, 50]), Bound::Relative(2e-2)),
        (Data::wave(FloatType::F32, &[70, 90, 5]), Bound::Relative(1e-3)),
        // Peaks at the edges of smooth tiles have ghosts that do not fit in 16 bits.
        (
            Data::new(
                FloatType::F32,
                &[40, 70, 70],
                |wave, i| if i % 2999 == 0 { 9.0 } else { wave },
            ),
            Bound::Relative(1e-3),
        ),
        (Data::wave(FloatType::F16, &[90, 100]), Bound::Pointwise(1e-2)),
        (masked.clone(), Bound::Absolute(1e-11)),
        (masked, Bound::Psnr(60.0)),
    ];
    for (data, bound) in cases {
        let plain = data.compress(&Options::new(bound).threads(1).with_isa(Isa::PORTABLE));
        let expected = restored(&plain);
        for (i, isa) in Isa::available().enumerate() {
            assert!(
                data.compress(&Options::new(bound).threads(2 + i).with_isa(isa)) == plain,
                "{bound} on {}",
                isa.name()
            );
            let archive =
                Archive::with_options(&plain, &apexz::ReadOptions::new().with_isa(isa)).unwrap();
            assert!(archive.decompress().unwrap() == expected, "{bound} on {}", isa.name());
        }
    }
}

#[test]
fn a_npy_file_returns_with_its_orders() {
    for element in [FloatType::F16, FloatType::F64] {
        let data = Data::wave(element, &[30, 40]);
        let (shape, size) = (data.shape.transposed(), element.size());
        let swapped = |bytes: &[u8]| -> Vec<u8> {
            bytes.chunks(size).flat_map(|it| it.iter().rev()).copied().collect()
        };
        let header = npy_header(&format!("{}_BE", element.label()), &shape).unwrap();
        let mut stored = tempfile::tempfile().unwrap();
        stored.write_all(&[header.clone(), swapped(&data.bytes)].concat()).unwrap();

        let file = field::compress(Input::npy(&stored).unwrap(), &options()).unwrap();
        let in_c_order = data.compress(&options());
        assert_eq!((file.len(), restored(&file)), (in_c_order.len(), restored(&in_c_order)));
        let (archive, mut npy) = (Archive::new(&file).unwrap(), Vec::new());
        archive.field().unwrap().unwrap().write_npy(&mut npy).unwrap();
        assert_eq!(npy, [header, swapped(&restored(&file))].concat());
    }
}

#[test]
fn fitting_gains_over_fixed_filters() {
    let data = Data::wave(FloatType::F32, &[40, 50, 60]);
    let ratios = [1, 3, 9].map(|level| data.ratio(&options().level(level)));
    assert!(ratios[0] * 1.02 < ratios[1] && ratios[1] * 0.99 < ratios[2], "{ratios:?}");
}

#[test]
fn a_model_serves_later_arrays() {
    let (first, mut file) = (Data::wave(FloatType::F32, &[20, 50, 60]), Vec::new());
    let summary = field::compress_to_writer(first.input(), &options(), &mut file).unwrap();
    let model = Archive::new(&file).unwrap().field().unwrap().unwrap().model().unwrap();
    assert_eq!((summary.len, summary.model), (file.len() as u64, Some(model.clone())));
    let reusing = options().model(&model);
    assert_eq!(first.compress(&reusing), file);

    for later in [
        Data::wave(FloatType::F32, &[7, 50, 60]),
        Data::wave(FloatType::F64, &[1, 50, 60]),
        Data::noise(FloatType::F16, &[31, 50, 60]),
    ] {
        let archive = Archive::new(later.compress(&reusing)).unwrap();
        assert!(archive.field().unwrap().unwrap().compare(later.input()).unwrap().is_kept);
    }
    let error =
        field::compress(Data::wave(FloatType::F32, &[20, 60, 50]).input(), &reusing).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the model is for stored dims [20, 50, 60], and not for [20, 60, 50]"
    );
}

#[test]
fn options_that_mean_nothing_are_refused() {
    let data = Data::wave(FloatType::F16, &[10]);
    for (options, message) in [
        (Options::new(Bound::Absolute(0.0)), "must be positive"),
        (Options::new(Bound::Psnr(f64::NAN)), "must be positive"),
        (Options::new(Bound::Relative(f64::INFINITY)), "must be finite"),
        (Options::new(Bound::Pointwise(1.0)), "must be below 1"),
        (options().fill(1e9), "does not fit in f16"),
        (options().level(10), "level"),
    ] {
        let error = field::compress(data.input(), &options).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn an_undeclared_fill_value_is_reported() {
    let data =
        Data::new(FloatType::F32, &[50, 50], |wave, _| if wave > 0.5 { -9999.0 } else { wave });
    let summary = field::compress_to_writer(data.input(), &options(), std::io::sink()).unwrap();
    assert_eq!(summary.suspected_fill.map(|fill| fill.value), Some(-9999.0));
}

/// It is read in batches, and its rows are too long for a block to have many.
#[test]
fn a_large_stored_array_gives_the_bytes_of_one_in_memory() {
    let line: Vec<u8> = (0..2100).flat_map(|x| (f64::from(x) / 50.0).sin().to_le_bytes()).collect();
    let (bytes, dims) = (line.repeat(2 * 2100), [2, 2100, 2100]);
    let mut stored = tempfile::tempfile().unwrap();
    stored.write_all(&bytes).unwrap();
    let compress = |storage: &dyn apexz::ReadAt| {
        field::compress(
            Input::raw(storage, FloatType::F64).unwrap().dims(&dims).unwrap(),
            &options().level(1),
        )
        .unwrap()
    };
    let file = compress(&stored);
    assert!(file == compress(&bytes) && file.len() < bytes.len() / 100);
}

#[test]
fn the_shape_of_a_flat_array_is_guessed_with_its_gain() {
    let guess = |data: &Data| {
        let flat = data.input().dims(&[data.shape.len()]).unwrap();
        let (file, summary) = field::compress_with_summary(flat, &options()).unwrap();
        (guess_dims(flat, &options(), summary.promise).unwrap(), file.len() as f64)
    };
    for dims in [&[240, 360][..], &[30, 48, 96]] {
        let data = Data::wave(FloatType::F32, dims);
        let (guess, flat_len) = guess(&data);
        let (guess, saving) =
            (guess.unwrap(), 1.0 - data.compress(&options()).len() as f64 / flat_len);
        assert_eq!(guess.dims, dims);
        assert!((guess.saving - saving).abs() < 0.01, "{guess:?} for {saving}");
    }
    for len in [1, 2, 6, 9, 10_007, 72_000] {
        assert_eq!(guess(&Data::noise(FloatType::F16, &[len])).0, None);
        assert_eq!(guess(&Data::new(FloatType::F64, &[len], |_, i| (i as f64).sqrt())).0, None);
    }
}

/// Each call stands for a round trip to another device.
#[test]
fn level_1_takes_a_few_small_samples_of_a_scanned_array() {
    struct Counted<'a>(&'a [f32], Mutex<Vec<usize>>);
    impl Scan for Counted<'_> {
        fn extremes(&self, _: RangeInclusive<f64>, _: [f64; 2]) -> apexz::Result<[f64; 3]> {
            Ok([0.0, 99.0, 0.0])
        }

        fn gather(
            &self,
            starts: &[u64],
            len: usize,
            step: u64,
            out: &mut [u8],
        ) -> apexz::Result<()> {
            let places =
                starts.iter().flat_map(|start| (0..len as u64).map(move |i| start + i * step));
            out.copy_from_slice(&Vec::from_iter(
                places.flat_map(|at| self.0[at as usize].to_le_bytes()),
            ));
            self.1.lock().unwrap().push(starts.len() * len);
            Ok(())
        }
    }
    let values = Vec::from_iter((0..1 << 22).map(|i| (i % 100) as f32));
    let (input, scan) =
        (Input::from(&values).dims(&[64, 256, 256]).unwrap(), Counted(&values, Mutex::default()));
    let compress = |input| field::compress(input, &options().level(1)).unwrap();
    assert!(compress(input.scanned_by(&scan)) == compress(input));
    let calls = scan.1.into_inner().unwrap();
    assert!((4..=10).contains(&calls.len()) && calls.iter().sum::<usize>() < 300_000, "{calls:?}");
}
