//! The commands of `apexz` on `.apz` archives.

use std::io::Write;
use std::process::Stdio;

use apexz::dense::{Tensor, Writer};
use apexz::lossless::Options;
use serde_json::json;

use crate::accidents::noise;
use crate::common::Folder;
use crate::lossless::{data, folder};

/// A folder with `data`, `empty` and `note`, and `all.apz` of the three.
fn three() -> Folder {
    let folder = folder();
    folder.ok(
        ": >empty; echo text >note; apexz compress data empty note --block-size 16K -o all.apz",
    );
    folder
}

/// An archive whose members each hold their own name.
fn with_names(names: &[&str]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, &Options::new()).unwrap();
    for name in names {
        writer.add(name, name.as_bytes()).unwrap();
    }
    writer.finish().unwrap();
    bytes
}

#[test]
fn the_name_or_the_profile_selects_the_container() {
    let folder = folder();
    folder.ok("apexz compress data --profile dense && apexz compress data -o named.apz");
    assert!(folder.read("data.apz") == folder.read("named.apz"));
    assert_eq!(folder.ok("apexz verify data.apz").out, b"data.apz: ok\n");
    folder.ok("apexz decompress named.apz && cmp named data");

    let info = folder.json("apexz info --json data.apz");
    assert_eq!([&info["format"], &info["profile"]], ["APZ version 1", "dense"]);
    assert_eq!([&info["original_bytes"], &info["members"]], [data().len(), 1]);
    assert_eq!([&info["kinds"], &info["core_features"]], [&json!(["bytes"]); 2]);
    let bench = folder.json("apexz bench data --profile dense --json");
    assert_eq!(bench["compressed_bytes"], folder.ok("apexz -c data").out.len());

    for (script, cause) in [
        ("apexz compress data -o x.apz --profile open", "writes .aet"),
        ("apexz compress data -o x.apz --no-trailer", "always has checksums"),
        ("apexz compress data -o x.apz --level 10", "level"),
        ("apexz compress data -o x.apz --block-size 1", "block size"),
        ("apexz compress data named -o x.aet", "only .apz"),
        ("apexz compress data named --profile dense", "-o"),
        ("apexz compress data named --abs 1 -o x.fsz", "one array"),
        ("apexz compress data named --member one -o x.apz", "once for each"),
        ("apexz compress data ./data -o x.apz", "both be the member 'data'"),
        ("apexz compress data missing -o x.apz", "cannot open missing"),
        ("apexz compress data named.apz -f -o named.apz", "both the input and the output"),
    ] {
        folder.fails(script, 2, cause);
    }
}

#[test]
fn members_are_listed_and_reached_from_files_and_pipes() {
    let (folder, size) = (three(), data().len());
    let listed = folder.ok("apexz info all.apz --members");
    assert_eq!(listed.text(), format!("data\t{size}\nempty\t0\nnote\t5\n"));
    assert_eq!(folder.json("apexz info all.apz --members --json")[2]["offset"], size);
    assert_eq!(folder.ok("apexz get all.apz --member note --bytes 1:2").out, b"ex");
    for (command, out) in
        [("apexz decompress all.apz", "a"), ("cat all.apz | apexz decompress -", "b")]
    {
        assert!(folder.ok(&format!("{command} -o -")).out == [&data(), &b"text\n"[..]].concat());
        assert_eq!(folder.ok(&format!("{command} --member note -o -")).out, b"text\n");
        folder.ok(&format!(
            "{command} -o {out}/all/ && {command} --member empty -o {out} && cmp empty {out}/empty &&
             for file in data empty note; do cmp $file {out}/all/$file || exit; done"
        ));
        folder.fails(&format!("{command} -o {out}/all/"), 2, "data exists");
        folder.fails(&format!("{command} --member nobody -o x"), 2, "no member named");
        folder.fails(&format!("{command} --member nobody -o x/"), 2, "no member named");
    }
    folder.ok("mv all.apz a && apexz decompress a/all.apz --member note && cmp note a/note");
    folder.ok("apexz compress data");
    folder.fails("apexz decompress data.aet --member data -o x", 2, "no members");
}

