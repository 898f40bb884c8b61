//! `spec/sequences.md`: rules Q.
//!
//! Two limits have no case, since no small file reaches them: 2^32 groups, and an entry of 2^64 - 1.

use std::collections::BTreeSet;

use xxhash_rust::xxh3::xxh3_64;

use super::archive::{archive, literals};
use super::{Cases, File, cut, join, put};
use crate::Task;
use crate::bytes::{ints, leb, lebs};
use crate::lossless::seal;
use crate::trailer::sum;

/// The places of the summary's fields.
const FORMAT: usize = 0;
const RECORDS: usize = 1;
const REPEATS: usize = 2;
const MARKS: usize = 3;
const GROUPS: usize = 4;
const NAME_PAGES: usize = 5;
const CHECK_BITS: usize = 6;

/// An index with one name page, and the list of records that it should give.
#[derive(Clone)]
struct Index {
    text: File,
    list: Vec<u8>,
    summary: [usize; 7],
    marks: Vec<usize>,
    group_pages: Vec<Vec<u8>>,
    /// A name, and a group that may hold it.
    names: Vec<(Vec<u8>, usize)>,
}

impl Index {
    /// FASTA of one group, whose page has these bytes, and of one record.
    fn new(text: File, name: &[u8], bases: &[u8], page: Vec<u8>) -> Self {
        let (list, names) = ([name, b"\t0\t", bases, b"\n"].concat(), vec![(name.to_vec(), 0)]);
        let summary = [0, 1, 0, 0, 1, 1, 0];
        Self { text, list, summary, marks: Vec::new(), group_pages: vec![page], names }
    }

    /// `count` records of one name and 5 bytes each, in runs of `per_run`.
    fn runs(count: usize, per_run: usize) -> Self {
        let groups = count / per_run;
        let page = |first: usize| {
            let runs = lebs(&[per_run, 5 * per_run]).repeat((groups - first).min(64));
            join(&lebs(&[first * per_run, 5 * first * per_run]), &runs)
        };
        let one = Self::new(literals(&b">a\nC\n".repeat(count)), b"a", b"C", Vec::new());
        Self {
            list: one.list.repeat(count),
            summary: [0, count, count - 1, 0, groups, 1, 0],
            group_pages: (0..groups).step_by(64).map(page).collect(),
            names: (0..groups.min(2)).map(|group| (b"a".to_vec(), group)).collect(),
            ..one
        }
    }

    /// One long record with these `lines` after its header, and this track but for its lead.
    fn long(name: &[u8], lines: &[u8], track: [usize; 3]) -> Self {
        let text = [b">", name, b"\n", lines].concat();
        let bases: Vec<u8> = lines.iter().copied().filter(u8::is_ascii_graphic).collect();
        let front = lebs(&[0, 0, 0, text.len(), name.len()]);
        let page = [&front, name, &lebs(&[bases.len(), name.len() + 2]), &lebs(&track)].concat();
        Self::new(literals(&text), name, &bases, page)
    }

    fn with(&self, field: usize, value: usize) -> Self {
        let mut index = self.clone();
        index.summary[field] = value;
        index
    }

    /// With these bytes in its last group page.
    fn with_page(&self, page: Vec<u8>) -> Self {
        let kept = self.group_pages[..self.group_pages.len() - 1].iter().cloned();
        Self { group_pages: kept.chain([page]).collect(), ..self.clone() }
    }

    fn with_marks(&self, marks: &[usize]) -> Self {
        Self { marks: marks.to_vec(), ..self.with(MARKS, marks.len()) }
    }

