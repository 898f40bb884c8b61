//! `spec/apz-planes.md`: rules J, and the values that each layout stands for.

use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::parts::{Block, Coded, MAX_VALUES, ROTATED, SEGMENT_LEN};
use super::{KIND, generator};
use crate::bytes::{ints, leb};
use crate::clauses::{Cases, File, join};
use crate::dense::recipe::{self, Step};
use crate::dense::{file, one_block, sound};
use crate::draw::Draw;

const WIDTHS: [usize; 4] = [1, 2, 4, 8];

pub(super) fn add(cases: &mut Cases) {
    payload(cases);
    layout(cases);
    values(cases);
    strides(cases);
    table(cases);
    segments(cases);
    extremes(cases);
}

fn block(payload: &[u8], len: usize) -> File {
    file(one_block(KIND.id, None, payload, len))
}

/// A block of `n` values.
fn of(planes: &Block, n: usize) -> File {
    block(&planes.fields().bytes(), n * planes.planes.len())
}

/// A block of `n` values of one byte, which are stored as `plane`.
fn alone(plane: &[u8], n: usize) -> File {
    of(&Block { planes: vec![plane.to_vec()], ..Block::default() }, n)
}

/// Each plane repeats a byte.
fn repeated(width: usize, strides: &[usize]) -> Block {
    let planes = (0..width).map(|p| vec![0x83 + p as u8]).collect();
    Block { is_rotated: false, strides: strides.to_vec(), planes }
}

fn payload(cases: &mut Cases) {
    let plain = Block { planes: vec![vec![0x81], b"plane".into()], ..repeated(2, &[2]) }.fields();
    let whole = plain.bytes();
    cases.bad("J1_a_byte_left_over", block(&join(&whole, &[0]), 10));
    cases.valid("J1_longer_than_the_block", sound(block(&whole, 10)));
    cases.bad("J1_a_plane_too_many", block(&join(&whole, &[1, 0]), 10));
    cases.bad("J1_a_plane_short", block(&whole[..4], 10));
    for (name, cut) in plain.cuts() {
        cases.bad(format!("J1_cut_in_{name}"), block(&cut, 10));
    }
    for (name, value, rules) in [("stride", 2, "J1+J2"), ("size", 5, "J1")] {
        let with = |field| block(&plain.with(name, field).bytes(), 10);
        cases.valid(format!("J1_{name}_in_5_bytes"), sound(with(leb(value, 5))));
        cases.bad(format!("J1_{name}_in_6_bytes"), with(leb(value, 6)));
        for bit in [16, 31, 32, 34] {
            let rules = if name == "stride" && bit < 32 { "J2" } else { rules };
            cases.bad(format!("{rules}_{name}_bit_{bit}"), with(leb(value + (1 << bit), 1)));
        }
    }
    cases.bad("J1_size_0", alone(&[], 5));
    cases.bad("J1_a_byte_above_the_values", alone(b"planes", 5));
    cases.valid("J1_as_it_is", alone(b"plane", 5).giving(b"plane"));
    cases.valid("J1_repeated", alone(b"p", 5).giving(b"ppppp"));

    // A plane that is sound rANS counts as that only while it is shorter than its values.
    let stored = Coded::new(&[b'a'; 200], &LOPSIDED).bytes();
    let run = |n| alone(&Coded::new(&vec![b'a'; n], &LOPSIDED).bytes(), n);
    let n = stored.len();
    cases.valid("J1_rans_a_byte_below_the_values", run(n + 1).giving(&vec![b'a'; n + 1]));
    cases.valid("J1_rans_as_long_as_the_values", alone(&stored, n).giving(&stored));
    cases.bad("J1_rans_a_byte_above_the_values", run(n - 1));

    let longest = Block { planes: vec![b"ab".into(); 8], ..repeated(8, &[1, 1, 1]) };
    let longest = longest.fields_with(|value| leb(value, 5)).bytes();
    cases.valid("J1_most_bytes_over_the_block", sound(block(&longest, 16)));
    cases.bad("J1+C4_over_the_limit_of_a_record", block(&join(&longest, &[0; 9]), 16));
}

