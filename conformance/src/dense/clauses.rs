//! `spec/apz.md`: rules C.
//!
//! A reader of regions skips most records, so many of these faults are latent.

use super::recipe::{Draft, Step, text, with_end, write, write_edited};
use super::record::{self, MAX_SMALL, MAX_SPAN, START, seal};
use super::{RESERVED, bytes, file, generator, reads, sound};
use crate::bytes::{ints, leb, lebs};
use crate::clauses::{Cases, File, join};

pub(super) fn add(cases: &mut Cases) {
    header(cases);
    records(cases);
    order(cases);
    labels(cases);
    kinds(cases);
    indexes(cases);
    directories(cases);
    rests(cases);
}

fn start(block_size: usize, label: &[u8]) -> Step {
    Step::Start { block_size, label: label.into() }
}

fn stored(bytes: &[u8]) -> Step {
    Step::Block { kind: bytes::KIND.id, span: bytes.len(), payload: bytes.into() }
}

fn unknown_shared(len: usize) -> Step {
    Step::Shared { kind: RESERVED, payload: vec![7; len] }
}

/// The places of the records in [`plain`].
const SHARED: usize = 1;
const BLOCK: usize = 2;
const LAST_BLOCK: usize = 4;
const INDEX: usize = 5;
const SEQUENCES: usize = 6;
const SECOND: usize = 7;
const DIRECTORY: usize = 10;

/// Two members, with a record of every sort.
fn plain() -> Vec<Step> {
    let first = [start(8, &text("a")), unknown_shared(5), stored(b"written "), stored(b"once, re")];
    let second = [start(4096, &text("b")), stored(b" in pieces"), Step::Index, Step::Directory];
    [&first[..], &[stored(b"ad"), Step::Index, Step::Sequences(vec![0; 9])], &second].concat()
}

/// The file of these `bytes`, which a reader that misses their fault takes for [`plain`].
fn like_plain(bytes: Vec<u8>) -> File {
    file(bytes).giving(b"written once, read in pieces")
}

/// With the record at `place` changed.
fn edited(steps: &[Step], place: usize, edit: impl Fn(&mut Draft)) -> File {
    like_plain(write_edited(steps, |at, draft| {
        if at == place {
            edit(draft)
        }
    }))
}

/// With `steps` in the place of `count` records.
fn spliced(place: usize, count: usize, steps: &[Step]) -> Vec<Step> {
    [&plain()[..place], steps, &plain()[place + count..]].concat()
}

/// [`plain`] with an empty member appended.
fn appended() -> Vec<Step> {
    [plain(), vec![start(1, &[]), Step::Index, Step::Directory]].concat()
}

fn sealed(mut file: File) -> File {
    seal(&mut file.bytes);
    file
}

fn place_of(file: &File, step: usize) -> std::ops::Range<usize> {
    record::archives(&file.bytes)[0].1[step].place.clone()
}

fn header(cases: &mut Cases) {
    let good = like_plain(write(&plain()));
    cases.valid("C1_plain", good.clone());
    cases.valid("C1_no_members", file(write(&[Step::Directory])));
    cases.bad("C1_checksum", good.add(12, 4, 1));
    cases.bad("C1_end_without_its_checksum", good.put(6, 6, good.bytes.len()));
    cases.bad("C1_magic", sealed(good.add(3, 1, 1)));
    for version in [2, 0] {
        cases.bad(format!("C2_version_{version}"), sealed(good.put(4, 1, version)));
    }
    for bit in [0, 7] {
        cases.bad(format!("C2_flag_{bit}"), sealed(good.put(5, 1, 1 << bit)));
    }

    let up_to = |len: usize| good.cut(good.bytes.len() - len);
    cases.bad("C3_no_directory", up_to(place_of(&good, DIRECTORY).start));
    cases.bad("C3_a_byte_short", good.cut(1));
    cases.bad("C3_in_the_header", up_to(15));
    cases.bad("C3_header_alone", up_to(16));
    cases.bad("C3_in_the_head_of_a_record", up_to(place_of(&good, BLOCK).start + 2));
    cases.bad("C3_behind_a_block", up_to(place_of(&good, BLOCK).end));
    let grown = like_plain(write(&appended()));
    cases.valid("C3_appended", grown.clone());
    cases.bad("C3_append_lost", grown.cut(grown.bytes.len() - good.bytes.len()));
    cases.bad("C3_second_archive_cut", good.then(&good.cut(1).bytes));
    cases.bad("C3+C10_second_header_cut", good.then(&good.bytes[..3]));
}

