//! `spec/apz-bytes.md`: rules Y.

use super::KIND;
use super::parts::{self, PIECES, Segment};
use crate::bytes::{ints, leb, lebs};
use crate::clauses::{Cases, File, join};
use crate::dense::fields::Fields;
use crate::dense::{file, one_block, sound};
use crate::lossless::parts::Rans;

pub(super) fn add(cases: &mut Cases) {
    payload(cases);
    head(cases);
    pieces(cases);
    rans(cases);
    commands(cases);
}

fn block(payload: &[u8], len: usize) -> File {
    file(one_block(KIND.id, None, payload, len))
}

fn fields(segment: &Segment) -> Fields {
    segment.fields(parts::plain)
}

/// A block that is as long as these segments.
fn segments(segments: &[Segment]) -> File {
    let payload: Vec<u8> = segments.iter().flat_map(|segment| fields(segment).bytes()).collect();
    block(&payload, segments.iter().map(|segment| segment.size).sum())
}

/// `abc`, and a match that repeats it to `size` bytes.
fn abc(size: usize) -> Segment {
    let (lit, cmd) = (b"abc".into(), vec![0x02, 0xFE]);
    Segment { size, lit, distances: vec![3], len: leb(size - 9, 1), cmd }
}

/// `size` literals, all the same.
fn run(size: usize) -> Segment {
    Segment { size, lit: vec![b'r'; size], ..Segment::default() }
}

/// The longest block, whose last match has the longest distance.
pub(in crate::dense) fn longest() -> File {
    let (far, size) = ((1 << 24) - 1, KIND.max_len);
    let (lit, len) = (b"abcdefg".into(), lebs(&[far - 13, size - far - 6]));
    sound(segments(&[Segment {
        size,
        lit,
        distances: vec![7, far],
        len,
        cmd: vec![6, 0xFE, 0xFE],
    }]))
}

fn payload(cases: &mut Cases) {
    let (plain, whole) = (fields(&abc(300)), fields(&abc(300)).bytes());
    cases.valid("Y1_segment", block(&whole, 300).giving(&b"abc".repeat(100)));
    cases.valid("Y1_stored", block(&whole, whole.len()).giving(&whole));
    cases.valid(
        "Y1_a_byte_shorter_than_the_block",
        block(&fields(&run(13)).bytes(), 13).giving(&[b'r'; 13]),
    );
    cases.bad("Y1_a_byte_left_over", block(&join(&whole, &[0]), 300));
    cases.bad("Y1+C4_longer_than_the_block", block(&whole, whole.len() - 1));
    cases.bad("Y1_empty", block(&[], 300));
    cases.bad("Y1_segments_end_early", block(&fields(&abc(4096)).bytes(), 4097));
    cases.bad("Y1+Y2_a_segment_too_many", block(&whole.repeat(2), 300));
    for (name, cut) in plain.cuts() {
        cases.bad(format!("Y1_cut_in_{}", name), block(&cut, 300));
    }
    for (name, value) in [("size", 300), ("C", 2), ("stored cmd", 2)] {
        let padded = |len| plain.with(name, leb(value, len)).bytes();
        cases.valid(format!("Y1_{name}_in_4_bytes"), sound(block(&padded(4), 300)));
        cases.bad(format!("Y1_{name}_in_5_bytes"), block(&padded(5), 300));
    }
}

