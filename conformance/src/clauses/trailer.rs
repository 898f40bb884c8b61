//! `spec/trailer.md`, and section 5 of `spec/fsz.md`: rules A and `checksum`.

use super::archive::{CMD, LIT, OFF, TEXT, frame, in_mode, literals, raw_stream, two_blocks};
use super::{Cases, File, cut, fast, fsz, join, put};
use crate::bytes::ints;
use crate::lossless::parts::pack;
use crate::lossless::seal;
use crate::trailer::{self, Section, sum};
use crate::{Task, float};

const ENTRY_LEN: usize = 28;
const FOOTER_LEN: usize = 40;

/// A file without its trailer, and the sections that it needs: the small one first.
struct Parts {
    file: File,
    sections: Vec<Section>,
}

impl Parts {
    /// With `per_page` blocks to a page.
    fn lossless(file: File, per_page: usize) -> Self {
        Self { sections: seal::sections(&file.bytes, &file.output, per_page, [0; 4]), file }
    }

    /// Two groups of tiles. `FIDX` gives these starts for their records, and checksums to match.
    fn float(starts: [usize; 2]) -> Self {
        let file = fsz::plain(1, 33 * 256);
        let (table, records) = file.bytes[56..].split_at(33 * 8);
        let ranges = [starts[0]..starts[1], starts[1]..records.len()];
        let index =
            (0..).zip(table.chunks(32 * 8).zip(ranges)).flat_map(|(group, (entries, range))| {
                let covered = join(entries, records.get(range.clone()).unwrap_or_default());
                ints(8, [range.start, sum(group, &covered) as usize])
            });
        let sections = vec![(*b"FINF", float::promise(f64::NAN)), (*b"FIDX", index.collect())];
        Self { file, sections }
    }

    fn sealed(&self) -> File {
        self.file.with_trailer(&self.sections)
    }

    /// Sealed, with `content` in the place of one section's.
    fn with_section(&self, number: usize, content: Vec<u8>) -> File {
        let mut sections = self.sections.clone();
        sections[number].1 = content;
        self.file.with_trailer(&sections)
    }

    /// Sealed, with `count` unknown sections after its own.
    fn with_unknown(&self, count: usize) -> File {
        let unknown = vec![(*b"xxxx", b"any".to_vec()); count];
        self.file.with_trailer(&[self.sections.clone(), unknown].concat())
    }
}

impl File {
    fn header_len(&self) -> usize {
        if self.task == Task::Float { 56 } else { 68 }
    }

    pub(super) fn with_trailer(&self, sections: &[Section]) -> Self {
        self.with_bytes(trailer::attach(&self.bytes, self.header_len(), sections))
    }

    fn footer_at(&self) -> usize {
        self.bytes.len() - FOOTER_LEN
    }

    /// Where the directory has the entry of a section.
    fn entry_at(&self, number: usize) -> usize {
        self.footer_at() - ENTRY_LEN * (self.get(self.footer_at() + 16, 4) - number)
    }

    /// With the footer's checksum made right again.
    fn resealed(&self) -> Self {
        let at = self.footer_at() + 24;
        let covered = join(&self.bytes[..self.header_len()], &self.bytes[self.entry_at(0)..at]);
        self.put(at, 8, sum(0, &covered) as usize)
    }
}

/// Where the records of the second group of a float file start.
const SECOND_GROUP: usize = 32 * fsz::RECORD.len();

pub(super) fn add(cases: &mut Cases) {
    let kinds = [
        ("version_2", Parts::lossless(two_blocks(), 1)),
        ("version_3", Parts::lossless(fast::two_blocks(), 1)),
        ("float", Parts::float([0, SECOND_GROUP])),
    ];
    for (kind, parts) in &kinds {
        finding(cases, kind, parts);
        envelope(cases, kind, parts);
        sections(cases, kind, parts);
    }
    for (kind, parts) in &kinds[..2] {
        marks(cases, kind, &parts.file);
        layout(cases, kind, parts);
        pages(cases, kind, parts);
    }
    mark_lookalikes(cases);
    streams(cases);
    floats(cases);
}

