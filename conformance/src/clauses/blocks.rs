//! `spec/acepx2.md`, sections 2.1 and 2.2: rules B and M.

use super::archive::{CMD, LEN, LIT, OFF, SLICES, STREAMS, TEXT};
use super::archive::{archive, one_block, raw_stream, start_field, two_blocks};
use super::{Cases, File, join};
use crate::bytes::leb;

pub(super) fn add(cases: &mut Cases) {
    table(cases);
    commands(cases);
    numbers(cases);
}

/// The plain block with another slice of one stream.
fn with_slice(which: usize, slice: &[u8]) -> File {
    let mut slices = SLICES;
    slices[which] = slice;
    archive(TEXT, TEXT.len(), &[slices])
}

fn table(cases: &mut Cases) {
    for (which, name) in STREAMS {
        let (slice, [first, second]) =
            (SLICES[which], [0, 1].map(|block| start_field(block, which)));
        let holding = |file: File, parts: &[&[u8]]| {
            file.with_stream(which, &raw_stream(which, &parts.concat()))
        };
        cases.bad(
            format!("B1_{name}_starts_at_1"),
            holding(one_block(), &[b"x", slice]).put(first, 8, 1),
        );
        cases.bad(
            format!("B1_{name}_gap"),
            holding(two_blocks(), &[slice, b"x", slice]).add(second, 8, 1),
        );
        cases.bad(format!("B1_{name}_overlap"), two_blocks().add(first + 32, 8, 1));
        cases
            .bad(format!("B1+B2_{name}_start_above_32_bits"), two_blocks().add(second, 8, 1 << 32));

        cases.bad(format!("B2_{name}_a_byte_past"), two_blocks().add(second + 32, 8, 1));
        cases.valid(format!("B2_{name}_goes_on"), holding(one_block(), &[slice, b"x"]));
        cases.valid(format!("B2_{name}_slice_left_over"), with_slice(which, &join(slice, b"\xFE")));

        if which != LIT {
            let of_len = |len: usize| with_slice(which, &join(slice, &vec![0; len - slice.len()]));
            cases.valid(format!("B3_{name}_longest"), of_len(4 * TEXT.len() + 4096));
            cases.bad(format!("B3_{name}_a_byte_more"), of_len(4 * TEXT.len() + 4097));
        }
    }
    cases.bad("B2_end_wraps", two_blocks().put(start_field(1, LIT) + 32, 8, usize::MAX));
    cases.bad("B2_length_above_32_bits", one_block().add(start_field(0, LIT) + 32, 8, 1 << 32));

    let (many, len) = ([b'A'; 9000], leb(1000 - 7, 1));
    let mut blocks: [[&[u8]; 4]; 10] = [[b"A", &[1], &len, &[0x00, 0xFE]]; 10];
    blocks[0][LIT] = &many;
    cases.valid("B3_lit_has_no_limit", archive(&[b'A'; 10_000], 1000, &blocks));
}

fn commands(cases: &mut Cases) {
    // The stream still has the byte that the slice lacks.
    let short = |which| one_block().add(start_field(0, which) + 32, 8, -1);
    cases.bad("M1_a_byte_short", short(LIT));
    cases.bad("M4_a_command_short", short(CMD));
    cases.bad("M5_no_distance", short(OFF));
    cases.bad("M5_no_length", short(LEN));
    // Buffers often start as zeros, so these originals have zeros where a lax decoder writes nothing.
    let block = |original: &[u8], slices| archive(original, original.len(), &[slices]);
    cases.bad("M4_a_byte_unfilled", block(b"abcd\0", [b"abcd", &[], &[], &[0x03]]));
    cases.bad("M2_distance_0", block(b"a\0\0\0\0\0\0", [b"a", &[0], &[], &[0x00, 0xC0]]));
    cases.bad("M2_a_byte_too_far", block(b"a\0a\0a\0a", [b"a", &[2], &[], &[0x00, 0xC0]]));
    cases.bad("M2_remembered_too_far", block(b"a\0a\0a\0a", [b"a", &[], &[], &[0x00, 0x90]]));
    cases.valid("M2_remembered_at_the_start", block(b"abababab", [b"ab", &[], &[], &[0x01, 0x90]]));
    let borrowing: [&[u8]; 4] = [&[], &[4], &[], &[0xC6]];
    cases.bad("M2_into_the_block_before", archive(&TEXT.repeat(2), 12, &[SLICES, borrowing]));

    // Each block would be right if its last command were cut to fit.
    cases.bad("M3_literals", block(&[b'a'; 8], [b"aaa", &[1], &[], &[0x00, 0xC0, 0x01]]));
    let matches: [(&str, &[u8], u8, usize); 4] = [
        ("match", &[], 0xFD, 67),
        ("long_match", &[100], 0xFE, 106),
        ("remembered", &[], 0x8E, 20),
        ("long_remembered", &[100], 0x8F, 121),
    ];
    for (name, len, command, length) in matches {
        let of_len =
            |size| archive(&vec![b'a'; size], size, &[[b"a", &[1], len, &[0x00, command]]]);
        cases.valid(format!("M3_{name}_ends_the_block"), of_len(1 + length));
        cases.bad(format!("M3_{name}_a_byte_past"), of_len(length));
    }
}

/// Rule M5, in each of the three places where a command takes a LEB.
fn numbers(cases: &mut Cases) {
    let remembered = |len: &[u8]| archive(&[b'a'; 24], 24, &[[b"a", &[], len, &[0x00, 0x8F]]]);
    type Place<'a> = (&'a str, usize, &'a str, &'a dyn Fn(&[u8]) -> File);
    let places: [Place<'_>; 3] = [
        ("distance", OFF, "M2", &|off| with_slice(OFF, off)),
        ("length", LEN, "M3", &|len| with_slice(LEN, len)),
        ("remembered_length", LEN, "M3", &remembered),
    ];
    for (name, which, also, file) in places {
        let value = SLICES[which][0].into();
        cases.valid(format!("M5_{name}_in_5_bytes"), file(&leb(value, 5)));
        cases.bad(format!("M5_{name}_in_6_bytes"), file(&leb(value, 6)));
        cases.bad(
            format!("M5_{name}_cut"),
            file(&leb(value, 2)).add(start_field(0, which) + 32, 8, -1),
        );
        for bit in 31..35 {
            cases.bad(format!("M5+{also}_{name}_bit_{bit}"), file(&leb(value + (1 << bit), 5)));
        }
    }
}
