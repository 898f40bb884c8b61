//! `spec/apz-bases.md`: rules G.

use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::layout::{BACKWARD, BREAKS, Block, CASE, FOUNDER, INSERT, JUMP, MAX_LENDER_LEN, OTHERS};
use super::layout::{PATCHES, POOL, REPLACE, SHIFT, Script, TO_FOUNDERS, max_work};
use super::{BASES, COPIES, parts};
use crate::bytes::leb;
use crate::clauses::{Cases, File, join};
use crate::dense::fields::Fields;
use crate::dense::list::{GOLOMB, SPARSE, VARIES, zig};
use crate::dense::recipe::{Step, with_end, write};
use crate::dense::writer::Writer;
use crate::dense::{bytes, file, one_block, sound};
use crate::draw::Draw;

/// A block and its length.
#[derive(Clone)]
struct Plan(Block, usize);

impl Plan {
    /// This many bases, in no lines.
    fn bare(len: usize, lends: u8) -> Self {
        let literals = SmallRng::seed_from_u64(len as u64).letters(&[0, 1, 2, 3], len);
        Self(Block { lends, literals, ..Block::default() }, len)
    }

    /// 400 bases and 20 other letters, in lines of 60 and of 50 with a header between.
    fn full() -> Self {
        Self::bare(400, 0)
            .with(|block| {
                (block.case, block.runs) =
                    (vec![10, 0, 30], vec![[100, 19, b'N'.into()], [0, 1, 255]]);
                (block.style, block.column) = (120, 1);
                (block.breaks, block.raw) = (vec![[121, 4, 101]], b">b\r\n".into());
            })
            .of_len(121 + 4 + 6 * 52 + 1)
    }

    /// `len` bases from these moves, with `literals` and the lengths of all steps but the last.
    fn copies(
        len: usize,
        literals: usize,
        moves: &[u32],
        lengths: &[u32],
        addresses: &[usize],
    ) -> Self {
        let addresses = addresses.iter().map(|&address| address as u64).collect();
        let (moves, lengths) = (moves.into(), lengths.into());
        let script =
            Script { bases: len, moves, lengths, address_bits: 20, addresses, patches: Vec::new() };
        Self::bare(literals, 0).with(|block| block.script = Some(script)).of_len(len)
    }

    /// One jump, and a copy of `len` bases.
    fn copy(jump: u32, address: usize, len: usize) -> Self {
        Self::copies(len, 0, &[JUMP | jump], &[], &[address])
    }

    fn with(&self, edit: impl FnOnce(&mut Block)) -> Self {
        let mut copy = self.clone();
        edit(&mut copy.0);
        copy
    }

    fn with_script(&self, edit: impl FnOnce(&mut Script)) -> Self {
        self.with(|block| edit(block.script.as_mut().expect("a block of copies")))
    }

    fn of_len(&self, len: usize) -> Self {
        Self(self.0.clone(), len)
    }

    fn kind(&self) -> u8 {
        if self.0.script.is_some() { COPIES.id } else { BASES.id }
    }

    fn fields(&self) -> Fields {
        parts::block(Writer::plain(&mut SmallRng::seed_from_u64(0)), &self.0)
    }

    /// A member of this one block.
    fn member(&self) -> Vec<Step> {
        Step::member(self.kind(), self.1, self.fields().bytes())
    }

    fn file_of(&self, payload: &[u8]) -> File {
        file(one_block(self.kind(), None, payload, self.1))
    }

    fn file(&self) -> File {
        self.file_of(&self.fields().bytes())
    }

    fn put(&self, name: &str, bytes: impl Into<Vec<u8>>) -> File {
        self.file_of(&self.fields().with(name, bytes).bytes())
    }
}

/// Where each block of [`sources`] starts, and where they end.
const PAGE: usize = 0;
const NEXT_PAGE: usize = 2000;
const UNFLAGGED: usize = 2300;
const TEXT: usize = 2500;
const A_FOUNDER: usize = 2600;
const LENDER: usize = 4100;
const END: usize = 4500;

