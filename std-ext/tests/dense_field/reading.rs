//! Slices, the general readers, and damage.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use apexz::dense::field::{self, Bound, FloatType, Options};
use apexz::dense::{Writer, decompress_stream};
use apexz::float::{Index, Selection};
use apexz::lossless::{self, Archive, Profile};
use apexz::{DecodeError, Error, ReadAt, ReadOptions};
use rand::Rng;

use crate::data::{Data, restored, rng};

fn options() -> Options {
    Options::new(Bound::Relative(1e-3)).level(1)
}

#[test]
fn slices_are_those_of_the_whole() {
    let mut rng = rng(5);
    for dims in [
        &[][..],
        &[70_000],
        &[300, 400],
        &[130, 70, 80],
        &[4, 9000, 3],
        &[3, 20, 6, 40, 30],
        &[3, 4, 5, 3, 4, 5, 3, 4],
    ] {
        for is_fortran in [false, true] {
            let mut data = Data::wave(FloatType::F32, dims);
            data.shape = if is_fortran { data.shape.transposed() } else { data.shape };
            let file = data.compress(&options());
            let (whole, archive) =
                (field::decompress::<f32>(&file).unwrap(), Archive::new(&file).unwrap());
            assert_eq!(bytemuck::cast_slice::<_, u8>(&whole), restored(&file));
            let (array, core) = (
                archive.field().unwrap().unwrap(),
                apexz_core::dense::field::Array::open(&file[..]).unwrap(),
            );
            for _ in 0..8 {
                // The indices, and the places of what they select in the stored array.
                let (mut indices, mut places, dims) = (Vec::new(), vec![0], data.shape.dims());
                for (axis, &len) in dims.iter().enumerate() {
                    let stride: u64 =
                        if is_fortran { &dims[..axis] } else { &dims[axis + 1..] }.iter().product();
                    let [a, b] = [(); 2].map(|()| rng.random_range(0..len as i64));
                    let step = [1, 1, 2, 37][rng.random_range(0..4)];
                    let (index, picks): (_, Vec<i64>) = match rng.random_range(0..5) {
                        0 => (Index::At(a), vec![a]),
                        1 => (
                            Index::Range { start: Some(a), stop: None, step: -step },
                            (0..=a).rev().step_by(step as usize).collect(),
                        ),
                        2 => (
                            Index::Range { start: Some(a.min(b)), stop: Some(a + 1), step },
                            (a.min(b)..=a).step_by(step as usize).collect(),
                        ),
                        _ => (Index::ALL, (0..len as i64).collect()),
                    };
                    indices.push(index);
                    places = places
                        .iter()
                        .flat_map(|place| picks.iter().map(move |&it| place + it as u64 * stride))
                        .collect();
                }
                let selection = Selection::new(&data.shape, &indices).unwrap();
                let expected: Vec<f32> =
                    places.iter().map(|&place| whole[place as usize]).collect();
                let (mut threaded, mut plain, mut written) =
                    (vec![0f32; places.len()], vec![0f32; places.len()], Vec::new());
                array.read_selection(&selection, &mut threaded).unwrap();
                core.read_selection(&selection, &mut plain, &mut vec![0xA5; core.scratch_len()])
                    .unwrap();
                array.write_selection(&selection, &mut written).unwrap();
                assert!(threaded == expected && plain == expected, "{indices:?} of {}", data.shape);
                assert!(written == bytemuck::cast_slice::<_, u8>(&expected));
            }
        }
    }
}

/// Counts the bytes that are read.
struct Counted(Vec<u8>, AtomicU64);

impl ReadAt for Counted {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        self.1.fetch_add(buf.len() as u64, Ordering::Relaxed);
        self.0.read_exact_at(buf, offset)
    }
}