fn records(cases: &mut Cases) {
    let (steps, good) = (plain(), like_plain(write(&plain())));
    let flipped = |step| good.add(place_of(&good, step).end - 1, 1, 1);
    cases.bad("C4+checksum_of_a_block", flipped(BLOCK));
    cases.bad("C4_checksum_of_the_directory", flipped(DIRECTORY));
    for (name, step) in
        [("start", 0), ("shared", SHARED), ("index", INDEX), ("sequences", SEQUENCES)]
    {
        cases.latent(format!("C4_checksum_of_{name}"), flipped(step));
    }
    // The index repeats the first half of a block's checksum, and the second is that of another seed.
    let second = place_of(&good, SECOND + 1);
    let unplaced = record::check(second.start, &good.bytes[second.start..second.end - 4]);
    let high = usize::from(u16::from_le_bytes([unplaced[2], unplaced[3]]));
    cases.bad("C4+checksum_without_the_member", good.put(second.end - 2, 2, high));

    for id in [0x00, 0x20, 0x40, 0x60, 0xF4, 0xF9] {
        cases.latent(format!("C4_id_{id:02x}"), edited(&steps, SHARED, |it| it.id = id));
    }
    type Edit<'a> = &'a dyn Fn(&mut Draft, usize);
    let padded: [(&str, Edit<'_>); 3] = [
        ("number", &|it, len| it.number = leb(0, len)),
        ("span", &|it, len| it.span = leb(17, len)),
        ("stored", &|it, len| it.stored = Some(leb(8, len))),
    ];
    for (name, edit) in padded {
        cases.valid(format!("C4_{name}_in_9_bytes"), edited(&steps, BLOCK, |it| edit(it, 9)));
        cases.bad(format!("C4_{name}_in_10_bytes"), edited(&steps, BLOCK, |it| edit(it, 10)));
    }
    cases.bad("C4+C5_number_of_49_bits", edited(&steps, BLOCK, |it| it.number = leb(1 << 48, 1)));
    for (name, code) in [("0", 0), ("odd_0", 1)] {
        let empty = spliced(LAST_BLOCK, 1, &[stored(b"")]);
        let file = edited(&empty, LAST_BLOCK, |it| it.span = vec![code]);
        cases.latent(format!("C4_span_{name}"), file.giving(b"written once, re in pieces"));
    }
    for (name, code) in [("a_byte_too_long", 2 * MAX_SPAN + 3), ("that_wraps", (1 << 53) + 2)] {
        cases.bad(format!("C4+C5_span_{name}"), edited(&steps, BLOCK, |it| it.span = leb(code, 1)));
    }
    let endless = edited(&steps, SEQUENCES, |it| it.stored = Some(leb(1 << 48, 1)));
    cases.latent("C4+C3_payload_of_49_bits", endless);
    let with_shared = |len| like_plain(write(&spliced(SHARED, 1, &[unknown_shared(len)])));
    cases.valid("C4_longest_shared", with_shared(MAX_SMALL));
    cases.latent("C4_shared_a_byte_longer", with_shared(MAX_SMALL + 1));
}

fn order(cases: &mut Cases) {
    let (steps, written) = (plain(), |steps: Vec<Step>| like_plain(write(&steps)));
    let numbered =
        |steps: &[Step], step, number| edited(steps, step, |it| it.number = vec![number]);
    cases.bad("C5_block_number", numbered(&steps, BLOCK + 1, 2));
    cases.latent("C5_first_start_number", numbered(&steps, 0, 1));
    cases.latent("C5_second_start_number", numbered(&steps, SECOND, 0));
    cases.latent("C5_shared_number", numbered(&steps, SHARED, 1));
    cases.latent("C5_sequences_number", numbered(&steps, SEQUENCES, 1));
    cases.latent("C5_sequences_empty", written(spliced(SEQUENCES, 1, &[Step::Sequences(vec![])])));

    cases.bad("C5_short_block_first", written(spliced(BLOCK, 1, &[stored(b"written")])));
    cases.bad("C5_long_block_last", written(spliced(LAST_BLOCK, 1, &[stored(b"ad in one")])));
    for (name, place, step) in [
        ("shared_before_a_member", 0, unknown_shared(1)),
        ("shared_behind_the_index", SEQUENCES, unknown_shared(1)),
        ("sequences_before_the_index", INDEX, Step::Sequences(vec![0])),
        ("two_indexes", INDEX, Step::Index),
        ("two_sequence_indexes", SEQUENCES, Step::Sequences(vec![0])),
    ] {
        cases.latent(format!("C5_{name}"), written(spliced(place, 0, &[step])));
    }
    cases.latent("C5+C9_no_index", written(spliced(DIRECTORY, 0, &[start(1, &[])])));
    let late = [Step::Index, stored(b"ad"), Step::Index];
    cases.latent("C5_block_behind_the_index", written(spliced(LAST_BLOCK, 2, &late)));

    let spare = spliced(INDEX, 0, &[Step::Spare, Step::Spare]);
    cases.valid("C5_spare_copies", written(spare.clone()));
    cases.latent("C5_spare_of_another_kind", edited(&spare, INDEX, |it| it.id -= 1));
    let other = edited(&spare, INDEX, |it| it.payload.field("payload")[4] += 1);
    cases.latent("C5_spare_with_another_payload", other);
    let older = spliced(INDEX, 0, &[unknown_shared(5), Step::Spare]);
    cases.latent("C5_spare_of_an_older_record", numbered(&older, INDEX + 1, 0));
}

fn labels(cases: &mut Cases) {
    let with = |size, label: &[u8]| like_plain(write(&spliced(SECOND, 1, &[start(size, label)])));
    let long = |len| text("x".repeat(len));
    let shaped = |len: usize| [long(1024), text("F32"), vec![1; len - 1030]].concat();
    for (name, label) in [
        ("control_character", text("a\x1F")),
        ("delete", text("a\x7F")),
        ("bad_utf8", text(b"\xC3(")),
        ("surrogate", text(b"\xED\xA0\x80")),
        ("name_a_byte_too_long", long(1025)),
        ("type_a_byte_too_long", [text(""), long(1025)].concat()),
        ("control_character_in_the_type", [text("a"), text("\n")].concat()),
        ("name_of_a_part_a_byte_too_long", join(&lebs(&[2048 + 1025]), &[b'x'; 1025])),
        ("part_marked_twice", lebs(&[4096])),
        ("type_marked_as_a_part", lebs(&[0, 2048])),
        ("name_cut", vec![2, b'a']),
        ("length_cut", vec![0x80]),
        ("type_cut", vec![0, 2, b'a']),
        ("axis_cut", vec![0, 0, 0x80]),
        ("axis_in_10_bytes", join(&[0, 0], &leb(1, 10))),
    ] {
        cases.bad(format!("C6_{name}"), with(4096, &label));
    }
    for (name, label) in [
        ("longest_label", shaped(1280)),
        ("longest_type", [text(""), long(1024)].concat()),
        ("empty_name", text("")),
        ("part_without_a_name", lebs(&[2048])),
        ("part_with_a_name", join(&lebs(&[2048 + 1]), b"b")),
        ("part_that_is_an_array", join(&lebs(&[2048]), &join(&text("U8"), &[7]))),
        ("name_twice", text("a")),
        ("name_like_a_path", text("../ ~\u{80}")),
        ("greatest_axis", join(&[0, 0], &lebs(&[0, usize::MAX >> 1]))),
    ] {
        cases.valid(format!("C6_{name}"), with(4096, &label));
    }
    cases.bad("C6+C9_label_a_byte_too_long", with(4096, &shaped(1281)));
    cases.valid("C6_greatest_block_size", with(MAX_SPAN, &[]));
    cases.bad("C6_block_size_a_byte_more", with(MAX_SPAN + 1, &[]));
    let empty = |size| like_plain(write(&spliced(SECOND, 0, &[start(size, &[]), Step::Index])));
    cases.bad("C6_block_size_0", empty(0));
    let payload = |bytes: Vec<u8>| {
        edited(&plain(), SECOND, |it| {
            it.payload = it.payload.with("block size", bytes.clone()).with("label", [])
        })
    };
    cases.latent("C6_start_without_a_payload", payload(Vec::new()));
    cases.latent("C6_block_size_in_10_bytes", payload(leb(2, 10)));
    cases.latent("C6_block_size_that_wraps", payload(leb((1 << 53) + 2, 1)));
}

fn kinds(cases: &mut Cases) {
    cases.bad("C7_reserved_kind", edited(&plain(), LAST_BLOCK, |it| it.id = RESERVED));
    let newer = |len| Step::Block { kind: RESERVED, span: 300, payload: vec![7; len] };
    let with_newer = |len| like_plain(write(&spliced(SECOND + 1, 1, &[newer(len)])));
    cases.bad("C7_longest_payload", with_newer(366));
    cases.bad("C4+checksum_reserved_kind_a_byte_longer", with_newer(367));
    let unused = |kind, len| Step::Shared { kind, payload: vec![0xFF; len] };
    for (name, step) in [
        ("C7_shared_of_bytes", unused(bytes::KIND.id, 0)),
        ("C8_bad_tables_that_no_block_needs", unused(reads::KIND.id, 20_000)),
    ] {
        cases.valid(name, like_plain(write(&spliced(SHARED, 1, &[step]))));
    }

    let is_plain = |steps: &Vec<Step>| {
        matches!(steps[1..], [Step::Shared { kind: 2, .. }, Step::Block { kind: 2, .. }, _, _])
    };
    let mut drawn = (0..).map(|seed| generator::of_kind(&reads::KIND, seed, 2000));
    let steps = drawn.find(is_plain).expect("there is no last seed");
    let [member, tables, Step::Block { kind, span, payload }, ..] = &steps[..] else {
        unreachable!()
    };
    let rest = &payload[1 + payload.iter().take_while(|&&byte| byte >= 128).count()..];
    let block =
        |number: &[u8], rest| Step::Block { kind: *kind, span: *span, payload: join(number, rest) };
    let output = sound(file(write(&steps))).output;
    let with = |records: &[&Step]| {
        let records = [member].into_iter().chain(records.iter().copied());
        let steps: Vec<Step> = records.cloned().chain([Step::Index, Step::Directory]).collect();
        file(write(&steps)).giving(&output)
    };
    let ([first, second], other) =
        ([0, 1].map(|number| block(&[number], rest)), &unknown_shared(9));
    cases.bad("C8_no_shared_record", with(&[&first]));
    cases.bad("C8_names_one_too_many", with(&[tables, &second]));
    cases.valid("C8_names_the_latest", with(&[other, tables, &second]));
    cases.latent("C8_names_an_older_one", with(&[tables, tables, &first]));
    cases.latent("C8_another_kind_between", with(&[tables, other, &first]));
    cases.latent("C8_names_a_later_one", with(&[&first, tables]));
    let Step::Shared { payload, .. } = tables else { unreachable!() };
    cases.bad(
        "C8_of_another_kind",
        with(&[&Step::Shared { kind: RESERVED, payload: payload.clone() }, &first]),
    );
    cases.valid("C8_number_in_9_bytes", with(&[tables, &block(&leb(0, 9), rest)]));
    cases.bad("C8_number_in_10_bytes", with(&[tables, &block(&leb(0, 10), rest)]));
    cases.bad("C8_number_of_33_bits", with(&[tables, &block(&leb(1 << 32, 1), rest)]));
    cases.bad("C8_no_number", with(&[tables, &block(&[], &[])]));
    let good = with(&[tables, &first]);
    cases.bad("C4+C8_checksum_of_the_tables", good.add(place_of(&good, 1).end - 1, 1, 1));
    let lender = [start(1, &[]), tables.clone(), Step::Index, Step::Directory];
    let borrower = [member.clone(), first, Step::Index, Step::Directory];
    cases.valid(
        "C8_from_before_an_append",
        file(write(&[&lender[..], &borrower].concat())).giving(&output),
    );
    cases.bad("C8_from_the_archive_before", file(join(&write(&lender), &write(&borrower))));
}

fn indexes(cases: &mut Cases) {
    let steps = plain();
    let bumped = |name| edited(&steps, INDEX, |it| it.payload.field(name)[0] ^= 1);
    cases.bad("C9_check_in_the_index", bumped("check"));
    cases.bad("C9_offset_in_the_index", bumped("offset"));
    let longer = edited(&steps, INDEX, |it| it.payload.field("distance")[0] += 1);
    cases.latent("C9_last_distance_a_byte_more", longer);
    cases.latent("C9_index_number", edited(&steps, INDEX, |it| it.number = vec![2]));
    cases
        .latent("C9_index_a_byte_longer", edited(&steps, INDEX, |it| it.payload.push("more", [0])));
    let wide = write_edited(&steps, |at, it| match at {
        9 => (it.number, it.payload) = (vec![2], it.payload.with("distance", [18, 0])),
        DIRECTORY => *it.payload.field("width") = vec![2],
        _ => {}
    });
    cases.latent("C9_index_wider_than_needed", like_plain(wide));

    for blocks in [64, 65, 129] {
        cases.valid(format!("C9_{blocks}_blocks"), spread(blocks, &[]));
    }
    // A block takes 9 bytes, and a shared record 7 to 9 more than its payload.
    for (distance, len) in [(255, 238), (256, 239), (65_535, 65_517), (65_536, 65_518)] {
        cases.valid(format!("C9_distance_{distance}"), spread(2, &[unknown_shared(len)]));
    }
}

/// A member of `count` blocks of one byte, with other records behind the first.
fn spread(count: u8, between: &[Step]) -> File {
    let original: Vec<u8> = (0..count).collect();
    let mut steps: Vec<Step> = original.chunks(1).map(stored).collect();
    steps.splice(1..1, between.iter().cloned());
    file(write(&[vec![start(1, &[])], steps, vec![Step::Index, Step::Directory]].concat()))
        .giving(&original)
}

/// A member whose distances need four bytes.
pub(super) fn widest() -> File {
    spread(2, &vec![unknown_shared(MAX_SMALL); 16])
}

fn directories(cases: &mut Cases) {
    let (steps, good) = (plain(), like_plain(write(&plain())));
    let with =
        |name, bytes: &[u8]| edited(&steps, DIRECTORY, |it| *it.payload.field(name) = bytes.into());
    cases.bad("C9_size_a_byte_more", with("size", &[11]));
    cases.bad("C9_size_of_49_bits", with("size", &leb(1 << 48, 1)));
    cases.bad("C9_kind_left_out", with("kinds", &[4]));
    cases.bad("C9_index_outside", with("index", &leb(good.bytes.len(), 1)));
    cases.bad("C9_sequences_outside", with("sequences", &leb(good.bytes.len(), 1)));
    cases.bad("C9_width_7", with("width", &[7]));
    cases.bad("C9_label_past_the_footer", with("label length", &[3]));
    cases.bad("C9_too_many_shared", with("count", &[100]));
    cases.bad("C9+C3_footer_magic", with("magic", b"ZPA\x88"));
    for (name, field, bytes) in [
        ("kind_too_many", "kinds", &[6][..]),
        ("other_block_size", "block size", &[4]),
        ("odd_code_for_4096", "block size", &leb(2 * 4096 + 1, 1)),
        ("size_in_2_bytes", "size", &leb(10, 2)),
        ("other_label", "label", &text("c")),
        ("shared_offset", "shared offset", &ints(6, [16])),
        ("shared_length", "shared length", &ints(4, [13])),
    ] {
        cases.latent(format!("C9_{name}"), with(field, bytes));
    }
    let len = good.bytes.len();
    cases.bad("C9+C3+C4_archive_length", sealed(good.add(len - 18, 6, -1)));
    cases.bad("C9+C3+C4_record_length", sealed(good.add(len - 12, 4, 1)));
    cases.latent("C9+C3_directory_number", edited(&steps, DIRECTORY, |it| it.number = vec![1]));
    let padded = edited(&steps, DIRECTORY, |it| it.number = leb(0, 2));
    let as_if_shortest = padded.add(len - 17, 6, -1).add(len - 11, 4, -1);
    cases.bad("C9+C4_footer_of_a_shorter_head", sealed(as_if_shortest));
    cases.latent("C9_directory_number_in_2_bytes", padded);

    let grown = appended();
    cases.latent(
        "C9_older_directory",
        edited(&grown, DIRECTORY, |it| it.payload.field("size")[0] += 1),
    );
    cases.latent(
        "C9_second_directory_number",
        edited(&grown, DIRECTORY + 3, |it| it.number = vec![0]),
    );
    cases
        .valid("C9_append_of_nothing", like_plain(write(&[steps, vec![Step::Directory]].concat())));
    cases.valid("C9_end_set", like_plain(with_end(&good.bytes, len)));
    for (name, end) in [
        ("a_byte_early", len - 1),
        ("in_the_header", 5),
        ("at_a_member", place_of(&good, SECOND).start),
    ] {
        cases.bad(format!("C9+C3_end_{name}"), like_plain(with_end(&good.bytes, end)));
    }
}

fn rests(cases: &mut Cases) {
    let (good, grown) = (like_plain(write(&plain())), write(&appended()));
    let (len, twice) = (good.bytes.len(), good.output.repeat(2));
    cases.bad("C10_text", good.then(b"\n"));
    cases.valid("C10_joined", good.then(&good.bytes).giving(&twice));
    cases.valid("C10_joined_behind_an_append", file(join(&grown, &good.bytes)).giving(&twice));
    for (name, rest) in [("zeros", &[0; 100][..]), ("erased", &[0xFF; 100]), ("a_byte", &[START])] {
        cases.valid(format!("C10_rest_of_{name}"), good.then(rest));
    }
    for (name, end) in [("end_0", 0), ("end_set", len)] {
        let whole = like_plain(with_end(&grown, end));
        cases.valid(format!("C10_whole_append_behind_{name}"), whole.clone());
        cases.valid(format!("C10_cut_append_behind_{name}"), whole.cut(1));
        cases.valid(
            format!("C10_append_to_the_second_behind_{name}"),
            good.then(&whole.bytes).giving(&twice),
        );
    }
    cases.bad(
        "C10_rest_starts_with_a_directory",
        good.then(&good.bytes[place_of(&good, DIRECTORY)]),
    );
    cases.bad("C10_archive_behind_padding", good.then(&[0; 16]).then(&good.bytes));
    cases.bad("C10_second_header_zeroed", good.then(&good.put(0, 8, 0).bytes));
    cases.bad("C10+C1_second_magic", good.then(&good.add(1, 1, 1).bytes));
    cases.bad("C1+C10_second_header_checksum", good.then(&good.add(12, 1, 1).bytes));
    cases.bad("C2_second_version", good.then(&sealed(good.put(4, 1, 2)).bytes));
    let footer = |reach: usize| {
        [&[0; 9][..], &ints(6, [reach]), &[0; 4], record::FOOTER_MAGIC, &[0; 4]].concat()
    };
    cases.valid("C10_footer_reaches_the_header", good.then(&footer(len + 27)));
    cases.bad("C10_footer_a_byte_short", good.then(&footer(len + 26)));
    cases.bad("C10_footer_a_byte_beyond", good.then(&footer(len + 28)));
    cases.valid("C10_magic_in_a_short_rest", good.then(&footer(0)[10..]));
}
