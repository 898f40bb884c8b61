//! Reading float files: ranges, selections, `.npy`, and damage.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use apexz::float::{self, Array, Bound, ElementType, Index, Input, Options, Selection, Shape};
use apexz::low_level::float::{Quality, npy};
use apexz::{DecodeError, Error, ReadAt};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// A rough field, with every 97th value NaN if `masked`.
fn field(len: usize, masked: bool) -> Vec<f32> {
    let value = |i: usize| (i as f32 / 50.0).sin() + (i * i % 13) as f32 / 50.0;
    (0..len).map(|i| if masked && i % 97 == 0 { f32::NAN } else { value(i) }).collect()
}

fn compress(values: &Vec<f32>, shape: Shape) -> Vec<u8> {
    let input = Input::from(values).reshape(shape).unwrap();
    float::compress(input, &Options::new(Bound::Absolute(1e-3))).unwrap()
}

fn flat(len: usize, masked: bool) -> Vec<u8> {
    compress(&field(len, masked), Shape::new(&[len as u64]).unwrap())
}

fn bits(values: &[f32]) -> &[u32] {
    bytemuck::cast_slice(values)
}

/// Storage that hands out no slices, and counts the bytes read.
struct Counted<'a>(&'a [u8], AtomicU64);

impl ReadAt for Counted<'_> {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        self.1.fetch_add(buf.len() as u64, Relaxed);
        self.0.read_exact_at(buf, offset)
    }
}

/// An index, and the positions that Python takes with it.
fn any_index(rng: &mut SmallRng, len: i64) -> (Index, Vec<i64>) {
    if len > 0 && rng.random_ratio(1, 5) {
        let at = rng.random_range(-len..len);
        return (Index::At(at), vec![at.rem_euclid(len)]);
    }
    let step = [1, 1, 1, -1, 2, -3, 300, i64::MAX, i64::MIN][rng.random_range(0..9)];
    let [start, stop] =
        [(); 2].map(|()| rng.random_bool(0.4).then(|| rng.random_range(-len - 2..len + 2)));
    let absolute = |at: Option<i64>| at.map(|at| if at < 0 { at + len } else { at });
    let mut all: Vec<i64> = (0..len).collect();
    if step < 0 {
        all.reverse();
    }
    let is_reached = |at: i64, end: i64| (at - end) * step.signum() >= 0;
    all.retain(|&at| absolute(start).is_none_or(|start| is_reached(at, start)));
    all.retain(|&at| absolute(stop).is_none_or(|stop| !is_reached(at, stop)));
    let positions = all.into_iter().step_by(step.unsigned_abs().min(1 << 20) as usize).collect();
    (Index::Range { start, stop, step }, positions)
}

#[test]
fn selections_are_those_of_numpy() {
    let shapes: [&[u64]; 7] =
        [&[], &[20_000], &[0, 4], &[70, 512], &[9, 1, 33, 40], &[2; 8], &[4, 300, 300]];
    let rng = &mut SmallRng::seed_from_u64(1);
    for (dims, fortran_order) in shapes.into_iter().flat_map(|dims| [(dims, false), (dims, true)]) {
        let shape = Shape::new(dims).unwrap().fortran_order(fortran_order);
        let file = compress(&field(shape.len() as usize, fortran_order), shape);
        let (array, all) =
            (Array::new(&file).unwrap().threads(3), float::decompress::<f32>(&file).unwrap());
        assert_eq!(array.header().shape, shape);
        for _ in 0..60 {
            let (mut indices, mut places) = (Vec::new(), vec![0]);
            for (axis, &len) in dims.iter().enumerate() {
                let faster = if fortran_order { &dims[..axis] } else { &dims[axis + 1..] };
                let stride = faster.iter().product::<u64>() as i64;
                let (index, positions) = any_index(rng, len as i64);
                places = places
                    .iter()
                    .flat_map(|base| positions.iter().map(move |at| base + at * stride))
                    .collect();
                indices.push(index);
            }
            let expected: Vec<f32> = places.iter().map(|&place| all[place as usize]).collect();
            let mut got = vec![-7.5f32; expected.len()];
            array.read_selection(&Selection::new(&shape, &indices).unwrap(), &mut got).unwrap();
            assert!(bits(&got) == bits(&expected), "{shape:?} {indices:?}");
        }
    }
}