/// Members for copies to draw on. The second page has 290 bases, and the lender 100 literals.
pub(super) fn sources() -> Vec<Step> {
    let gapped = Plan::bare(290, POOL).with(|block| block.runs = vec![[7, 10, b'N'.into()]]);
    let founder = Plan::copies(1500, 20, &[JUMP | BACKWARD, 20 << 2 | REPLACE], &[700], &[1900]);
    let founder = founder.with_script(|script| script.patches = vec![0, 301, 2]);
    let lender = Plan::copies(400, 100, &[100 << 2 | INSERT], &[], &[]);
    let members = [
        Plan::bare(2000, POOL).member(),
        gapped.of_len(300).member(),
        Plan::bare(200, 0).member(),
        Step::member(bytes::KIND.id, 100, vec![b'A'; 100]),
        founder.with(|block| (block.lends, block.case) = (FOUNDER, vec![50])).member(),
        lender.with(|block| block.lends = POOL).member(),
    ];
    members.concat()
}

/// Rules G1 to G5.
pub(super) fn add_bases(cases: &mut Cases) {
    let plan = Plan::full();
    cuts(cases, &plan, "bases");
    cases.valid("G1_every_field", sound(plan.file()));
    cases.valid("G1_style_in_5_bytes", sound(plan.put("style", leb(120, 5))));
    cases.bad("G1_style_in_6_bytes", plan.put("style", leb(120, 6)));
    cases.bad("G1_column_bit_32", plan.put("column", leb(1 + (1 << 32), 5)));
    cases.bad("G1_list_of_an_even_mode", plan.put("case gaps", [2, 1]));
    cases.bad(
        "G1_list_with_a_flag_too_many",
        plan.put("case gaps", [VARIES | SPARSE, 1, 0, 0, 1, 3]),
    );
    cases.bad(
        "G1_list_with_a_width_too_few",
        plan.put("run bytes", [VARIES | GOLOMB, 1, 0, 0, 0, 1]),
    );

    let flags = CASE | OTHERS | BREAKS;
    for (name, flag) in [("64", 64), ("128", 128), ("founder", FOUNDER), ("patches", PATCHES)] {
        cases.bad(format!("G2_flag_{name}"), plan.put("flags", [flags | flag]));
    }
    cases.bad("G2+G5_a_literal_more_than_bytes", Plan::bare(201, 0).of_len(200).file());
    cases.bad("G2+G1_most_literals", plan.put("literal count", leb(u32::MAX as usize, 1)));
    for name in ["case count", "run count", "break count"] {
        cases.bad(format!("G2_{name}_0"), plan.put(name, [0]));
        cases.bad(format!("G2_{name}_greatest"), plan.put(name, leb(u32::MAX as usize, 1)));
    }
    let bare = Plan::bare(200, 0);
    let changes = |count| bare.with(|block| block.case = vec![0; count]).file();
    let breaks = |count| bare.with(|block| block.breaks = vec![[0; 3]; count]).file();
    cases.valid("G2_most_changes_of_case", sound(changes(200)));
    cases.bad("G2_a_change_of_case_more", changes(201));
    cases.valid("G2_most_breaks", sound(breaks(200)));
    cases.bad("G2_a_break_more", breaks(201));
    letters(cases);
    lines(cases);
}

fn cuts(cases: &mut Cases, plan: &Plan, kind: &str) {
    for (name, cut) in plan.fields().cuts().into_iter().filter(|cut| cut.0 != "raw") {
        cases.bad(format!("G1_{kind}_cut_in_{name}"), plan.file_of(&cut));
    }
}

fn letters(cases: &mut Cases) {
    let (plan, bare) = (Plan::full(), Plan::bare(0, 0).of_len(200));
    let with = |edit: &dyn Fn(&mut Block)| plan.with(edit).file();
    cases.bad("G3_case_a_base_past", with(&|it| it.case[2] = 391));
    cases.valid("G3_case_at_the_end", sound(with(&|it| it.case[2] = 390)));
    cases.bad("G3_case_wraps", with(&|it| it.case[2] = !0));
    cases.valid("G3_run_at_the_end", sound(with(&|it| it.runs[1][0] = 300)));
    cases.bad("G3_run_a_base_past", with(&|it| it.runs[1][0] = 301));
    cases.bad("G3_run_gap_wraps", with(&|it| it.runs[1][0] = !0));
    cases.bad("G3_run_of_nothing", with(&|it| it.runs.push([1, 0, 0])));
    cases.bad("G3_byte_256", with(&|it| it.runs[1][2] = 256));
    cases.bad("G3+G5_run_sizes_wrap", with(&|it| (it.runs[0][1], it.runs[1][1]) = (21, !0)));
    let runs = |size, count| bare.with(|it| it.runs = vec![[0, size, b'n'.into()]; count]).file();
    cases.valid("G3_one_run_fills_the_block", runs(200, 1).giving(&[b'n'; 200]));
    cases.valid("G3_a_run_for_each_byte", runs(1, 200).giving(&[b'n'; 200]));
    cases.bad("G3+G5_run_a_byte_longer", runs(201, 1));

    cases.bad("G5_a_letter_more", with(&|it| it.literals.push(0)));
    cases.bad("G5_a_letter_less", with(&|it| it.literals.truncate(399)));
    cases.bad("G5_a_run_longer", with(&|it| it.runs[1][1] = 2));
    let wrapping =
        Plan::bare(0, 0).of_len(1 << 17).with(|it| it.runs = vec![[0, 1 << 17, 0]; 32_769]);
    cases.bad("G5_letters_that_wrap", wrapping.file());
}