/// Rule A6, and the part of A1 that needs no mark.
fn finding(cases: &mut Cases, kind: &str, parts: &Parts) {
    let file = &parts.file;
    let (sealed, head) = (parts.sealed(), file.bytes.len());
    cases.bad(format!("A1_{kind}_a_byte_cut"), sealed.cut(1));
    cases.bad(format!("A1_{kind}_length_wraps"), sealed.then(b"x").put(head + 8, 8, usize::MAX));
    cases.valid(format!("A1_{kind}_then_a_byte"), sealed.then(b"x"));

    for (name, magic) in [("an_archive", &b"ACEPX2\0\0"[..]), ("a_float_file", b"FSZ1")] {
        cases.bad(format!("A6_{kind}_then_{name}"), file.then(magic));
        cases.bad(format!("A6_{kind}_trailer_then_{name}"), sealed.then(magic));
        cases.valid(format!("A6_{kind}_then_not_{name}"), sealed.then(&join(&cut(magic, 1), b"x")));
    }
}

/// Either mark of a lossless archive announces a trailer, and a trailer needs neither.
fn marks(cases: &mut Cases, kind: &str, file: &File) {
    let (front, end) = (seal::mark_front(&file.bytes), seal::mark_end(&file.bytes));
    for (place, bytes) in [("both", seal::mark_end(&front)), ("front", front), ("end", end)] {
        let (name, marked) = (format!("A1_{kind}_mark_{place}"), file.with_bytes(bytes));
        cases.valid(&name, Parts::lossless(marked.clone(), 1).sealed());
        cases.bad(format!("{name}_trailer_zeroed"), marked.then(&[0; 300]));
        cases.bad(format!("{name}_trailer_lost"), marked);
    }
}

/// The bytes of the mark where they are not one.
fn mark_lookalikes(cases: &mut Cases) {
    let mark = seal::MARK;
    cases.valid("A1_mark_as_literals", literals(mark));
    let with_slack = |which, data, slack: &[u8]| {
        literals(mark).with_stream(which, &join(&raw_stream(which, data), slack))
    };
    let straddling = join(&raw_stream(LIT, &mark[..1]), &mark[1..]);
    cases.valid(
        "A1_mark_starts_in_the_last_body",
        literals(&mark[..1]).with_stream(LIT, &straddling),
    );
    cases.valid("A1_mark_before_other_slack", with_slack(LIT, mark, &join(mark, b"x")));
    cases.valid("A1_front_mark_misspelt", with_slack(LIT, mark, &put(mark, 0, 1, 0)));
    cases.valid("A1_end_mark_misspelt", with_slack(CMD, &[0x07], &put(mark, 0, 1, 0)));
}

