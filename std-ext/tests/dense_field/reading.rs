//! Slices, the general readers, and damage.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use apexz::dense::field::{self, Bound, FloatType, Options};
use apexz::dense::{Writer, decompress_stream};
use apexz::float::{Index, Selection};
use apexz::lossless::Archive;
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
fn damage_costs_a_slice_one_tile_and_a_salvage_one_block() {
    let data = Data::wave(FloatType::F64, &[900, 1000]);
    let mut file = data.compress(&options());
    let (expected, middle) = (restored(&file), file.len() / 2);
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

    let (archive, mut left) =
        (Archive::with_options(&file, &ReadOptions::new().salvage(true)).unwrap(), Vec::new());
    let [lost] = &archive.salvage_to(&mut left).unwrap().lost[..] else {
        panic!("one range is lost")
    };
    let (start, end) = (lost.start as usize, lost.end as usize);
    assert!(
        end - start < expected.len() * 2 / 3
            && left[..start] == expected[..start]
            && left[end..] == expected[end..]
    );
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
