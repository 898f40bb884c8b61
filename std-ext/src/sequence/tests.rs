//! What the public interface cannot reach cheaply: piece borders, spills, huge and hostile input.

use std::fmt::Write;

use apexz_core::low_level::bytes::{put, u64_at};
use apexz_core::low_level::checksum::checksum;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::store::{Original, Store};
use super::*;
use crate::{DecodeError, Isa, ReadAt, Result};

/// Text that is `head`, then `ACGT` over and over.
struct Plain {
    head: Vec<u8>,
    len: u64,
}

impl Original for Plain {
    fn len(&self) -> u64 {
        self.len
    }

    fn read(&self, ranges: &mut [(u64, &mut [u8])]) -> Result<()> {
        for (offset, out) in ranges {
            let (len, size) = (out.len() as u64, self.len);
            if *offset + len > size {
                return Err(DecodeError::OutOfRange { offset: *offset, len, size }.into());
            }
            for (byte, at) in out.iter_mut().zip(*offset..) {
                let head = usize::try_from(at).ok().and_then(|at| self.head.get(at));
                *byte = *head.unwrap_or(&b"ACGT"[(at % 4) as usize]);
            }
        }
        Ok(())
    }

    fn file(&self) -> &dyn ReadAt {
        // The index is not in a trailer, so any read of this is a mistake, and fails.
        const NOTHING: &[u8] = &[];
        &NOTHING
    }

    fn check_memory(&self, _: u64) -> Result<()> {
        Ok(())
    }
}

fn section<'a>(pieces: impl Iterator<Item = &'a [u8]>, spill_limit: usize) -> Vec<u8> {
    let mut indexer = Indexer::new(spill_limit);
    pieces.for_each(|piece| indexer.push(piece).unwrap());
    let mut bytes = Vec::new();
    indexer.finish(3).unwrap().section.unwrap().1.write_to(&mut bytes).unwrap();
    bytes
}

/// Short records with some names repeated, then a long even record and a long uneven one.
fn sample(short_records: usize) -> Vec<u8> {
    let mut text = String::from("\u{feff}\r\n");
    for i in 0..short_records {
        write!(text, "> s{} about\r\nACGT\r\nAC\r\n", i % 2900).unwrap();
    }
    write!(text, ">even\n{}", "ACGTACGTAC\n".repeat(4000)).unwrap();
    write!(text, ">uneven\n{}", "ACGTACGTAC\nACG\n".repeat(3000)).unwrap();
    text.into_bytes()
}

#[test]
fn piece_borders_and_spills_do_not_change_the_index() {
    let reads = b"@a x\r\nACGT\r\nAC\r\n+a\r\n@III\r\n+I\r\n\r\n@b\n\n+\n\n".repeat(700);
    for text in [sample(3000), reads] {
        let whole = section([&text[..]].into_iter(), usize::MAX);
        for (piece, spill_limit) in [(1, usize::MAX), (7, 0), (61, 100), (4096, 10_000)] {
            assert_eq!(section(text.chunks(piece), spill_limit), whole, "pieces of {piece}");
        }
    }
}

/// The section and the warnings for `text`, which arrives in pieces, and the reads that surveys found.
fn outcome(text: &[u8], piece: usize, surveys: bool) -> ((Option<Vec<u8>>, Vec<String>), usize) {
    let (mut indexer, mut survey, mut found) = (Indexer::new(1 << 16), Survey::default(), 0);
    for piece in text.chunks(piece) {
        survey.take(if surveys { piece } else { &[] }).unwrap();
        found += survey.rows().map(|(_, reads)| reads.len()).sum::<usize>();
        indexer.push_surveyed(piece, &survey).unwrap();
    }
    let indexed = indexer.finish(1 + 3 * usize::from(surveys)).unwrap();
    ((indexed.section.map(|section| section.1.into_vec().unwrap()), indexed.warnings), found)
}