    fn name_page(&self) -> Vec<u8> {
        let (check_bits, group_bits) =
            (self.summary[CHECK_BITS], self.summary[GROUPS].next_power_of_two().ilog2());
        let (k, mut bits, mut least) = (check_bits + group_bits as usize, Vec::new(), 0);
        let key = |name: &[u8]| xxh3_64(name) as usize >> (56 - check_bits);
        let entries = self.names.iter().map(|(name, group)| key(name) << group_bits | group);
        for entry in BTreeSet::from_iter(entries) {
            let gap = entry - std::mem::replace(&mut least, entry + 1);
            bits.extend(vec![0; gap >> k].into_iter().chain([1]));
            bits.extend((0..k).map(|bit| (gap >> bit) as u8 & 1));
        }
        bits.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit)).collect()
    }

    fn section(&self) -> Vec<u8> {
        let marks = self.marks.chunks(256).map(|marks| ints(8, marks.to_vec())).collect();
        let (mut pages, mut directory) = (Vec::new(), vec![0]);
        for (kind, table) in (1..).zip([marks, self.group_pages.clone(), vec![self.name_page()]]) {
            for (number, page) in (0..).zip(table) {
                pages.extend(join(&page, &sum(4 * number + kind, &page).to_le_bytes()));
                directory.push(pages.len());
            }
        }
        let summary = ints(8, self.summary);
        [&pages, &ints(8, directory), &summary, &sum(0, &summary).to_le_bytes()[..]].concat()
    }

    /// The archive, with `section` as its index.
    fn holding(&self, section: Vec<u8>) -> File {
        let mut sections = seal::sections(&self.text.bytes, &self.text.output, 1, [0; 4]);
        sections.push((*b"SEQI", section));
        File {
            task: Task::Sequences,
            output: self.list.clone(),
            ..self.text.with_trailer(&sections)
        }
    }

    fn file(&self) -> File {
        self.holding(self.section())
    }
}

pub(super) fn add(cases: &mut Cases) {
    summary(cases);
    pages(cases);
    runs(cases);
    long_records(cases);
    marks(cases);
}

fn summary(cases: &mut Cases) {
    let (index, section) = (Index::runs(1, 1), Index::runs(1, 1).section());
    let end = section.len();
    cases.valid("Q1_one_record", index.file());
    cases.bad("Q1_summary_does_not_fit", index.holding(section[end - 63..].to_vec()));
    cases.bad("Q1_directory_does_not_fit", index.holding(section[end - 64 - 23..].to_vec()));
    cases.bad(
        "Q1_checksum",
        index.holding(put(&section, end - 1, 1, usize::from(!section[end - 1]))),
    );
    let read = Index::new(literals(b"@a\nC\n+\nI"), b"a", b"C\tI", lebs(&[0, 0, 1, 8]));
    cases.valid("Q1_format_1", read.with(FORMAT, 1).file());
    cases.bad("Q1_format_2_over_fasta", index.with(FORMAT, 2).file());
    cases.bad("Q1_format_2_over_fastq", read.with(FORMAT, 2).file());
    cases.bad(
        "Q1_fewer_records_than_groups",
        Index::runs(2, 1).with(RECORDS, 1).with(REPEATS, 0).file(),
    );
    cases.bad("Q1+Q3_more_records_than_bytes", index.with(RECORDS, 6).file());
    cases.bad("Q1_as_many_repeats_as_records", index.with(REPEATS, 1).file());
    cases.bad("Q1_marks_wrap", index.with(MARKS, usize::MAX).file());
    cases.bad("Q1_no_groups", index.with(GROUPS, 0).file());
    cases.bad("Q1_no_name_pages", index.with(NAME_PAGES, 0).file());
    cases.valid("Q1_16_check_bits", index.with(CHECK_BITS, 16).file());
    cases.bad("Q1_17_check_bits", index.with(CHECK_BITS, 17).file());
    let lead_alone = Index::new(literals(b">"), b"", b"", lebs(&[0, 0, 1, 1]));
    cases.valid("Q1_as_many_records_as_bytes", lead_alone.file());
}