#[test]
fn slice_syntax() {
    let shape = Shape::new(&[10, 20, 30]).unwrap();
    let parse = |text| {
        Selection::parse(&shape, text).map_or_else(|why| why.to_string(), |s| s.shape().to_string())
    };
    assert_eq!(
        ["2:5,:,7", " [ -1 , ::-4 ,]", "...,0", "1,2,3", "5:2"].map(parse),
        ["3x20", "5x30", "10x20", "()", "0x20x30"]
    );
    for (text, why) in [
        ("", "index 0"),
        ("1,a", "index 1"),
        ("1:2:3:4", "index 0"),
        ("0,0,0,0", "rank 3"),
        ("...,...", "too many"),
        (":,::0", "axis 1"),
        (":,-21", "length 20"),
    ] {
        assert!(parse(text).contains(why), "{text}: {}", parse(text));
    }
}

#[test]
fn a_range_touches_only_its_groups() {
    for masked in [false, true] {
        let file = flat(1_000_000, masked);
        let all: Vec<f32> = float::decompress(&file).unwrap();
        for (start, len) in [(0, 1), (8191, 2), (500_000, 3000), (999_999, 1), (1_000_000, 0)] {
            let (storage, mut got) = (Counted(&file, 0.into()), vec![0f32; len]);
            Array::new(&storage).unwrap().read(start as u64, &mut got).unwrap();
            assert!(bits(&got) == bits(&all[start..start + len]));
            assert!(storage.1.into_inner() < file.len() as u64 / 50);
        }
        let array = Array::new(&file).unwrap();
        assert!(matches!(
            array.read(999_999, &mut [0f32; 2]),
            Err(Error::Decode(DecodeError::OutOfRange { .. }))
        ));
        assert!(matches!(array.read(0, &mut [0f64]), Err(Error::Decode(DecodeError::ElementType))));
    }
}

#[test]
fn no_flip_or_cut_goes_unnoticed() {
    for masked in [false, true] {
        let file = flat(700, masked);
        let good: Vec<f32> = float::decompress(&file).unwrap();
        let flips = (0..8 * file.len()).map(|bit| {
            let mut bad = file.clone();
            bad[bit / 8] ^= 1 << (bit % 8);
            bad
        });
        for bad in flips.chain((0..file.len()).map(|len| file[..len].to_vec())) {
            assert!(Array::new(&bad).and_then(|array| array.verify()).unwrap_err().is_damage());
            assert!(
                float::decompress::<f32>(&bad)
                    .ok()
                    .is_none_or(|values| bits(&values) == bits(&good))
            );
            // Without the checks anything may come out, but it comes out the same on every path.
            let salvage = |storage: &dyn ReadAt| {
                let mut out = Vec::new();
                Array::new_unverified(storage)
                    .and_then(|array| array.write_raw(&mut out))
                    .map(|()| out.len())
                    .ok()
            };
            assert_eq!(salvage(&bad), salvage(&Counted(&bad, 0.into())));
        }
    }
}

#[test]
fn damage_stays_in_its_group() {
    let mut file = flat(40_000, false);
    let good: Vec<f32> = float::decompress(&file).unwrap();
    // A width in the second group, which would shift every later record.
    file[56 + 8 * 40] ^= 1;
    let array = Array::new(&file).unwrap();
    assert_eq!(
        array.damaged_ranges().unwrap().into_iter().map(|r| (r.start, r.end)).collect::<Vec<_>>(),
        [(32_768, 65_536)]
    );
    let mut rest = vec![0f32; 40_000 - 16_384];
    array.read(16_384, &mut rest).unwrap();
    assert_eq!(rest, good[16_384..]);
    let salvaged: Vec<f32> = Array::new_unverified(&file).unwrap().to_vec().unwrap();
    assert_eq!((&salvaged[..8192], &salvaged[16_384..]), (&good[..8192], &good[16_384..]));
}

#[test]
fn npy_files_come_back_as_they_were() {
    for (dims, fortran_order, big_endian) in
        [(&[6][..], false, false), (&[2, 3], true, true), (&[], false, true)]
    {
        let shape = Shape::new(dims).unwrap().fortran_order(fortran_order);
        let mut original = npy::header(ElementType::F64, &shape, big_endian);
        assert_eq!(original.len() % 64, 0);
        let bytes = if big_endian { f64::to_be_bytes } else { f64::to_le_bytes };
        original.extend((0..shape.len()).flat_map(|i| bytes(i as f64 + 0.1)));
        let file =
            float::compress(Input::npy(&original).unwrap(), &Options::new(Bound::Absolute(1e-300)))
                .unwrap();
        assert_eq!(float::decompress::<f64>(&file).unwrap()[0], 0.1);
        let mut restored = Vec::new();
        Array::new(&file).unwrap().write_npy(&mut restored).unwrap();
        assert_eq!(restored, original);
    }
}