fn lines(cases: &mut Cases) {
    let (plan, bare) = (Plan::full(), Plan::bare(200, 0));
    let with = |edit: &dyn Fn(&mut Block)| plan.with(edit).file();
    let styled = |style, column, len| {
        bare.with(|it| (it.style, it.column) = (style, column)).of_len(len).file()
    };
    cases.bad("G4_lines_a_letter_too_wide", styled((1 << 27) + 2, 0, 200));
    cases.valid("G4_widest_lines", sound(styled((1 << 27) + 1, (1 << 26) - 5, 202)));
    cases.bad(
        "G4_later_lines_too_wide",
        bare.with(|it| it.breaks = vec![[200, 0, (1 << 27) + 2]]).file(),
    );
    for (name, style, last) in [("lf", 600, 300), ("crlf", 601, 301)] {
        cases.valid(format!("G4_{name}_starts_at_the_line_end"), sound(styled(style, last, 201)));
        cases.bad(format!("G4_{name}_column_is_the_stride"), styled(style, last + 1, 200));
    }
    cases.valid("G4_ends_within_a_line_end", sound(styled(401, 0, 201)));
    cases.valid("G4_crlf_without_lines", sound(styled(1, 0, 200)));
    cases.bad("G4_column_without_lines", styled(1, 1, 200));
    cases.bad("G4_a_raw_byte_more", with(&|it| it.raw.push(0)));
    cases.bad("G4_a_raw_byte_less", with(&|it| it.raw.truncate(3)));
    cases.bad("G4_raw_without_breaks", bare.with(|it| it.raw.push(0)).file());
    let ending = |stretches: [u32; 2]| {
        let breaks = vec![[stretches[0], 0, 0], [stretches[1], 2, 0]];
        bare.with(|it| (it.breaks, it.raw) = (breaks, b">c".into())).of_len(202).file()
    };
    cases.valid("G4_break_ends_the_block", sound(ending([50, 150])));
    cases.bad("G4+G5_break_a_byte_past", ending([50, 151]));
    cases.bad("G4+G5_stretches_wrap", ending([201, !0]));
}

