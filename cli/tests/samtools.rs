//! `apexz get` and `aceapex faidx` beside the real samtools. Skipped where it is not installed.

mod common;

use std::fmt::Write;

use common::Folder;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// The width is always given, since its default differs between releases of samtools.
const OPTIONS: [&[&str]; 6] = [
    &["-n", "60"],
    &["-n", "7", "-i"],
    &["-n", "100000", "--mark-strand", "sign"],
    &["-n", "60", "-i", "--mark-strand", "sign"],
    &["-n", "60", "-i", "--mark-strand", "no"],
    &["--length", "1", "--reverse-complement", "--mark-strand", "custom, fwd, rev"],
];

fn main() {
    let tests: [(&str, fn()); 7] = [
        ("fasta", || drawn_regions(false, "\n")),
        ("fasta_with_crlf", || drawn_regions(false, "\r\n")),
        ("fastq", || drawn_regions(true, "\n")),
        ("fastq_with_crlf", || drawn_regions(true, "\r\n")),
        ("odd_spellings_of_regions", odd_spellings_of_regions),
        ("odd_files", odd_files),
        ("the_drop_in_and_its_fai", the_drop_in_and_its_fai),
    ];
    common::run_beside("samtools", &tests);
}

/// A file with records of many lengths, and their names and lengths.
fn sample(is_fastq: bool, line_end: &str) -> (String, Vec<(String, usize)>) {
    let mut rng = SmallRng::seed_from_u64(1);
    let (mut text, mut records) = (String::new(), Vec::new());
    for i in 0..120 {
        let name = [format!("s{i}"), format!("HLA-A*{i}:01:01"), format!("sp|P{i}|é/1")];
        let name = name[i % 3].clone();
        let (len, width) = (rng.random_range(1..2 << (i % 17)), rng.random_range(1..200));
        let mut lines = |text: &mut String, letters: &[u8]| {
            for at in 1..=len {
                text.push(letters[rng.random_range(0..letters.len())].into());
                if at % width == 0 || at == len {
                    text.push_str(line_end);
                }
            }
        };
        write!(text, "{}{name}\tnumber {i}{line_end}", if is_fastq { '@' } else { '>' }).unwrap();
        lines(&mut text, b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz*-.");
        if is_fastq {
            write!(text, "+{line_end}").unwrap();
            lines(&mut text, b"@+>!~ACGT");
        }
        records.push((name, len));
    }
    (text, records)
}

#[track_caller]
fn assert_same(folder: &Folder, command: &str, args: &[&str]) {
    let expected = folder.run("samtools", &[&[command, "in"], args].concat()).ok();
    assert!(folder.get(args).ok() == expected, "{args:?} differs from:\n{expected:.500}");
}

fn drawn_regions(is_fastq: bool, line_end: &str) {
    let (text, records) = sample(is_fastq, line_end);
    let (folder, mut rng) = (Folder::with(text), SmallRng::seed_from_u64(2));
    let (mut list, mut bed, mut bed_as_list) = (String::new(), String::new(), String::new());
    for _ in 0..80 {
        let (name, len) = &records[rng.random_range(0..records.len())];
        let start = rng.random_range(1..len + 3);
        let end = rng.random_range(start..len + 9);
        writeln!(list, "{name}\n{name}:{start}\n{name}:{start}-{end}").unwrap();
        writeln!(bed, "{name}\t{}\t{end}", start - 1).unwrap();
        writeln!(bed_as_list, "{name}:{start}-{end}").unwrap();
    }
    folder.write("list", list);
    folder.write("bed", bed);
    folder.write("bed_as_list", bed_as_list);
    folder.write("names", records[9..99].iter().map(|r| r.0.clone() + "\n").collect::<String>());

    let command = if is_fastq { "fqidx" } else { "faidx" };
    for options in OPTIONS {
        assert_same(&folder, command, &[options, &["s3:2-4", "-r", "list", "s0"]].concat());
    }
    assert_same(&folder, command, &["-n", "60", "-c", "none", "s3:4-2", "s0"]);
    let expected = folder.run("samtools", &["faidx", "in", "-n", "60", "-r", "list"]).ok();
    assert!(folder.get(&["--fasta", "-r", "list"]).ok() == expected);
    for (ours, list) in [(["--bed", "bed"], "bed_as_list"), (["--reads", "10-99"], "names")] {
        let expected = folder.run("samtools", &[command, "in", "-n", "60", "-r", list]).ok();
        assert!(folder.get(&ours).ok() == expected, "{ours:?}");
    }
}

fn odd_spellings_of_regions() {
    let folder = Folder::with(">a\nACGTRYKMBV\nDHSWNUacgt\nrykmb\n>b\nGGT\n>b:1-2\nCA\n");
    let regions = "a: a:0 a:3- a:-3 a:-0 a:1-0 a:3-0 a:25 a:26 a:27-30 a:20-99 a:1,0-1,2 a:,2-4, \
        a:1e1-2e1 a:0.01k a:2-1G a:1.5-3.7 a:+2-+4 a:2. a:1-99999999999 {a} {a}:2-3 {b:1-2} {b}:1-2 \
        b:1-2:2";
    for region in regions.split(' ').chain(["a: 2-4", "a:2- 4"]) {
        assert_same(&folder, "faidx", &["-n", "60", region]);
    }
}

fn odd_files() {
    for text in [
        "\n\n>a\nACGT\nAC\n\n\n>b\nAC\n",
        ">a\nACGT\r\nAC",
        ">a\nACGT  \nACGT  \nA\n",
        "> a b\nAC>T\n",
        ">e\n>a\nACGT\n>a\nTTTTTT\n",
    ] {
        assert_same(&Folder::with(text), "faidx", &["-n", "60", "a", "a:4-6"]);
    }
}

fn the_drop_in_and_its_fai() {
    let folder = Folder::with(sample(false, "\n").0 + ">s0\nAC\n");
    let args = ["-n", "50", "s15:7-300", "HLA-A*16:01:01", "s0"];
    let expected = folder.run("samtools", &[&["faidx", "in"], &args[..]].concat()).ok();
    assert_eq!(folder.run("aceapex", &[&["faidx", "in.aet"], &args[..]].concat()).ok(), expected);
    assert_eq!(folder.read("in.aet.fai"), folder.read("in.fai"));
}
