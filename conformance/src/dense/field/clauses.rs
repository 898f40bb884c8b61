//! `spec/apz-field.md`: rules V.

use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::bits::Writer;
use super::generator::{body, payload};
use super::judge::RAW;
use super::model::{Filter, Model};
use super::values::{EXACT, LOG};
use crate::bytes::{ints, leb};
use crate::clauses::{Cases, File, join};
use crate::dense::fields::Fields;
use crate::dense::record::FIELD;
use crate::dense::{file, one_block, sound};

/// The size of the one tile of [`plain`], and its bytes.
const SIZE: [usize; 3] = [30, 20, 1];
const LEN: usize = 4 * 30 * 20;

pub(super) fn add(cases: &mut Cases) {
    models(cases);
    grids(cases);
    codings(cases);
    blocks(cases);
    tiles(cases);
}

/// A model of 20 × 30 `f32` values.
fn plain() -> Model {
    Model {
        element: 2,
        axes: vec![(20, 20), (30, 30)],
        promise: vec![0.5],
        top: 5000,
        max: 100.0,
        unit: 0.025,
        log_origin: 1020.0,
        steps: [32; 5],
        filters: vec![None; 15],
        tables: vec![vec![9; 40], vec![1, 300]],
        choices: vec![None; 15],
        ..Model::default()
    }
}

/// A block of `len` bytes whose tiles have these `bodies`.
fn file_of(model: &[u8], bodies: &[Vec<u8>], len: usize) -> File {
    file(one_block(FIELD, Some(model), &payload(model, bodies), len))
}

/// One tile that is all 0, which suits any model.
fn changed(len: usize, change: impl FnOnce(&mut Model)) -> File {
    let mut model = plain();
    change(&mut model);
    let passes = model.stored_classes().len();
    model.filters.resize(passes, None);
    model.choices.resize(passes, None);
    file_of(&model.bytes(), &[vec![0, 0]], len)
}

fn models(cases: &mut Cases) {
    let (model, with) = (plain().bytes(), |change: fn(&mut Model)| changed(LEN, change));
    cases.valid("V1_plain", sound(with(|_| {})));
    cases.bad("V1_unknown map", with(|it| it.map = 3));
    cases.bad("V1_high bits of the lags", with(|it| it.lags = 64));
    cases.valid("V1_eight axes", sound(with(|it| it.axes.extend([(1, 1); 6]))));
    cases.bad("V1_nine axes", with(|it| it.axes.extend([(1, 1); 7])));
    cases.bad("V1_a byte too many", file_of(&join(&model, &[0]), &[vec![0, 0]], LEN));
    for len in [2, 5, 12, 30, 44, model.len() - 1] {
        cases.bad(format!("V1_cut to {len} bytes"), file_of(&model[..len], &[vec![0, 0]], LEN));
    }
    cases.valid("V3_a bound of 0", sound(with(|it| it.promise = vec![0.0])));
    cases.bad("V3_a negative bound", with(|it| it.promise = vec![-1.0]));
    cases.bad(
        "V3_an infinite error",
        with(|it| (it.bound_kind, it.promise) = (1, vec![1.0, f64::INFINITY])),
    );
    cases.bad("V4_min above max", with(|it| it.min = 101.0));
    cases.bad("V4_max is no f32", with(|it| it.max = 0.1));
    cases.bad("V4_min is NaN", with(|it| it.min = f64::NAN));
    cases.bad("V4_a unit of 0", with(|it| it.unit = 0.0));
    cases.bad("V4_an origin below 1", with(|it| (it.map, it.log_origin) = (LOG, 0.5)));
    cases.valid(
        "V4_the highest exponent",
        sound(with(|it| (it.map, it.top, it.unit) = (LOG, 1027, 1.0))),
    );
    cases.bad("V4_too high an exponent", with(|it| (it.map, it.top, it.unit) = (LOG, 1028, 1.0)));
    cases.valid(
        "V4_all bits",
        sound(with(|it| (it.map, it.exact_origin) = (EXACT, (1 << 31) - 5001))),
    );
    cases.bad("V4_the sign bit", with(|it| (it.map, it.exact_origin) = (EXACT, (1 << 31) - 5000)));
}

