//! `spec/acepx2.md`, section 3: rules F.
//!
//! Every original is zeros, and so is the padding, so a decoder that strays still gets the right bytes.
//! An extension above 2^30 has no case: its token also passes the end of the block.

use super::{Cases, File, cut, join, put};
use crate::Task;
use crate::bytes::ints;
use crate::lossless::parts::{fast_body, header};

const MIN_MATCH: usize = 4;
/// The value of a field that calls for an extension.
const LONG: usize = 63;

/// A token with these three fields.
fn token(literals: usize, length: usize, distance: usize) -> usize {
    distance << 12 | length << 6 | literals
}

/// A stored block with `literals` literals, the tail included.
fn block(tokens: &[usize], extensions: &[u8], literals: usize, tail: usize) -> Vec<u8> {
    let head = ints(4, [tokens.len(), extensions.len(), tail]);
    [&head, &ints(4, tokens.to_vec()), extensions, &vec![0; literals + 64]].concat()
}

/// 64 literals, the shortest match from the start of the block, and a tail of 2: 70 bytes.
fn plain() -> Vec<u8> {
    block(&[token(LONG, 0, 0)], &[1], 66, 2)
}

fn archive(size: usize, block_size: usize, blocks: &[Vec<u8>]) -> File {
    let output = vec![0; size];
    let bytes = join(&header(3, &output, block_size), &fast_body(MIN_MATCH, blocks));
    File { task: Task::Lossless, bytes, output }
}

fn alone(size: usize, block: Vec<u8>) -> File {
    archive(size, size, &[block])
}

pub(super) fn one_block() -> File {
    alone(70, plain())
}

pub(super) fn two_blocks() -> File {
    archive(140, 70, &[plain(), plain()])
}

pub(super) fn add(cases: &mut Cases) {
    framing(cases);
    tokens(cases);
}

fn framing(cases: &mut Cases) {
    let file = one_block();
    for word in [0, 2, 1 + (1 << 24)] {
        cases.bad(format!("F1_word_{word}"), file.put(36, 4, word));
    }
    let with_min_match = |min_match| alone(66 + min_match, plain()).put(40, 4, min_match);
    cases.valid("F1_min_match_32", with_min_match(32));
    for min_match in [3, 33] {
        cases.bad(format!("F1_min_match_{min_match}"), with_min_match(min_match));
    }
    cases.bad("F1_min_match_top_byte", file.put(43, 1, 1));
    (52..68).for_each(|at| cases.bad(format!("F1_byte_{at}"), file.put(at, 1, 1)));
    cases.bad("F1_size_0", archive(0, 70, &[]));
    cases.valid("F1_block_of_1_mib", file.put(20, 4, 1 << 20));
    cases.bad("F1_block_a_byte_more", file.put(20, 4, (1 << 20) + 1));

    cases.bad("F2_offsets_cut", file.cut(plain().len() + 1));
    cases.bad("F2_payload_cut", file.cut(1));
    cases.bad("F2_payload_size_wraps", file.put(44, 8, usize::MAX).put(76, 8, usize::MAX));
    cases.bad("F2_first_offset_1", alone(70, join(&[0], &plain())).put(68, 8, 1));
    cases.bad("F2_last_offset_too_low", file.then(&[0]).add(44, 8, 1));
    cases.bad("F2_last_offset_too_high", file.add(44, 8, -1));
    cases.bad("F2_offset_above_32_bits", two_blocks().add(76, 8, 1 << 32));
    let smallest = block(&[], &[], 1, 1);
    cases.valid("F2_block_of_77_bytes", alone(1, smallest.clone()));
    cases.bad("F6_block_of_76_bytes", alone(1, cut(&smallest, 1)));
    cases.bad("F2+F3_block_of_75_bytes", alone(1, cut(&smallest, 2)));
    cases.bad("F2+F3_last_block_of_0_bytes", archive(71, 70, &[plain(), Vec::new()]));

    // The 71 bytes between the head and the padding are a token, an extension byte and the literals.
    cases.bad("F3_tokens_in_the_padding", alone(70, put(&plain(), 0, 4, 18)));
    cases.bad("F3_token_count_wraps", alone(70, put(&plain(), 0, 4, 1 + (1 << 30))));
    cases.bad("F3_extensions_in_the_padding", alone(70, put(&plain(), 4, 4, 68)));
    cases.bad("F3_extension_count_wraps", alone(70, put(&plain(), 4, 4, u32::MAX as usize)));
}

fn tokens(cases: &mut Cases) {
    cases.bad("F4_a_byte_too_far", alone(70, block(&[token(LONG, 0, 1)], &[1], 66, 2)));
    let borrowing = block(&[token(0, 0, 0)], &[], 66, 66);
    cases.bad("F4_into_the_block_before", archive(140, 70, &[plain(), borrowing]));

    let (first, long_match) = (token(LONG, 0, 0), token(LONG, LONG, 0));
    cases.valid("F5_match_ends_the_block", alone(68, block(&[first], &[1], 64, 0)));
    cases.bad("F5_match_a_byte_past", alone(67, block(&[first], &[1], 64, 0)));
    cases.bad("F5_literals_a_byte_past", alone(68, block(&[first, token(1, 0, 0)], &[1], 65, 0)));
    cases.bad("F5_a_literal_missing", alone(68, block(&[first], &[1], 63, 0)));
    cases.valid(
        "F5_extensions_of_254_and_255",
        alone(637, block(&[long_match], &[254, 255, 0], 317, 0)),
    );
    cases.valid("F5_an_extension_unused", alone(68, block(&[first], &[1, 255], 64, 0)));
    cases.bad("F5_literal_extension_cut", alone(322, block(&[first], &[255], 318, 0)));
    cases.bad("F5_match_extension_absent", alone(129, block(&[long_match], &[1], 64, 0)));

    let ending =
        |size, literals: usize, tail| alone(size, block(&[first], &[1], 64 + literals, tail));
    for (name, other) in [("less", 1), ("more", 3)] {
        cases.bad(format!("F6_a_literal_{name}"), ending(70, other, 2));
        cases.bad(format!("F6_a_byte_of_output_{name}"), ending(68 + other, 2, 2));
        cases.bad(format!("F6_tail_one_{name}"), ending(70, 2, other));
    }
}
