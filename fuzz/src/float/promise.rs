//! Drawn values, compressed under drawn bounds (`spec/fsz.md`, section 6).

use apexz::Error;
use apexz::float::{self, Array, Bound, Element, Input, Mode, Options, Shape};
use apexz::low_level::{Isa, WithIsa};
use rand::Rng;
use rand::rngs::SmallRng;

use super::read;
use crate::Target;
use crate::draw::{self, Draw};
use crate::reading::Storage::Memory;
use crate::reading::assert_same;

/// Every ordinary value returns within the bound and every other bit for bit, from a file that
/// depends on nothing but the values and the options.
pub const PROMISE: Target = Target { name: "promise", check, seeds: draw::random_seeds };

/// Past one group of tiles.
const MAX_LEN: usize = 9000;
/// Enough for several jobs, and so for threads.
const LARGE_LEN: usize = 300_000;

fn check(input: &[u8]) {
    let (draw, dice) = (&mut Draw::new(input), &mut draw::dice(input));
    if draw.any() { check_as::<f32>(draw, dice) } else { check_as::<f64>(draw, dice) }
}

fn check_as<F: Element>(draw: &mut Draw<'_>, dice: &mut SmallRng) {
    let number =
        Some(magnitude(draw)).filter(|number| number.is_finite() && *number > 0.0).unwrap_or(1.0);
    let bound = if draw.one_in(3) { Bound::Relative(number) } else { Bound::Absolute(number) };
    let mode = if draw.one_in(8) { Mode::Compatible } else { Mode::Strict };
    let fill = (mode == Mode::Strict && draw.any())
        .then(|| F::from_f64(draw.pick(&[-9999.0, 0.0, 1e30, 1.0, f64::NAN])));
    let options = Options::new(bound).mode(mode).trailer(draw.any()).threads(1);
    let options = fill.map_or(options, |fill| options.fill(fill.into()));

    let front: Vec<u64> =
        (0..draw.pick(&[0, 0, 1, 2, 3, 7])).map(|_| draw.within(1..=3) as u64).collect();
    let is_fortran = draw.any();
    let mut values = values::<F>(draw, number, fill, draw::size_limit(dice, 400, MAX_LEN));
    if dice.random_ratio(1, 2000) && !values.is_empty() {
        let len = values.len();
        draw::repeat(&mut values, len, LARGE_LEN);
    }
    let last = values.len() as u64 / front.iter().product::<u64>();
    let shape = Shape::new(&[&front[..], &[last]].concat()).expect("it is small");
    values.truncate(shape.len() as usize);
    let input = Input::from(&values).reshape(shape.fortran_order(is_fortran)).expect("it fits");

    let file = match float::compress(input, &options) {
        Err(Error::Invalid(_)) if mode == Mode::Compatible => return,
        result => result.expect("the strict mode takes anything"),
    };
    for isa in Isa::available() {
        let mut out = vec![0xA5; float::max_compressed_len(F::TYPE, shape.len()) as usize];
        let summary = float::compress_into(input, &options.with_isa(isa).threads(3), &mut out);
        assert_same(isa.name(), &out[..summary.expect("it has room").len as usize], &file);
    }
    let array = Array::new(Memory(&file)).expect("it opens");
    array.verify().expect("it verifies");
    if mode == Mode::Strict {
        let limit = check_values(&values, &array.to_vec().expect("it decodes"), bound, fill);
        assert!(array.promise().is_none_or(|promise| promise.bound == limit), "the stated bound");
    }
    if values.len() > MAX_LEN || dice.random_ratio(1, 4) {
        let judged = apexz_conformance::float::judge(&file).expect("the judge accepts it");
        read::check(&file, Some(&Ok(judged)), true);
    }
}

