//! `spec/acepx2.md`, sections 2.3 and 2.4: rules T and L.

use super::archive::{CHUNK, CMD, LEN, LIT, OFF, SLICES, STREAMS, TEXT, ZSTD_MAGIC};
use super::archive::{archive, frame, literals, one_block, raw_stream, run};
use super::{Cases, File, cut, join, put};
use crate::bytes::{ints, leb};
use crate::lossless::parts::{RANS, RAW, Rans, literal_stream, token_stream};

/// What a chunk length of 0 stands for.
const EARLY_CHUNK: usize = 512 << 10;

pub(super) fn add(cases: &mut Cases) {
    token_heads(cases);
    token_entries(cases);
    layouts(cases);
    literal_chunks(cases);
}

fn token_heads(cases: &mut Cases) {
    for (which, name) in &STREAMS[OFF..] {
        let (file, head) = (one_block(), one_block().stream_at(*which));
        cases.bad(format!("T1_{name}"), file.add(head, 8, isize::MIN));
        cases.valid(format!("T2_{name}_16_mib"), file.put(head + 6, 2, 4096));
        cases.bad(format!("T2_{name}_a_unit_more"), file.put(head + 6, 2, 4097));

        // The slice, and then enough zeros to make `len` bytes.
        let of_len = |len: usize| {
            let first = (RAW, join(SLICES[*which], &vec![0; CHUNK - SLICES[*which].len()]));
            let zeros = vec![(RANS, Rans::run(0).bytes()); len / CHUNK];
            file.with_stream(
                *which,
                &token_stream(len, CHUNK / 4096, &[vec![first], zeros].concat()),
            )
        };
        cases.valid(format!("T5_{name}_longest"), of_len(4 * TEXT.len() + (1 << 20)));
        cases.bad(format!("T5_{name}_a_byte_more"), of_len(4 * TEXT.len() + (1 << 20) + 1));
    }
    let file = literals(TEXT);
    cases.valid("T1_7_bytes_are_no_head", file.with_stream(OFF, &[0xFF; 7]));
    cases.bad("T1_in_a_head_alone", file.with_stream(OFF, &ints(8, [1 << 63])));
    cases.valid("T4_a_head_alone", file.with_stream(OFF, &token_stream(0, 1, &[])));

    // A chunk of resets, and the commands that matter in the next one.
    let (len, commands) = (EARLY_CHUNK / 4, [0x00, 0xFE]);
    let slice = join(&[0xFF; EARLY_CHUNK], &commands);
    let file = archive(&vec![b'A'; len], len, &[[b"A", &[1], &leb(len - 7, 1), &slice]]);
    let chunks = [(RANS, Rans::run(0xFF).bytes()), (RAW, commands.to_vec())];
    cases
        .valid("T2_0_means_512_kib", file.with_stream(CMD, &token_stream(slice.len(), 0, &chunks)));
}

/// Rules T3 and T4, in a token stream and in the literal layout that borrows its form.
fn token_entries(cases: &mut Cases) {
    let file = archive(&[b'A'; 7], 7, &[[b"A", &[], &[], &[0x00, 0x80]]]);
    let with_distance = archive(&[b'A'; 7], 7, &[[b"A", &[1], &[], &[0x00, 0xC0]]]);
    for (name, file, which, byte) in [("lit", file, LIT, b'A'), ("off", with_distance, OFF, 1)] {
        let bodies = [
            ("raw", RAW, vec![byte]),
            ("rans", RANS, Rans::run(byte).bytes()),
            ("frame", 0, frame(&[byte])),
        ];
        for (coding, flags, body) in bodies {
            let (name, stored) = (format!("{name}_{coding}"), token_stream(1, 0, &[(flags, body)]));
            let (sound, entry) = (file.with_stream(which, &stored), file.stream_at(which) + 8);
            for bit in [48, 55, 56, 61] {
                cases.bad(format!("T3_{name}_bit_{bit}"), sound.add(entry, 8, 1 << bit));
            }
            cases.bad(format!("T3_{name}_both_flags"), sound.put(entry + 7, 1, 0xC0));
            cases.bad(format!("T4_{name}_body_cut"), sound.with_stream_cut(which, 1));
            cases.valid(
                format!("T4_{name}_then_a_byte"),
                file.with_stream(which, &join(&stored, b"x")),
            );
            match flags {
                RAW => cases
                    .valid(format!("T4_{name}_size_is_ignored"), sound.put(entry, 6, usize::MAX)),
                _ => {
                    cases.bad(format!("T4_{name}_size_above_32_bits"), sound.add(entry, 8, 1 << 47))
                }
            }
        }
        let entry_cut = cut(&token_stream(1, 0, &[(RAW, vec![])]), 1);
        cases.bad(format!("T4_{name}_entry_cut"), file.with_stream(which, &entry_cut));
    }

    let unused = |flags, body: &[u8]| {
        literals(TEXT).with_stream(LEN, &token_stream(1, 1, &[(flags, body.to_vec())]))
    };
    cases.bad("T3_unused_chunk", unused(RAW | RANS, b"x"));
    cases.bad("T4_unused_chunk", unused(RAW, b""));
    cases.valid("T4_unused_chunk", unused(RAW, b"x"));
}

/// `text`, which fills at most one chunk, as a literal stream in one of the four layouts.
fn in_layout(layout: usize, text: &[u8]) -> Vec<u8> {
    match layout {
        0 => token_stream(text.len(), 0, &[(RAW, text.to_vec())]),
        4 => {
            let mut parts: Vec<_> = text.chunks(text.len().div_ceil(4)).map(frame).collect();
            parts.resize(4, Vec::new());
            literal_stream(4, text.len(), 0, &parts)
        }
        6 => literal_stream(6, text.len(), CHUNK, &[frame(text)]),
        _ => raw_stream(LIT, text),
    }
}