fn grids(cases: &mut Cases) {
    let with = |len, axes: &[(usize, usize)]| changed(len, |it| it.axes = axes.into());
    cases.valid("V2_no axis", sound(with(4, &[])));
    cases.valid("V2_joined axes", sound(with(LEN, &[(20, 0), (30, 600)])));
    cases.bad("V2_an empty axis", with(LEN, &[(0, 0), (30, 30)]));
    cases.bad("V2_too many values", with(LEN, &[(1 << 56, 20), (30, 30)]));
    cases.bad("V2_the last axis is joined", with(LEN, &[(20, 20), (30, 0)]));
    cases.bad(
        "V2_the last axis is joined and has length 1",
        with(LEN, &[(20, 20), (30, 30), (1, 0)]),
    );
    cases.bad("V2_an extent above its axis", with(LEN, &[(20, 21), (30, 30)]));
    cases.bad("V2_four axes are spanned", with(LEN, &[(4, 4), (5, 5), (5, 5), (6, 6)]));
    cases.valid("V2_the most cells", sound(with(LEN, &[(60_000, 56_995)])));
    cases.bad("V2_too many cells", with(LEN, &[(60_000, 56_996)]));
    cases.valid("V8_fewer rows", sound(with(LEN - 120, &[(20, 20), (30, 30)])));
    cases.bad("V8_a part of a row", with(LEN - 4, &[(20, 20), (30, 30)]));
    cases.bad("V8_more rows than the array", with(LEN, &[(19, 19), (30, 30)]));
}

fn codings(cases: &mut Cases) {
    // The first stored pass is of class 1.
    let tap = |offset| {
        changed(LEN, |it| {
            it.filters[0] = Some(Filter { first: (offset, false), ..Filter::default() })
        })
    };
    cases.valid("V5_the longest tap", sound(tap([-3, 2, -2])));
    cases.bad("V5_too long on an even axis", tap([1, 3, 0]));
    cases.bad("V5_too long on an odd axis", tap([-4, 0, 0]));
    let choice = |first, distances: &[usize]| {
        changed(LEN, |it| it.choices[3] = Some((first, distances.into())))
    };
    cases.valid("V6_the highest threshold", sound(choice(0, &[255])));
    cases.bad("V6_too high a threshold", choice(0, &[256]));
    cases.bad("V6_a table that is not there", choice(1, &[4]));
    cases.bad("V6_a code of too many zeros", choice(0, &[1 << 19]));
    let tables = |count, table: &[usize]| changed(LEN, |it| it.tables = vec![table.into(); count]);
    cases.valid("V7_the most tables and magnitudes", sound(tables(12, &[1; 127])));
    cases.bad("V7_too many tables", tables(13, &[1]));
    cases.bad("V7_too many magnitudes", tables(1, &[1; 128]));
    cases.valid("V7_one slot for 0", sound(tables(1, &[1, 1023])));
    cases.bad("V7_no slot for 0", tables(1, &[2, 1023]));
}

fn blocks(cases: &mut Cases) {
    let (model, mut halves) = (plain().bytes(), plain());
    let raw = |len: usize| join(&[RAW as u8], &vec![7; len]);
    cases.valid("V9_longer than its span", sound(file_of(&model, &[raw(LEN)], LEN)));
    cases.bad("V9+V11_a body longer than a raw one", file_of(&model, &[raw(LEN + 1)], LEN));
    cases.bad("V9_an empty body", file_of(&model, &[Vec::new()], LEN));

    halves.axes[0].1 = 10;
    let model = halves.bytes();
    let good = payload(&model, &[vec![0, 1], vec![0, 2]]);
    let with = |payload: &[u8]| file(one_block(FIELD, Some(&model), payload, LEN));
    cases.valid("V9_two tiles", sound(with(&good)));
    cases.bad("V9_no room for the index", with(&good[..1]));
    cases.bad("V9_a byte behind the last tile", with(&join(&good, &[0])));
    cases.bad("V9_a tile passes the end", with(&good[..good.len() - 1]));
    cases.bad("V9_tiles are swapped", with(&[&good[..2], &good[8..], &good[2..8]].concat()));
    cases.bad(
        "V9_the tiles of another model",
        with(&payload(&plain().bytes(), &[vec![0, 1], vec![0, 2]])),
    );
}