/// Rules A2 and A3.
fn envelope(cases: &mut Cases, kind: &str, parts: &Parts) {
    let (file, head) = (parts.sealed(), parts.file.bytes.len());
    let footer = file.footer_at();
    cases.bad(format!("A2_{kind}_footer_before_its_place"), file.then(b"x").add(head + 8, 8, 1));
    cases.bad(format!("A2_{kind}_footer_magic"), file.add(footer + 39, 1, 1));
    cases.bad(format!("A2_{kind}_footer_end"), file.add(footer + 8, 8, 1).resealed());
    cases.bad(format!("A2_{kind}_archive_end_later"), file.add(footer, 8, 1).resealed());
    cases.bad(format!("A2_{kind}_archive_end_earlier"), file.add(footer, 8, -1).resealed());
    cases.bad(format!("A2_{kind}_checksum"), file.add(footer + 31, 1, 1));
    cases.bad(format!("A2_{kind}_directory_changed"), file.add(file.entry_at(1) + 20, 1, 1));
    cases.valid(format!("A2_{kind}_16_sections"), parts.with_unknown(14));
    cases.bad(format!("A2_{kind}_17_sections"), parts.with_unknown(15));
    let with_empty = [parts.sections.clone(), vec![(*b"xxxx", Vec::new())]].concat();
    cases.valid(format!("A2_{kind}_last_section_empty"), parts.file.with_trailer(&with_empty));
    let bare = parts.file.with_trailer(&[]);
    cases.bad(
        format!("A2+A4_{kind}_directory_does_not_fit"),
        bare.put(bare.footer_at() + 16, 4, 1).resealed(),
    );
    cases.latent(format!("A2_{kind}_head_magic"), file.add(head, 1, 1));
    cases.latent(format!("A2_{kind}_head_length"), file.add(head + 8, 8, -1));

    // An unknown section, which a reader never fetches, is placed wrongly.
    let more = parts.with_unknown(1);
    let (entry, directory) = (more.entry_at(2), more.entry_at(0));
    for (name, offset, len) in [
        ("in_the_archive", head - 1, 1),
        ("in_the_directory", directory, 1),
        ("empty_in_the_directory", directory + 1, 0),
        ("past_the_file", 1 << 40, 0),
    ] {
        let checksum = sum(0, more.bytes.get(offset..offset + len).unwrap_or_default()) as usize;
        let moved =
            more.put(entry + 4, 8, offset).put(entry + 12, 8, len).put(entry + 20, 8, checksum);
        cases.latent(format!("A2_{kind}_unknown_section_{name}"), moved.resealed());
    }
    cases.bad(
        format!("A2+A4_{kind}_section_offset_wraps"),
        file.put(file.entry_at(0) + 4, 8, usize::MAX).resealed(),
    );

    for version in [0, 2, 1 + (1 << 24)] {
        cases.bad(
            format!("A3_{kind}_version_{version}"),
            file.put(footer + 20, 4, version).resealed(),
        );
    }
    cases.bad(format!("A2_{kind}_checksum_before_version"), file.put(footer + 20, 4, 2));
}

/// What rule A4 asks of every codec's sections.
fn sections(cases: &mut Cases, kind: &str, parts: &Parts) {
    let file = parts.sealed();
    for (number, (tag, content)) in parts.sections.iter().enumerate() {
        let (name, entry) = (format!("{kind}_{}", tag.escape_ascii()), file.entry_at(number));
        cases.bad(format!("A4_{name}_missing"), file.put(entry + 3, 1, 0).resealed());
        cases.bad(format!("A4_{name}_a_byte_less"), file.add(entry + 12, 8, -1).resealed());
        cases
            .bad(format!("A4_{name}_a_byte_more"), parts.with_section(number, join(content, &[0])));
        // Opening checks the small section whole. The other has checksums of its own inside.
        let report = if number == 0 { Cases::bad } else { Cases::latent };
        report(cases, format!("A4_{name}_checksum"), file.add(entry + 20, 8, 1).resealed());
        let twice = [parts.sections.clone(), vec![(*tag, b"not used".to_vec())]].concat();
        cases.valid(format!("A4_{name}_twice"), parts.file.with_trailer(&twice));
    }
    let more = parts.with_unknown(1);
    cases.latent(
        format!("A4_{kind}_unknown_section_checksum"),
        more.add(more.entry_at(2) + 20, 8, 1).resealed(),
    );
}

/// The fields of `LAYT`.
fn layout(cases: &mut Cases, kind: &str, parts: &Parts) {
    let (file, fields) = (&parts.file, &parts.sections[0].1);
    let with = |at, len, value| parts.with_section(0, put(fields, at, len, value));
    cases.bad(format!("A4_{kind}_pages_of_0"), with(80, 4, 0));
    cases.valid(format!("A4_{kind}_pages_of_64"), Parts::lossless(file.clone(), 64).sealed());
    cases.bad(format!("A4_{kind}_pages_of_65"), Parts::lossless(file.clone(), 65).sealed());
    cases.valid(format!("A4_{kind}_flags_are_ignored"), with(84, 4, !1));
    cases.bad(format!("A4_{kind}_largest_understated"), with(88, 8, usize::from(fields[88]) - 1));
    cases.valid(format!("A4_{kind}_largest_is_the_archive"), with(88, 8, file.bytes.len()));
    cases.bad(format!("A4_{kind}_largest_a_byte_more"), with(88, 8, file.bytes.len() + 1));
}