#[test]
fn surveys_change_neither_the_index_nor_the_warnings() {
    let plain = ["@a\nACGT\n+\nIIII\n", "@b 1:N\r\nAC\r\n+b\r\n@I\r\n", "@c\tx\nA\n+\n+\n"];
    // The scores of the second look like two plain reads.
    let odd = [
        "@w\nAC\nGT\n+\nII\nII\n",
        "@d\nACGTACGTAC\n+\n@x\nA\n+\nI\n@y\nC\n+\nI\n",
        "@e\n\n+\n\n",
        "@s\nA#\n+\nII\n",
        "@é\nA\n+\nI\n",
        "@r\rA\r+\rI\r",
        "\n",
        "@short\nACG\n+\nII\n",
        "@p\nACG\n",
        "\0",
    ];
    let (mut rng, mut found, mut indexed) = (SmallRng::seed_from_u64(3), 0, [0, 0]);
    for _ in 0..1500 {
        let mut pick = |_| match rng.random_range(0..60) {
            n if n < odd.len() => odd[n],
            n => plain[n % plain.len()],
        };
        let text: String = (0..20).map(&mut pick).collect();
        let surveyed = outcome(text.as_bytes(), rng.random_range(30..400), true);
        assert_eq!(surveyed.0, outcome(text.as_bytes(), text.len(), false).0, "{text:?}");
        indexed[usize::from(surveyed.0.0.is_some())] += 1;
        found += surveyed.1;
    }
    assert!(found > 10_000 && indexed.iter().all(|&count| count > 300), "{found} {indexed:?}");
}

#[test]
fn every_name_is_found_after_its_shard_has_spilled() {
    // Enough for several pages to a shard, and one name that fills a shard by itself.
    let name = |i: u64| if i.is_multiple_of(5) { "same".into() } else { format!("r{i}") };
    let text: String = (0..70_000).map(|i| format!("@{}\nA\n+\nI\n", name(i))).collect();
    let (surveyed, _) = outcome(text.as_bytes(), 100_000, true);
    assert!(surveyed.1[0].starts_with("13999 records repeat an earlier name, such as 'same'"));
    assert_eq!(surveyed.0, Some(section([text.as_bytes()].into_iter(), usize::MAX)));

    let text = Plain { len: text.len() as u64, head: text.into_bytes() };
    let index = Index::open(&text, Store::Built(surveyed.0.unwrap().into())).unwrap();
    let names = Vec::from_iter((0..70_000).map(name));
    let found = Sequences { original: &text, index: &index }.find_many(&names).unwrap();
    let expected = (0..70_000).map(|i| if i % 5 == 0 { 0 } else { i });
    assert!(found.into_iter().map(|record| record.unwrap().number()).eq(expected));
}

/// The format is frozen, and this pins the hash, the codes and the checksums.
#[test]
fn the_specification_s_example_is_what_is_written() {
    let written = section([&b">a\nACGT\n>b\nTT\n"[..]].into_iter(), usize::MAX);
    let hex: String = written.iter().map(|byte| format!("{byte:02x}")).collect();
    let expected = concat!(
        "0000020e7b758d012f9d8cb9",
        "000000000000000000008068010000000000000000000000000000000000be06503780a49ba1cc96",
        "00000000000000000c000000000000003400000000000000",
        "0000000000000000020000000000000000000000000000000000000000000000",
        "010000000000000001000000000000000a000000000000008ca782cdb3b83359",
    );
    assert_eq!(hex, expected);
}

#[test]
fn one_line_may_pass_four_gibibytes() {
    const LEN: u64 = 4100 << 20;
    let (head, bases) = (b">ab\n".to_vec(), b"ACGT".repeat(1 << 16));
    let pieces = std::iter::repeat_n(&bases[..], (LEN >> 18) as usize);
    let section = section([&head[..]].into_iter().chain(pieces), usize::MAX);
    let text = Plain { head, len: 4 + LEN };
    let index = Index::open(&text, Store::Built(section.into())).unwrap();
    let sequences = Sequences { original: &text, index: &index };
    let region = sequences.region("ab:4,294,967,295-4,294,967,299").unwrap();
    assert_eq!(region.record().len(), LEN);
    assert_eq!(sequences.bases(region.record(), region.range()).unwrap(), b"GTACG");
}

