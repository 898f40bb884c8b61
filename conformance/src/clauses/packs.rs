//! `spec/acepx2.md`, section 2.7: rules D and O. Every pack here holds seven bytes.

use super::archive::{frame, in_mode};
use super::{Cases, File, join, put};
use crate::bytes::{ints, leb, lebs};
use crate::lossless::parts::pack;

const PLAIN: &[u8] = b"ACGTACG";
/// Its codes, and one more that is ignored.
const BASES: [u8; 2] = [0x1B, 0x1B];

pub(super) fn add(cases: &mut Cases) {
    framed(cases);
    open_heads(cases);
    runs_and_gaps(cases);
}

/// The frames of a pack with no lower case, and an N after each of `gaps`.
fn frames(gaps: &[usize]) -> [Vec<u8>; 4] {
    let parts = [BASES.to_vec(), vec![0], ints(4, gaps.to_vec()), vec![b'N'; gaps.len()]];
    parts.map(|part| if part.is_empty() { part } else { frame(&part) })
}

/// `parts` with another in one place.
fn but(mut parts: [Vec<u8>; 4], place: usize, part: Vec<u8>) -> [Vec<u8>; 4] {
    parts[place] = part;
    parts
}

fn framed(cases: &mut Cases) {
    let with = |text: &[u8], count, parts| in_mode(text, 1, &pack(&[count], &parts));
    let with_gaps = |text: &[u8], gaps: &[usize]| with(text, gaps.len(), frames(gaps));
    let sound = pack(&[0], &frames(&[]));
    cases.valid("D1_then_a_byte", in_mode(PLAIN, 1, &join(&sound, b"x")));
    cases.bad("D1_head_cut", in_mode(PLAIN, 1, &sound[..19]));
    cases.bad("D1_frame_cut", in_mode(PLAIN, 1, &sound[..sound.len() - 1]));
    cases.bad("D1_sizes_wrap", in_mode(PLAIN, 1, &put(&put(&sound, 7, 1, 0x80), 11, 1, 0x80)));
    cases.valid("D1_all_exceptions", with_gaps(b"NNNNNNN", &[0, 1, 1, 1, 1, 1, 1]));
    cases.bad("D1_an_exception_more", with_gaps(b"NNNNNNN", &[0, 1, 1, 1, 1, 1, 1, 0]));
    cases.valid("D1_gap_0", with(b"AxGTACG", 2, but(frames(&[1, 0]), 3, frame(b"Nx"))));
    cases.valid("D1_positions_past_the_chunk", with_gaps(b"ACGTACN", &[6, 1, 1, 100_000]));
    cases.valid("D1_positions_do_not_wrap", with_gaps(PLAIN, &[u32::MAX as usize, 2]));
    cases.valid(
        "D1_case_before_exceptions",
        with(b"aNgtacg", 1, but(frames(&[1]), 1, frame(&[0xFF]))),
    );

    for (place, name) in ["bases", "case", "gaps", "values"].into_iter().enumerate() {
        let but = |gaps: &[usize], part| but(frames(gaps), place, part);
        let longer = frame(&join(&frames(&[1])[place][9..], &[0]));
        cases.bad(format!("Z1_pack_{name}_a_byte_more"), with(b"ANGTACG", 1, but(&[1], longer)));
        if place < 2 {
            cases.bad(format!("Z1_pack_{name}_absent"), with(PLAIN, 0, but(&[], Vec::new())));
        } else {
            cases.bad(format!("D2_{name}_present"), with(PLAIN, 0, but(&[], frame(b""))));
            cases.bad(format!("D2+Z1_{name}_absent"), with(PLAIN, 1, but(&[7], Vec::new())));
        }
    }
}

/// The raw pieces of an open pack with these runs, and an N after each of `count` gaps.
fn pieces(runs: &[u8], count: usize, gaps: &[u8]) -> [Vec<u8>; 4] {
    let parts = [&BASES, runs, gaps, &vec![b'N'; count]];
    parts.map(|part| if part.is_empty() { Vec::new() } else { join(&[0], part) })
}

fn open(text: &[u8], runs: &[u8], count: usize, gaps: &[u8]) -> File {
    in_mode(text, 2, &pack(&[count, runs.len(), gaps.len()], &pieces(runs, count, gaps)))
}