fn layout(cases: &mut Cases) {
    let with_bit = |strides: &[usize], bit: u8| {
        let mut fields = repeated(2, strides).fields();
        fields.field("layout")[0] |= bit;
        block(&fields.bytes(), 100)
    };
    for bit in 5..8 {
        cases.bad(format!("J2_layout_bit_{bit}"), with_bit(&[], 1 << bit));
    }
    for deltas in 1..=3 {
        cases.bad(format!("J2_rotated_with_{deltas}_deltas"), with_bit(&vec![1; deltas], ROTATED));
    }
    for width in WIDTHS {
        let (plain, name) = (repeated(width, &[]), format!("width_{width}"));
        cases.valid(format!("J2_{name}_one_value"), sound(of(&plain, 1)));
        // Only at the greatest width is this more than the kind's longest block.
        let rules = if width == 8 { "J2+C6" } else { "J2" };
        cases.bad(format!("{rules}_{name}_a_value_too_many"), of(&plain, MAX_VALUES + 1));
        if width > 1 {
            let payload = plain.fields().bytes();
            cases.bad(format!("J2_{name}_half_a_value_more"), block(&payload, 21 * width / 2));
            cases.bad(format!("J2+J1_{name}_no_whole_value"), block(&payload, width - 1));
        }
    }
    for place in 0..3 {
        let with_stride = |stride| {
            let mut strides = [1, 2, 3];
            strides[place] = stride;
            of(&repeated(4, &strides), 50)
        };
        cases.bad(format!("J2_stride_{place}_is_0"), with_stride(0));
        cases.bad(format!("J2_stride_{place}_a_value_too_long"), with_stride(50));
        cases.valid(format!("J2_stride_{place}_longest"), sound(with_stride(49)));
    }
    cases.bad("J2_a_delta_of_one_value", of(&repeated(1, &[1]), 1));

    // The limits bind a block, and not its member's block size.
    let mut member = Step::member(KIND.id, 800, repeated(8, &[3]).fields().bytes());
    member[0] = Step::Start { block_size: KIND.max_len + 1, label: Vec::new() };
    member.push(Step::Directory);
    cases.valid("J2_in_a_member_of_longer_blocks", sound(file(recipe::write(&member))));
}

/// Section 3 by examples, so that these do not rest on the judge.
fn values(cases: &mut Cases) {
    let mut example = |name: &str, width, form: Block, residuals: &[usize], values: &[usize]| {
        let plane = |p| residuals.iter().map(|residual| (residual >> (8 * p)) as u8).collect();
        let file = of(&Block { planes: (0..width).map(plane).collect(), ..form }, values.len());
        cases.valid(format!("J2_{name}"), file.giving(&ints(width, values.iter().copied())));
    };
    let (plain, rotated) = (Block::default, || Block { is_rotated: true, ..Block::default() });
    let deltas = |strides: &[usize]| Block { strides: strides.to_vec(), ..Block::default() };
    example("plain", 4, plain(), &[0x0102_0304, 0x8070_6050], &[0x0102_0304, 0x8070_6050]);
    example("rotated_u8", 1, rotated(), &[0x01, 0x82], &[0x80, 0x41]);
    // 1 and -2.5
    example("rotated_bf16", 2, rotated(), &[0x7F00, 0x8041], &[0x3F80, 0xC020]);
    example("rotated_f32", 4, rotated(), &[0x7F00_0000, 0x8040_0001], &[0x3F80_0000, 0xC020_0000]);
    let (residuals, values) = ([0x7FE0 << 48, 0x8008 << 48 | 1], [0x3FF0 << 48, 0xC004 << 48]);
    example("rotated_f64", 8, rotated(), &residuals, &values);
    example("bias_borrows", 2, deltas(&[1]), &[0x8100, 0x807F, 0x8000], &[0x80, 0x7F, 0xFFFF]);
    example("sums_wrap", 1, deltas(&[2]), &[0x7F, 0x81, 0x82, 0x7E], &[0xFF, 1, 1, 0xFF]);
    example("equal_strides", 1, deltas(&[1, 1, 1]), &[0x81, 0x80, 0x80, 0x80], &[1, 3, 6, 10]);
    for (name, strides) in [("rising_strides", [1, 3]), ("falling_strides", [3, 1])] {
        example(name, 1, deltas(&strides), &[0x81; 6], &[1, 2, 3, 5, 7, 9]);
    }
}