fn layouts(cases: &mut Cases) {
    let with = |stored: &[u8]| literals(TEXT).with_stream(LIT, stored);
    // An unknown layout lies over the known one that shares most of its bits.
    for (layout, like) in [0, 0, 0, 0, 4, 4, 6, 7].repeat(2).into_iter().enumerate() {
        let file = with(&put(&in_layout(like, TEXT), 7, 1, layout << 4));
        if layout != like {
            cases.bad(format!("L1_layout_{layout}"), file);
            continue;
        }
        cases.valid(format!("L1_layout_{layout}"), file.clone());
        cases.valid(
            format!("L3_layout_{layout}_then_a_byte"),
            with(&join(&in_layout(like, TEXT), b"x")),
        );
        cases.bad(
            format!("L4_layout_{layout}_a_byte_more"),
            with(&in_layout(like, &join(TEXT, b"x"))),
        );
        if layout != 0 {
            let first_size = file.stream_at(LIT) + if layout == 4 { 8 } else { 16 };
            cases.bad(format!("L3_layout_{layout}_table_cut"), with(&in_layout(like, TEXT)[..23]));
            cases.bad(format!("L3_layout_{layout}_body_cut"), file.with_stream_cut(LIT, 1));
            cases.bad(
                format!("L3_layout_{layout}_size_has_no_flags"),
                file.add(first_size, 8, isize::MIN),
            );
            cases.bad(
                format!("L4+L2+L3_layout_{layout}_bit_48"),
                file.add(file.stream_at(LIT), 8, 1 << 48),
            );
        }
    }
    for bit in [48, 59] {
        let head = TEXT.len() | 1 << bit;
        cases.bad(format!("L1+L4_layout_0_bit_{bit}"), with(&put(&in_layout(0, TEXT), 0, 8, head)));
    }

    let long = vec![b'A'; EARLY_CHUNK + 1];
    let chunks = [(RANS, Rans::run(b'A').bytes()), (RAW, b"A".to_vec())];
    cases.valid(
        "L1_layout_0_has_512_kib_chunks",
        literals(&long).with_stream(LIT, &token_stream(long.len(), 0, &chunks)),
    );

    // Five bytes leave the last of four parts empty.
    let parts =
        |last: Vec<u8>| literal_stream(4, 5, 0, &[frame(b"ab"), frame(b"cd"), frame(b"e"), last]);
    let with = |stored: &[u8]| literals(b"abcde").with_stream(LIT, stored);
    cases.valid("L3_empty_part_in_0_bytes", with(&parts(Vec::new())));
    cases.valid("L3_empty_part_as_a_frame", with(&parts(frame(b""))));
    cases.valid("L3_empty_part_has_any_size", with(&put(&parts(Vec::new()), 32, 8, usize::MAX)));
}

fn literal_chunks(cases: &mut Cases) {
    for layout in [6, 7] {
        let with_len = |chunk_len| {
            literals(TEXT).with_stream(LIT, &put(&in_layout(layout, TEXT), 8, 8, chunk_len))
        };
        for chunk_len in [CHUNK + 4096, 1 << 32, usize::MAX - 4095] {
            cases.valid(format!("L2_layout_{layout}_chunks_of_{chunk_len}"), with_len(chunk_len));
        }
        for chunk_len in [0, CHUNK - 4096, CHUNK + 1, CHUNK + 2048] {
            cases.bad(format!("L2_layout_{layout}_chunks_of_{chunk_len}"), with_len(chunk_len));
        }
        let length_cut = &in_layout(layout, TEXT)[..15];
        cases.bad(
            format!("L3_layout_{layout}_chunk_length_cut"),
            literals(TEXT).with_stream(LIT, length_cut),
        );
    }

    // The empty body is in a chunk that no block uses, or it would break another rule too.
    let (letter, letters) = (frame(b"A"), join(&[3, 1], &Rans::run(b'A').bytes()));
    let streams = [
        (4, literal_stream(4, 4, 0, &[letter.clone(), letter.clone(), letter, Vec::new()])),
        (6, literal_stream(6, CHUNK + 1, CHUNK, &[run_frame(), Vec::new()])),
        (7, literal_stream(7, CHUNK + 1, CHUNK, &[letters, Vec::new()])),
    ];
    for (layout, stored) in streams {
        cases.bad(
            format!("L3_layout_{layout}_chunk_in_0_bytes"),
            run(CHUNK + 1).with_stream(LIT, &stored),
        );
    }
    let bytes = with_literal_chunks(65536);
    cases.bad("L2_65536_chunks", File { bytes, ..one_block() });
}

/// A frame that gives a literal chunk of the letter A.
fn run_frame() -> Vec<u8> {
    [&ZSTD_MAGIC[..], &[0, 0x58], &ints(3, [CHUNK << 3 | 3]), b"A"].concat()
}

/// An archive of 4 GiB of the letter A whose literal stream has `count` chunks, at most 65536.
///
/// With 65535 it is valid, but too large to be a case: only regions of it are read.
pub fn with_literal_chunks(count: usize) -> Vec<u8> {
    const BLOCK_SIZE: usize = 64 << 20;
    /// The XXH3-64 of the original.
    const HASH: usize = 0x71A4_3D59_5135_B605;
    let len = leb(BLOCK_SIZE - 7, 1);
    let file = archive(b"", BLOCK_SIZE, &[[&b"A"[..], &[1], &len, &[0x00, 0xFE]]; 64]);
    let file = file.put(12, 8, 64 * BLOCK_SIZE).put(24, 4, 64).put(28, 8, HASH);
    file.with_stream(LIT, &literal_stream(6, count * CHUNK, CHUNK, &vec![run_frame(); count])).bytes
}