fn head(cases: &mut Cases) {
    cases.bad("Y2_short_segment_first", segments(&[abc(4095), abc(300)]));
    cases.valid("Y2_shortest_segments", sound(segments(&[abc(4096), run(4096), run(1)])));
    cases.bad("Y2_size_0", segments(&[run(0), abc(300)]));
    cases.bad("Y2+Y1_a_byte_past", block(&fields(&abc(301)).bytes(), 300));

    // What commands leave in the pieces counts too.
    for (name, size, most) in [("share", 6463, 6563), ("total", 200_000, 131_072)] {
        let with_load = |load: usize| {
            let (mut segment, len) = (abc(size), abc(size).len.len());
            segment.distances = vec![3; 100];
            segment.lit = vec![b'a'; load - 300 - len - 2];
            segments(&[segment])
        };
        cases.bad(format!("Y3_{name}_a_byte_more"), with_load(most + 1));
        cases.valid(format!("Y3_{name}_most"), sound(with_load(most)));
    }
    cases.valid("Y3_most_literals", sound(segments(&[run(131_072)])));
    cases.bad("Y3_a_literal_more", segments(&[run(131_073)]));

    cases.bad("Y4_a_literal_short", segments(&[Segment { size: 301, ..run(300) }]));
    cases.bad("Y4_a_literal_left_over", segments(&[Segment { size: 299, ..run(300) }]));
    cases.bad("Y4_a_distance", segments(&[Segment { distances: vec![1], ..run(300) }]));
    cases.bad("Y4_a_length", segments(&[Segment { len: vec![1], ..run(300) }]));
}

fn with_piece(fields: &Fields, (name, stored): (&str, &str), bytes: &[u8]) -> Vec<u8> {
    fields.with(name, bytes).with(stored, leb(bytes.len(), 1)).bytes()
}

fn pieces(cases: &mut Cases) {
    let plain = fields(&abc(300));
    for piece @ (name, _) in PIECES {
        let longer = join(plain.clone().field(name), &[0]);
        cases
            .bad(format!("Y5_{name}_a_byte_more"), block(&with_piece(&plain, piece, &longer), 300));
        cases.bad(format!("Y5_{name}_in_no_bytes"), block(&with_piece(&plain, piece, &[]), 300));
    }
    let one_byte = with_piece(&fields(&run(300)), PIECES[1], &[0]);
    cases.bad("Y5_a_byte_for_an_empty_piece", block(&one_byte, 300));

    // Every piece is one byte, or a rANS body: 300 literals, and matches that never end the block early.
    let (distances, len) = (vec![1; 300], vec![1; 300]);
    let same = Segment { size: 2100, lit: vec![b'a'; 300], distances, len, cmd: vec![0xFE; 300] };
    let both = |code: fn(&[u8]) -> Vec<u8>| {
        sound(block(&join(&fields(&abc(4096)).bytes(), &same.fields(code).bytes()), 4096 + 2100))
    };
    cases.valid("Y5_each_piece_repeats_a_byte", both(parts::plain));
    cases.valid("Y5_each_piece_is_rans", both(|piece| parts::rans(piece, piece).bytes()));
}

fn rans(cases: &mut Cases) {
    let text: Vec<u8> = (0..2000usize).map(|i| b"aaaaabbc"[i * i / 7 % 8]).collect();
    let (good, literals) = (parts::rans(&text, &text), fields(&run(text.len())));
    let of = |body: &[u8]| block(&with_piece(&literals, PIECES[0], body), text.len());
    let edited = |edit: &dyn Fn(&mut Rans)| {
        let mut body = good.clone();
        edit(&mut body);
        of(&body.bytes())
    };
    cases.bad("Y6_a_word_left_over", edited(&|body| body.words.push(0)));
    cases.valid("Y6_body", of(&good.bytes()).giving(&text));
    cases.bad("Y6_a_word_short", edited(&|body| body.words.truncate(body.words.len() - 1)));
    cases.bad("Y6_a_byte_behind_the_words", of(&join(&good.bytes(), &[0])));
    cases.bad("Y6_two_bytes", of(&[0, 0]));
    cases.bad("Y6_cut_in_the_states", of(&good.bytes()[..100]));
    cases.bad("Y6_frequency_0", edited(&|body| body.table.push((b'z', vec![0]))));
    cases.bad("Y6_frequencies_a_slot_over", edited(&|body| body.table.push((b'z', vec![1]))));

    let with_run = |frequency: Vec<u8>, state: usize| {
        let mut body = Rans { table: vec![(b'a', frequency)], ..Rans::run(b'a') };
        body.states[31] = state;
        of(&body.bytes())
    };
    cases.valid("Y6_frequency_in_3_bytes", sound(with_run(leb(4096, 3), 65536)));
    cases.bad("Y6_frequency_in_4_bytes", with_run(leb(4096, 4), 65536));
    cases.bad("Y6_frequencies_a_slot_short", with_run(leb(4095, 1), 65536));
    cases.bad("Y6_final_state", with_run(leb(4096, 1), 65537));
    // State 1 and a word of 0 would end as 65,536.
    let mut low = Rans { words: vec![0], ..Rans::run(b'a') };
    low.states[0] = 1;
    cases.bad("Y6_first_state", of(&low.bytes()));

    // No command reads as far as the fault.
    let mut unread = good.bytes();
    unread.splice(unread.len() - 2.., ints(2, [good.words.last().expect("words") ^ 1]));
    let segment = fields(&Segment { lit: text.clone(), ..abc(3000) });
    cases.bad("Y6_in_bytes_left_over", block(&with_piece(&segment, PIECES[0], &unread), 3000));
}

