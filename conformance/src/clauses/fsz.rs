//! `spec/fsz.md`: rules S. The judge says what the valid files hold.

use super::{Cases, File};
use crate::bytes::ints;
use crate::{Task, float};

/// An entry, in either version, whose block 0 has width 1, and the record of such a tile.
pub(super) const ENTRY: usize = 1;
pub(super) const RECORD: [u8; 8] = [0, 0, 0, 0, 0xF0, 0x0F, 0xAA, 0x55];

/// The kinds of tile in version 2, in their place in an entry.
const UNIFORM: usize = 1 << 43;
const LISTED: usize = 2 << 43;
const RAW: usize = 3 << 43;

/// A file of `count` values in one dimension, as `f32` with `eb` = 0.5.
fn array(version: usize, count: usize, entries: &[usize], records: &[u8]) -> File {
    let payload = [&ints(8, entries.to_vec()), records].concat();
    let fields = [count, 1, 1, 0.5f32.to_bits() as usize, payload.len()];
    let more_extents = ints(8, vec![1; 5 * (version - 1)]);
    let parts =
        [b"FSZ1".to_vec(), ints(4, [version, 1, 0]), ints(8, fields), more_extents, payload];
    File { task: Task::Float, bytes: parts.concat(), output: Vec::new() }
}

/// A valid file of `count` values, all of whose tiles are alike.
pub(super) fn plain(version: usize, count: usize) -> File {
    let tiles = count.div_ceil(256);
    judged(array(version, count, &vec![ENTRY; tiles], &RECORD.repeat(tiles)))
}

fn judged(file: File) -> File {
    File { output: float::judge(&file.bytes).expect("the file is valid"), ..file }
}

fn as_f64(file: &File) -> File {
    file.put(12, 4, 1).put(40, 8, 0.5f64.to_bits() as usize)
}

fn extent_field(axis: usize) -> usize {
    if axis < 3 { 16 + 8 * axis } else { 32 + 8 * axis }
}

pub(super) fn add(cases: &mut Cases) {
    for version in [1, 2] {
        header(cases, version);
        payload(cases, version);
    }
    shapes(cases);
    tiles(cases);
}

fn header(cases: &mut Cases, version: usize) {
    let (file, v) = (plain(version, 1), format!("version_{version}"));
    (0..4).for_each(|at| cases.bad(format!("S1+H1_{v}_magic_byte_{at}"), file.add(at, 1, 1)));
    cases.bad(format!("S1_{v}_header_cut"), file.cut(8 + RECORD.len() + 1));
    cases.bad(format!("S2_{v}_as_0"), file.put(4, 4, 0));
    cases.bad(format!("S2_{v}_as_3"), file.put(4, 4, 3));
    cases.bad(format!("S2_{v}_top_byte"), file.put(7, 1, 1));

    let most = [3, 8][version - 1];
    cases.valid(format!("S3_{v}_rank_{most}"), file.put(8, 4, most));
    cases.bad(format!("S3_{v}_rank_{}", most + 1), file.put(8, 4, most + 1));
    cases.bad(format!("S3_{v}_top_byte"), file.put(11, 1, 1));
    for axis in 1..most {
        let with_extent = |extent| file.put(8, 4, axis).put(extent_field(axis), 8, extent);
        cases.bad(format!("S4_{v}_unused_extent_{axis}_is_2"), with_extent(2));
        cases.bad(format!("S4+S9_{v}_unused_extent_{axis}_is_0"), with_extent(0));
    }

    for (name, bound) in [("0", 0.0), ("minus_0", -0.0), ("negative", -0.5), ("nan", f64::NAN)] {
        cases.bad(format!("S5_{v}_f32_{name}"), file.put(40, 4, (bound as f32).to_bits() as usize));
        cases.bad(format!("S5_{v}_f64_{name}"), as_f64(&file).put(40, 8, bound.to_bits() as usize));
    }
    cases.valid(format!("S5_{v}_f32_smallest"), judged(file.put(40, 4, 1)));
    cases.valid(format!("S5_{v}_f64_smallest"), judged(as_f64(&file).put(40, 8, 1)));
    cases.valid(format!("S5_{v}_f32_ignores_4_bytes"), file.put(44, 4, usize::MAX));

    cases.valid(format!("S6_{v}_labels"), file.put(12, 4, 1 << 9 | 1 << 10));
    match version {
        1 => cases.valid(format!("S6_{v}_ignores_flags"), file.put(12, 4, !0x701)),
        _ => (1..8)
            .chain(11..32)
            .for_each(|bit| cases.bad(format!("S6_{v}_bit_{bit}"), file.put(12, 4, 1 << bit))),
    }
}

