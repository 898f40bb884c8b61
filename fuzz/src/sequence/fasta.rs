//! Raw bytes as FASTA or FASTQ.

use apexz::Error;
use apexz::lossless::Archive;
use apexz::low_level::sequence::Printer;
use apexz::sequence::{Format, Record, Region, Sequences, reverse_complement};
use rand::Rng;
use rand::rngs::SmallRng;

use super::{judge, pack};
use crate::reading::Storage::Memory;
use crate::reading::assert_same;
use crate::{Target, draw};

/// The index, stored or built on demand, answers as a plain reading of the text does.
pub const FASTA: Target = Target { name: "fasta", check, seeds };

/// With the two bytes after it, stands for a repeat. Short inputs so reach long records.
const REPEAT: u8 = 0xFE;
const MAX_LEN: usize = 100_000;

fn check(input: &[u8]) {
    let mut dice = draw::dice(input);
    let text = expand(input, draw::size_limit(&mut dice, 1000, MAX_LEN));
    let (expected, is_stored) = (judge::records(&text), dice.random());
    let file = pack(&text, is_stored);
    let archive = Archive::new(Memory(&file)).expect("it opens");
    assert_eq!(archive.has_sequence_index().expect("sound"), is_stored && expected.is_some());
    let Some(expected) = expected else {
        return assert!(matches!(archive.sequences(), Err(Error::Invalid(_))), "not refused");
    };
    let sequences = archive.sequences().expect("the text is valid");
    assert_eq!(sequences.count(), expected.len() as u64);
    assert_eq!(sequences.format() == Format::Fastq, expected[0].scores.is_some());

    let numbers = draw::range(&mut dice, sequences.count() - 1, 8);
    let records = sequences.records(numbers.start..=numbers.end);
    let records: Vec<Record> = records.collect::<Result<_, _>>().expect("sound");
    assert!(records.iter().map(Record::number).eq(numbers.start..=numbers.end));
    for record in records {
        let first = expected.iter().position(|other| other.name == record.name());
        let found = sequences.find(record.name()).expect("sound");
        assert_eq!(found.map(|found| found.number() as usize), first);
        check_record(sequences, &record, &expected[record.number() as usize], &mut dice);
    }
    assert_eq!(sequences.find("no such name").expect("sound"), None);
}

fn check_record(
    sequences: Sequences<'_>,
    record: &Record,
    expected: &judge::Record,
    dice: &mut SmallRng,
) {
    assert_eq!((record.name(), record.len()), (&expected.name[..], expected.bases.len() as u64));
    let range = draw::range(dice, record.len(), u64::MAX);
    let part = range.start as usize..range.end as usize;
    let bases = sequences.bases(record, range.clone()).expect("within the record");
    assert_same("bases", &bases, &expected.bases[part.clone()]);
    let scores = sequences.qualities(record, range).ok();
    assert_eq!(scores.as_deref(), expected.scores.as_ref().map(|scores| &scores[part]));

    let (width, reverse, mut printed) = (dice.random_range(1..100), dice.random(), Vec::new());
    let mut printer = Printer::new(sequences, &mut printed, width);
    printer.print(b"x", &Region::from(record.clone()), reverse).expect("sound");
    printer.finish().expect("sound");
    let (mut bases, mut scores) = (expected.bases.clone(), expected.scores.clone());
    if reverse {
        reverse_complement(&mut bases);
        scores.iter_mut().for_each(|scores| scores.reverse());
    }
    let mut lines: Vec<&[u8]> = vec![if scores.is_some() { b"@x" } else { b">x" }];
    lines.extend(bases.chunks(width));
    lines.extend(
        scores.iter().flat_map(|scores| [&b"+"[..]].into_iter().chain(scores.chunks(width))),
    );
    if bases.is_empty() && scores.is_some() {
        // An empty read keeps its four lines.
        lines = vec![b"@x", b"", b"+", b""];
    }
    lines.push(b"");
    assert_same("printed", &printed, &lines.join(&b'\n'));
}

fn expand(mut input: &[u8], most: usize) -> Vec<u8> {
    let mut text = Vec::new();
    loop {
        input = match *input {
            [REPEAT, distance, count, ref rest @ ..] if usize::from(distance) < text.len() => {
                let distance = usize::from(distance) + 1;
                let len =
                    (distance * usize::from(count).pow(2)).min(most.saturating_sub(text.len()));
                draw::repeat(&mut text, distance, len);
                rest
            }
            [byte, ref rest @ ..] => {
                text.push(byte);
                rest
            }
            [] => return text,
        }
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let seeds: [&[u8]; _] = [
        b">chr1 the first\nACGTA\nCGGTT\nAA\n>chr2\nTTGA\n>empty\n>chr1\nNN",
        b"\xEF\xBB\xBF; a comment\r\n>  a\tb\r\nAC GT\r\n\r\nacgt\r;another\r>\rRYKM\r",
        b"@r1 1\nACGT\n+r1\n@+II\n@r2\nAC\nGT\n+\n@@\n++\n@r3\n\n+\n\n",
        b">even\nACGTACGTTG\n\xFE\x0A\x3CACG\n>next\nA\n",
        b">uneven\nACGTACGTT\nAC\n\xFE\x0C\x3CACG\n>next\nA\n",
        b">many\nACGTACGTACGT\n\xFE\x12\x20",
        b"@read\nACGT\n+\nIIII\n\xFE\x11\x20",
        b"@long\nACGT\xFE\x03\x20\n+\nII#I\xFE\x03\x20\n",
    ];
    seeds.map(Vec::from).into()
}
