//! `spec/acepx2.md`, sections 2.5 and 2.6: rules Z, P and R.

use super::archive::{LEN, OFF, TEXT, ZSTD_MAGIC, frame, frame_with, in_mode, literals, one_block};
use super::{Cases, cut, join, put};
use crate::bytes::{ints, leb};
use crate::lossless::parts::{RANS, Rans, token_stream};

pub(super) fn add(cases: &mut Cases) {
    frames(cases);
    pieces(cases);
    rans_tables(cases);
    rans_states(cases);
}

fn frames(cases: &mut Cases) {
    let with = |frame: &[u8]| in_mode(TEXT, 0, frame);
    let with_fields = |fields: &[u8]| with(&frame_with(fields, TEXT));
    let (sound, len) = (frame(TEXT), TEXT.len() as u8);
    for mode in [0, 4, 255] {
        cases.valid(format!("Z1_mode_{mode}"), in_mode(TEXT, mode, &sound));
    }
    cases.bad("Z1_gives_a_byte_less", in_mode(&join(TEXT, &[0]), 0, &sound));
    cases.bad("Z1_gives_a_byte_more", with(&frame(&join(TEXT, b"x"))));
    cases.bad("Z1_absent", with(&[]));
    cases.bad(
        "Z1_absent_in_tokens",
        one_block().with_stream(OFF, &token_stream(1, 1, &[(0, vec![])])),
    );
    cases.bad("Z1_magic_alone", with(&ZSTD_MAGIC));
    cases.bad("Z1_block_cut", with(&cut(&sound, 1)));
    cases.bad("Z1_no_last_block", with(&put(&sound, 6, 3, TEXT.len() << 3)));
    cases.bad("Z1_reserved_block_type", with(&put(&sound, 6, 3, TEXT.len() << 3 | 7)));
    cases.bad("Z1_bad_compressed_block", with(&put(&sound, 6, 3, TEXT.len() << 3 | 5)));
    cases.bad("Z1_reserved_bit", with_fields(&[0x08, 0x58]));
    cases.valid("Z1_unused_bit", with_fields(&[0x10, 0x58]));
    cases.bad("Z1_dictionary", with_fields(&[0x01, 0x58, 7]));
    cases.valid("Z1_dictionary_0", with_fields(&[0x01, 0x58, 0]));
    cases.valid("Z1_content_size", with_fields(&[0x20, len]));
    cases.bad("Z1_content_size_a_byte_more", with_fields(&[0x20, len + 1]));
    cases.bad("Z1_content_size_0", with_fields(&[0x80, 0x58, 0, 0, 0, 0]));
    // The byte after the flags is a content size here, and would be too large as a window.
    let long = [b'x'; 200];
    cases.valid("Z1_no_window", in_mode(&long, 0, &frame_with(&[0x20, 200], &long)));
    cases.valid("Z1_window_exponent_31", with_fields(&[0, 21 << 3]));
    cases.valid("Z1_window_exponent_31_and_7_eighths", with_fields(&[0, 21 << 3 | 7]));
    cases.bad("Z1_window_exponent_32", with_fields(&[0, 22 << 3]));
    cases.bad("Z1_window_exponent_32_with_a_size", with_fields(&[0x80, 22 << 3, len, 0, 0, 0]));

    let checksum = xxhash_rust::xxh64::xxh64(TEXT, 0) as usize;
    let summed = |checksum| join(&frame_with(&[0x04, 0x58], TEXT), &ints(4, [checksum]));
    cases.valid("Z1_checksum", with(&summed(checksum)));
    cases.bad("Z1_checksum", with(&summed(checksum ^ 1)));
    cases.bad("Z1_checksum_cut", with(&cut(&summed(checksum), 1)));

    let skippable = ints(4, [0x184D_2A50, 0]);
    cases.bad("Z2_then_a_byte", with(&join(&sound, &[0])));
    cases.bad("Z2_then_an_empty_frame", with(&join(&sound, &frame(b""))));
    cases.bad("Z2_then_a_skippable_frame", with(&join(&sound, &skippable)));
    cases.bad("Z2_after_a_skippable_frame", with(&join(&skippable, &sound)));
    cases.bad("Z2+Z1_two_halves", with(&join(&frame(&TEXT[..6]), &frame(&TEXT[6..]))));
    cases.bad("Z2+Z1_older_magic", with(&put(&sound, 0, 1, 0x27)));
}

fn pieces(cases: &mut Cases) {
    let (text, body) = (&[0; 8], Rans::run(0).bytes());
    let with = |form: u8, rest: &[u8]| in_mode(text, 3, &join(&[form], rest));
    cases.valid("P1_raw", with(0, text));
    cases.valid("P1_rans", with(1, &body));
    cases.bad("P1_absent", in_mode(text, 3, &[]));
    cases.bad("P1_raw_a_byte_less", with(0, &[0; 7]));
    cases.bad("P1_raw_a_byte_more", with(0, &[0; 9]));
    cases.bad("P1_form_2_over_raw", with(2, text));
    cases.bad("P1_form_2_over_rans", with(2, &body));
    cases.bad("P1_form_3_over_rans", with(3, &body));
}

