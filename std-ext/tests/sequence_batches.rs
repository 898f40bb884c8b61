//! Many records at a time, members, pairs and samples, through the public interface.

use apexz::Error;
use apexz::dense::Writer;
use apexz::lossless::{Archive, Options};
use apexz::low_level::sequence::{are_mate_files, find_reads, search};
use apexz::sequence::{Batch, Pairs, Record, subsample};

/// How a sequencer heads mate 1 or 2 of a pair.
type Style = fn(u64, u64) -> String;

const SLASH: Style = |pair, mate| format!("r{pair}/{mate}");
const CASAVA: Style = |pair, mate| format!("r{pair} {mate}:N:0:ACGT");
const SRA: Style = |pair, mate| format!("run.{pair}.{mate} length=9");

/// Bases that tell which read they are.
fn bases(pair: u64, mate: u64) -> String {
    let digits = (0..9 + pair % 90).map(|i| ((2 * pair + mate) >> (2 * i).min(62)) as usize % 4);
    digits.map(|digit| ['A', 'C', 'G', 'T'][digit]).collect()
}

fn fastq(style: Style, pairs: std::ops::Range<u64>, mates: &[u64]) -> String {
    let read = |pair, mate| {
        let bases = bases(pair, mate);
        format!("@{}\n{bases}\n+\n{}\n", style(pair, mate), "@".repeat(bases.len()))
    };
    pairs.flat_map(|pair| mates.iter().map(move |&mate| read(pair, mate))).collect()
}

fn written(members: &[(&str, &str)], options: &Options) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, options).unwrap();
    for (name, text) in members {
        writer.add(name, text.as_bytes()).unwrap();
    }
    writer.finish().unwrap();
    bytes
}

fn archive(members: &[(&str, &str)]) -> Archive<Vec<u8>> {
    Archive::new(written(members, &Options::new())).unwrap()
}

fn letters(batch: &Batch) -> Vec<String> {
    batch.iter().map(|entry| String::from_utf8(entry.bases.to_vec()).unwrap()).collect()
}

fn both(pairs: impl IntoIterator<Item = u64>) -> Vec<String> {
    pairs.into_iter().flat_map(|pair| [bases(pair, 1), bases(pair, 2)]).collect()
}

#[track_caller]
fn assert_invalid<T>(result: apexz::Result<T>, cause: &str) {
    match result {
        Err(Error::Invalid(why)) => assert!(why.contains(cause), "{why}"),
        other => panic!("{:?}", other.err()),
    }
}

/// Reads `pairs`, which are those numbered from 0, in every way.
fn check_pairs(pairs: &Pairs<'_>, count: u64, stem: fn(u64) -> String) {
    assert_eq!(pairs.count(), count);
    let mut all = Vec::new();
    while all.len() < 2 * count as usize {
        all.extend(letters(&pairs.batch(all.len() as u64 / 2..).unwrap()));
    }
    assert!(all == both(0..count));

    let wanted = [count - 1, 1, 2, count / 2, 1];
    let records = pairs.records_at(&wanted).unwrap();
    assert_eq!(letters(&pairs.load(&records).unwrap()), both(wanted));
    let found =
        |names: Vec<_>| Vec::from_iter(pairs.find_many(&names).unwrap().into_iter().flatten());
    assert_eq!(found(wanted.map(|pair| stem(pair).into_bytes()).into()), records);
    assert_eq!(found(wanted.map(|pair| (stem(pair) + "/2").into_bytes()).into()), records);
    assert_eq!(found(vec![records[0][1].name().to_vec(), b"none".into()]), records[..1]);
    assert!(pairs.records_at(&[count]).is_err());
}

#[test]
fn pairs_come_from_mate_files_and_from_interleaved_ones() {
    const COUNT: u64 = 9000;
    let stems: [fn(u64) -> String; 2] = [|pair| format!("r{pair}"), |pair| format!("run.{pair}")];
    for (style, stem) in [(SLASH, stems[0]), (CASAVA, stems[0]), (SRA, stems[1])] {
        let [first, second, mixed] = [&[1][..], &[2], &[1, 2]].map(|it| fastq(style, 0..COUNT, it));
        let two = archive(&[("R1", &first), ("notes", "not reads"), ("R2", &second)]);
        for archive in [&two, &archive(&[("", &mixed)])] {
            assert!(archive.sequences().unwrap().is_paired().unwrap());
            check_pairs(&archive.sequences().unwrap().pairs().unwrap(), COUNT, stem);
        }
        let members = ["R1", "R2"].map(|name| two.member(name).unwrap());
        let [first, second] = members.each_ref().map(|it| it.sequences().unwrap());
        assert!(are_mate_files(first, second).unwrap() && !first.is_paired().unwrap());
        check_pairs(&Pairs::new(first, second).unwrap(), COUNT, stem);
    }
}