fn tiles(cases: &mut Cases) {
    let (rng, model) = (&mut SmallRng::seed_from_u64(0), plain());
    let with = |body: Vec<u8>| file_of(&model.bytes(), &[body], LEN);
    let mut coded: Fields = body(rng, &model, SIZE, 2 + 4 * 2);
    let changed = |coded: &Fields, name, bytes: Vec<u8>| with(coded.with(name, bytes).bytes());
    cases.valid("V10_every field", sound(with(coded.bytes())));
    cases.bad("V10_an unknown mode", with(vec![0x40, 0]));
    cases.bad("V10_raw with more bits", with(vec![0x81, 0]));
    cases.bad("V10_signs under a linear map", with([vec![0x10], vec![0; 75], vec![0]].concat()));
    cases.valid("V10_the root is the top", sound(with(join(&[0], &leb(5000, 1)))));
    cases.bad("V10_the root is above the top", with(join(&[0], &leb(5001, 1))));
    cases.bad("V11_too few raw values", with(join(&[RAW as u8], &[0; LEN - 1])));
    cases.bad("V11_a byte behind the root", with(vec![0, 0, 0]));
    for (name, cut) in
        coded.cuts().into_iter().filter(|cut| !["mode", "mask", "words"].contains(&cut.0))
    {
        cases.bad(format!("V11_cut in the {name}"), with(cut));
    }
    cases.bad("V11_cut in a bitmap", with(vec![4; 70]));

    let masked = |runs: &[usize], exceptions: &[u8]| {
        let mut bits = Writer::default();
        bits.push(0, 8);
        runs.iter().for_each(|&run| bits.golomb(run, 0));
        with([&[8], &bits.bytes()[..], exceptions, &[1, 2, 3, 4, 0]].concat())
    };
    cases.valid("V12_each exception is counted", sound(masked(&[598, 1], &[1, 9, 9, 9, 9, 1])));
    cases.bad("V12_too many exceptions", masked(&[598, 1], &[1, 9, 9, 9, 9, 2]));
    cases.bad("V12_too many zeros", masked(&[601], &[0]));
    cases.bad("V12_too many ones", masked(&[598, 2], &[0]));
    cases.bad("V12_a code of too many zeros", masked(&[1 << 18], &[0]));

    let [extra, states, words] =
        ["extra bits", "states", "words"].map(|name| coded.field(name).clone());
    cases.bad("V13_a word too many", changed(&coded, "words", join(&words, &[0, 0])));
    cases.bad("V13_half a word too many", changed(&coded, "words", join(&words, &[0])));
    cases.bad("V13+V14_a word too few", changed(&coded, "words", words[..words.len() - 2].into()));
    cases.bad(
        "V13_too small a state",
        changed(&coded, "states", join(&ints(4, [65_535]), &states[4..])),
    );
    let unused = [&[1, 0][..], &[0; 2], &[0], &ints(4, [65_537; 8])].concat();
    cases.bad("V13_a wrong final state", with(unused));
    let bits = &extra[if extra[0] < 128 { 1 } else { 2 }..];
    let sized = |bits: &[u8]| join(&leb(bits.len(), 1), bits);
    cases.bad("V14_a byte too many", changed(&coded, "extra bits", sized(&join(bits, &[0]))));
    cases.bad("V14_a byte too few", changed(&coded, "extra bits", sized(&bits[..bits.len() - 1])));
}