/// Strides on each side of what a vector, a warp or a group of threads holds.
fn strides(cases: &mut Cases) {
    let rng = &mut SmallRng::seed_from_u64(0);
    for width in WIDTHS {
        for stride in [1, 2, 3, 4, 7, 8, 15, 16, 17, 31, 32, 33, 64, 65, 255, 256, 257, 1025] {
            let n = 2 * stride + 150 + rng.below(64);
            let planes = (0..width).map(|_| rng.noise(n)).collect();
            let block = Block { planes, ..repeated(width, &[stride]) };
            cases.valid(format!("J2_width_{width}_stride_{stride}"), sound(of(&block, n)));
        }
    }
}

/// Its runs of `a` take no word.
const LOPSIDED: [(u8, usize); 2] = [(b'a', 4095), (b'b', 1)];
const FREQUENCIES: [(u8, usize); 3] = [(b'a', 3900), (b'b', 195), (b'c', 1)];

/// `n` bytes with few words, and their plane.
fn text(n: usize) -> (Vec<u8>, Coded) {
    let letter = |i: usize| if i * i / 7 % 23 == 5 { b'b' } else { b'a' };
    let text: Vec<u8> = (0..n).map(letter).collect();
    let coded = Coded::new(&text, &FREQUENCIES);
    (text, coded)
}

fn table(cases: &mut Cases) {
    let (text, good) = text(2000);
    let edited = |edit: &dyn Fn(&mut Coded)| {
        let mut coded = good.clone();
        edit(&mut coded);
        alone(&coded.bytes(), text.len())
    };
    // The last symbol never occurs, so the others keep their slots.
    cases.bad("J3_frequency_0", edited(&|it| it.table.push((b'z', vec![0]))));
    cases.bad("J3_a_slot_over", edited(&|it| it.table[2].1 = vec![2]));
    cases.bad("J3_a_slot_short", edited(&|it| it.table.truncate(2)));
    cases.bad("J3_frequency_bit_16", edited(&|it| it.table[2].1 = leb(1 + (1 << 16), 1)));
    cases.valid("J3_frequency_in_3_bytes", edited(&|it| it.table[2].1 = leb(1, 3)).giving(&text));
    cases.bad("J3_frequency_in_4_bytes", edited(&|it| it.table[2].1 = leb(1, 4)));
    cases.bad("J3_no_symbol", edited(&|it| it.table.clear()));
    cases.bad("J3_one_symbol", alone(&Coded::new(&[b'a'; 300], &[(b'a', 4096)]).bytes(), 300));
    cases.bad("J3+J4_two_bytes", alone(&[0, 0], 300));
    for (name, cut) in good.fields().cuts() {
        let rules = if ["bitmap", "frequencies"].contains(&name) { "J3+J4" } else { "J4" };
        cases.bad(format!("{rules}_cut_in_{name}"), alone(&cut, text.len()));
    }

    let rng = &mut SmallRng::seed_from_u64(1);
    for symbols in [2, 3, 8, 9, 16, 17, 32, 33, 64, 65, 128, 129, 255, 256] {
        let file = sound(alone(&drawn(rng, 5000, symbols), 5000));
        cases.valid(format!("J3_{symbols}_symbols"), file);
    }
}

/// A drawn rANS plane that is shorter than its `n` bytes.
fn drawn(rng: &mut SmallRng, n: usize, symbols: usize) -> Vec<u8> {
    let mut planes = (0..).map(|_| generator::coded(rng, n, symbols).bytes());
    planes.find(|stored| stored.len() < n).expect("the search has no end")
}