#[test]
fn a_point_costs_one_tile() {
    let data = Data::wave(FloatType::F32, &[900, 1000]);
    let file = Counted(data.compress(&Options::new(Bound::Relative(1e-5)).level(1)), 0.into());
    let archive = Archive::new(&file).unwrap();
    let (array, mut value) = (archive.field().unwrap().unwrap(), [0f32]);
    file.1.store(0, Ordering::Relaxed);
    array.read_selection(&Selection::parse(&data.shape, "300,500").unwrap(), &mut value).unwrap();
    let read = file.1.load(Ordering::Relaxed);
    assert!((1..file.0.len() as u64 / 12).contains(&read), "{read} of {} bytes", file.0.len());
}

#[test]
fn the_general_readers_give_the_restored_bytes() {
    let arrays = [
        Data::wave(FloatType::F64, &[90, 70, 80]),
        Data::noise(FloatType::F16, &[50, 60]),
        Data::wave(FloatType::F32, &[4, 0]),
    ];
    let (mut file, mut expected) = (Vec::new(), b"notes".to_vec());
    let options = Options::new(Bound::Absolute(1e-9)).level(1);
    let mut writer = Writer::new(&mut file, &apexz::lossless::Options::new()).unwrap();
    writer.add("notes", &b"notes"[..]).unwrap();
    for (name, data) in ["a", "b", "c"].into_iter().zip(&arrays) {
        writer.add_field(name, data.input(), &options).unwrap();
        expected.extend(restored(&data.compress(&options)));
    }
    assert!(writer.add_field("a", arrays[1].input(), &options).is_err());
    writer.finish().unwrap();
    let last = arrays[1].compress(&options);
    expected.extend(restored(&last));
    let stored = Counted([file, last].concat(), 0.into());

    let (archive, mut piped) = (Archive::new(&stored).unwrap(), Vec::new());
    archive.verify().unwrap();
    decompress_stream(&stored.0[..], &mut piped, &ReadOptions::new()).unwrap();
    assert!(piped == expected && archive.decompress().unwrap() == expected);
    let mut rng = rng(6);
    for _ in 0..30 {
        let start = rng.random_range(0..expected.len());
        let mut part = vec![0; rng.random_range(0..9000).min(expected.len() - start)];
        Archive::new(&stored).unwrap().read_at(&mut part, start as u64).unwrap();
        assert!(part == expected[start..][..part.len()], "at {start}");
    }

    assert!(
        archive.field().unwrap().is_none()
            && archive.member("notes").unwrap().field().unwrap().is_none()
    );
    for (name, data) in ["a", "b", "c"].into_iter().zip(&arrays) {
        let member = archive.member(name).unwrap();
        let header = *member.field().unwrap().unwrap().header();
        assert_eq!((header.element, header.shape), (data.element, data.shape));
    }
    let core = apexz_core::dense::field::Array::open_member(&stored.0[..], "b").unwrap().unwrap();
    assert_eq!(core.promise().bound, Bound::Absolute(1e-9));
    assert!(matches!(
        field::decompress::<f32>(&stored.0),
        Err(Error::Decode(DecodeError::NotField))
    ));
}

#[test]
fn damage_costs_a_slice_one_tile() {
    let data = Data::wave(FloatType::F64, &[900, 1000]);
    let mut file = data.compress(&options());
    let middle = file.len() / 2;
    file[middle] ^= 1;
    let archive = Archive::new(&file).unwrap();
    let array = archive.field().unwrap().unwrap();
    let fails = |&(y, x): &(u64, u64)| {
        let result = array.read_selection(
            &Selection::parse(&data.shape, &format!("{y},{x}")).unwrap(),
            &mut [0f64],
        );
        result.is_err_and(|error| error.is_damage())
    };
    let lost = (0..900)
        .step_by(100)
        .flat_map(|y| (0..1000).step_by(100).map(move |x| (y, x)))
        .filter(fails)
        .count();
    assert!((1..=9).contains(&lost), "{lost} of 90 points");
}