fn payload(cases: &mut Cases, version: usize) {
    let (file, v) = (plain(version, 257), format!("version_{version}"));
    let table_alone = judged(array(version, 257, &[0, 0], &[]));
    cases.bad(format!("S7_{v}_a_byte_short"), table_alone.add(48, 8, -1));
    cases.valid(format!("S7_{v}_table_alone"), table_alone);
    cases.bad(format!("S8_{v}_a_byte_short"), file.cut(1));
    cases.bad(format!("S8+S9_{v}_length_above_32_bits"), file.add(48, 8, 1 << 32));
    cases.bad(format!("S8+S9_{v}_length_wraps"), file.put(48, 8, usize::MAX));
    cases.valid(format!("S8_{v}_then_a_byte"), file.then(b"x"));
    cases.bad(format!("S9_{v}_a_byte_short"), file.add(48, 8, -1));
    cases.bad(format!("S9_{v}_a_byte_left_over"), file.then(&[0]).add(48, 8, 1));
}

fn shapes(cases: &mut Cases) {
    cases.bad("S3_version_1_rank_0", plain(1, 1).put(8, 4, 0));
    cases.valid("S3_version_2_rank_0", plain(2, 1).put(8, 4, 0));
    cases.bad("S4_version_2_unused_extent_0_is_2", plain(2, 2).put(8, 4, 0));
    cases.bad("S4_no_values_and_an_unused_extent_0", plain(2, 0).put(extent_field(1), 8, 0));
    cases.bad("S4_version_1_no_values", array(1, 0, &[], &[]));
    cases.bad("S9_no_values_but_a_payload", plain(2, 0).then(&[0; 4]).put(48, 8, 4));

    // An extent of 0 lets the others be large.
    let empty = |second, third| plain(2, 0).put(8, 4, 3).put(24, 8, second).put(32, 8, third);
    cases.valid("S4_product_below_2_to_the_60", empty((1 << 30) - 1, (1 << 30) + 1));
    cases.bad("S4_product_2_to_the_60", empty(1 << 30, 1 << 30));
    cases.bad("S4_product_wraps", empty(1 << 32, 1 << 32));
}

/// Rules S10 and S11.
fn tiles(cases: &mut Cases) {
    // One tile whose record is the mask words, and then zeros up to `len` bytes.
    let tile = |entry: usize, a: usize, b: usize, masks: &[usize], len: usize| {
        let mut record = ints(4, masks.to_vec());
        record.resize(len, 0);
        array(2, 256, &[b << 56 | a << 48 | entry], &record)
    };
    (45..48).for_each(|bit| cases.bad(format!("S10_bit_{bit}"), tile(1 << bit, 0, 0, &[], 0)));
    cases.bad("S10_no_holes_with_a", tile(0, 1, 0, &[0], 4));
    cases.bad("S10_no_holes_with_b", tile(0, 0, 1, &[], 0));
    cases.valid("S10_uniform", judged(tile(UNIFORM, 1, 2, &[1], 8)));
    cases.bad("S10_uniform_with_a_and_b", tile(UNIFORM, 0x80, 0x80, &[1], 8));
    cases.bad("S10_raw_with_a", tile(RAW, 1, 0, &[0], 8));

    // A raw tile has the longest record. Each bad one is 4 bytes longer, by an offset or a block.
    let (centred, width_2) = (1 << 40, 2);
    cases.valid("S10_f32_longest", judged(tile(RAW, 0, 255, &[], 256 * 4)));
    cases.bad("S10_f32_too_long", tile(RAW | centred, 0, 255, &[], 257 * 4));
    cases.valid("S10_f64_longest", judged(as_f64(&tile(RAW, 0, 255, &[], 256 * 8))));
    cases.bad("S10_f64_too_long", as_f64(&tile(RAW | width_2, 0, 254, &[], 255 * 8 + 12)));
    let infinite = f32::INFINITY.to_bits() as usize;
    cases.valid("S5_infinite", judged(tile(RAW, 0, 255, &[], 256 * 4).put(40, 4, infinite)));

    cases.valid("S11_two_holes", judged(tile(LISTED, 0x81, 1, &[1, 1 << 31], 16)));
    cases.bad("S11_a_hole_too_few", tile(LISTED, 0x81, 1, &[1, 0], 16));
    cases.bad("S11_a_hole_too_many", tile(LISTED, 0x81, 1, &[1, 3], 16));
    cases.bad("S11_no_mask_words", tile(LISTED, 0, 0, &[], 4));
}