fn rans_tables(cases: &mut Cases) {
    let text = b"abababba";
    let with = |body: &[u8]| in_mode(text, 3, &join(&[1], body));
    let coded = |frequencies: &[(u8, usize)]| with(&Rans::new(text, frequencies).bytes());
    let sound = Rans::new(text, &[(b'a', 2048), (b'b', 2048)]);
    for (place, len) in [("bitmap", 31), ("frequencies", 35), ("states", 163), ("count", 167)] {
        cases.bad(format!("R1_cut_in_its_{place}"), with(&sound.bytes()[..len]));
    }
    let written_as = |frequency: Vec<u8>| {
        let table = vec![(b'a', frequency), sound.table[1].clone()];
        with(&Rans { table, ..sound.clone() }.bytes())
    };
    cases.valid("R1_frequency_in_3_bytes", written_as(leb(2048, 3)));
    cases.bad("R1_frequency_in_4_bytes", written_as(leb(2048, 4)));
    cases.bad("R1_frequency_above_16_bits", written_as(leb(2048 + 65536, 3)));
    cases.valid("R1_frequency_1", coded(&[(b'a', 1), (b'b', 4095)]));
    cases.valid("R1_first_and_last_symbol", coded(&[(0, 1), (b'a', 94), (b'b', 4000), (255, 1)]));
    cases.bad("R1_frequency_0", coded(&[(b'a', 2048), (b'b', 2048), (b'c', 0)]));
    cases.bad("R1_sum_4095", coded(&[(b'a', 2048), (b'b', 2047)]));
    cases.bad("R1_sum_4097", coded(&[(b'a', 2048), (b'b', 2048), (b'c', 1)]));
    cases.bad("R1_no_symbols", with(&Rans { table: Vec::new(), ..sound.clone() }.bytes()));

    let in_tokens = |body: &[u8]| token_stream(1, 1, &[(RANS, body.to_vec())]);
    cases.bad("R1_in_tokens", one_block().with_stream(OFF, &in_tokens(b"xyz")));
    cases.latent("R1_unused_chunk", literals(TEXT).with_stream(LEN, &in_tokens(b"xyz")));
}

fn rans_states(cases: &mut Cases) {
    let with = |text: &[u8], body: &[u8]| in_mode(text, 3, &join(&[1], body));
    // With one symbol a state stays as it is, except that 1 and the word 0 make 65536.
    for lane in [0, 31] {
        let starting_at = |state, words| {
            let mut body = Rans { words, ..Rans::run(b'a') };
            body.states[lane] = state;
            body.bytes()
        };
        cases.bad(format!("R2_state_{lane}"), with(&[b'a'; 32], &starting_at(1, vec![0])));
        cases.bad(format!("R4_state_{lane}"), with(&[b'a'; 32], &starting_at(65537, vec![])));
        cases.bad(format!("R4_state_{lane}_of_one_byte"), with(b"a", &starting_at(65537, vec![])));
    }
    // The state 65535 gives z and becomes 15. These frequencies make that the top of the next state.
    let text = [b"z", &[b'b'; 31][..], b"a"].concat();
    let mut body = Rans::new(&text, &[(b'a', 260), (b'b', 3835), (b'z', 1)]);
    (body.words, body.states[0]) = (vec![body.states[0] / 4096 % 65536], 65535);
    cases.bad("R2_state_65535", with(&text, &body.bytes()));

    // Each a has one slot of 4096, so three to a state need words.
    let text = [b'a'; 96];
    let sound = Rans::new(&text, &[(b'a', 1), (b'b', 4095)]);
    let (bytes, count) = (sound.bytes(), sound.words.len());
    let counting = |other| with(&text, &put(&bytes, bytes.len() - 2 * count - 4, 4, other));
    let with_words = |words| with(&text, &Rans { words, ..sound.clone() }.bytes());
    cases.valid("R3_words", with(&text, &bytes));
    cases.bad("R3_count_too_low", counting(count - 1));
    cases.bad("R3_count_too_high", counting(count + 1));
    cases.bad("R3_count_wraps", counting(count + (1 << 31)));
    cases.bad("R3_then_a_byte", with(&text, &join(&bytes, &[0])));
    cases.bad("R3_then_a_word", with(&text, &join(&bytes, &[0, 0])));
    cases.bad("R3_a_word_missing", with_words(sound.words[..count - 1].to_vec()));
    cases.bad("R3_a_word_unused", with_words([&sound.words[..], &[0]].concat()));
}
