//! Indexes with right checksums and any content: a `SEQI` section, or the text of a `.fai`.
//!
//! An input is a byte that picks the text and the form, and then the `.fai`, or else the summary's
//! seven numbers and the content of each page behind its `u16` length.

use std::io;
use std::sync::LazyLock;

use apexz::lossless::{Archive, ReadOptions};
use apexz::low_level::sequence::Printer;
use apexz::sequence::{Record, Region, Sequences};
use apexz::{Error, Result};
use rand::rngs::SmallRng;

use super::pack;
use crate::Target;
use crate::draw::{self, Draw};
use crate::reading::Storage::Memory;
use crate::reading::{MEMORY_LIMIT, allow_refusal};
use crate::seal::{self, number, sum};

/// A false index is refused, or gives answers of the length asked for.
pub const SEQUENCE_INDEX: Target = Target { name: "sequence_index", check, seeds };

const TAG: &[u8; 4] = b"SEQI";
const FAI: u8 = 0x80;

/// Archives of runs, of reads, of long records with even and uneven lines, and of two pages of groups.
static FILES: LazyLock<[Vec<u8>; 4]> = LazyLock::new(|| {
    let many = |count, record: &dyn Fn(usize) -> String| (0..count).map(record).collect::<String>();
    let texts = [
        ">0\nACGT\nAC\n>1\nTT\n>0\nGG\n".to_owned(),
        many(40, &|i| format!("@{i}\n{}\n+\n{}\n", "ACGT".repeat(40), "IF".repeat(80))),
        format!(">0\n{}>1\n{}>2\nA\n", "ACGTACG\n".repeat(4200), "ACGTA\nC\n".repeat(4200)),
        many(70, &|i| format!(">{i}\n{}\n", "A".repeat(8200))),
    ];
    texts.map(|text| pack(text.as_bytes(), true))
});

fn check(input: &[u8]) {
    let Some((&choice, rest)) = input.split_first() else { return };
    let mut file = FILES[usize::from(choice) % FILES.len()].clone();
    if choice & FAI == 0 {
        file = seal::with_section(&file, TAG, &section(rest)).expect("it has that section");
    }
    let options = ReadOptions::new().memory_limit(MEMORY_LIMIT).threads(1);
    let archive = Archive::with_options(Memory(&file), &options).expect("it opens");
    if choice & FAI != 0 && allow_invalid(archive.use_fai(rest)).is_none() {
        return;
    }
    let Some(sequences) = allow_refusal(archive.sequences()) else { return };

    let dice = &mut draw::dice(input);
    let numbers = draw::range(dice, sequences.count(), 4);
    for record in sequences.records(numbers.start..=numbers.end).filter_map(allow_refusal) {
        check_record(sequences, record, dice);
    }
    for name in ["0", "1", "39", "69"] {
        if let Some(record) = allow_refusal(sequences.find(name)).flatten() {
            assert_eq!(record.name(), name.as_bytes());
            check_record(sequences, record, dice);
        }
    }
    if archive.size() < 100_000 {
        allow_invalid(sequences.write_fai(&mut io::sink()));
    }
}

fn check_record(sequences: Sequences<'_>, record: Record, dice: &mut SmallRng) {
    let range = draw::range(dice, record.len(), 1000);
    let bases = allow_refusal(sequences.bases(&record, range.clone()));
    for found in bases.into_iter().chain(allow_invalid(sequences.qualities(&record, range.clone())))
    {
        assert_eq!(found.len() as u64, range.end - range.start);
        assert!(found.iter().all(u8::is_ascii_graphic));
    }
    let mut sink = io::sink();
    let mut printer = Printer::new(sequences, &mut sink, 60);
    allow_refusal(
        printer
            .print(b"", &Region::from(record), range.start % 2 == 1)
            .and_then(|()| printer.finish()),
    );
}

fn allow_invalid<T>(result: Result<T>) -> Option<T> {
    if let Err(Error::Invalid(_)) = result { None } else { allow_refusal(result) }
}

/// The section that an input stands for (`spec/sequences.md`, section 2).
fn section(input: &[u8]) -> Vec<u8> {
    let mut draw = Draw::new(input);
    let summary: [u64; 7] = draw.any();
    let counts = [summary[3].div_ceil(256), summary[4].div_ceil(64), u64::MAX];
    let mut seeds = (1..)
        .zip(counts)
        .flat_map(|(table, count)| (0..count).map(move |page| 4 * page as usize + table));
    let (mut section, mut directory) = (Vec::new(), vec![0]);
    while let Some(seed) = seeds.next().filter(|_| !draw.is_spent()) {
        let len = draw.any::<u16>();
        let page = draw.bytes(len.into());
        section.extend([page, &sum(seed, page)].concat());
        directory.push(section.len() as u64);
    }
    let summary = summary.map(u64::to_le_bytes).concat();
    section.extend(directory.into_iter().flat_map(u64::to_le_bytes));
    [&section[..], &summary, &sum(0, &summary)].concat()
}

/// The input that stands for a sound section.
fn unpick(section: &[u8]) -> Vec<u8> {
    let (rest, summary) = section.split_at(section.len() - 64);
    let offset = |at| number(rest, at, 8).expect("it is sound");
    let mut input = summary[..56].to_vec();
    for entry in (offset(rest.len() - 8)..rest.len() - 8).step_by(8) {
        let page = &rest[offset(entry)..offset(entry + 8) - 8];
        input.extend([&(page.len() as u16).to_le_bytes(), page].concat());
    }
    input
}

fn stored_section(file: &[u8]) -> &[u8] {
    &file[seal::section(file, TAG).expect("it has that section")]
}

fn seeds() -> Vec<Vec<u8>> {
    let sections = (0..)
        .zip(&*FILES)
        .map(|(choice, file)| [vec![choice], unpick(stored_section(file))].concat());
    let fais = [&b"\x800\t6\t3\t4\t5\n1\t2\t14\t2\t3\n"[..], b"\x820\t29400\t3\t7\t8\n"];
    sections.chain(fais.map(Vec::from)).collect()
}

#[test]
fn seeds_stand_for_sound_sections() {
    for file in &*FILES {
        let stored = stored_section(file);
        assert_eq!(section(&unpick(stored)), stored);
        let file = seal::with_section(file, TAG, stored).unwrap();
        let archive = Archive::new(Memory(&file)).unwrap();
        assert!(archive.sequences().unwrap().find("1").unwrap().is_some());
    }
}