#[test]
fn lanes_find_their_mate_files_in_any_order_and_style() {
    let [a1, a2] = [1, 2].map(|mate| fastq(CASAVA, 0..40, &[mate]));
    let [b1, b2] = [1, 2].map(|mate| fastq(SLASH, 40..100, &[mate]));
    for members in [[&a1, &a2, &b1, &b2], [&a1, &b1, &a2, &b2], [&a1, &b1, &b2, &a2]] {
        // Joined archives need no names.
        let joined = members.map(|text| written(&[("", text)], &Options::new())).concat();
        let archive = Archive::new(joined).unwrap();
        check_pairs(&archive.sequences().unwrap().pairs().unwrap(), 100, |pair| format!("r{pair}"));
    }
}

#[test]
fn the_first_mate_comes_first_and_each_is_found_alone() {
    let stems: [fn(u64) -> String; 2] = [|pair| format!("r{pair}"), |pair| format!("run.{pair}")];
    for (style, stem) in [(SLASH, stems[0]), (CASAVA, stems[0]), (SRA, stems[1])] {
        let [first, second, backwards] =
            [&[1][..], &[2], &[2, 1]].map(|it| fastq(style, 0..99, it));
        for archive in [archive(&[("R2", &second), ("R1", &first)]), archive(&[("", &backwards)])] {
            let sequences = archive.sequences().unwrap();
            check_pairs(&sequences.pairs().unwrap(), 99, stem);
            let names =
                [stem(7) + "/1", format!("@{}", style(7, 2)), stem(99) + "/1", stem(7) + "/3"];
            let found =
                Vec::from_iter(find_reads(sequences, &names).unwrap().into_iter().flatten());
            assert_eq!(letters(&sequences.load(&found).unwrap()), both([7]));
        }
    }
}

#[test]
fn reads_that_do_not_pair_up_are_refused() {
    let mates = |pairs, mate| fastq(SLASH, pairs, &[mate]);
    let refused = |members: &[(&str, &str)], cause| {
        let archive = archive(members);
        assert_invalid(archive.sequences().unwrap().pairs().and_then(|it| it.batch(..)), cause);
    };
    let (first, second) = (mates(0..9, 1), mates(0..9, 2));
    refused(&[("1", &first), ("2", &mates(0..8, 2))], "one has 9 reads, and the other 8");
    refused(&[("1", &first), ("2", &mates(1..10, 2))], "pair 1 would be 'r0/1' and 'r1/2'");
    refused(&[("1", &first), ("2", &(mates(0..8, 2) + &mates(9..10, 2)))], "pair 9 would be");
    refused(&[("1", &first), ("2", &second), ("3", &mates(20..22, 1))], "'r20/1' has no mate file");
    refused(&[("", &(fastq(SLASH, 0..9, &[1, 2]) + &mates(9..10, 1)))], "19, an odd number");
    refused(&[("", &mates(0..8, 1))], "pair 1 would be 'r0/1' and 'r1/1'");
}

#[test]
fn numbered_single_reads_are_not_taken_for_pairs() {
    for count in [1, 3, 4, 5, 6, 20] {
        let archive = archive(&[("", &fastq(|read, _| format!("run.{read}"), 1..count + 1, &[1]))]);
        assert!(!archive.sequences().unwrap().is_paired().unwrap(), "{count}");
    }
}