fn open_heads(cases: &mut Cases) {
    let sound = pack(&[0, 1, 0], &pieces(&[7], 0, &[]));
    cases.valid("O1_no_exceptions", in_mode(PLAIN, 2, &sound));
    cases.bad("O1_head_cut", in_mode(PLAIN, 2, &sound[..27]));
    cases.bad("O1_piece_cut", in_mode(PLAIN, 2, &sound[..sound.len() - 1]));
    cases.bad("O1_then_a_byte", in_mode(PLAIN, 2, &join(&sound, b"x")));
    cases.bad("O1_sizes_wrap", in_mode(PLAIN, 2, &put(&put(&sound, 15, 1, 0x80), 19, 1, 0x80)));
    cases.bad("O1+P1_gap_bytes_without_exceptions", in_mode(PLAIN, 2, &put(&sound, 8, 4, 1)));

    let padded =
        |values: &[usize]| values.iter().flat_map(|&value| leb(value, 5)).collect::<Vec<_>>();
    let (runs, gaps) = (padded(&[0, 1, 1, 1, 1, 1, 1, 1]), padded(&[0, 1, 1, 1, 1, 1, 1]));
    cases.valid("O1_most_of_everything", open(b"NNNNNNN", &runs, 7, &gaps));
    cases.bad("O1+O3_an_exception_more", open(b"NNNNNNN", &[7], 8, &[0, 1, 1, 1, 1, 1, 1, 1]));
    cases.bad("O1+O2_no_run_bytes", open(PLAIN, &[], 0, &[]));
    cases.bad("O1+O2_a_run_byte_more", open(b"aCgTaCg", &join(&runs, &[0]), 0, &[]));
    cases.bad("O1+O3_a_gap_byte_less", open(b"ANGTACG", &[7], 2, &[1]));
    cases.bad("O1+O3_a_gap_byte_more", open(b"ANGTACG", &[7], 1, &leb(1, 6)));
    // A reader that sizes its buffers by the chunk must not believe these.
    for (at, name) in [(0, "exceptions"), (4, "run_bytes"), (8, "gap_bytes")] {
        let one = pack(&[1, 1, 1], &pieces(&[7], 1, &[1]));
        cases.bad(
            format!("O1+P1_a_million_{name}"),
            in_mode(b"ANGTACG", 2, &put(&one, at, 4, 1_000_000)),
        );
    }

    for (place, name) in [(2, "gaps"), (3, "values")] {
        let present = pack(&[0, 1, 0], &but(pieces(&[7], 0, &[]), place, vec![0]));
        cases.bad(format!("O1+P1_{name}_present"), in_mode(PLAIN, 2, &present));
        let absent = pack(&[1, 1, 1], &but(pieces(&[7], 1, &[1]), place, Vec::new()));
        cases.bad(format!("O1+P1_{name}_absent"), in_mode(PLAIN, 2, &absent));
    }
}

fn runs_and_gaps(cases: &mut Cases) {
    let with_runs = |text: &[u8], runs: &[u8]| open(text, runs, 0, &[]);
    cases.valid("O2_first_run_0", with_runs(b"acgtACG", &[0, 4, 3]));
    cases.bad("O2_second_run_0", with_runs(PLAIN, &[4, 0, 3]));
    cases.bad("O2_first_two_runs_0", with_runs(PLAIN, &[0, 0, 7]));
    cases.bad("O2_last_run_0", with_runs(PLAIN, &[7, 0]));
    cases.bad("O2_sum_too_low", with_runs(PLAIN, &[6]));
    cases.bad("O2_sum_too_high", with_runs(b"ACGTacg", &[4, 4]));
    cases.bad("O2_a_run_left_over", with_runs(PLAIN, &[7, 1]));
    cases.bad("O2_sum_wraps", with_runs(PLAIN, &lebs(&[u32::MAX as usize, 8])));
    cases.bad("O2_run_cut", with_runs(PLAIN, &[0x87]));
    cases.bad("O2_run_in_6_bytes", with_runs(PLAIN, &leb(7, 6)));
    cases.bad("O2_run_above_32_bits", with_runs(PLAIN, &leb(7 + (1 << 32), 5)));

    let two_gaps = |text: &[u8], gaps: &[u8]| open(text, &[7], 2, gaps);
    cases.valid("O3_first_and_last_position", two_gaps(b"NCGTACN", &[0, 6]));
    cases.bad("O3_position_past_the_chunk", two_gaps(b"NCGTACG", &[0, 7]));
    cases.bad("O3_second_gap_0", two_gaps(b"ANGTACG", &[1, 0]));
    cases.bad("O3_both_gaps_0", two_gaps(b"NCGTACG", &[0, 0]));
    cases.bad("O3_a_gap_missing", two_gaps(b"ANGTACG", &leb(1, 2)));
    cases.bad("O3_a_gap_left_over", two_gaps(b"ANNTACG", &[1, 1, 1]));
    cases.bad("O3_position_wraps", two_gaps(b"NNGTACG", &lebs(&[1, u32::MAX as usize])));
    cases.bad("O3_gap_cut", two_gaps(b"ANNTACG", &[1, 0x81]));
    cases.bad("O3_gap_in_6_bytes", two_gaps(b"ANNTACG", &join(&[1], &leb(1, 6))));
    cases.bad("O3_gap_above_32_bits", two_gaps(b"ANNTACG", &lebs(&[1, 1 + (1 << 32)])));
}
