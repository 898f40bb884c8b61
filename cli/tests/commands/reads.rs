//! `get` on the reads of an `.apz` archive: whole lines, members, pairs and samples.

use apexz::dense::Writer;
use apexz::lossless::Options;

use crate::common::Folder;

/// How a sequencer heads mate 1 or 2 of a pair.
type Style = fn(usize, usize) -> String;

const SLASH: Style = |pair, mate| format!("r{pair}/{mate}");
const CASAVA: Style = |pair, mate| format!("r{pair} {mate}:N:0:ACGT");

/// The `mates` of each pair. The second are too long for a lookup to keep them.
fn fastq(style: Style, pairs: impl IntoIterator<Item = usize>, mates: &[usize]) -> String {
    let read = |pair, mate: usize| {
        let bases = ["", "AC", "GGGGGGGT"][mate].repeat(60 + pair);
        format!("@{}\n{bases}\n+\n{}\n", style(pair, mate), "I".repeat(bases.len()))
    };
    pairs.into_iter().flat_map(|pair| mates.iter().map(move |&mate| read(pair, mate))).collect()
}

/// A folder with an archive `in.apz` of these members.
fn folder(members: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    let file = std::fs::File::create(folder.path("in.apz")).unwrap();
    let mut writer = Writer::new(file, &Options::new()).unwrap();
    for (name, text) in members {
        writer.add(name, text.as_bytes()).unwrap();
    }
    writer.finish().unwrap();
    folder
}

fn mate_files(style: Style) -> Folder {
    folder(&[("R1", &fastq(style, 1..=50, &[1])), ("R2", &fastq(style, 1..=50, &[2]))])
}

#[track_caller]
fn get(folder: &Folder, args: &str) -> String {
    folder.ok(&format!("apexz get in.apz {args}")).ok()
}

#[test]
fn lines_are_as_wide_as_the_input_s() {
    let reads = folder(&[("", &fastq(SLASH, 1..9, &[1]))]);
    assert_eq!(get(&reads, "r3/1 --reads 1-2"), fastq(SLASH, [3, 1, 2], &[1]));
    assert_eq!(get(&reads, "r1/1 -n 60").lines().count(), 8);
    let genome = folder(&[("", ">a\nACGTA\nCGTAC\nGT\n")]);
    assert_eq!(get(&genome, "a:2-9"), ">a:2-9\nCGTAC\nGTA\n");
}

#[test]
fn pairs_are_fetched_by_number_and_by_any_spelling_of_their_name() {
    for style in [SLASH, CASAVA] {
        let (two, mixed) = (mate_files(style), folder(&[("", &fastq(style, 1..=50, &[1, 2]))]));
        for (folder, members) in [(&two, ""), (&two, "--member R1 --member R2"), (&mixed, "")] {
            folder.write("list", "read_id\r\nr9\r\n@r8 1:N:0:ACGT\r\n");
            let printed = get(folder, &format!("{members} --pairs -r list r7/2 r6/1 --reads 49-"));
            assert_eq!(printed, fastq(style, [9, 8, 7, 6, 49, 50], &[1, 2]));
        }
        two.fails("apexz get in.apz --pairs --reads 51", 2, "no pair 51: the last is 50");
        two.fails("apexz get in.apz --pairs r51", 2, "no pair is named 'r51'");
        assert_eq!(get(&two, "--pairs -c r51"), "@r51\n\n+\n\n".repeat(2));
    }
}

#[test]
fn either_mate_is_reached_alone() {
    let mixed = folder(&[("", &fastq(CASAVA, 1..=9, &[1, 2]))]);
    let backwards = folder(&[("", &fastq(CASAVA, 1..=9, &[2, 1]))]);
    for folder in [mixed, backwards, mate_files(CASAVA)] {
        let printed = get(&folder, "--full-header r3/2 '@r4 2:N:0:ACGT' r5/1");
        assert_eq!(printed, fastq(CASAVA, [3, 4], &[2]) + &fastq(CASAVA, [5], &[1]));
    }
    mate_files(SLASH).fails("apexz get in.apz r3", 2, "but a pair is: add --pairs");
}

#[test]
fn mates_of_unequal_counts_are_refused() {
    let folder = folder(&[("1", &fastq(SLASH, 1..5, &[1])), ("2", &fastq(SLASH, 1..4, &[2]))]);
    for request in ["--pairs r1", "--pairs --reads 1", "--subsample 1"] {
        for members in ["", "--member 1 --member 2"] {
            let script = format!("apexz get in.apz {members} {request}");
            assert!(folder.fails(&script, 2, "one has 4 reads, and the other 3").out.is_empty());
        }
    }
    assert_eq!(get(&folder, "r4/1"), fastq(SLASH, [4], &[1]));
}

#[test]
fn a_sample_keeps_pairs_together_and_follows_its_seed() {
    let drawn = |seed| apexz::sequence::subsample(50, 7, seed).unwrap().into_iter();
    let expected = |seed, mates| fastq(CASAVA, drawn(seed).map(|n| n as usize + 1), mates);
    let (two, mixed) = (mate_files(CASAVA), folder(&[("", &fastq(CASAVA, 1..=50, &[1, 2]))]));
    for (folder, members) in [(&two, ""), (&two, "--member R1 --member R2"), (&mixed, "")] {
        assert_eq!(get(folder, &format!("{members} --subsample 7 --seed 5")), expected(5, &[1, 2]));
    }
    assert_eq!(get(&two, "--member R2 --subsample 7"), expected(0, &[2]));
    assert_ne!(expected(0, &[2]), expected(5, &[2]));

    let all = two.ok("apexz get in.apz --subsample 1,000");
    assert!(all.err.contains("the sample is all 50 pairs"), "{}", all.err);
    assert_eq!(all.ok(), fastq(CASAVA, 1..=50, &[1, 2]));
}

#[test]
fn a_name_in_several_members_is_reached_through_each() {
    let folder = folder(&[("one", ">chr1\nAC\n"), ("two", ">chr1\nGG\n>chr2\nT\n")]);
    let mut writer = Writer::append(folder.path("in.apz"), &Options::new()).unwrap();
    writer.add("three", &b">chr1\nCA\n>chr3\nA\n"[..]).unwrap();
    writer.finish().unwrap();

    let first = folder.ok("apexz get in.apz chr3 chr1 chr2");
    assert!(first.err.contains("'chr1' occurs again") && first.err.lines().count() == 1);
    assert_eq!(first.ok(), ">chr3\nA\n>chr1\nAC\n>chr2\nT\n");
    let each = folder.ok("echo chr1 | apexz get in.apz --member three --member two -r -");
    assert_eq!((each.text(), &*each.err), (">chr1\nCA\n>chr1\nGG\n", ""));
}
