//! `get` on the reads of an `.apz` archive: whole lines, members, pairs and samples.

use apexz::dense::Writer;
use apexz::lossless::Options;

use crate::common::Folder;

/// How a sequencer heads mate 1 or 2 of a pair.
type Style = fn(usize, usize) -> String;

const SLASH: Style = |pair, mate| format!("r{pair}/{mate}");
const CASAVA: Style = |pair, mate| format!("r{pair} {mate}:N:0:ACGT");
const ENA: Style = |pair, mate| format!("r{pair} HWI:{pair}/{mate}");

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
fn a_mate_is_the_one_that_its_header_numbers_wherever_it_is_stored() {
    for style in [SLASH, CASAVA, ENA] {
        let [one, two, mixed, backwards] =
            [&[1][..], &[2], &[1, 2], &[2, 1]].map(|mates| fastq(style, 1..=50, mates));
        let request = format!("--full-header r7/2 '@{}' r9/1 '{}'", style(8, 2), style(6, 1));
        let expected = fastq(style, [7, 8], &[2]) + &fastq(style, [9, 6], &[1]);
        let swapped = folder(&[("R2", &two), ("R1", &one)]);
        let paired = [&mixed, &backwards].map(|text| folder(&[("", text)]));
        for folder in paired.iter().chain([&swapped, &mate_files(style)]) {
            assert_eq!(get(folder, &request), expected);
            assert_eq!(get(folder, "--pairs r7 r8/2 --reads 3"), fastq(style, [7, 8, 3], &[1, 2]));
        }
        assert_eq!(get(&folder(&[("", &(one + &two))]), &request), expected);
        assert_eq!(get(&swapped, "--member R2 --member R1 --pairs"), mixed);
        assert_eq!(get(&swapped, "--member R2 --full-header r7/2"), fastq(style, [7], &[2]));
        for name in ["r7/2".into(), format!("@{}", style(7, 2))] {
            swapped.fails(&format!("apexz get in.apz --member R1 '{name}'"), 2, "no sequence");
        }
    }
    let bare: Style = |pair, _| format!("r{pair}");
    assert_eq!(get(&mate_files(bare), "r7/2"), fastq(bare, [7], &[2]));
}

#[test]
fn index_reads_are_not_taken_for_mates() {
    let [one, two] = [1, 2].map(|mate| fastq(CASAVA, 1..9, &[mate]));
    let four = folder(&[("I1", &one), ("I2", &two), ("R1", &one), ("R2", &two)]);
    for folder in [&four, &folder(&[("I1", &one), ("R1", &one)])] {
        for request in ["--pairs r7", "--subsample 2"] {
            folder.fails(&format!("apexz get in.apz {request}"), 2, "name the members");
        }
    }
    assert_eq!(get(&four, "--member R1 --member R2 --pairs r7"), fastq(CASAVA, [7], &[1, 2]));
    assert!(four.ok("apexz get in.apz r7/2").err.contains("fits several reads"));
}

#[test]
fn single_reads_are_not_taken_for_mates() {
    let styles: [Style; 2] = [|spot, _| format!("SRR1.{spot}"), |spot, _| format!("run.{spot}")];
    for (style, count, cause) in [(0, 2, "not mates"), (0, 8, "not mates"), (1, 8, "start with")] {
        let single = folder(&[("", &fastq(styles[style], 1..=count, &[1]))]);
        single.fails("apexz get in.apz --pairs --reads 1", 2, cause);
        let sample = single.ok("apexz get in.apz --subsample 1");
        assert_eq!((sample.text().lines().count(), &*sample.err), (4, ""));
    }
    for second in [fastq(CASAVA, 2..9, &[2]), String::new()] {
        let odd = folder(&[("R1", &fastq(CASAVA, 1..9, &[1])), ("R2", &second)]);
        for members in ["", "--member R1 --member R2"] {
            let sample = odd.ok(&format!("apexz get in.apz {members} --subsample 2"));
            assert!(sample.err.contains("single reads"), "{}", sample.err);
        }
    }
}

#[test]
fn a_whole_member_is_printed_as_the_flags_ask() {
    let folder = folder(&[("R1", "@a x\nAAC\n+\nIJK\n@b\nG\n+\nI\n")]);
    assert_eq!(get(&folder, "--member R1 --fasta"), ">a\nAAC\n>b\nG\n");
    assert_eq!(get(&folder, "--member R1 -i"), "@a/rc\nGTT\n+\nKJI\n@b/rc\nC\n+\nI\n");
}

#[test]
fn an_empty_file_has_no_records() {
    let folder = Folder::with("");
    folder.ok("apexz in");
    for archive in ["in.apz", "in.aet"] {
        assert_eq!(folder.ok(&format!("apexz get {archive} --subsample 5")).text(), "");
        assert_eq!(folder.ok(&format!("apexz info {archive} --sequences")).text(), "");
        assert_eq!(folder.ok(&format!("apexz info {archive} --sequences --json")).text(), "[]\n");
        folder.fails(&format!("apexz get {archive} r1"), 2, "has no records");
    }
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