/// Rules G6 to G9, and what the others say of copies.
pub(super) fn add_copies(cases: &mut Cases) {
    let moves = [zig(5) << 2 | SHIFT, 3 << 2 | INSERT, 2 << 4 | BACKWARD | JUMP, 1 << 2 | REPLACE];
    let plan = Plan::copies(300, 6, &moves, &[50, 60, 70], &[1000]);
    let plan = plan.with_script(|script| script.patches = vec![0, 1, 3 * 297 + 2]);
    let with = |edit: &dyn Fn(&mut Script)| plan.with_script(edit).file();
    cuts(cases, &plan, "copies");
    cases.valid("G1_every_move", sound(plan.file()));
    cases.bad("G2_patch_count_0", plan.put("patch count", [0]));
    let long = |len: usize| {
        let copy = Plan::copy(0, PAGE, 100).of_len(len);
        copy.with(|it| it.runs = vec![[50, len as u32 - 100, b'N'.into()]]).file()
    };
    cases.valid("G2_longest_copies", sound(long(MAX_LENDER_LEN)));
    cases.bad("G2+C6_copies_a_byte_longer", long(MAX_LENDER_LEN + 1));

    let steps =
        |count: usize| Plan::copies(207, 0, &vec![SHIFT; count], &vec![1; count.max(1) - 1], &[]);
    cases.bad("G6_a_step_more", steps(42).file());
    cases.valid("G6_most_steps", sound(steps(41).file()));
    cases.bad("G6+G7_no_steps", steps(0).file());
    cases.bad("G6+G5_more_bases_than_bytes", plan.of_len(299).file());
    cases.bad("G6+G7_more_jumps_than_steps", with(&|it| it.addresses = vec![1000; 5]));
    cases.valid("G6_addresses_of_48_bits", sound(with(&|it| it.address_bits = 48)));
    cases.bad("G6_addresses_of_49_bits", with(&|it| it.address_bits = 49));
    let at_zero = Plan::copy(0, PAGE, 100).with_script(|it| it.address_bits = 0);
    cases.valid("G6_addresses_of_no_bits", sound(at_zero.file()));
    let no_bases = Plan::copies(0, 0, &[INSERT; 16], &[0; 15], &[]).of_len(100);
    cases.valid("G6_no_bases", sound(no_bases.with(|it| it.runs = vec![[0, 100, 0]]).file()));

    let sparse = plan.with_script(|it| it.lengths[2] = 184);
    cases.bad("G7_a_base_too_many", with(&|it| it.lengths[2] = 185));
    cases.valid("G7_last_step_copies_nothing", sound(sparse.file()));
    cases.bad("G7+G8_lengths_wrap", with(&|it| it.lengths[1] = !0));
    cases.bad("G7_a_literal_left_over", plan.with(|it| it.literals.push(0)).file());
    cases.bad("G7_a_literal_short", plan.with(|it| it.literals.truncate(5)).file());
    cases
        .bad("G7_literals_wrap", Plan::copies(100, 0, &[1 << 31 | INSERT; 8], &[0; 7], &[]).file());
    cases.bad("G7_an_address_left_over", with(&|it| it.addresses.push(0)));
    cases.bad("G7_an_address_short", with(&|it| it.addresses.clear()));
    cases.bad("G7_patch_a_base_past", with(&|it| it.patches[2] += 1));
    cases.bad("G7_patches_wrap", with(&|it| it.patches = vec![!0, !0, !0, 0]));
    limits(cases);
    lenders(cases);
    work(cases);
}

/// Rule G8 at both ends of what each block lends.
fn limits(cases: &mut Cases) {
    let lent = [
        ("page", 0, NEXT_PAGE, 290),
        ("literals", 0, LENDER, 100),
        ("founder", TO_FOUNDERS, A_FOUNDER, 1500),
    ];
    for (name, space, start, len) in lent {
        let copy = |jump, address, len| Plan::copy(space | jump, address, len).file();
        cases.bad(format!("G8_{name}_a_base_past"), copy(0, start + 1, len));
        cases.valid(format!("G8_{name}_whole"), sound(copy(0, start, len)));
        cases.valid(format!("G8_{name}_whole_backward"), sound(copy(BACKWARD, start + len, len)));
        cases.bad(format!("G8_{name}_a_base_before"), copy(0, start - 1, len));
        cases.bad(
            format!("G8_{name}_backward_from_a_base_past"),
            copy(BACKWARD, start + len + 1, len),
        );
        cases.bad(
            format!("G8_{name}_backward_to_a_base_before"),
            copy(BACKWARD, start + len - 1, len),
        );
    }
    cases.bad("G8_backward_from_0", Plan::copy(BACKWARD, 0, 100).file());
    let shifts = |by: &[i32], lengths: &[u32]| {
        let moves: Vec<u32> = by.iter().map(|&by| zig(by.cast_unsigned()) << 2 | SHIFT).collect();
        Plan::copies(100, 0, &moves, lengths, &[]).file()
    };
    cases.bad("G8_shift_below_0", shifts(&[-1], &[]));
    cases.valid("G8_nothing_from_below_0", sound(shifts(&[-9, 9], &[0])));
    cases.valid("G8_shift_to_the_next_page", sound(shifts(&[1950, 0], &[50])));
    cases.bad("G8_shifts_that_wrap", shifts(&[1 << 28; 16], &[0; 15]));
    let far = |len| {
        let plan = Plan::copies(100, 0, &[JUMP, JUMP], &[len], &[1 << 47, PAGE]);
        plan.with_script(|it| it.address_bits = 48).file()
    };
    cases.valid("G8_nothing_from_far_away", sound(far(0)));
    cases.bad("G8_from_far_away", far(1));
}

