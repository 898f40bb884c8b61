//! Draws tables and blocks of reads.

use rand::Rng;
use rand::rngs::SmallRng;

use super::judge;
use super::layout::{self, Field, Head, Model, PACKED, PAIRS, SINGLES};
use super::parts::Run;
use crate::dense::writer::Writer;
use crate::draw::Draw;

pub(super) fn tables(rng: &mut SmallRng) -> Vec<u8> {
    loop {
        let models = [model(rng), model(rng)];
        let payload = Writer::drawn(rng).tables(&models).bytes();
        if payload.len() <= 16_384 {
            return payload;
        }
    }
}

/// A number from `least` to `most`, which is often one of the two.
fn within(rng: &mut SmallRng, least: usize, most: usize) -> usize {
    if rng.one_in(8) { most } else { least + rng.up_to(most - least) }
}

fn model(rng: &mut SmallRng) -> Model {
    let coding = rng.pick(&[PACKED, SINGLES, PAIRS]);
    let count = match coding {
        PACKED => 4,
        SINGLES => within(rng, 2, 128),
        _ => within(rng, 2, 8),
    };
    let letters = (0..count).map(|_| rng.below(128) as u8).collect();
    let mut model = Model { coding, letters, ..Model::default() };
    if coding == PACKED {
        return model;
    }
    let (tables, contexts) = (within(rng, 1, 32), within(rng, 1, 32));
    let classes = within(rng, 1, 128 / contexts);
    // Real classes rise with the column, which a decoder must not count on.
    let stretch = rng.pick(&[1, 7, 100, 512]);
    let mut under = |limit, n| (0..n).map(|_| rng.below(limit) as u32).collect::<Vec<_>>();
    let by_stretch = under(classes, 512);
    model.class = (0..512).map(|column| by_stretch[column / stretch]).collect();
    model.map = under(tables, classes * contexts);
    model.next = under(contexts, tables * model.symbols());
    for _ in 0..tables {
        let mut row = vec![0; model.symbols()];
        while let left @ 1.. = 1024 - row.iter().sum::<u32>() {
            let (symbol, share) = (rng.below(row.len()), 1 + within(rng, 0, left as usize - 1));
            row[symbol] = (row[symbol] + share as u32).min(1023);
        }
        model.freq.extend(row);
    }
    Model { tables, contexts, classes, ..model }
}

pub(super) fn block(rng: &mut SmallRng, shared: &[u8], len: usize) -> Vec<u8> {
    let (models, head) = (judge::tables(shared).expect("drawn tables are valid"), head(rng, len));
    let tracks = head.window(len).tracks;
    let runs = tracks.each_ref().map(|track| runs(rng, track.records.len()));
    Writer::drawn(rng).block(&models, &head, &tracks, &runs).bytes()
}

fn head(rng: &mut SmallRng, len: usize) -> Head {
    let sizes = [(len / 4).min(80), if rng.one_in(3) { (len / 4).min(300) } else { 0 }];
    let [first_name, tail] = sizes.map(|most| bytes(rng, most));
    let mut head = Head { first_name, tail, ..Head::default() };
    let (fields, longest) =
        (if rng.one_in(20) { 32 } else { rng.up_to(9) }, rng.pick(&[3, 3, 3, 40]));
    let room = len / (2 * fields + 1);
    head.template =
        (0..fields).map(|_| (bytes(rng, room.min(longest)), field(rng, room))).collect();
    head.last_literal = bytes(rng, room.min(2 * longest));

    let usual = rng.pick(&[0, 1, 7, 36, 100, 151, 300, 1100, 9000]);
    let (mut style, [is_uneven, is_mixed]) = (draw_style(rng), [rng.one_in(2), rng.one_in(5)]);
    let (mut end, mut is_ordered) = (0, rng.random());
    while end < head.skip + len - head.tail.len() {
        let record = head.lengths.len();
        let is_long = rng.one_in(if record == 0 { 10 } else { 2000 });
        let length = if is_uneven { usual - rng.up_to(usual) } else { usual };
        head.lengths.push(if is_long { rng.up_to(3 * len) } else { length } as u32);
        if is_mixed && rng.one_in(3) {
            (style, is_ordered) = (draw_style(rng), rng.random());
        }
        head.styles.push(style);
        if record > 0 {
            head.template.iter_mut().for_each(|(_, field)| extend(rng, field, is_ordered));
        }
        head.text(record, |_| end += 1);
        if record == 0 {
            let skips = [0, rng.below(end), rng.below(end), end - 1 - rng.up_to(end - 1)];
            head.skip = rng.pick(&skips);
        }
    }
    head
}

/// Up to `most` bytes of any value.
fn bytes(rng: &mut SmallRng, most: usize) -> Vec<u8> {
    let len = rng.up_to(most);
    rng.noise(len)
}

fn draw_style(rng: &mut SmallRng) -> u32 {
    let width = if rng.one_in(3) { rng.pick(&[1, 2, 31, 32, 60, 100, (1 << 20) - 1]) } else { 0 };
    4 * width + rng.pick(&[0, 0, 0, 1, 2, 3])
}

/// A field that has no values yet, with a pool of at most `room` characters.
fn field(rng: &mut SmallRng, room: usize) -> Field {
    if !rng.one_in(3) {
        return Field::Number { digits: within(rng, 1, 8) as u8, values: Vec::new() };
    }
    let (count, size) = (within(rng, 1, 256.min(room + 1)), rng.up_to(room.min(2000)));
    let pool = (0..size).map(|_| rng.below(1 << layout::rank_bits(count)) as u32).collect();
    Field::Text { letters: rng.noise(count), pool, offsets: Vec::new(), sizes: Vec::new() }
}

/// Gives `field` its value in one more name.
fn extend(rng: &mut SmallRng, field: &mut Field, is_ordered: bool) {
    match field {
        Field::Number { values, .. } => {
            // A number's text gets longer just behind a power of ten.
            let near = 10usize.pow(rng.random_range(1..=8)) - 1 - rng.below(9);
            let value = match values.last() {
                Some(&last) if is_ordered => last as usize + rng.below(3),
                _ if rng.one_in(4) => near,
                _ => rng.up_to(99_999_999),
            };
            values.push(value.min(99_999_999) as u32);
        }
        Field::Text { pool, offsets, sizes, .. } => {
            let longest = if rng.one_in(30) { 300 } else { 40 };
            let size = rng.up_to(pool.len().min(longest));
            offsets.push(within(rng, 0, pool.len() - size) as u32);
            sizes.push(size as u32);
        }
    }
}

/// Runs for a track of `count` values.
fn runs(rng: &mut SmallRng, count: usize) -> Vec<Run> {
    let (wanted, mut left) = (if rng.one_in(2) { 0 } else { rng.up_to(count.min(100)) }, count);
    let draw = |number| {
        let gap = rng.below(left / (wanted - number) + 1);
        let size = if rng.one_in(30) { left - gap } else { rng.up_to((left - gap).min(70)) };
        left -= gap + size;
        [gap, size, rng.below(256)].map(|value| value as u32)
    };
    (0..wanted).map(draw).collect()
}
