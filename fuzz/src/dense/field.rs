//! Drawn values of any type and shape, compressed as fields under drawn bounds.

use apexz::dense::field::{self, Bound, FloatType, Input, Options};
use apexz::float::{Index, Selection, Shape};
use apexz::lossless::Archive;
use apexz::low_level::{Isa, WithIsa};
use apexz_core::low_level::dense::field::{Format, with_format};
use rand::Rng;

use crate::Target;
use crate::draw::{self, Draw};
use crate::float::promise::{is_within, magnitude, values};
use crate::reading::assert_same;

/// All that a field guarantees holds, in a file that depends on nothing but the values and the options.
pub const FIELD: Target = Target { name: "field", check, seeds: draw::random_seeds };

fn check(input: &[u8]) {
    let (draw, dice) = (&mut Draw::new(input), &mut draw::dice(input));
    let element = draw.pick(&FloatType::ALL);
    let number = Some(magnitude(draw)).filter(|it| it.is_finite() && *it > 0.0).unwrap_or(1.0);
    let bound = match draw.within(0..=5) {
        0 => Bound::Relative(number),
        1 => Bound::Pointwise(number.min(0.99)),
        2 => Bound::Psnr(draw.within(1..=200) as f64),
        _ => Bound::Absolute(number),
    };
    let fill = draw.any::<bool>().then(|| element.round(draw.pick(&[-9999.0, 0.0, 1.0, f64::NAN])));
    let options = Options::new(bound).level(draw.pick(&[3, 1, 9])).threads(1);
    let options = fill.into_iter().fold(options, Options::fill);

    let rank = draw.pick(&[0, 1, 1, 2, 2, 3, 7]);
    let mut dims: Vec<u64> =
        (0..rank).map(|_| draw.within(1..=2 + 30 / (rank * rank)) as u64).collect();
    let values = values::<f64>(draw, number, fill, draw::size_limit(dice, 600, 70_000));
    dims.insert(0, values.len() as u64 / dims.iter().product::<u64>());
    let shape = Shape::new(&dims).expect("it is small");
    let mut bytes = Vec::new();
    for &value in &values[..shape.len() as usize] {
        // All ones is a NaN in every type.
        with_format!(element, T => bytes.extend(if value.is_nan() { T::from_bits(!0) } else { T::narrow(value) }));
    }
    let input = Input::raw(&bytes, element).and_then(|it| it.reshape(shape)).expect("it fits");

    let file = field::compress(input, &options).expect("any input is taken");
    assert!(file.len() <= bytes.len() + bytes.len() / 100 + 4400, "{} bytes", file.len());
    for isa in Isa::available() {
        let other = field::compress(input, &options.clone().with_isa(isa).threads(3));
        assert_same(isa.name(), &other.expect("any input is taken"), &file);
    }
    let archive = Archive::new(&file).expect("it opens");
    let restored = archive.decompress().expect("it decodes");
    let array = archive.field().expect("it is sound").expect("it is a field");
    check_values(element, (&bytes, &restored), bound, fill);
    assert!(
        array.compare(input).expect("it decodes").is_kept,
        "{bound} by the library's own check"
    );
    if !shape.is_empty() {
        let (row, mut slice) = (dice.random_range(0..dims[0]), Vec::new());
        let selection = Selection::new(&shape, &[Index::At(row as i64)]).expect("it exists");
        array.write_selection(&selection, &mut slice).expect("it decodes");
        assert_same("a row", &slice, &restored[row as usize * slice.len()..][..slice.len()]);
    }
    if dice.random_ratio(1, 4) {
        let judged = apexz_conformance::dense::judge(&file).expect("the judge accepts it");
        assert_same("the judge", &judged.original, &restored);
    }
}

fn check_values(
    element: FloatType,
    (original, restored): (&[u8], &[u8]),
    bound: Bound,
    fill: Option<f64>,
) {
    let is_ordinary = |x: f64| x.is_finite() && Some(x) != fill;
    let ordinary =
        original.chunks(element.size()).map(|it| element.read_le(it)).filter(|&x| is_ordinary(x));
    let (min, max) = ordinary.fold((f64::MAX, f64::MIN), |(min, max), x| (min.min(x), max.max(x)));
    for (i, (was, is)) in
        original.chunks(element.size()).zip(restored.chunks(element.size())).enumerate()
    {
        let (x, y) = (element.read_le(was), element.read_le(is));
        let is_kept = match bound {
            _ if !is_ordinary(x) => was == is,
            _ if !(min..=max).contains(&y) || x == min && y != x => false,
            Bound::Absolute(limit) => is_within(x, y, limit),
            Bound::Relative(share) => is_within(x, y, ((max - min) * share).min(f64::MAX)),
            Bound::Pointwise(share) => {
                is_within(x, y, share * x.abs()) && x.is_sign_negative() == y.is_sign_negative()
            }
            _ => true,
        };
        assert!(is_kept, "value {i}, {x:?}, returns as {y:?} under {bound}");
    }
}