#[test]
fn npy_headers_of_other_writers() {
    let read = |text: &str, data_len: usize| {
        let file = [
            &b"\x93NUMPY\x02\0"[..],
            &(text.len() as u32).to_le_bytes(),
            text.as_bytes(),
            &vec![0; data_len],
        ]
        .concat();
        Input::npy(&file).map_or_else(|why| why.to_string(), |input| format!("{input:?}"))
    };
    assert_eq!(
        read(r#"{"shape":(2L, 3L),"fortran_order":False, "descr": "<f4"}"#, 24),
        "Input(2x3 f32)"
    );
    for (descr, shape, data_len, why) in [
        ("'<i4'", "(1,)", 4, "\"<i4\""),
        ("[('a', '<f4')]", "(1,)", 4, "records"),
        ("'<f4'", "(2,)", 4, "take 8 bytes, but it has 4"),
        ("'<f4'", "(-1,)", 4, "'shape'"),
        ("'<f4'", "(4294967296, 4294967296)", 0, "too many values"),
    ] {
        let said = read(
            &format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}"),
            data_len,
        );
        assert!(said.contains(why), "{said}");
    }
}

#[test]
fn quality_follows_its_definitions() {
    let quality =
        Quality::measure(&[0.0, 10.0, f32::NAN, -9.0], &[0.0, 9.0, 1.0, -9.0], Some(-9.0));
    assert_eq!((quality.max_error, quality.range, quality.lost), (1.0, 10.0, 1));
    assert_eq!((quality.rmse, format!("{:.3}", quality.psnr())), (0.5f64.sqrt(), "23.010".into()));

    // One window, whose values have mean 24 and variance 200, against twice themselves.
    let x: Vec<f64> = (0..49).map(f64::from).collect();
    let y: Vec<f64> = x.iter().map(|x| 2.0 * x).collect();
    let (c1, c2) = (0.48 * 0.48, 1.44 * 1.44);
    let expected = (4.0 * 576.0 + c1) * (800.0 + c2) / ((5.0 * 576.0 + c1) * (1000.0 + c2));
    let ssim = |dims| apexz::low_level::float::ssim(&x[..], &y, &Shape::new(dims).unwrap(), None);
    assert!((ssim(&[1, 7, 7]).unwrap() - expected).abs() < 1e-12);
    assert!(ssim(&[49, 1]).is_err());
}

#[test]
fn a_selection_of_another_shape_is_refused() {
    let values = [1f32; 6];
    let input = Input::from(&values[..]).dims(&[2, 3]).unwrap();
    let file = float::compress(input, &Options::new(Bound::Absolute(0.1))).unwrap();
    let other = Selection::parse(&Shape::new(&[3, 2]).unwrap(), "0").unwrap();
    let error = Array::new(&file).unwrap().read_selection(&other, &mut [0f32; 2]).unwrap_err();
    assert!(matches!(error, apexz::Error::Decode(apexz::DecodeError::OtherShape)));
}

#[test]
fn neighbouring_groups_share_a_batch_for_their_entries() {
    /// Counts the calls for one read, and those for a batch.
    struct Calls(Vec<u8>, [AtomicU64; 2]);
    impl ReadAt for Calls {
        fn size(&self) -> io::Result<u64> {
            self.0.size()
        }

        fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
            self.1[0].fetch_add(1, Relaxed);
            self.0.read_exact_at(buf, offset)
        }

        fn read_batch(&self, requests: &mut [(u64, &mut [u8])]) -> io::Result<()> {
            self.1[1].fetch_add(1, Relaxed);
            self.0.read_batch(requests)
        }
    }
    let values: Vec<f32> = (0..64 * 8192).map(|i| (i as f32 / 99.0).sin()).collect();
    let file = float::compress(&values, &Options::new(Bound::Absolute(1e-3))).unwrap();
    let whole: Vec<f32> = float::decompress(&file).unwrap();
    let storage = Calls(file, Default::default());
    let calls = || storage.1.each_ref().map(|count| count.swap(0, Relaxed));

    let (array, mut out) = (Array::new(&storage).unwrap(), vec![0f32; 16 * 8192]);
    assert_eq!(calls(), [0, 1]);
    array.read(0, &mut out).unwrap();
    assert!(calls() == [16, 1] && out == whole[..out.len()]);
    let every_other = Selection::parse(&array.header().shape, ":122880:2").unwrap();
    array.read_selection(&every_other, &mut out[..61440]).unwrap();
    assert!(calls() == [15, 4] && out[..61440].iter().eq(whole[..122_880].iter().step_by(2)));
}
