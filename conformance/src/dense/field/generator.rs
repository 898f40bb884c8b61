//! Draws models and blocks that no encoder would write: any taps, weights, tables and tokens.

use rand::Rng;
use rand::rngs::SmallRng;

use super::bits::Writer;
use super::judge::{LANES, LEAST_STATE, RAW, entry_len, owner, reference, tile_check};
use super::model::{ESCAPE, Filter, HAS_FILL, Model, SLOTS, Tap};
use super::values::{self, LINEAR};
use super::walk::{Residuals, integers};
use crate::bytes::{ints, leb};
use crate::dense::cursor::Verdict;
use crate::dense::fields::Fields;
use crate::draw::Draw;

/// The faster axes of the arrays that are drawn. Their rows divide the spans that the suite asks for.
const ROWS: [&[usize]; 9] =
    [&[], &[3], &[25], &[75], &[5, 5], &[15, 5], &[3, 5, 5], &[5, 1, 3, 1, 5], &[10, 15]];

pub(super) fn model(rng: &mut SmallRng) -> Model {
    let (element, map) = (rng.below(4), rng.below(3));
    let mut model = Model {
        element,
        map,
        bound_kind: rng.below(4),
        flags: 16 * rng.below(16),
        lags: rng.below(64),
        ..Model::default()
    };
    let (lens, mut joined, mut spanned) = ([&[1 << 30][..], rng.pick(&ROWS)].concat(), 1, 0);
    for (i, &len) in lens.iter().enumerate() {
        joined *= len;
        let most =
            if spanned == 3 { 1 } else { joined.min([9000, 200, 90, 90, 90, 90][lens.len() - 1]) };
        let choices = [
            usize::from(i + 1 == lens.len()),
            1,
            most,
            most,
            most,
            1 + rng.below(most),
            1 + rng.below(most),
        ];
        let extent = rng.pick(&choices);
        (joined, spanned) =
            (if extent > 0 { 1 } else { joined }, spanned + usize::from(extent > 1));
        model.axes.push((len, extent));
    }
    let floats = 1
        + usize::from(matches!(model.bound_kind, 1 | 2))
        + usize::from(model.flags & HAS_FILL != 0);
    model.promise = vec![rng.random(); floats];

    let sign_bit = 1usize << (8 * model.value_len() - 1);
    let tops =
        [0, 500, 5000, (1 << 14) - 1, 1 << 14, (1 << 25) - 1, 1 << 25, rng.up_to(usize::MAX >> 2)];
    model.top = rng.pick(&tops).min(if map == values::EXACT { sign_bit - 1 } else { usize::MAX });
    model.exact_origin = rng.up_to(sign_bit.saturating_sub(model.top + 1));
    let scale = rng.pick(&[1e-7, 1e-4, 1.0, 3e4]);
    model.min = values::round(element, rng.random_range(-2.0..0.5) * scale);
    model.max = values::round(element, rng.random_range(0.5..2.0) * scale);
    let span = if map == LINEAR { 3.0 * scale } else { rng.pick(&[3.0, 40.0]) };
    (model.unit, model.log_origin) =
        (span / (model.top + 1) as f64, rng.random_range(995.0..1025.0));
    model.steps = [(); 5].map(|()| rng.up_to(255) as u8);

    for class in model.stored_classes() {
        model.filters.push(rng.one_in(2).then(|| filter(rng, class)));
    }
    model.tables = (0..=rng.up_to(11)).map(|_| table(rng)).collect();
    for _ in model.stored_classes() {
        let first = rng.below(model.tables.len());
        let distances = (0..rng.below(model.tables.len() - first)).map(|_| rng.up_to(23)).collect();
        model.choices.push(rng.one_in(2).then_some((first, distances)));
    }
    if Model::read(&model.bytes()).is_ok() { model } else { self::model(rng) }
}

fn filter(rng: &mut SmallRng, class: usize) -> Filter {
    let tap = |rng: &mut SmallRng| -> Tap {
        let offset = [0, 1, 2]
            .map(|axis| 2 + (class >> axis & 1) as i64)
            .map(|most| rng.random_range(-most..=most));
        (offset, rng.one_in(4))
    };
    let most = rng.pick(&[60, 60, 2047]);
    let others =
        (0..rng.below(8)).map(|_| (tap(rng), rng.random_range(-most - 1..=most))).collect();
    Filter { first: tap(rng), others, context: [(); 3].map(|()| tap(rng)) }
}

fn table(rng: &mut SmallRng) -> Vec<usize> {
    let len = 1 + rng.pick(&[0, 1, 3, 8, 40, 51, 126]);
    let most = (SLOTS / 2 / len - 1) >> rng.below(3);
    (0..len).map(|_| 1 + rng.up_to(most - 1)).collect()
}

/// A payload for `len` bytes. If those are not whole rows, it is too long to be used.
pub(super) fn block(rng: &mut SmallRng, shared: &[u8], len: usize) -> Vec<u8> {
    let model = Model::read(shared).expect("a drawn model");
    let Ok(tiles) = model.tiles(len) else { return Vec::new() };
    let draw = |(size, places): ([usize; 3], Vec<usize>)| {
        let mode = rng.pick(&[0, 1, 1, 2, 3, 3]) + 4 * rng.pick(&[0, 0, 0, 1, 2, 3]);
        let mode = mode + if model.map == LINEAR { 0 } else { 16 * rng.below(4) };
        let (coded, raw_len) =
            (body(rng, &model, size, mode).bytes(), places.len() * model.value_len());
        if coded.len() > raw_len || rng.one_in(12) {
            [vec![RAW as u8], rng.noise(raw_len)].concat()
        } else {
            coded
        }
    };
    payload(shared, &tiles.into_iter().map(draw).collect::<Vec<_>>())
}

