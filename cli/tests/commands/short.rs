//! The short form of `apexz`, as a user of zstd types it.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use crate::accidents::noise;
use crate::common::Folder;
use crate::float::{raw, wave};
use crate::lossless::{data, folder};

/// A folder with the files `a` and `b`.
fn two() -> Folder {
    let folder = Folder::new();
    folder.ok("echo one >a; echo two >b");
    folder
}

#[test]
fn files_are_kept_unless_rm_is_the_last_word() {
    let folder = two();
    assert_eq!(folder.ok("apexz a b").err, "");
    assert_eq!(folder.listing(), "a a.apz b b.apz");
    folder.fails("apexz a", 2, "a.apz exists");
    folder.fails("apexz -d a.apz", 2, "a exists");
    folder.ok("apexz -f --rm -k a && apexz -kf --rm b");
    assert_eq!(folder.listing(), "a a.apz b.apz");
    folder.ok("apexz --decompress --force --rm a.apz b.apz");
    assert_eq!(folder.listing(), "a b");
    assert_eq!([folder.read("a"), folder.read("b")], [b"one\n", b"two\n"]);
    assert!(folder.ok("apexz -v a").err.starts_with("a: "));
}

#[test]
fn pipes_give_the_bytes_of_files_and_need_no_temporary_file() {
    let folder = folder();
    folder.write("big", [data(), noise(5 << 20)].concat());
    folder.ok("export TMPDIR=/nowhere
        apexz big && cat big | apexz | cmp - big.apz && apexz -c - <big | cmp - big.apz &&
        cat big.apz | apexz -d | cmp - big && cat big.apz | apexz -t");
    assert_eq!(folder.ok(": | apexz | apexz -d").out, b"");
    assert!(folder.ok("apexz -c data data | apexz -d").out == data().repeat(2));
    assert!(folder.ok("apexz <data -o x && apexz -dc x x").out == data().repeat(2));
    folder.fails("apexz -d x x -o y", 2, "-c joins");
    folder.fails(": | apexz -d", 1, "empty");
    let ran = folder.sh("{ apexz -dc big.apz big.apz; echo $? >&2; } | head -c 1");
    assert_eq!(ran.err, "0\n");
}

#[test]
fn levels_and_flags_combine() {
    let folder = folder();
    let bytes = |flags: &str| folder.ok(&format!("apexz -c {flags} data")).out;
    let [quickest, usual, smallest] = ["--level 1", "", "--level=9"].map(bytes);
    assert!(quickest != usual && smallest.len() < usual.len());
    for (expected, spellings) in [
        (quickest, &["-1", "-9 -1", "-k1qqT2", "--best --fast"][..]),
        (usual, &["-3", "-0", "-T0 -z", "-d -z"]),
        (smallest, &["-9", "-12", "-19 -T 1", "-1 --best"]),
    ] {
        spellings.iter().for_each(|flags| assert!(bytes(flags) == expected, "{flags}"));
    }
    assert!(folder.ok("apexz -19 data").err.contains("taken as 9"));
    let info = folder.json("apexz -f --block-size 8K data && apexz info --json data.apz");
    assert_eq!(info["block_size"], 8192);
}

#[test]
fn a_command_wins_over_a_file_and_a_misspelt_one_does_nothing() {
    let folder = Folder::new();
    folder.ok("for name in info verify get -d; do echo text >./$name; done");
    folder.fails("apexz info", 2, "<ARCHIVE>");
    folder.ok("apexz ./info && apexz -k verify && apexz -- get -d");
    assert_eq!(folder.listing(), "-d -d.apz get get.apz info info.apz verify verify.apz");
    folder.fails("apexz decompres info.apz", 2, "did you mean 'decompress'");
    folder.fails("apexz -T2 decompress info.apz", 2, "must come before its options");
}

#[test]
fn every_container_is_restored_and_tested() {
    let folder = folder();
    folder.write("f", raw(&wave()));
    folder.ok("cp data a && apexz --rm a && apexz compress data -o b.aet &&
        apexz compress f --abs 1e-3 -o c.fsz && apexz decompress c.fsz -o f -f");
    assert_eq!(folder.ok("apexz -t --rm a.apz b.aet c.fsz").out, b"");
    folder.ok("cat b.aet | apexz -d | cmp - data && cat c.fsz | apexz -t");
    folder.ok("apexz -d --rm a.apz b.aet c.fsz && cmp a data && cmp b data && cmp c f");
    assert_eq!(folder.listing(), "a b c data f");
}

#[test]
fn a_bad_file_does_not_stop_the_others() {
    let folder = two();
    let ran = folder.sh("apexz --rm absent a missing b");
    assert!(ran.status == 2 && ran.err.contains("cannot open missing"), "{}", ran.err);
    folder.ok("head -c 40 a.apz >cut.apz");
    assert_eq!(folder.sh("apexz -t a.apz cut.apz b.apz").status, 1);
    assert_eq!(folder.sh("apexz -t missing cut.apz").status, 2);
    let ran = folder.sh("apexz -d --rm a.apz cut.apz b.apz");
    assert!(ran.status == 1 && ran.err.contains("cut.apz: the archive is cut short"));
    assert_eq!(folder.listing(), "a b cut.apz");
    folder.fails("apexz -d a", 2, "does not end in .apz");
    folder.fails("apexz -dcf a", 1, "nor an .apz archive");
}

#[test]
fn mode_owner_and_time_are_kept_whatever_the_umask() {
    let folder = two();
    let past = SystemTime::UNIX_EPOCH + Duration::from_nanos(1_000_000_000_123_456_789);
    File::open(folder.path("a")).unwrap().set_modified(past).unwrap();
    // Only root can give a file away.
    let _ = std::os::unix::fs::chown(folder.path("a"), Some(1), Some(1));
    let state = |name| {
        let file = fs::metadata(folder.path(name)).unwrap();
        (file.mode(), file.uid(), file.gid(), file.modified().unwrap())
    };
    for mode in ["664", "444", "700"] {
        folder.ok(&format!("chmod {mode} a"));
        let before = state("a");
        folder.ok("umask 077; apexz --rm a");
        assert_eq!(state("a.apz"), before);
        folder.ok("umask 077; apexz -d --rm a.apz");
        assert_eq!(state("a"), before);
    }
}

#[test]
fn folders_links_and_pipes() {
    let folder = two();
    folder.ok("mkdir -p d/e && mv b d/e && ln -s ../a d/link && mkfifo d/pipe");
    folder.fails("apexz d", 2, "-r takes its files");
    assert_eq!(folder.ok("apexz -r --rm d").err.matches("passed over").count(), 2);
    assert_eq!(folder.listing(), "a d d/e d/e/b.apz d/link d/pipe");
    folder.ok("apexz -qr --exclude-compressed d && apexz -qtr d && apexz -qdr --rm d");
    assert_eq!(folder.listing(), "a d d/e d/e/b d/link d/pipe");

    folder.fails("apexz -q d/link", 2, "symbolic link");
    folder.fails("apexz /dev/null", 2, "device");
    assert_eq!(folder.ok("apexz -c d/link | apexz -d").out, b"one\n");
    folder.ok("apexz d/link a && test ! -e d/link.apz && apexz -f --rm d/link && apexz a.apz");
    assert!(folder.ok("echo three >d/pipe & apexz --rm d/pipe").err.contains("kept"));
    assert_eq!(folder.listing(), "a a.apz a.apz.apz d d/e d/e/b d/link.apz d/pipe d/pipe.apz");
    assert_eq!(folder.ok("apexz -dc d/link.apz d/pipe.apz").out, b"one\nthree\n");

    let ran = folder.sh("ln -s .. d/e/loop; apexz -qrf d");
    assert!(ran.status == 2 && ran.err.contains("loop"), "{}", ran.err);
}

#[test]
fn several_files_with_one_output_become_members() {
    let folder = two();
    folder.ok("mkdir -p d/e && cp a d && cp b d/e");
    folder.fails("apexz --rm a missing -o all.apz", 2, "cannot open missing");
    folder.fails("apexz a d/a -o all.apz", 2, "both be the member 'a'");
    let members = folder.ok("apexz -r --rm a d/ -o all.apz && apexz info --members all.apz");
    assert_eq!(members.text(), "a\t4\nd/a\t4\nd/e/b\t4\n");
    folder.ok("apexz -d all.apz -o out/");
    assert_eq!(folder.listing(), "all.apz b d d/e out out/a out/d out/d/a out/d/e out/d/e/b");
}

#[test]
fn rm_removes_an_archive_whose_members_became_files() {
    let folder = two();
    folder.ok("apexz a b -o x.apz && apexz --rm a b -o y.apz");
    assert_eq!(folder.ok("cp x.apz w.apz && apexz -d --rm w.apz -o out/").err, "");
    assert_eq!(folder.listing(), "out out/a out/b x.apz y.apz");
    let ran = folder.sh("apexz -df --rm x.apz y.apz -o out/");
    assert!(ran.status == 2 && ran.err.contains("just written"), "{}", ran.err);
    assert_eq!(folder.listing(), "out out/a out/b y.apz");
}

#[test]
fn names_tell_what_a_file_holds() {
    let folder = two();
    folder.ok("gzip <a >t.tgz && apexz --gunzip t.tgz && apexz compress --gunzip t.tgz");
    assert_eq!(folder.listing(), "a b t.tar.apz t.tgz t.tgz.aet");
    let members = folder.ok("apexz --gunzip t.tgz b -o x.apz && apexz info --members x.apz");
    assert_eq!((members.text(), &*members.err), ("t.tar\t4\nb\t4\n", ""));
    assert!(folder.ok("apexz a -o a.aet").err.contains("this is an .apz archive"));
    assert_eq!(folder.ok("apexz -q a -o a.fsz").err, "");
}

#[test]
fn rm_keeps_whatever_the_output_does_not_stand_for() {
    let folder = two();
    folder.ok("apexz --rm -c a >x && apexz --rm a -o /dev/null && apexz --rm <a -o y && test -e a");
    folder.fails("apexz --rm -f a -o a", 2, "both the input and the output");
    folder.fails("ulimit -f 0; apexz --rm a", 2, "cannot write a.apz");

    let ran = folder.sh("apexz a b -o both.apz; apexz -qd --rm both.apz");
    assert!(ran.status == 2 && ran.err.contains("both.apz is kept"), "{}", ran.err);
    folder.ok("apexz -df --rm both.apz && test ! -e both.apz");

    let ran = folder.sh("gzip <a >c.gz; gzip <b >c.bgz; apexz --gunzip -f --rm c.gz c.bgz");
    assert!(ran.status == 2 && ran.err.contains("just written"), "{}", ran.err);
    assert_eq!(folder.ok("apexz -dc c.apz; gzip -dc <c.bgz").out, b"one\ntwo\n");
}

#[test]
#[cfg(target_os = "linux")]
fn rm_waits_for_a_sync_and_reads_the_archive_back() {
    let folder = folder();
    // The folder is synced last, between the archive's appearing and its being read back.
    folder.write(
        "spy.c",
        r#"#include <errno.h>
           #include <stdlib.h>
           #include <sys/stat.h>
           int fsync(int fd) {
               struct stat s;
               fstat(fd, &s);
               return S_ISDIR(s.st_mode) && system(getenv("ACCIDENT")) ? errno = EIO, -1 : 0;
           }"#,
    );
    folder.ok("cc -shared -fPIC spy.c -o spy.so && echo other | apexz -o other");
    for (accident, status, cause) in [
        ("false", 2, "Input/output error"),
        ("truncate -s -1 data.apz", 1, "the input is kept"),
        ("cp other data.apz", 1, "does not decode to its input"),
        ("echo more >>data", 2, "has changed"),
    ] {
        let script = format!("ACCIDENT='{accident}' LD_PRELOAD=./spy.so apexz -f --rm data");
        let ran = folder.sh(&script);
        assert!(ran.status == status && ran.err.contains(cause), "{accident}: {}", ran.err);
        assert!(folder.read("data").starts_with(&data()));
    }
}

#[test]
fn gzip_and_aet_files_are_converted() {
    let folder = folder();
    folder.ok("gzip <data >a.fq.gz && cp a.fq.gz b.fq.gz && apexz compress data -o c.aet");
    folder.fails("apexz --convert a.fq.gz", 1, "gzip data");
    folder.fails("head -c 999 a.fq.gz | apexz --gunzip -o x", 1, "damaged gzip data");
    folder.fails("apexz --convert -M 1K c.aet", 2, "--memory-limit");
    folder.ok("apexz --gunzip --rm *.fq.gz && apexz --convert --rm c.aet");
    assert_eq!(folder.listing(), "a.fq.apz b.fq.apz c.apz data");
    assert!(folder.ok("apexz -dc *.apz").out == data().repeat(3));

    // Without a trailer, only the hash at the very end shows this damage.
    let mut archive = folder.ok("apexz compress data --profile fast --no-trailer -o -").out;
    let at = memchr::memmem::find(&archive, b"line 0 ").unwrap();
    archive[at] ^= 1;
    folder.write("bad.aet", archive);
    folder.fails("apexz --convert --rm bad.aet", 1, "rule X1");
}

#[test]
#[cfg(target_os = "linux")]
fn tar_runs_it_both_ways() {
    let folder = folder();
    folder.ok("tar -I 'apexz -1 -T2' -cf t.tar.apz data && apexz -t t.tar.apz && mkdir out &&
        tar -I 'apexz -1 -T2' -xf t.tar.apz -C out && cmp data out/data");
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_gets_and_gives_no_compressed_data() {
    let folder = two();
    // The master side of a new pseudoterminal is a terminal too.
    folder.fails("apexz -c a >/dev/ptmx", 2, "will not write compressed data to a terminal");
    folder.fails("apexz -d </dev/ptmx", 2, "will not read from a terminal");
    folder.ok("apexz -cf a >/dev/ptmx && apexz -c a | apexz -d >/dev/ptmx");
    let ran = folder.sh("apexz </dev/ptmx");
    assert!(ran.status == 2 && ran.err.contains("Usage: apexz [OPTIONS] [FILE]"), "{}", ran.err);
}

#[test]
fn completions_and_the_man_page_cover_it() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish"] {
        folder.ok(&format!("apexz completions {shell} | grep -q recursive"));
    }
    folder.ok("apexz man pages && grep -q recursive pages/apexz.1");
}
