//! `spec/acepx2.md`, section 1: rules H and X.

use super::archive::{CMD, LEN, OFF, SLICES, STREAMS, TEXT};
use super::archive::{archive, empty, one_block, size_field, two_blocks};
use super::{Cases, fast, join};

pub(super) fn add(cases: &mut Cases) {
    let versions =
        [("empty", empty()), ("version_2", one_block()), ("version_3", fast::one_block())];
    for (kind, file) in versions {
        cases.bad(format!("H2_{kind}_as_1"), file.put(8, 4, 1));
        cases.bad(format!("H2_{kind}_as_4"), file.put(8, 4, 4));
        cases.bad(format!("H2_{kind}_top_byte"), file.put(11, 1, 1));
        cases.bad(format!("H3_{kind}"), file.put(20, 4, 0));
        cases.bad(format!("X1_{kind}_first_byte"), file.add(28, 1, 1));
        cases.bad(format!("X1_{kind}_last_byte"), file.add(35, 1, -1));
        cases.valid(format!("H6_{kind}_then_a_byte"), file.then(b"x"));
        cases.valid(format!("H1_{kind}"), file);
    }

    let file = one_block();
    cases.bad("H1_67_bytes", empty().cut(1));
    (0..8).for_each(|at| cases.bad(format!("H1_magic_byte_{at}"), file.add(at, 1, 1)));

    cases.bad("H4_a_block_too_few", two_blocks().put(24, 4, 1));
    cases.bad("H4_rounded_down", file.add(12, 8, 1));
    cases.bad("H4_no_blocks", empty().put(12, 8, 1));
    cases.bad("H4_a_block_too_many", archive(TEXT, 12, &[SLICES, [&[]; 4]]).put(24, 4, 2));
    cases.bad("H4_size_above_32_bits", file.add(12, 8, 1 << 32));
    cases.bad("H4_count_above_32_bits", file.add(12, 8, 12 << 32));
    let letter: [&[u8]; 4] = [b"x", &[], &[], &[0x00]];
    cases.valid("H3_blocks_of_one_byte", archive(b"xxx", 1, &[letter; 3]));
    cases.valid("H4_last_block_full", two_blocks());
    cases.valid("H4_last_block_of_one_byte", archive(&join(TEXT, b"x"), 12, &[SLICES, letter]));

    for (which, name) in STREAMS {
        cases.bad(format!("H5_{name}"), empty().with_stream(which, &[0]));
        cases.bad(format!("H6_{name}_above_32_bits"), file.add(size_field(which), 8, 1 << 32));
    }
    cases.bad("H6_table_cut", file.with_bytes(file.bytes[..68 + 63].to_vec()));
    cases.bad("H6_one_byte_short", file.add(size_field(CMD), 8, 1));
    let wrapping = file.add(size_field(OFF), 8, isize::MIN).add(size_field(LEN), 8, isize::MIN);
    cases.bad("H6_sizes_wrap", wrapping);

    cases.valid("H7_64_mib", file.put(20, 4, 64 << 20));
    cases.bad("H7_a_byte_more", file.put(20, 4, (64 << 20) + 1));
    cases.bad("H7_empty", empty().put(20, 4, (64 << 20) + 1));
}