/// The records of `PAGE`, of which there are two.
fn pages(cases: &mut Cases, kind: &str, parts: &Parts) {
    let records = &parts.sections[1].1;
    let len = records.len() / 2;
    for page in 0..2 {
        let (start, end) = (page * len, (page + 1) * len - 8);
        let flipped = |at: usize| put(records, at, 1, usize::from(!records[at]));
        let mended = |changed: Vec<u8>| {
            let checksum = sum(page as u64, &changed[start..end]);
            parts.with_section(1, put(&changed, end, 8, checksum as usize))
        };
        cases.bad(
            format!("A4_{kind}_record_{page}_checksum"),
            parts.with_section(1, flipped(end + 7)),
        );
        cases.bad(format!("A5_{kind}_table_page_{page}"), mended(flipped(start + 7)));
        cases.bad(format!("checksum_{kind}_block_{page}"), mended(flipped(start + 15)));
    }
}

/// What the trailer says of the streams of version 2.
fn streams(cases: &mut Cases) {
    let framed = Parts::lossless(in_mode(TEXT, 0, &frame(TEXT)), 1);
    cases.valid("A4_frames_announced", framed.sealed());
    cases.bad("A4_frames_denied", framed.with_section(0, put(&framed.sections[0].1, 84, 4, 0)));

    // The one record ends with the list of the chunks of `cmd`, and its checksum.
    let parts = Parts::lossless(two_blocks(), 2);
    let record = cut(&parts.sections[1].1, 12 + 8);
    let layout = put(&parts.sections[0].1, 64 + 4 * CMD, 4, 0);
    let sections = [(*b"LAYT", layout), (*b"PAGE", join(&record, &sum(0, &record).to_le_bytes()))];
    cases.bad("A4_no_room_for_a_chunk", parts.file.with_trailer(&sections));

    // A read goes by the copies, and so never sees these changes.
    let (file, off) = (parts.sealed(), parts.file.stream_at(OFF));
    cases.latent("A5_literal_head", file.add(file.stream_at(LIT) + 8, 8, 4096));
    cases.latent("A5_token_head", file.put(off + 6, 2, 1));
    // A DNA pack may have bytes after its frames, so this one is valid at either size.
    let slack = join(&pack(&[0], &[frame(&[0]), frame(&[0]), Vec::new(), Vec::new()]), b"x");
    let file = Parts::lossless(in_mode(b"A", 1, &slack), 1).sealed();
    cases.latent("A5_chunk_entry", file.add(file.stream_at(LIT) + 16, 8, -1));
}

/// The mark of a float file, and the ranges and checksums in `FIDX`.
fn floats(cases: &mut Cases) {
    let parts = Parts::float([0, SECOND_GROUP]);
    let marked = parts.file.put(13, 1, 1);
    cases.valid("A1_float_marked", marked.with_trailer(&parts.sections));
    cases.bad("A1_float_trailer_zeroed", marked.then(&[0; 300]));
    cases.bad("A1_float_trailer_lost", marked);

    let index = &parts.sections[1].1;
    for (group, at) in [(0, 15), (1, 31)] {
        let changed = put(index, at, 1, usize::from(!index[at]));
        cases.bad(format!("checksum_group_{group}"), parts.with_section(1, changed));
    }
    cases.bad("checksum+S9_first_group_starts_at_4", Parts::float([4, SECOND_GROUP]).sealed());
    cases.bad("checksum+S9_group_past_the_payload", Parts::float([0, SECOND_GROUP + 12]).sealed());
    cases.bad("S9_group_longer_than_its_tiles", Parts::float([0, SECOND_GROUP + 4]).sealed());
    cases.bad("S9_group_shorter_than_its_tiles", Parts::float([0, SECOND_GROUP - 4]).sealed());
}