/// How many bytes a salvage calls lost. Each of those must be `filler(offset)`, and
/// each other as `expected`.
fn salvaged(archive: &Archive<&Vec<u8>>, expected: &[u8], filler: impl Fn(u64) -> u8) -> u64 {
    let (mut left, mut expected) = (Vec::new(), expected.to_vec());
    let found = archive.salvage_to(&mut left).unwrap();
    found.lost.iter().cloned().flatten().for_each(|at| expected[at as usize] = filler(at));
    assert!(left == expected && found.is_verified && found.cause.is_some());
    found.lost.into_iter().flatten().count() as u64
}

fn open_damaged(file: &Vec<u8>) -> Archive<&Vec<u8>> {
    Archive::with_options(file, &ReadOptions::new().salvage(true)).unwrap()
}

#[test]
fn a_salvage_has_nan_for_a_damaged_tile_and_keeps_the_others() {
    // The first has several blocks, and the others have one.
    for data in [
        Data::wave(FloatType::F64, &[900, 1000]),
        Data::wave(FloatType::F32, &[20, 100, 150]),
        Data::wave(FloatType::Bf16, &[100_000, 3]),
    ] {
        let mut file = data.compress(&options());
        let (expected, middle, size) = (restored(&file), file.len() * 2 / 3, data.element.size());
        file[middle] ^= 1;
        let archive = open_damaged(&file);
        let lost = salvaged(&archive, &expected, |_| 0xFF) / size as u64;
        assert!((1..57_000).contains(&lost), "{lost} values");
        assert!(data.element.read_le(&vec![0xFF; size]).is_nan());
        assert_eq!(archive.field().unwrap().unwrap().header().shape, data.shape);
    }
}

#[test]
fn a_salvage_fills_each_member_in_its_own_way() {
    let (small, large) =
        (Data::wave(FloatType::F32, &[50]), Data::wave(FloatType::F32, &[400, 400]));
    let parts = [
        lossless::compress(&[7; 1000], &lossless::Options::new().profile(Profile::Dense)).unwrap(),
        small.compress(&options()),
        large.compress(&options()),
    ];
    let expected = restored(&parts.concat());
    // In each part, the last byte whose damage loses anything: that of its last tile, or its block's.
    let mut file = parts.concat();
    let mut end = 0;
    for part in &parts {
        end += part.len();
        let loses = |&at: &usize| {
            let mut file = parts.concat();
            file[at] ^= 1;
            !open_damaged(&file).salvage_to(std::io::sink()).unwrap().lost.is_empty()
        };
        file[(0..end).rev().find(loses).unwrap()] ^= 1;
    }
    let lost = salvaged(&open_damaged(&file), &expected, |at| if at < 1000 { 0 } else { 0xFF });
    assert!((1200 + 4..1200 + 4 * 57_000).contains(&lost), "{lost} bytes");
}

#[test]
fn no_flipped_bit_gives_other_values_or_a_panic() {
    let data = Data::new(FloatType::F32, &[9, 12, 14], |wave, i| {
        if wave > 0.8 { f64::NAN } else { wave * (i % 5) as f64 }
    });
    for bound in [Bound::Absolute(1e-3), Bound::Pointwise(0.1)] {
        let mut file = data.compress(&Options::new(bound));
        let expected = restored(&file);
        for at in 0..file.len() {
            file[at] ^= 1 << (at % 8);
            for verifies in [true, false] {
                let read = || {
                    let archive = Archive::with_options(
                        &file,
                        &ReadOptions::new().verify(verifies).threads(1),
                    )?;
                    archive.field()?.ok_or(DecodeError::NotField)?.to_vec::<f32>()
                };
                let is_right =
                    |values: Vec<f32>| bytemuck::cast_slice::<_, u8>(&values) == expected;
                assert!(read().map_or(true, is_right) || !verifies, "byte {at}");
            }
            file[at] ^= 1 << (at % 8);
        }
    }
}
