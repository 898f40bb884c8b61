//! Raw bytes as what a user asks for: a region of a sequence, or a slice of an array.

use std::ops::Range;
use std::sync::LazyLock;

use apexz::Error;
use apexz::float::{self, Array, Bound, Input, Options, Selection, Shape};
use apexz::lossless::Archive;

use super::{judge, pack};
use crate::Target;
use crate::float::slices;
use crate::reading::Storage::{self, Memory};

/// A request is refused with a reason, or gives the part that it names.
pub const REGION: Target = Target { name: "region", check, seeds };

const TEXT: &[u8] =
    b">a\nACGTACGTAC\nGGTTAACCGG\nTTA\n>a:1-2\nCCC\n>b:c\nGATTACA\n>{a}\nTT\n>e\n>\nAG\n>a\nN\n";

static ARCHIVE: LazyLock<Archive<Storage<'_>>> =
    LazyLock::new(|| Archive::new(Memory(pack(TEXT, true).leak())).expect("it opens"));

/// Each value is its own place.
static ARRAYS: LazyLock<[Array<Storage<'_>>; 5]> = LazyLock::new(|| {
    let shapes: [(&[u64], _); _] = [
        (&[], false),
        (&[600], false),
        (&[5, 0], false),
        (&[4, 9, 11], true),
        (&[2, 1, 3, 1, 2, 2, 1, 3], false),
    ];
    shapes.map(|(dims, is_fortran)| {
        let shape = Shape::new(dims).expect("valid").fortran_order(is_fortran);
        let values: Vec<f32> = (0..shape.len()).map(|place| place as f32).collect();
        let input = Input::from(&values).reshape(shape).expect("it fits");
        let file = float::compress(input, &Options::new(Bound::Absolute(0.25)));
        file.and_then(|file| Array::new(Memory(file.leak()))).expect("valid")
    })
});

fn check(input: &[u8]) {
    check_region(input);
    if let Ok(text) = str::from_utf8(input) {
        ARRAYS.iter().for_each(|array| check_slice(array, text));
    }
}

fn check_region(text: &[u8]) {
    let (sequences, records) =
        (ARCHIVE.sequences().expect("valid"), judge::records(TEXT).expect("valid"));
    let found = match sequences.region(text) {
        Ok(region) => {
            let (record, range) = (region.record(), region.range());
            let bases =
                sequences.bases(record, range.clone()).expect("a region lies in its record");
            assert_eq!(
                bases,
                records[record.number() as usize].bases[range.start as usize..range.end as usize]
            );
            Some((record.number() as usize, range))
        }
        Err(Error::Invalid(why)) => {
            assert!(!why.contains(char::is_control), "a terminal would obey {why:?}");
            None
        }
        Err(error) => panic!("{error:?}"),
    };
    if let Some(expected) = plain_region(&records, text) {
        assert_eq!(found, Some(expected));
    }
}

/// What a name, or `name:start-end` with a valid range in plain digits, stands for.
fn plain_region(records: &[judge::Record], text: &[u8]) -> Option<(usize, Range<u64>)> {
    let find = |name: &[u8]| {
        let number = records.iter().position(|record| record.name == name)?;
        Some((number, records[number].bases.len() as u64))
    };
    if let Some((number, len)) = find(text) {
        return Some((number, 0..len));
    }
    let (name, range) = str::from_utf8(text).ok()?.rsplit_once(':')?;
    let (start, end) = range.split_once('-').filter(|_| !name.starts_with('{'))?;
    let (start, end): (u64, u64) = (start.parse().ok()?, end.parse().ok()?);
    let (number, len) = find(name.as_bytes())?;
    (1..=end).contains(&start).then(|| (number, len.min(start - 1)..len.min(end)))
}

fn check_slice(array: &Array<Storage<'_>>, text: &str) {
    let shape = &array.header().shape;
    let found = Selection::parse(shape, text).map_err(|error| error.to_string()).map(|selection| {
        let mut values = vec![-1f32; selection.shape().len() as usize];
        array.read_selection(&selection, &mut values).expect("it fits the array");
        values.into_iter().map(|value| value.round() as usize).collect::<Vec<_>>()
    });
    assert_eq!(found.ok(), slices::places(shape, text), "of {shape}");
}

fn seeds() -> Vec<Vec<u8>> {
    let regions =
        ["a", "a:3-12", "a:1-2", "{a}:1-2", "b:c:2-", "a:-5", "a: 1,0.5e1 - 0.02k", "e:1", ":0-1G"];
    let slices = [
        "::-1",
        "[1, ..., 2:-1:3]",
        "-1,",
        "...",
        "10:590:257",
        ":9223372036854775807:-9223372036854775808",
    ];
    regions.into_iter().chain(slices).map(Vec::from).collect()
}