fn commands(cases: &mut Cases) {
    let edited = |edit: &dyn Fn(&mut Segment)| {
        let mut segment = abc(300);
        edit(&mut segment);
        segments(&[segment])
    };
    cases.bad("Y7_a_byte_too_far", edited(&|it| it.distances[0] = 4));
    cases.bad("Y7_distance_0", edited(&|it| it.distances[0] = 0));
    cases.bad("Y7_middle_byte_too_far", edited(&|it| it.distances[0] += 1 << 8));
    cases.bad("Y7_high_byte_too_far", edited(&|it| it.distances[0] += 1 << 16));
    cases.bad("Y7_remembered_too_far", edited(&|it| (it.cmd[1], it.len) = (0xAF, leb(276, 1))));
    cases.bad("Y7_a_byte_unfilled", edited(&|it| it.size += 1));
    cases.bad("Y7_match_a_byte_past", edited(&|it| it.size -= 1));
    cases.bad("Y7_no_distance", edited(&|it| it.distances.clear()));
    cases.bad("Y7_no_length", edited(&|it| it.len.clear()));
    cases.bad("Y7_length_cut", edited(&|it| it.len.truncate(1)));
    cases.bad("Y7_a_literal_short", edited(&|it| it.lit.truncate(2)));
    cases.valid("Y7_length_in_5_bytes", sound(edited(&|it| it.len = leb(291, 5))));
    cases.bad("Y7_length_in_6_bytes", edited(&|it| it.len = leb(291, 6)));
    for bit in 31..35 {
        cases.bad(format!("Y7_length_bit_{bit}"), edited(&|it| it.len = leb(291 + (1 << bit), 1)));
    }
    let more_literals = |it: &mut Segment, size| {
        (it.size, it.lit, it.cmd) = (size, b"abcde".into(), vec![0x02, 0xFE, 0x01]);
    };
    cases.bad("Y7_literals_a_byte_past", edited(&|it| more_literals(it, 301)));
    cases.valid("Y7_pieces_left_over", sound(edited(&|it| more_literals(it, 300))));

    let second = |distances: &[usize], len: usize, cmd: &[u8]| {
        let (distances, len, cmd) = (distances.to_vec(), leb(len, 1), cmd.to_vec());
        Segment { size: 300, lit: Vec::new(), distances, len, cmd }
    };
    let behind = |segment| segments(&[abc(4098), segment]);
    let repeated = b"abc".repeat(1466);
    cases.valid(
        "Y7_to_the_start_of_the_block",
        behind(second(&[4098], 294, &[0xFE])).giving(&repeated),
    );
    cases.bad("Y7_before_the_block", behind(second(&[4099], 294, &[0xFE])));
    let last_byte_again = join(&repeated[..4098], &[b'c'; 300]);
    cases.valid(
        "Y7_distances_start_anew",
        behind(second(&[], 279, &[0x8F])).giving(&last_byte_again),
    );
    let overlong = Segment { size: 4097, ..abc(4098) };
    cases.bad("Y7_into_the_next_segment", segments(&[overlong, second(&[3], 294, &[0xFE])]));
    let lender = Segment { distances: vec![3, 3], ..abc(4098) };
    cases.bad("Y7_distance_of_the_segment_before", segments(&[lender, second(&[], 294, &[0xFE])]));
}