#[test]
fn whatever_is_indexed_reads_back() {
    let words = [">", "@", "+", ";", "\n", "\n", "\n", "\r", " ", "A", "AC", "\n+\n", "\n@", "é"];
    let (mut rng, mut indexed) = (SmallRng::seed_from_u64(2), [0, 0]);
    for round in 0..30_000 {
        let mut head = String::from(words[round % 2]);
        head.extend((0..rng.random_range(0..14)).map(|_| words[rng.random_range(0..words.len())]));
        let mut indexer = Indexer::new(usize::MAX);
        indexer.push(head.as_bytes()).unwrap();
        let Some((_, section)) = indexer.finish(3).unwrap().section else { continue };
        indexed[round % 2] += 1;

        let text = Plain { len: head.len() as u64, head: head.into_bytes() };
        let index = Index::open(&text, Store::Built(section)).unwrap();
        let sequences = Sequences { original: &text, index: &index };
        for record in sequences.records(..).map(Result::unwrap) {
            assert!(sequences.find(record.name()).unwrap().unwrap().number() <= record.number());
            let bases = sequences.bases(&record, ..).unwrap();
            for start in 0..=record.len() {
                assert_eq!(sequences.bases(&record, start..).unwrap(), bases[start as usize..]);
            }
        }
    }
    assert!(indexed.iter().all(|&count| count > 300), "{indexed:?}");
}

/// Changes a few bytes of `section`, then gives every page and the summary a matching checksum.
fn forge(section: &[u8], rng: &mut SmallRng) -> Vec<u8> {
    let summary = section.len() - 64;
    let field = |i: usize| u64_at(section, summary + 8 * i);
    let counts = [field(3).div_ceil(256), field(4).div_ceil(64), field(5)];
    let mut entry = summary - 8 * (counts.iter().sum::<u64>() as usize + 1);

    let mut forged = section.to_vec();
    for _ in 0..rng.random_range(1..4) {
        let at = rng.random_range(0..forged.len());
        let end = forged.len().min(at + [1, 1, 1, 9][rng.random_range(0..4)]);
        forged[at..end].fill([0, 0xFF, rng.random(), section[at] ^ 1][rng.random_range(0..4)]);
    }
    let mut seal = |start: usize, end: usize, seed| {
        let sum = checksum(Isa::best(), seed, &forged[start..end - 8]);
        put(&mut forged, end - 8, sum.to_le_bytes());
    };
    for (count, table) in counts.into_iter().zip(1..) {
        for page in 0..count {
            let bound = |at| u64_at(section, at) as usize;
            seal(bound(entry), bound(entry + 8), 4 * page + table);
            entry += 8;
        }
    }
    seal(summary, summary + 64, 0);
    forged
}

#[test]
fn a_forged_index_is_refused_or_harmless() {
    const NAMES: [&str; 4] = ["s7", "even", "uneven", "none"];
    let head = sample(20);
    let section = section([&head[..]].into_iter(), usize::MAX);
    let text = Plain { len: head.len() as u64, head };
    let mut rng = SmallRng::seed_from_u64(1);
    let (mut refused, mut accepted) = (0, 0);
    for _ in 0..4000 {
        let forged = forge(&section, &mut rng);
        let open = || Index::open(&text, Store::Built(forged.clone().into()));
        let used = open().and_then(|index| {
            let sequences = Sequences { original: &text, index: &index };
            for record in sequences.records(..) {
                let record = record?;
                let range = record.len() / 2..record.len().min(record.len() / 2 + 50);
                let bases = sequences.bases(&record, range.clone())?;
                assert_eq!(bases.len() as u64, range.end - range.start);
            }
            NAMES.iter().try_for_each(|n| sequences.find(n).map(drop))
        });
        // The calls for many records have checks of their own, and may also miss a header.
        if let Ok(index) = &open() {
            let sequences = Sequences { original: &text, index };
            let _ = sequences.find_many(&NAMES);
            let _ = sequences.records_at(&[21, 0, 20]).and_then(|it| sequences.load(&it));
            let _ = (sequences.batch(3..), sequences.pairs().and_then(|pairs| pairs.batch(..)));
        }
        match used {
            Ok(()) => accepted += 1,
            Err(error) if error.is_damage() => refused += 1,
            Err(error) => panic!("not reported as damage: {error}"),
        }
    }
    assert!(refused > 500 && accepted > 500, "{refused} refused, {accepted} accepted");
}