fn pages(cases: &mut Cases) {
    let (index, section) = (Index::runs(1, 1), Index::runs(1, 1).section());
    // The group page is bytes 0..12, and the name page reaches from there to the directory.
    let directory = section.len() - 64 - 3 * 8;
    let with_offset =
        |entry: usize, offset| index.holding(put(&section, directory + 8 * entry, 8, offset));
    cases.bad("Q2_page_of_7_bytes", with_offset(0, 5));
    cases.bad("Q2_page_ends_before_it_starts", with_offset(0, 13));
    cases.bad("Q2_page_past_the_section", with_offset(2, 1 << 40));
    for (name, at) in [("group", 11), ("name", directory - 1)] {
        let changed = put(&section, at, 1, usize::from(!section[at]));
        cases.bad(format!("Q2_{name}_page_checksum"), index.holding(changed));
    }
    // The name page takes in the directory's first offset, which is free to be its checksum if the
    // page that it leads to is a mark page that nothing needs.
    let marked = index.with_marks(&[0]);
    let (section, page) = (marked.section(), marked.name_page());
    let directory = section.len() - 64 - 4 * 8;
    let grown = put(&section, directory - 8, 8, 0);
    let grown = put(&grown, directory, 8, sum(3, &join(&page, &[0; 8])) as usize);
    cases.bad(
        "Q2_page_in_the_directory",
        index.holding(put(&grown, directory + 24, 8, directory + 8)),
    );

    let pointing_at =
        |index: Index, group| Index { names: vec![(b"a".to_vec(), group)], ..index }.file();
    cases.bad("Q2+Q3_name_in_no_page", pointing_at(Index::runs(129, 1), 192));
    cases.bad("Q2+Q3_name_in_no_group", pointing_at(Index::runs(3, 1), 3));
}

/// Rules Q3, Q4 and Q7.
fn runs(cases: &mut Cases) {
    let one = Index::runs(1, 1);
    let with_size = |size: &[u8]| one.with_page(join(&[0, 0, 1], size)).file();
    cases.valid("Q3_number_in_9_bytes", with_size(&leb(5, 9)));
    cases.bad("Q3_number_in_10_bytes", with_size(&leb(5, 10)));
    cases.bad("Q3_number_cut", with_size(&cut(&leb(5, 2), 1)));
    cases.bad("Q3_group_a_byte_past_the_text", with_size(&[6]));
    cases.bad(
        "Q3_first_record_in_no_group",
        Index::runs(2, 1).with_page(lebs(&[1, 0, 1, 5, 1, 5])).file(),
    );
    cases.bad("Q3+Q2_last_record_in_no_group", one.with(RECORDS, 2).file());
    cases.bad("Q3_page_without_groups", Index::runs(65, 1).with_page(lebs(&[64, 320])).file());

    let two_pages = Index::runs(65, 1);
    let overlapping = two_pages.with_page(lebs(&[64, 5 * 64 - 1, 1, 6]));
    cases.valid("Q3_two_pages", two_pages.file());
    cases.bad("Q3_pages_overlap_by_a_byte", overlapping.file());
    // The summary counts only the records of the first page, so only the lookup of b goes further.
    let early = Index::runs(130, 2).with_page(lebs(&[128, 5 * 128 - 1, 2, 11]));
    let text = [&b">a\nC\n".repeat(127), &b">b\nC\n>a\nC\n>a\nC\n"[..]].concat();
    let names = vec![(b"a".to_vec(), 0), (b"b".to_vec(), 63), (b"b".to_vec(), 64)];
    let early =
        Index { text: literals(&text), names, ..early.with(RECORDS, 128).with(REPEATS, 126) };
    cases.bad("Q7+Q3_groups_of_a_name_overlap", early.file());

    cases.valid("Q4_4096_records", Index::runs(4096, 4096).file());
    cases.bad("Q4_4097_records", Index::runs(4097, 4097).file());
    let counting = |count| {
        Index::runs(2, 2).with_page(lebs(&[0, 0, count, 10])).with(RECORDS, count).with(REPEATS, 0)
    };
    cases.bad("Q4_a_record_too_many", counting(1).file());
    cases.bad("Q4_a_record_too_few", counting(3).file());
    cases.bad("Q4_no_sequence_text", Index { text: literals(b">a\n\0\n"), ..one }.file());

    // One record, and then empty lines.
    let of_size = |size: usize, count: usize, more: &[u8]| {
        let (front, len) = (b">a\nC\n", leb(size - 11, 1));
        let text = archive(
            &join(front, &vec![b'\n'; size - 5]),
            size,
            &[[front, &[1], &len, &[0x04, 0xFE]]],
        );
        Index::new(text, b"a", b"C", join(&lebs(&[0, 0, count, size]), more)).file()
    };
    cases.valid("Q4_8_mib", of_size(8 << 20, 1, &[]));
    cases.bad("Q4_a_byte_more", of_size((8 << 20) + 1, 1, &[]));
    let described = join(b"\x01a", &lebs(&[1, 3, 1, 1, 1]));
    cases.valid("Q4_long_record_has_no_limit", of_size((8 << 20) + 1, 0, &described));
}