/// Rule G8 on which blocks lend.
fn lenders(cases: &mut Cases) {
    let copy = |jump, address| Plan::copy(jump, address, 100);
    cases.bad("G8_from_bytes", copy(0, TEXT).file());
    cases.bad("G8_page_as_a_founder", copy(TO_FOUNDERS, PAGE).file());
    cases.bad("G8_lender_as_a_founder", copy(TO_FOUNDERS, LENDER).file());
    let of_founder = Plan::copies(100, 0, &[JUMP, JUMP], &[10], &[A_FOUNDER, PAGE]);
    cases.bad("G8_literals_of_a_founder_without_the_flag", of_founder.file());
    let own = Plan::copies(200, 100, &[100 << 4 | JUMP], &[], &[END]);
    cases.bad("G8_from_itself", own.with(|it| it.lends = POOL).file());
    let as_founder = |plan: Plan| plan.with(|it| it.lends = FOUNDER).file();
    cases.bad("G8_founder_from_a_founder", as_founder(copy(TO_FOUNDERS, A_FOUNDER)));
    let idle = Plan::copies(100, 0, &[JUMP | TO_FOUNDERS, JUMP], &[0], &[A_FOUNDER, PAGE]);
    cases.bad("G8_founder_that_only_jumps_there", as_founder(idle));

    let unflagged = copy(0, UNFLAGGED).file();
    let stated = sound(file(with_end(&unflagged.bytes, unflagged.bytes.len())));
    cases.latent("G8_page_without_the_flag", unflagged.giving(&stated.output));
    cases.valid("G8_page_without_the_flag_in_a_stated_end", stated);

    let page = Plan::bare(100, POOL);
    cases.bad("G8_from_a_later_block", file(archive(&[copy(0, 100), page.clone()])));
    let (first, alone) = (archive(&[Plan::bare(300, POOL)]), archive(&[copy(0, 0)]));
    cases.bad("G8_from_the_archive_before", file(join(&first, &alone)));
    cases.valid(
        "G8_behind_a_join",
        sound(file(join(&first, &archive(&[page.clone(), copy(0, 0)])))),
    );
    let long = |len: usize| {
        let page = page.with(|it| it.runs = vec![[0, len as u32 - 100, 0]]).of_len(len);
        file(archive(&[page, copy(0, 0)]))
    };
    cases.valid("G8_longest_source", sound(long(MAX_LENDER_LEN)));
    cases.bad("G8_source_a_byte_longer", long(MAX_LENDER_LEN + 1));
}

/// Rule G9 at its limit, with every term of the sum.
fn work(cases: &mut Cases) {
    const LEN: usize = 1024;
    const COUNT: usize = 128;
    let (page, fetch) = (Plan::bare(2000, POOL), |plan: &Plan| plan.fields().bytes().len() / 16);
    let founder = |patches| {
        let plan = Plan::copies(8000, 0, &[JUMP; 4], &[2000; 3], &[0; 4]);
        plan.with(|it| it.lends = FOUNDER).with_script(|it| it.patches = vec![0; patches])
    };
    // Each copy takes bases from two of the founder's own.
    let share = max_work(LEN) / COUNT - 4 * 4 - 2 * fetch(&page);
    let patches = (1..share).rev().find(|&count| count + fetch(&founder(count)) <= share);
    let founder = founder(patches.expect("a founder of few patches is small"));
    let file = |last: usize| {
        let moves = [vec![JUMP | TO_FOUNDERS; COUNT], vec![JUMP]].concat();
        let addresses = [vec![2000 + 1999; COUNT], vec![0]].concat();
        let mut lengths = [LEN / COUNT; COUNT];
        lengths[0] -= last;
        file(archive(&[
            page.clone(),
            founder.clone(),
            Plan::copies(LEN, 0, &moves, &lengths.map(|it| it as u32), &addresses),
        ]))
    };
    cases.valid("G9_most_work", sound(file(0)));
    cases.bad("G9_a_copy_more", file(1));
}

/// An archive with a member for each of `plans`.
fn archive(plans: &[Plan]) -> Vec<u8> {
    write(&plans.iter().flat_map(Plan::member).chain([Step::Directory]).collect::<Vec<_>>())
}