fn segments(cases: &mut Cases) {
    // Three segments, and a byte for the first lane of a fourth.
    let (text, good) = text(3 * SEGMENT_LEN + 1);
    let edited = |edit: &dyn Fn(&mut Coded)| {
        let mut coded = good.clone();
        edit(&mut coded);
        alone(&coded.bytes(), text.len())
    };
    for number in 0..4 {
        let word_more = edited(&|it| it.segments[number].words.push(0));
        cases.bad(format!("J4_a_word_left_over_in_segment_{number}"), word_more);
    }
    cases.valid("J4_one_byte_in_the_last_segment", edited(&|_| {}).giving(&text));
    cases.bad("J4_a_byte_behind_the_words", alone(&join(&good.bytes(), &[0]), text.len()));
    cases.bad("J4_a_segment_short", edited(&|it| it.segments.truncate(3)));
    cases.bad("J4_a_segment_too_many", edited(&|it| it.segments.push(it.segments[3].clone())));
    cases.bad("J4_state_of_an_unused_lane", edited(&|it| it.segments[3].states[31] += 1));
    // State 1 and a word of 0 would end as 65,536.
    let low = |it: &mut Coded| (it.segments[3].states[0], it.segments[3].words) = (1, vec![0]);
    cases.bad("J4_first_state", edited(&low));
    let with_counts = |counts: [usize; 4]| {
        alone(&good.fields().with("counts", ints(2, counts)).bytes(), text.len())
    };
    let [a, b, c, d] = [0, 1, 2, 3].map(|number| good.segments[number].words.len());
    cases.bad("J4_counts_add_up_but_differ", with_counts([a + 1, b - 1, c, d]));
    cases.bad("J4_counts_add_up_in_16_bits", with_counts([a + 32_768, b + 32_768, c, d]));
    cases.bad("J4_greatest_counts", with_counts([65_535; 4]));

    // In a run of the first symbol, a state that starts one higher ends one higher.
    let run = Coded::new(&vec![b'a'; MAX_VALUES], &LOPSIDED);
    cases.valid("J4_no_words", alone(&run.bytes(), MAX_VALUES).giving(&vec![b'a'; MAX_VALUES]));
    for (number, lane) in [(0, 0), (1, 15), (2, 16), (3, 31)] {
        let mut coded = run.clone();
        coded.segments[number].states[lane] += 1;
        let file = alone(&coded.bytes(), MAX_VALUES);
        cases.bad(format!("J4_final_state_{lane}_of_segment_{number}"), file);
    }

    // The last word is 0, which is also what a decoder may take for one that is missing.
    let mut plane = vec![b'b'; 300];
    (plane[267], plane[299]) = (b'a', b'a');
    let mut coded = Coded::new(&plane, &[(b'a', 1), (b'b', 4095)]);
    cases.valid("J4_last_word_0", alone(&coded.bytes(), 300).giving(&plane));
    assert_eq!(coded.segments[0].words.pop(), Some(0));
    cases.bad("J4_a_word_short", alone(&coded.bytes(), 300));
    for p in 0..8 {
        let mut block = repeated(8, &[]);
        block.planes[p] = coded.bytes();
        cases.bad(format!("J4_a_word_short_in_plane_{p}"), of(&block, 300));
    }
}

/// Long blocks, which the generated cases seldom are.
fn extremes(cases: &mut Cases) {
    // The first segment has the most words that any can have, since each byte takes 12 bits.
    let plane = join(&[b'b'; SEGMENT_LEN], &[b'a'; SEGMENT_LEN]);
    let file = alone(&Coded::new(&plane, &LOPSIDED).bytes(), plane.len());
    cases.valid("J4_most_words", file.giving(&plane));

    let rng = &mut SmallRng::seed_from_u64(2);
    for last in [31, 32, 33, SEGMENT_LEN - 1, SEGMENT_LEN] {
        let n = SEGMENT_LEN + last;
        cases.valid(format!("J4_last_segment_of_{last}"), sound(alone(&drawn(rng, n, 20), n)));
    }
    for width in WIDTHS {
        let mut planes = |n| (0..width).map(|p| drawn(rng, n, 256 >> p)).collect();
        let most = Block { is_rotated: true, strides: Vec::new(), planes: planes(MAX_VALUES) };
        cases.valid(format!("J2_width_{width}_most_values"), sound(of(&most, MAX_VALUES)));
        let n = 2 * SEGMENT_LEN + 77;
        let deltas = Block { planes: planes(n), ..repeated(width, &[SEGMENT_LEN + 1, 1, 100]) };
        cases.valid(format!("J2_width_{width}_deltas_across_segments"), sound(of(&deltas, n)));
    }
}