/// Checks the promise, and returns the bound that it held the values to.
fn check_values<F: Element>(values: &[F], decoded: &[F], bound: Bound, fill: Option<F>) -> f64 {
    let is_ordinary = |value: F| value.into().is_finite() && Some(value) != fill;
    let ordinary = values.iter().filter(|&&value| is_ordinary(value)).map(|&value| value.into());
    let (min, max) =
        ordinary.fold((f64::MAX, f64::MIN), |(min, max), x: f64| (min.min(x), max.max(x)));
    let limit = match bound {
        Bound::Absolute(limit) => limit,
        Bound::Relative(_) if max <= min => 0.0,
        Bound::Relative(share) if (max - min).is_finite() => (max - min) * share,
        Bound::Relative(share) => (max / 2.0 - min / 2.0) * share * 2.0,
        _ => unreachable!("no other is drawn"),
    }
    .min(f64::MAX);

    assert_eq!(decoded.len(), values.len());
    for (i, (&x, &y)) in values.iter().zip(decoded).enumerate() {
        let is_kept = if is_ordinary(x) {
            is_within(x.into(), y.into(), limit)
        } else {
            x.bits() == y.bits()
        };
        assert!(is_kept, "value {i}, {x:?}, returns as {y:?} under the bound {limit:e}");
    }
    limit
}

/// Whether `|x - y| <= limit` in exact arithmetic.
pub(crate) fn is_within(x: f64, y: f64, limit: f64) -> bool {
    let (high, low) = if x < y { (y, -x) } else { (x, -y) };
    let difference = high + low;
    // Knuth's two-sum: what the addition rounded away.
    let low_part = difference - high;
    let lost = (high - (difference - low_part)) + (low - low_part);
    difference < limit || difference == limit && lost <= 0.0
}

/// A number of any size; mostly an everyday one.
pub(crate) fn magnitude(draw: &mut Draw<'_>) -> f64 {
    match draw.within(0..=5) {
        0 => f64::from_bits(draw.any()).abs(),
        1 => f32::from_bits(draw.any()).abs().into(),
        2 => (draw.within(0..=60) as f64 - 30.0).exp2(),
        _ => 10f64.powf(draw.within(0..=255) as f64 / 16.0 - 9.0),
    }
}

/// Stretches of what the encoder tells apart, most of them measured in units of the bound.
pub(crate) fn values<F: Element>(
    draw: &mut Draw<'_>,
    unit: f64,
    fill: Option<F>,
    most: usize,
) -> Vec<F> {
    let (mut values, mut noise) = (Vec::<F>::new(), draw.noise());
    let mut level = 0.0;
    while !draw.is_spent() && values.len() < most {
        let (kind, len) =
            (draw.within(0..=9), (1 + draw.len(8) * most / 400).min(most - values.len()));
        let scale = unit * (draw.within(0..=40) as f64 - 6.0).exp2();
        let mut extend = |value: &mut dyn FnMut(f64) -> f64| {
            values.extend((0..len).map(|i| F::from_f64(value(i as f64))));
        };
        match kind {
            0 => level = magnitude(draw) * draw.pick(&[1.0, -1.0, unit]),
            // Near the largest integers that a tile can hold.
            1 => level = scale * 64.0 - unit * draw.len(8) as f64,
            2 => extend(&mut |_| level),
            3 => extend(&mut |i| level + scale * i / 64.0),
            4 => extend(&mut |i| level + scale * (i / 40.0).sin()),
            5 => extend(&mut |_| level + scale * noise.random_range(-1.0..1.0)),
            // Halfway between two steps of the first rung.
            6 => extend(&mut |i| level + unit * (2.0 * i + 1.0) * 127.0 / 128.0),
            7 => {
                values.push(bytemuck::pod_read_unaligned(&draw.any::<[u8; 8]>()[..size_of::<F>()]))
            }
            _ => {
                let fill = fill.map_or(f64::MAX, Into::into);
                let odd =
                    draw.pick(&[fill, fill, f64::NAN, f64::INFINITY, -0.0, f32::MIN.into(), 1e-42]);
                let (len, step) = (values.len(), 1 + draw.len(8));
                let start = draw.within(0..=len);
                let places = values[start..].iter_mut().step_by(step);
                places.take(1 + draw.len(9)).for_each(|value| *value = F::from_f64(odd));
            }
        }
    }
    values
}

#[test]
fn the_bound_is_held_in_exact_arithmetic() {
    assert!(is_within(1.0, 0.0, 1.0) && is_within(1.0, 1e-30, 1.0));
    assert!(!is_within(1.0, -1e-30, 1.0) && !is_within(-1e-30, 1.0, 1.0));
    assert!(!is_within(1.0, f64::NAN, 1.0) && !is_within(f64::MAX, f64::MIN, f64::MAX));
}
