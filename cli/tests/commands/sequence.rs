//! The sequence commands: lists as people write them, messages, and the drop-in's habits.

use std::io::Write;

use crate::common::{Folder, Ran};

fn genome() -> Folder {
    Folder::with(format!(">a x\nACGTAC\nGGTT\n>track\n{}CA\n>#1\nT\n>e\n", "G".repeat(1000)))
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
fn assert_refused(ran: Ran, status: i32, why: &str) {
    assert!(ran.status == status && ran.err.contains(why), "{}: {}", ran.status, ran.err);
}

#[test]
fn untidy_region_lists_read_as_their_clean_twin() {
    let folder = genome();
    let lists = [
        "a:2-4\n#1\n".into(),
        "\u{feff}a:2-4\r\n#1".into(),
        "a:2-4\r#1\r".into(),
        "# regions\nRegion\n\n  a:2-4 \t\n\n# more\n#1\u{a0}\n\n".into(),
        "read_ids\n\"a:2-4\"\n\"#1\"\n".into(),
        utf16("\u{feff}a:2-4\r\n#1\r\n"),
        gzip("a:2-4\n#1\n"),
    ];
    for list in lists {
        folder.write("list", &list);
        assert_eq!(folder.get(&["-r", "list"]).ok(), ">a:2-4\nCGT\n>#1\nT\n", "{list:?}");
    }
}

#[test]
fn untidy_bed_files_read_as_their_clean_twin() {
    let folder = genome();
    for bed in [
        "a\t1\t4\ntrack\t1000\t1002\n",
        "\u{feff}a\t1\t4\tgene one\r\n\r\ntrack\t1,000\t1,002\r\n\t\t\r\n",
        "browser position a:1-9\ntrack name=x\n#chrom\tstart\tend\na 1  4\n track \t 1000\t1002 ",
        "My regions\nchrom\tchromStart\tchromEnd\na\t1.0\t4.0\ntrack\t1e+03\t1002\n",
        "\"chr\",\"start\",\"end\"\n\"a\",1,4\n,,\n\"track\",1000,1002\n",
        "chr;start;end\na;1;4\ntrack;1000;1002\n",
    ] {
        folder.write("bed", bed);
        let expected = ">a:2-4\nCGT\n>track:1001-1002\nCA\n";
        assert_eq!(folder.get(&["--bed", "bed"]).ok(), expected, "{bed:?}");
    }
}

/// Records named by numbers, which a row number or a position is easily taken for.
fn numbered_genome() -> Folder {
    Folder::with(">1\nAAAAAAAAAACCCCCCCCCC\n>2\nGGGGGGGGGGTTTTTTTTTT\n")
}

#[test]
fn a_header_that_names_the_columns_is_followed() {
    let folder = numbered_genome();
    for table in [
        "\"\",\"chrom\",\"start\",\"end\"\n\"1\",2,12,16\n",
        "\tchrom\tstart\tend\n1\t2\t12\t16\n",
        "End;Start;Chromosome\n16;12;2\n",
        "Peaks, by gene\ngene,chr,from,to\n# checked\n\"a, 1 of 2\",2,12,16\n",
        "note\tChr.\tStart position\tEnd position\n\t2\t1.2E+01\t16\n",
        "\"gene\" \"seqnames\" \"start\" \"end\" \"width\"\n\"gene 1\" \"2\" 12 16 4\n",
        "#bin\tname\tchrom\tstrand\ttxStart\ttxEnd\tcdsStart\tcdsEnd\n1\tx\t2\t+\t12\t16\t13\t14\n",
        "# id chrom start end\n1 2 12 16\n",
        "# Format: chrom start end\n2\t12\t16\t1\n",
        "# regions to fetch\n2 12 16\n",
        "Regions to fetch\n2\t12\t16\n",
        "Chromosom;Anfang;Ende\n2;12;16\n",
        "note,chrom,start,end\nthe first of them,2,12,16\n",
        "2\t\t12\t16\n",
        "2\t12\t16 peak\n",
        "peak,chr,peak_start,peak_end\n1,2,12,16\n",
        "2,12,16,exon 1 of 2\n",
        "2 12 16 x 0 + 12 16 0 3 1,1,1, 0,1,2,\n",
    ] {
        folder.write("table", table);
        assert_eq!(folder.get(&["--bed", "table"]).ok(), ">2:13-16\nTTTT\n", "{table:?}");
    }
    folder.write("table", "strand,chrom,start,end\n-,2,12,16\n");
    assert_eq!(folder.get(&["--bed", "table", "--stranded"]).ok(), ">2:13-16/rc\nAAAA\n");
}

#[test]
fn a_table_that_would_be_misread_is_refused_even_when_going_on() {
    let folder = numbered_genome();
    for (table, why) in [
        ("@HD\tVN:1.6\n@SQ\tSN:1\tLN:20\n1\t1\t5\t+\tt\n", "line 1: this is a Picard interval"),
        ("##gff-version 3\n1\t.\tgene\t1\t5\t.\t+\t.\tID=g\n", "line 2: this is GFF or GTF"),
        ("1\tx\texon\t1\t5\t.\t+\t.\tgene_id \"g\"; n \"1\";\n", "line 1: this is GFF or GTF"),
        ("##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\n1\t5\t7\tA\n", "line 2: this is VCF"),
        ("GeneID\tChr\tStart\tEnd\tStrand\ng\t1\t1\t5\t+\n", "line 1: this is SAF"),
        ("seqnames,start,end,width\n1,1,5,5\n", "line 2: by its length column"),
        ("\"chrom\" \"start\" \"end\"\n\"1\" 2 12 16\n", "line 2: the first column may hold row"),
        (",Chromosom,Anfang,Ende\n1,2,12,16\n", "line 2: the columns are not those of BED"),
        ("id\tchrom\tpos1\tpos2\n1\t2\t12\t16\n", "line 2: the columns are not those of BED"),
        ("peak,seq,peak_start,peak_end\n1,2,12,16\n", "line 2: the columns are not those"),
        ("chrom,start,length\n1,2,12\n", "line 2: the columns are not those of BED"),
    ] {
        folder.write("table", table);
        folder.fails("apexz get in.aet -q -c --bed table -o out", 2, why);
    }
    folder.write("a.interval_list", "1\t1\t5\t+\tt\n");
    folder.fails("apexz get in.aet --bed a.interval_list", 2, "this is a Picard interval list");
}

#[test]
fn a_run_can_go_on_past_any_bad_row() {
    let folder = genome();
    folder.write("bed", "a\t-3\t5\n.\t-1\t-1\na\t4\t2\na\tNA\t2\na\t0E+00\t4\n");
    let ran = folder.get(&["--bed", "bed", "-c"]);
    assert_eq!(ran.text(), ">a:-3-5\n>.:-1--1\n>a:5-2\n>a:NA-2\n>a:1-4\nACGT\n");
    assert_eq!(ran.err.lines().count(), 4);
    assert_refused(ran, 0, "bed, line 2: '-1' is not a position");
}

#[test]
fn unwrapped_reads_always_have_four_lines() {
    let read = format!("@r\n{}\n+\n{}\n", "A".repeat(80), "I".repeat(80));
    let text = format!("{read}@e\n\n+\n\n@s\nGG\n+\nII\n");
    let folder = Folder::with(&text);
    for width in ["0", "input"] {
        assert_eq!(folder.get(&["--reads", "1-", "-n", width]).ok(), text);
        assert_eq!(folder.get(&["-c", "s:3", "x", "-n", width]).ok(), "@s:3\n\n+\n\n@x\n\n+\n\n");
    }
    assert_eq!(folder.get(&["r"]).ok().lines().count(), 6);
}

#[test]
fn lines_can_be_as_wide_as_each_record_has_them() {
    let folder = Folder::with(">a\nACG\nTAC\nG\n>b\nACGTA\nC\n>uneven\nA\nCG\n");
    let printed = folder.get(&["-n", "input", "a:2", "b", "uneven"]).ok();
    assert_eq!(printed, ">a:2\nCGT\nACG\n>b\nACGTA\nC\n>uneven\nACG\n");
}

#[test]
fn a_header_is_kept_whole_when_asked() {
    let text = "@r 1:N:0:ACGTAC\nACGT\n+\nIIII\n@s\tBC:Z:A\nG\n+\nI\n@t\nC\n+\nI\n";
    let folder = Folder::with(text);
    assert_eq!(folder.get(&["--reads", "1-", "--full-header"]).ok(), text);
    let printed = folder.get(&["r:1-2", "-i", "--fasta", "--full-header"]).ok();
    assert_eq!(printed, ">r:1-2/rc 1:N:0:ACGTAC\nGT\n");
}

/// `script` lends the commands a terminal.
#[cfg(target_os = "linux")]
#[test]
fn control_characters_reach_a_pipe_but_not_a_terminal() {
    let folder = Folder::with(">a\x1b[2J\u{9b} \x07\nAC\n");
    folder.write("list", "a\x1b[2J\u{9b}\n");
    for (command, shown) in [
        ("apexz get in.aet --reads 1 --full-header", r">a\u{1b}[2J\u{9b} \u{7}"),
        ("aceapex faidx in.aet -r list", r">a\u{1b}[2J\u{9b}"),
        ("apexz info in.aet --sequences", r"a\u{1b}[2J\u{9b}"),
        ("apexz info in.aet --sequences --json", r#""a\u001b[2J\u{9b}""#),
    ] {
        assert!(folder.ok(command).text().contains('\u{9b}'), "{command}");
        let ran = folder.ok(&format!("script -qec '{command}' /dev/null"));
        assert!(ran.text().contains(shown), "{command}: {:?}", ran.text());
    }
}

#[test]
fn the_strand_column_counts_when_asked() {
    let folder = genome();
    folder.write("bed", "a\t1\t4\tgene one\t0\t-\na\t0\t2\t.\t0\t+\na\t3\t3\t.\t0\t.\n");
    let get = |args: &[&str]| folder.get(&[&["--bed", "bed"], args].concat()).ok();
    assert_eq!(get(&[]), ">a:2-4\nCGT\n>a:1-2\nAC\n>a:4-3\n");
    assert_eq!(get(&["--stranded"]), ">a:2-4/rc\nACG\n>a:1-2\nAC\n>a:4-3\n");
    assert_eq!(get(&["--stranded", "-i"]), ">a:2-4\nCGT\n>a:1-2/rc\nGT\n>a:4-3/rc\n");
}

#[test]
fn the_output_of_bedtools_comes_from_untidy_tables_too() {
    let folder = Folder::with(">a\nAACCGGTTAC\n");
    let get = |bed: &str, flags: &str| {
        folder.write("bed", bed);
        folder.sh(&format!("apexz get in.aet --bed bed {flags}"))
    };
    for bed in [
        "a\t1\t9\tx\t0\t-\t1\t9\t0\t2\t2,3,\t0,5,\n",
        "a 1  9 x 0 - 1 9 0 2 2,3 0,5",
        "chr,start,end\r\n\"a\",1,9,\"x\",0,-,1,9,0,2,\"2,3\",\"0,5\",,\r\n",
    ] {
        assert_eq!(get(bed, "--name-only -s --split --rna -n 3").ok(), ">x(-)\nUAA\nGU\n", "{bed}");
    }
    let titled = "gene\tchr\tstart\tend\nx\ta\t1\t3\n";
    assert_eq!(get(titled, "--name --tab").ok(), "x::a:1-3\tAC\n");
    assert_eq!(get("gene;chr;start;end\nx;a;1.0;3", "--bed-out").ok(), "x\ta\t1\t3\tAC\n");
    assert_refused(get(titled, "--split"), 2, "needs the columns of BED12");
    assert_refused(get("a 1 3 x 0 minus", "--name -s"), 2, "as the strand");
    assert_refused(get("a 1 3", "--tab a"), 2, "cannot be used with");
    assert_refused(folder.get(&["--tab"]), 2, "--bed");
    assert_eq!(get("a 3 1\na 1 x\na 1 3", "--tab -c").ok(), "a:1-3\tAC\n");
    for (flag, doubt) in [("-s", "without a strand"), ("--split", "is not spliced")] {
        assert_eq!(get("a 1 3\na 2 4", &format!("--tab {flag}")).err.matches(doubt).count(), 1);
    }
}

#[test]
fn a_bad_line_is_named() {
    let folder = genome();
    for (option, list, why) in [
        ("-r", "a\r\n\r\nchr9:1-5\r\n", "list, line 3: no sequence is named 'chr9'"),
        ("-r", "chr9\na\n", "list, line 1: no sequence is named 'chr9'"),
        ("-r", "a:5-2\n", "list, line 1: 'a:5-2': the range is reversed"),
        ("-r", "a\0\n", "list, line 1: a NUL byte"),
        ("--bed", "a\t1\t2\nb\t1\t2\n", "list, line 2: no sequence is named 'b'"),
        ("--bed", "a b c\t1\t2\n", "list, line 1: no sequence is named 'a b c'"),
        ("--bed", "a\t5\t2\n", "list, line 1: the range 5 to 2 of 'a' is reversed"),
        ("--bed", "a\t-1\t2\n", "list, line 1: '-1' is not a position"),
        ("--bed", "a\t1\t1.000\n", "list, line 1: '1.000' is not a position"),
        ("--bed", "a\t1\t1.23E+08\n", "list, line 1: '1.23E+08' is not a position"),
        ("--bed", "a:1-5\n", "list, line 1: expected a name, a start and an end"),
        ("--bed", &"some other file\n".repeat(9), "list, line 5: 'other' is not a position"),
    ] {
        folder.write("list", list);
        assert_refused(folder.get(&[option, "list", "-o", "out"]), 2, why);
        assert!(!folder.path("out").exists());
    }
    folder.write("list", "");
    assert_refused(folder.get(&["-r", "list"]), 0, "list lists no regions");
}

#[test]
fn a_missing_region_ends_the_run_unless_told_otherwise() {
    let folder = genome();
    let ran = folder.get(&["a:9", "b", "#1"]);
    assert_eq!(ran.text(), ">a:9\nTT\n");
    assert_refused(ran, 2, "in.aet: no sequence is named 'b'");
    assert_eq!(folder.get(&["-c", "a:9", "b", "#1"]).ok(), ">a:9\nTT\n>b\n>#1\nT\n");
    assert_refused(folder.get(&["a:9-11"]), 0, "'a:9-11' is cut at the end of 'a', of length 10");
    assert_eq!(folder.get(&["-q", "a:9-11"]).err, "");
}

#[test]
fn reads_are_got_by_number() {
    let folder = Folder::with("@r x\nAC\n+\n@I\n@s\n\n+\n\n@t\nGGA\n+t\nABC\n");
    assert_eq!(folder.get(&["--reads", "1-2"]).ok(), "@r\nAC\n+\n@I\n@s\n\n+\n\n");
    assert_eq!(folder.get(&["--reads", "3-", "-i"]).ok(), "@t/rc\nTCC\n+\nCBA\n");
    assert_refused(folder.get(&["--reads", "2-4"]), 2, "there is no record 4: the last is 3");
    assert_refused(folder.get(&["--reads", "0-1"]), 2, "records count from 1");
    assert_refused(folder.get(&["--reads", "3-2"]), 2, "the range is reversed");
}

#[test]
fn info_lists_names_and_lengths() {
    let folder = genome();
    let info = |args: &[&str]| folder.run("apexz", &[&["info", "in.aet"], args].concat()).ok();
    assert_eq!(info(&["--sequences"]), "a\t10\ntrack\t1002\n#1\t1\ne\t0\n");
    let json: serde_json::Value = serde_json::from_str(&info(&["--sequences", "--json"])).unwrap();
    assert_eq!(json[1], serde_json::json!({"name": "track", "length": 1002}));
}

#[test]
fn a_file_that_cannot_be_indexed_says_where() {
    let folder = Folder::with("@r\nACGT\n+\nII\n");
    let why = "no sequence index: line 4: read 'r' has 4 bases";
    assert_refused(folder.run("apexz", &["compress", "-f", "in"]), 0, why);
    assert_refused(folder.get(&["r"]), 2, why);
}

#[test]
fn the_drop_in_goes_on_past_a_bad_region() {
    let folder = genome();
    let ran = folder.run("aceapex", &["faidx", "in.aet", "-n", "4", "b", "a:3-2", "a:11", "a"]);
    assert_eq!(ran.text(), ">b\n>a:3-2\n>a:11\n>a\nACGT\nACGG\nTT\n");
    assert_refused(ran, 1, "no sequence is named 'b'");
}

#[test]
fn the_drop_in_keeps_a_fai() {
    let folder = Folder::with(">a\nACG\nT\n>b\nGG\n");
    let faidx = |args: &[&str]| folder.run("aceapex", &[&["faidx", "in.aet"], args].concat());
    let fai = "a\t4\t3\t3\t4\nb\t2\t12\t2\t3\n";
    assert_eq!(faidx(&["b"]).ok(), ">b\nGG\n");
    assert_eq!(folder.read("in.aet.fai"), fai.as_bytes());

    // The renamed record shows when the `.fai` is used: only for an archive without an index.
    folder.write("in.aet.fai", fai.replace('b', "c"));
    assert_eq!(faidx(&["c"]).status, 1);
    folder.run("apexz", &["compress", "-f", "--no-trailer", "in"]).ok();
    folder.write("in.aet.fai", fai.replace('b', "c"));
    assert_eq!(faidx(&["c", "a:3-4"]).ok(), ">c\nGG\n>a:3-4\nGT\n");
    folder.write("in.aet.fai", "a\t400\t3\t3\t4\n");
    assert_eq!(faidx(&["b"]).ok(), ">b\nGG\n");
    assert_eq!(folder.read("in.aet.fai"), fai.as_bytes());
    folder.write("in.aet.fai", fai.replace('b', "c"));
    assert_eq!(faidx(&[]).ok(), "");
    assert_eq!(folder.read("in.aet.fai"), fai.as_bytes());
}

#[test]
fn the_drop_in_reads_uneven_lines_but_writes_no_fai_for_them() {
    let folder = Folder::with(">a\nA\nCGT\n");
    assert_eq!(folder.run("aceapex", &["faidx", "in.aet", "a:2-3"]).ok(), ">a:2-3\nCG\n");
    assert_refused(folder.run("aceapex", &["faidx", "in.aet"]), 1, "uneven lines of 'a'");
    assert!(!folder.path("in.aet.fai").exists());
}