fn long_records(cases: &mut Cases) {
    let named = |len| Index::long(&vec![b'a'; len], b"AC", [2, 2, 2]);
    cases.valid("Q5_name_of_65536_bytes", named(65536).file());
    cases.bad("Q5_name_of_65537_bytes", named(65537).file());
    cases.bad(
        "Q5_name_past_its_page",
        named(9).with_page(join(&lebs(&[0, 0, 0, 13, 9]), b"aaaaaaaa")).file(),
    );

    let with = |lines: &[u8], track| Index::long(b"a", lines, track).file();
    cases.valid("Q5_even_lines", with(b"AC\nGT\nA", [7, 2, 3]));
    cases.valid("Q5_stride_is_width", with(b"ACGTA", [5, 2, 2]));
    cases.valid("Q5_no_bases", with(b"", [0, 1, 1]));
    cases.bad("Q5_stride_below_width", with(b"AC", [2, 3, 2]));
    cases.bad("Q5_extent_below_length", with(b"ACGTA", [4, 0, 0]));
    cases.bad("Q5_track_a_byte_past_its_group", with(b"ACGTA", [6, 0, 0]));
    cases.bad("Q5_extent_after_the_last_base", with(b"AC\nGT\nA\n", [8, 2, 3]));
    cases.bad("Q5_extent_before_the_last_base", with(b"AC\nGT\nA\n", [6, 2, 3]));

    let read = |extent| {
        let page =
            [&lebs(&[0, 0, 0, 10, 1])[..], b"a", &lebs(&[2, 3, 2, 2, 3, 8, extent, 0, 0])].concat();
        Index::new(literals(b"@a\nAC\n+\nII"), b"a", b"AC\tII", page).with(FORMAT, 1).file()
    };
    cases.valid("Q5_scores", read(2));
    cases.bad("Q5_scores_past_their_group", read(3));
}

fn marks(cases: &mut Cases) {
    // Three steps of bases, each on a line. They start at 3, and the track ends a byte before the text.
    const STEP: usize = 8192;
    let (lines, [first, second]) = (join(&[b'A'; STEP], b"\n").repeat(3), [STEP + 4, 2 * STEP + 5]);
    let index = Index::long(b"a", &lines, [lines.len() - 1, 0, 0]);
    let with = |marks: &[usize]| index.with_marks(marks).file();
    cases.valid("Q6_marks", with(&[first, second]));
    cases.bad("Q2_no_mark_page", with(&[]));
    cases.bad("Q6_mark_not_in_its_page", with(&[first]));
    cases.bad("Q6_marks_fall", with(&[second, first]));
    cases.bad("Q6_marks_are_equal", with(&[first, first]));
    cases.bad("Q6_mark_before_its_track", with(&[2, second]));
    cases.bad("Q6_mark_past_its_track", with(&[first, 1 << 40]));
    cases.bad("Q6_a_base_too_few", with(&[first - 2, second]));
    cases.bad("Q6_even_lines_lack_a_base", Index::long(b"a", b"AC\nGT\n", [4, 4, 4]).file());
}