#[test]
fn an_array_is_listed_with_its_type_and_shape() {
    let (folder, mut bytes) = (Folder::new(), Vec::new());
    let mut writer = Writer::new(&mut bytes, &Options::new()).unwrap();
    writer.add_tensors(&[(Tensor::new("weights", "F32", &[2, 3]).unwrap(), &[0; 24])]).unwrap();
    writer.finish().unwrap();
    folder.write("a.apz", bytes);
    assert_eq!(folder.ok("apexz info --members a.apz").text(), "weights\t24\tF32\t2x3\n");
}

#[test]
fn members_are_named_after_their_files_or_as_asked() {
    let folder = Folder::new();
    folder.ok("printf '>x\nAC\n' | gzip >a.fa.gz; printf '>y\nACG\n' >b.fa; chmod 600 b.fa");
    folder.ok("umask 022; apexz compress --gunzip a.fa.gz ./b.fa -o x.apz");
    folder.ok("echo | apexz compress - --member c --append -o x.apz");
    assert_eq!(folder.ok("apexz info --members x.apz").text(), "a.fa\t6\nb.fa\t7\nc\t1\n");
    assert_eq!(folder.ok("apexz info --sequences --member b.fa x.apz").text(), "y\t3\n");
    assert_eq!(folder.ok("ls -l x.apz | cut -c 1-10").text(), "-rw-------\n");

    folder.write("odd\tname", "text");
    folder.ok("apexz compress odd* -o odd.apz");
    folder.fails("apexz compress b.fa odd*e -o y.apz", 2, "cannot name a member");
}

