//! `apexz get --bed` beside the real `bedtools getfasta`. Skipped where that is not installed.

mod common;

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use common::Folder;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const FLAGS: [&str; 7] = ["-name", "-nameOnly", "-bedOut", "-s", "-split", "-tab", "-rna"];

fn main() {
    common::run_beside(
        "bedtools",
        &[
            ("drawn_rows_with_all_flags", drawn_rows_with_all_flags),
            ("odd_rows", odd_rows),
            ("rows_that_both_refuse", rows_that_both_refuse),
            ("the_example_of_the_manual", the_example_of_the_manual),
        ],
    );
}

/// Tries each combination of `flags` on the file `bed`.
#[track_caller]
fn assert_same(folder: &Folder, archive: &str, flags: &[&str]) {
    for chosen in 0..1 << flags.len() {
        let mut words = vec!["-bed", "bed"];
        words
            .extend(flags.iter().zip(0..).filter(|(_, bit)| chosen >> bit & 1 == 1).map(|it| it.0));
        let expected = folder.run("bedtools", &[&["getfasta", "-fi", "in"], &words[..]].concat());
        let found = folder.run("apexz", &[&["get", "-fi", archive], &words[..]].concat());
        assert_eq!(found.err.matches("skipped,").count(), expected.err.matches("Skipping").count());
        let (found, expected) = (found.ok(), expected.ok());
        assert!(
            found == expected && !found.is_empty(),
            "{words:?}:\n{found:.500}\nis not\n{expected:.500}"
        );
    }
}

fn drawn_rows_with_all_flags() {
    let (mut rng, mut text, mut bed) = (SmallRng::seed_from_u64(1), String::new(), String::new());
    let letters = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz*-.";
    let records = [("chr1", 200_000), ("HLA-A*01:01", 5000), ("sp|P1|x", 70), ("2", 1)];
    for (name, len) in records {
        writeln!(text, ">{name} described").unwrap();
        for at in 1..=len {
            text.push(letters[rng.random_range(0..letters.len())].into());
            text.extend((at % 61 == 0 || at == len).then_some('\n'));
        }
    }
    for row in 0..200 {
        let (name, len) = records[row % records.len()];
        let start = rng.random_range(0..len);
        let end = rng.random_range(start + 1..=len.min(start + 3000));
        let mut borders =
            Vec::from_iter((0..row % 7 * 2).map(|_| rng.random_range(0..=end - start)));
        borders.extend([0, end - start]);
        borders.sort_unstable();
        borders.dedup();
        let blocks = borders.as_chunks::<2>().0;
        let sizes = String::from_iter(blocks.iter().map(|[from, to]| format!("{},", to - from)));
        let starts = Vec::from_iter(blocks.iter().map(|[from, _]| from.to_string())).join(",");
        let (strand, count) = (["+", "-", "."][row % 3], blocks.len());
        let thick = format!("{start}\t{end}\t255,0,0");
        writeln!(
            bed,
            "{name}\t{start}\t{end}\tgene {row}\t0\t{strand}\t{thick}\t{count}\t{sizes}\t{starts}"
        )
        .unwrap();
    }
    let folder = Folder::with(text);
    folder.write("bed", bed);
    folder.ok("apexz in");
    assert_same(&folder, "in.apz", &FLAGS);
    assert_same(&folder, "in.aet", &FLAGS[3..5]);
}

fn small_genome() -> Folder {
    Folder::with(">a\nACGTUacgtuNn\nRYKMBVDHSWry\n>b\nAAACCGTTGAGGTCAT\n")
}

/// A line for each `|`, with tabs for spaces, and a space for each `_`.
fn table(rows: &str) -> String {
    rows.replace(' ', "\t").replace('|', "\n").replace('_', " ") + "\n"
}

fn odd_rows() {
    let folder = small_genome();
    for rows in [
        "a 0 24|b 5 5|b 0 0|b 16 16|b 10 17|b 16 17|b 20 30|c 1 2|b 15 16",
        "track_name=x|browser_hide_all|#chrom start end name|b 1 5 x||a 1 5 3.5",
        "b 1 5 x 0|a 1 5 gene_id_\"x\" 0|a 1 5 5'UTR,é;(+) 0",
        "b 1 5  0 -|b 1 5 . . .|b 1 5 x 0 ?|b 1 5 x 0 *|b 01 05 x 0 -",
        "b 1 9 x 0 -\r|b 1 9 y 0 +\r",
        "b 1 9 peak 0 - 5.1 -1 -1 4",
        "b 2 14 x 0 - 2 14 0 2 3,4, 0,8, thirteenth",
        "b 2 14 unsorted 0 - 2 14 0 2 4,3 8,0|b 2 14 overlapping 0 - 2 14 0 2 6,6 0,3",
        "b 2 14 long 0 - 2 14 0 2 3,6 0,8|b 2 14 longer 0 - 2 14 0 2 3,60 0,8",
        "b 2 14 spaced 0 + 2 14 0 2 3,_4 0,_8|b 2 17 past 0 + 2 14 0 1 3 0",
    ] {
        println!("{rows}");
        folder.write("bed", table(rows));
        assert_same(&folder, "in.aet", &FLAGS[1..5]);
    }
    folder.write("bed", table("b 1 9 \"x 0 -|b 1 9 5\" 0 -"));
    assert_same(&folder, "in.aet", &["-s"]);
    let warned = folder.sh("apexz get -fi in.aet --bed bed").err;
    assert!(warned.contains("--reverse-complement"), "{warned}");
    // With -bedOut, bedtools would print the empty cells too.
    folder.write("bed", table("b 2 14 x 0 - 2 14 0 0  "));
    assert_same(&folder, "in.aet", &["-name", "-split"]);
}

fn rows_that_both_refuse() {
    let folder = small_genome();
    for (row, cause) in [
        ("b 5 3", "the range 5 to 3 of 'b' is reversed"),
        ("b -1 3", "'-1' is not a position"),
        ("b 2 14 x 0 + 2 14 0 0 . .", "expected a size for each of '0' blocks, not '.'"),
        ("b 2 14 x 0 + 2 14 0 1 3,4 0,8", "a size for each of '1' blocks"),
        ("b 2 14 x 0 + 2 14 0 2 3,4 0", "a start for each of '2' blocks"),
        ("b 2 14 x 0 + 2 14 0 2 0,4 0,8", "a block has the size 0"),
    ] {
        folder.write("bed", table(row));
        assert_ne!(folder.sh("bedtools getfasta -fi in -bed bed -split").status, 0, "{row}");
        folder.fails("apexz get in.aet --bed bed --split", 2, cause);
    }
}

fn the_example_of_the_manual() {
    let (root, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap(), Folder::new());
    let page = std::fs::read_to_string(root.join("docs/sequences.md")).unwrap();
    let lines = Vec::from_iter(page.lines());
    let at = lines.iter().position(|line| line.starts_with("bedtools ")).unwrap();
    // bedtools writes an index beside its input.
    let copied =
        Command::new("cp").arg("-r").args([root.join("samples"), folder.path("")]).status();
    assert!(copied.unwrap().success());
    folder.ok("apexz samples/genome.fa -o genome.apz");
    let (found, expected) = (folder.ok(lines[at - 1]).ok(), folder.ok(lines[at]).ok());
    assert!(found == expected && found.lines().count() > 2);
}