/// The index, and these `bodies` with their checksums.
pub(super) fn payload(shared: &[u8], bodies: &[Vec<u8>]) -> Vec<u8> {
    let tiles_len: usize = bodies.iter().map(|body| body.len() + 4).sum();
    let width =
        (1..).find(|&width| entry_len(tiles_len + width * bodies.len()) == width).expect("a width");
    let (mut index, mut tiles) = (Vec::new(), Vec::new());
    for (number, body) in bodies.iter().enumerate() {
        tiles.extend([body, &tile_check(shared, number, body)[..]].concat());
        index.extend(ints(width, [width * bodies.len() + tiles.len()]));
    }
    [index, tiles].concat()
}

/// The body of a tile of this `size` and `mode`, which is not raw.
pub(super) fn body(rng: &mut SmallRng, model: &Model, size: [usize; 3], mode: usize) -> Fields {
    let mut fields = Fields::of("mode", [mode as u8]);
    let (mask, stored) = draw_mask(rng, mode / 4 % 4, size);
    fields.push("mask", stored);
    if !(mode / 4).is_multiple_of(4) {
        let (mut left, mut runs) = (mask.iter().filter(|&&is_set| is_set).count(), Vec::new());
        while left > 0 && rng.one_in(2) {
            let len = 1 + rng.below(left);
            runs.push([rng.noise(model.value_len()), rng.leb(len - 1, 5)].concat());
            left -= len;
        }
        fields.push(
            "exceptions",
            [rng.leb(runs.len(), 5), runs.concat(), rng.noise(model.value_len())].concat(),
        );
    }
    fields.push("signs", draw_mask(rng, mode / 16, size).1);
    let root = rng.below(model.top + 1);
    fields.push("root", rng.leb(root, 9));
    let lanes = LANES[mode % 4];
    if lanes == 0 {
        return fields;
    }

    let tables = (0..model.tables.len()).map(|table| model.tokens(table)).collect();
    let mut drawn = Drawn {
        widest: rng.pick(&[15, 15, 16, 63]),
        rng,
        tables,
        flags: Writer::default(),
        extra: Writer::default(),
        symbols: Vec::new(),
    };
    integers(model, (size, &mask), root as i64, &mut drawn).expect("drawing cannot fail");
    let (mut states, mut words) = (vec![LEAST_STATE; lanes], Vec::new());
    for &(point, first, frequency) in drawn.symbols.iter().rev() {
        let x = &mut states[point % lanes];
        if *x >= frequency << 21 {
            words.push(*x % LEAST_STATE);
            *x /= LEAST_STATE;
        }
        *x = *x / frequency * SLOTS + *x % frequency + first;
    }
    fields.push("flags", drawn.flags.bytes());
    fields.push("extra bits", [leb(drawn.extra.bytes().len(), 1), drawn.extra.bytes()].concat());
    fields.push("states", ints(4, states));
    fields.push("words", ints(2, words.into_iter().rev()));
    fields
}

/// A mask, and how it is stored.
fn draw_mask(rng: &mut SmallRng, coding: usize, size: [usize; 3]) -> (Vec<bool>, Vec<u8>) {
    let (count, mut bits) = (size.iter().product(), Writer::default());
    let mut mask: Vec<bool> = Vec::new();
    if coding < 2 {
        mask.extend((0..count).map(|_| coding == 1 && rng.one_in(4)));
        mask.iter().for_each(|&is_set| bits.push(is_set.into(), coding));
        return (mask, bits.bytes());
    }
    let orders = [rng.up_to(15), rng.up_to(15)];
    bits.push(orders[0] + 16 * orders[1], 8);
    for run in 0.. {
        let least = usize::from(run > 0);
        let len = (least + rng.up_to([count, 9][run % 2])).min(count - mask.len());
        bits.golomb(len - least, orders[run % 2]);
        for i in mask.len()..mask.len() + len {
            mask.push(
                (run % 2 == 1) ^ reference(coding, size, i).is_some_and(|before| mask[before]),
            );
        }
        if mask.len() == count {
            break;
        }
    }
    (mask, bits.bytes())
}

struct Drawn<'a> {
    rng: &'a mut SmallRng,
    /// The most bits of an escape. A decoder may have other paths for small residuals.
    widest: usize,
    tables: Vec<Vec<(i64, usize)>>,
    flags: Writer,
    extra: Writer,
    /// For each token, its point, its first slot and its frequency.
    symbols: Vec<(usize, usize, usize)>,
}

/// The generator has no use for the integers, so its residuals are all 0.
impl Residuals for Drawn<'_> {
    fn flag(&mut self) -> Verdict<bool> {
        let flag = !self.rng.one_in(5);
        self.flags.push(flag.into(), 1);
        Ok(flag)
    }

    fn next(&mut self, point: usize, table: usize) -> Verdict<(i64, i64)> {
        let (token, first, frequency) = owner(&self.tables[table], self.rng.below(SLOTS));
        self.symbols.push((point, first, frequency));
        let mut width =
            if token.abs() < 32 { 0 } else { 4 + (token.unsigned_abs() as usize - 32) / 2 };
        if token == ESCAPE {
            width = self.rng.up_to(self.widest);
            self.extra.push(self.rng.below(2) + 2 * width, 7);
        }
        self.extra.push(self.rng.random::<u64>() as usize, width);
        Ok((token, 0))
    }
}