#[test]
fn restoring_stays_inside_the_folder() {
    let folder = Folder::new();
    folder.ok("mkdir -p out elsewhere && echo old >kept && ln -s ../elsewhere out/link &&
        ln -s ../kept out/file && ln -s ../new out/dangling && mkfifo out/pipe");
    let absolute = folder.path("absolute");
    let outside = ["../up", "a/../../up", "..", ".", "a//b", "a/", absolute.to_str().unwrap()];
    for name in outside.into_iter().chain(["link/x", "file", "dangling", "pipe"]) {
        folder.write("x.apz", with_names(&["fine", name]));
        folder.fails("apexz decompress x.apz -f -o out/", 2, "cannot restore");
        folder.write("out/x.apz", with_names(&[name]));
        folder.fails("cat out/x.apz | apexz -df -o out/", 2, "cannot restore");
        folder.fails(
            &format!("apexz decompress out/x.apz -f --member {name}"),
            2,
            "cannot restore",
        );
        let reached = folder.ok(&format!("apexz decompress x.apz --member {name} -o -"));
        assert_eq!(reached.text(), name);
    }
    folder.write("x.apz", with_names(&["-"]));
    folder.ok("apexz decompress x.apz --member -");
    assert_eq!(folder.read("-"), b"-");
}

#[test]
fn joined_archives_read_as_one() {
    let folder = three();
    folder.ok("apexz note && cat note.apz note.apz all.apz note.apz >j.apz && apexz -t j.apz");
    assert_eq!(folder.ok("apexz get j.apz --bytes 8:6").out, b"t\nline");
    folder.ok("apexz -d j.apz -o a/ && cat j.apz | apexz -d -o b/");
    for (stem, out) in [("j", "a"), ("unnamed", "b")] {
        let files = folder.ok(&format!("cd {out} && cmp data ../data && cat {stem} note {stem}.2"));
        assert_eq!(files.text(), "text\n".repeat(4));
    }
    folder.ok("cat all.apz all.apz >twice.apz");
    folder.fails("apexz decompress twice.apz -o c/", 2, "joined");
    folder.fails("apexz decompress twice.apz --member note -o c", 2, "joined");
    folder.fails("cat twice.apz | apexz decompress - --member note -o c", 2, "joined");
}

#[test]
fn a_name_that_cannot_be_a_file_is_found_before_any_is_written() {
    let folder = Folder::new();
    folder.ok("mkdir out && echo old >out/file");
    for (names, cause) in [
        (["a", "a/b/c"], "both a file and a folder"),
        (["a/b/c", "a/b"], "both a file and a folder"),
        (["a", "file/b"], "not a folder"),
        (["a", &"b".repeat(256)], "too long"),
    ] {
        folder.write("x.apz", with_names(&names));
        folder.fails("apexz decompress x.apz -f -o out/", 2, cause);
    }
}

#[test]
fn an_append_begins_the_archive_in_an_empty_file() {
    let folder = Folder::new();
    folder.ok("echo one >a; echo two >b; : >x; chmod 644 a; chmod 600 x");
    folder.fails("apexz compress a a --append -o x", 2, "both be the member");
    let held = std::fs::File::open(folder.path("x")).unwrap();
    held.lock().unwrap();
    folder.fails("apexz compress a --append -o x", 2, "another append");
    held.unlock().unwrap();
    folder.ok("apexz compress a --append -o x && apexz compress b --append -o x");
    assert_eq!(folder.ok("apexz info --members x").text(), "a\t4\nb\t4\n");
    assert_eq!(folder.ok("ls -l x | cut -c 1-10").text(), "-rw-------\n");
}

#[test]
fn an_append_adds_all_or_nothing() {
    let folder = three();
    folder.ok("apexz compress data --block-size 16K --append -o grown && apexz compress empty note --append -o grown");
    folder.ok("apexz -t grown && apexz -dc all.apz >whole && apexz -dc grown | cmp - whole");
    folder.ok("gzip <data | head -c 999 >cut.gz && apexz compress data");
    for (script, status, cause) in [
        ("apexz compress whole note --append -o grown", 2, "already has a member named 'note'"),
        ("apexz compress whole cut.gz --gunzip --append -o grown", 1, "damaged gzip data"),
        ("apexz compress grown --append -o grown", 2, "both the input and the output"),
        ("apexz compress note --append -o data.aet", 2, "only to an .apz archive"),
        ("apexz compress note --append -o whole", 2, "only to an .apz archive"),
        ("apexz compress note --append -o -", 2, "regular file"),
        ("apexz compress note --append", 2, "--output"),
        ("ulimit -f 1; apexz compress whole --append -o grown", 2, "cannot write grown"),
    ] {
        folder.fails(script, status, cause);
    }
}

#[test]
fn a_killed_append_loses_nothing() {
    let folder = three();
    let (whole, size) = (folder.ok("apexz -dc all.apz").out, folder.read("all.apz").len());
    let args = ["compress", "-", "-T1", "--append", "-o", "all.apz"];
    let mut child = folder.command("apexz", &args).stdin(Stdio::piped()).spawn().unwrap();
    let (mut input, piece) = (child.stdin.take().unwrap(), noise(1 << 20));
    while folder.path("all.apz").metadata().unwrap().len() <= size as u64 {
        input.write_all(&piece).unwrap();
    }
    let beside = folder.sh("apexz compress note --member new --append -o all.apz");
    assert!(beside.status == 2 && beside.err.contains("under way"), "{}", beside.err);
    child.kill().unwrap();
    child.wait().unwrap();

    for command in ["apexz -dc all.apz", "cat all.apz | apexz -d"] {
        let ran = folder.ok(command);
        assert!(ran.out == whole && ran.err.contains("unfinished append"), "{}", ran.err);
    }
    for command in ["apexz verify", "apexz -t", "apexz info", "apexz get --member note"] {
        assert!(folder.ok(&format!("{command} all.apz")).err.contains("unfinished append"));
    }
    assert!(
        folder.ok("apexz compress note --member new --append -o all.apz").err.contains("cut off")
    );
    let ran = folder.ok("apexz -dc all.apz");
    assert!(ran.out == [&whole, &b"text\n"[..]].concat() && ran.err.is_empty());
}

#[test]
fn damage_is_placed_and_leaves_no_half_written_file() {
    let (folder, original) = (Folder::new(), noise(1 << 16));
    folder.write("noise", &original);
    folder.ok("echo text >note; apexz compress note noise --block-size 4K -o good.apz");
    let good = folder.read("good.apz");
    let place = |offset: usize| memchr::memmem::find(&good, &original[offset..][..16]).unwrap();
    let flipped = |at: usize| [&good[..at], &[!good[at]], &good[at + 1..]].concat();

    folder.write("bad.apz", flipped(place(9000)));
    let verified = folder.fails("apexz verify bad.apz", 1, "4096 of 65541 bytes are lost");
    assert_eq!(verified.text(), "damaged 8197:4096\n");
    for script in ["apexz -d bad.apz", "cat bad.apz | apexz -d -o x", "cat bad.apz | apexz -t"] {
        folder.fails(script, 1, "are damaged");
    }
    folder.fails("apexz decompress bad.apz --member noise -o new/", 1, "are damaged");
    assert_eq!(folder.sh("cat bad.apz | apexz -d -o piped/").status, 1);
    assert_eq!(folder.ok("ls -A piped; apexz get bad.apz --member note").text(), "note\ntext\n");
    assert_eq!(folder.sh("cat bad.apz | apexz decompress - --salvage -o left/").status, 1);
    assert!(
        folder.read("left/noise") == [&original[..8192], &[0; 4096], &original[12288..]].concat()
    );

    folder.write("bad.apz", &good[..place(9000)]);
    let blocks = [b"text\n", &original[..8192]].concat();
    folder.fails("apexz verify bad.apz", 1, "may have been longer");
    folder.fails("apexz decompress bad.apz", 1, "--salvage");
    for script in ["apexz -dc bad.apz", "apexz decompress --salvage bad.apz -o -"] {
        assert!(folder.fails(script, 1, "cut short").out == blocks);
    }

    folder.write("bad.apz", flipped(0));
    folder.fails("apexz -d bad.apz", 1, "--salvage");
    let salvaged = folder.fails("apexz decompress --salvage bad.apz -o -", 1, "header");
    assert!(salvaged.out == [b"text\n", &original[..]].concat());
}

#[test]
fn what_a_newer_version_wrote_is_not_called_lost() {
    let folder = Folder::new();
    let newer_kind = include_bytes!("../../../spec/fixtures/apz/bad/C7.apz");
    folder.write("kind.apz", newer_kind);
    folder.write("version.apz", include_bytes!("../../../spec/fixtures/apz/bad/C2.apz"));
    for (name, cause) in [("kind", "apexz (rule C7)\n"), ("version", "apexz (rule C2)\n")] {
        assert_eq!(folder.fails(&format!("apexz verify {name}.apz"), 1, cause).text(), "");
    }
    assert!(folder.ok("apexz info kind.apz").text().contains("unknown 31"));

    let mut damaged = newer_kind.to_vec();
    damaged[memchr::memmem::find(newer_kind, b"written").unwrap()] ^= 1;
    folder.write("both.apz", damaged);
    folder.fails("apexz verify both.apz", 1, "10 of 28 bytes are lost or need a newer version");
}

#[test]
fn a_cohort_grows_by_little_and_verify_names_the_members_that_a_bad_page_costs() {
    let folder = Folder::new();
    let letters = Vec::from_iter(noise(100_000).iter().map(|byte| b"ACGT"[usize::from(byte & 3)]));
    for (name, part) in
        [("a.fa", &letters[..]), ("b.fa", &letters[9..]), ("c.fa", &letters[70_000..])]
    {
        folder.write(name, [b">chr1\n", part, b"\n"].concat());
    }
    folder.ok("apexz compress a.fa c.fa -o all.apz; apexz compress b.fa --append -o all.apz");
    let mut file = folder.read("all.apz");
    assert!(file.len() < 26_000, "{}", file.len());
    assert!(folder.ok("apexz get all.apz --member b.fa").out == folder.read("b.fa"));

    file[1000] ^= 1;
    folder.write("bad.apz", file);
    folder.fails("apexz verify bad.apz", 1, "the losses are in 'a.fa', 'b.fa';");
    folder.fails("apexz compress a.fa --member d.fa --append -o bad.apz", 1, "bad.apz: original");
}