#[test]
fn many_at_a_time_equal_one_at_a_time() {
    let wrapped = "@w about it \r\nACG\r\nT\r\n+w\r\n@@@\r\n+\r\n\r\n@e\n\n+\n\n";
    let long = format!("@long\n{0}\n+\n{0}\n", "A".repeat(2_200_000));
    let text =
        [&fastq(CASAVA, 0..300, &[1, 2]), wrapped, &long, &fastq(SLASH, 0..9, &[1])].concat();
    let archive = archive(&[("a", &text), ("b", &fastq(CASAVA, 290..400, &[1]))]);
    let sequences = archive.sequences().unwrap();
    let records: Vec<Record> = sequences.records(..).map(Result::unwrap).collect();
    assert_eq!(records.len(), 600 + 3 + 9 + 110);

    let numbers = Vec::from_iter((0..sequences.count()).rev().chain([5, 601]));
    let found = sequences.records_at(&numbers).unwrap();
    assert!(found.iter().eq(numbers.iter().map(|&number| &records[number as usize])));
    let names = Vec::from_iter(found.iter().map(Record::name).chain([&b"none"[..]]));
    let each = Vec::from_iter(names.iter().map(|name| sequences.find(name).unwrap()));
    assert_eq!(sequences.find_many(&names).unwrap(), each);

    let (loaded, mut next) = (sequences.load(&records).unwrap(), 0);
    for (entry, record) in loaded.iter().zip(&records) {
        assert_eq!((entry.number, entry.name), (record.number(), record.name()));
        assert_eq!(entry.description, sequences.description(record).unwrap());
        assert!(entry.bases == sequences.bases(record, ..).unwrap());
        assert!(entry.qualities.unwrap() == sequences.qualities(record, ..).unwrap());
    }
    while next < records.len() {
        let batch = sequences.batch(next as u64..).unwrap();
        assert!(!batch.is_empty() && batch.iter().eq(loaded.iter().skip(next).take(batch.len())));
        next += batch.len();
    }
    assert!(sequences.batch(next as u64..).unwrap().is_empty());
}

#[test]
fn members_are_chained_whether_or_not_they_store_an_index() {
    let indexed = written(&[("one", ">a\nAC\n>b\nGG"), ("empty", "")], &Options::new());
    let bare = written(&[("two", ">a\nTT\nT\n>c\nCA\n")], &Options::new().sequence_index(false));
    let archive = Archive::new([indexed, bare].concat()).unwrap();
    assert!(!archive.has_sequence_index().unwrap());
    let sequences = archive.sequences().unwrap();
    assert_eq!(letters(&sequences.batch(..).unwrap()), ["AC", "GG", "TTT", "CA"]);
    let search = |name| search(sequences, name).unwrap().map(|(it, again)| (it.number(), again));
    assert_eq!(
        [b"a", b"b", b"c"].map(|name| search(name).unwrap()),
        [(0, true), (1, false), (3, false)]
    );
}

#[test]
fn joined_pieces_of_one_file_read_as_that_file() {
    let pieces =
        [">a\nAC", "GT\n>b", "c\nTT\n"].map(|text| written(&[("", text)], &Options::new()));
    let archive = Archive::new(pieces.concat()).unwrap();
    assert_eq!(letters(&archive.sequences().unwrap().batch(..).unwrap()), ["ACGT", "TT"]);
}

#[test]
fn members_that_cannot_be_read_together_are_named() {
    let (fasta, fastq) = (("a.fa", ">a\nAC\n"), ("a.fq", "@a\nAC\n+\nII\n"));
    assert_invalid(archive(&[fasta, fastq]).sequences(), "of FASTA and of FASTQ");
    assert_invalid(archive(&[fastq, ("cut", "@b\nAC\n+\nI")]).sequences(), "member 'cut'");
    assert_invalid(archive(&[("a", "one"), ("b", "two")]).sequences(), "no member is FASTA");
}

#[test]
fn samples_are_distinct_and_even() {
    assert_eq!(subsample(4, 9, 1).unwrap(), [0, 1, 2, 3]);
    assert_eq!(subsample(4, 0, 1).unwrap(), []);
    let mut drawn = [0; 10];
    for seed in 0..10_000 {
        let sample = subsample(10, 3, seed).unwrap();
        assert!(sample.len() == 3 && sample.is_sorted_by(|a, b| a < b));
        sample.into_iter().for_each(|number| drawn[number as usize] += 1);
    }
    // The standard deviation is 46.
    assert!(drawn.iter().all(|count| (2800..3200).contains(count)), "{drawn:?}");
}
