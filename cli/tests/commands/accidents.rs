//! Accidents at the edges of the commands. None may pass for success, or widen who can read data.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use crate::common::Folder;
use crate::float::{raw, wave};
use crate::lossless::{data, folder};

/// Bytes that do not compress, and that overfill a pipe.
pub(crate) fn noise(len: usize) -> Vec<u8> {
    use rand::{RngCore, SeedableRng};
    let mut bytes = vec![0; len];
    rand::rngs::SmallRng::seed_from_u64(1).fill_bytes(&mut bytes);
    bytes
}

#[test]
fn only_readers_of_standard_output_may_stop_early() {
    let folder = Folder::new();
    folder.write("in", noise(1 << 20));
    folder.write("in.f32", raw(&wave().repeat(10)));
    folder.ok("apexz compress in && apexz compress in.f32 --abs 1e-6 && mkfifo pipe");
    let status = |command: &str| {
        let ran = folder.sh(&format!("{{ {command}; echo $? >status; }} | head -c 10 >/dev/null"));
        (folder.read("status"), ran.err)
    };
    for command in [
        "decompress in.aet -o -",
        "get in.aet --bytes 0:1M",
        "decompress in.f32.fsz -o /dev/stdout",
    ] {
        assert_eq!(status(&format!("apexz {command}")), (b"0\n".into(), String::new()));
    }
    for command in ["compress in -o -", "compress in.f32 --abs 1e-6 -o /dev/stdout"] {
        let (status, err) = status(&format!("apexz {command}"));
        assert!(status == b"2\n" && err.contains("Broken pipe"), "{command}: {err}");
    }
    for (command, expected) in [
        ("apexz compress in -o pipe", 2),
        ("apexz decompress in.aet -o pipe", 2),
        ("apexz get in.aet --bytes 0:1M -o pipe", 2),
        ("apexz decompress in.f32.fsz -o pipe", 2),
        ("aceapex d --in in.aet --out pipe", 1),
        ("fsz -i in.f32.fsz -o pipe", 2),
    ] {
        let ran = folder.sh(&format!("head -c 10 pipe >/dev/null & {command}"));
        assert!(
            ran.status == expected && ran.err.contains("Broken pipe"),
            "{command}: {}",
            ran.err
        );
    }
}

#[test]
fn input_that_changes_gives_no_output() {
    // The hint fills the pipe of standard error, which holds the command between opening its input
    // and reading it to the end.
    for change in [|file: &File| file.set_len(100), |mut file: &File| file.write_all(b"more")] {
        let folder = Folder::new();
        folder.write("in", [&b"\x28\xB5\x2F\xFD"[..], &data()].concat());
        let (mut errors, mut full) = std::io::pipe().unwrap();
        full.write_all(&[b' '; 1 << 16]).unwrap();
        let mut child = folder.command("apexz", &["compress", "in"]).stderr(full).spawn().unwrap();
        while fs::read_dir(folder.path("")).unwrap().count() < 2 {
            std::thread::yield_now();
        }
        change(&File::options().append(true).open(folder.path("in")).unwrap()).unwrap();
        let mut text = String::new();
        errors.read_to_string(&mut text).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(2), "{}", text.trim());
        assert!(text.contains("changed while it was being read"), "{}", text.trim());
        assert_eq!(folder.files().len(), 1);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_file_and_then_its_folder_are_synced() {
    let folder = folder();
    folder.write(
        "spy.c",
        r#"#include <stdio.h>
           #include <stdlib.h>
           #include <errno.h>
           #include <unistd.h>
           #include <sys/stat.h>
           int fsync(int fd) {
               struct stat s;
               fstat(fd, &s);
               if (getenv("FAIL")) return errno = EIO, -1;
               dprintf(2, "%s %s\n", S_ISDIR(s.st_mode) ? "folder" : "file", access("out", F_OK) ? "before" : "after");
               return 0;
           }"#,
    );
    folder.write("in.f32", raw(&wave()));
    folder.ok("cc -shared -fPIC spy.c -o spy.so && apexz compress data");
    folder.ok("cp data copy && cp data.aet copy.aet");
    let syncs = |command: &str| {
        let err = folder.ok(&format!("LD_PRELOAD=./spy.so {command} && rm out")).err;
        err.lines().filter(|line| line.starts_with('f')).collect::<Vec<_>>().join(", ")
    };
    for command in [
        "apexz compress data -o out",
        "apexz --rm copy -o out",
        "apexz -d --rm copy.aet -o out",
        "apexz compress in.f32 --abs 1 -o out",
        "apexz decompress data.aet -o out",
        "apexz get data.aet --bytes 0:9 -o out",
        "aceapex c --in data --out out",
        "fsz -z -i in.f32 -eb abs 1 -o out",
    ] {
        assert_eq!(syncs(command), "file before, folder after", "{command}");
    }
    assert_eq!(syncs("apexz compress - <data >out"), "file after");
    assert_eq!(syncs("apexz compress data -o out --no-sync"), "");
    assert_eq!(syncs("apexz data -o out"), "");
    folder.fails("FAIL=1 LD_PRELOAD=./spy.so apexz compress data -o out", 2, "Input/output error");
}

#[test]
fn the_time_is_kept_and_the_group_gains_nothing() {
    let folder = folder();
    let past = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    File::open(folder.path("data")).unwrap().set_modified(past).unwrap();
    // Only root, or a member of group 1, can make the input differ from what new files get.
    let _ = std::os::unix::fs::chown(folder.path("data"), None, Some(1));
    folder.ok("umask 022; chmod 660 data; apexz compress data; apexz decompress data.aet -o copy
               aceapex c --in data --out other; apexz get data.aet --bytes 0:9 -o part");
    let group = fs::metadata(folder.path("data")).unwrap().gid();
    for name in ["data.aet", "copy", "other", "part"] {
        let made = fs::metadata(folder.path(name)).unwrap();
        assert_eq!((made.mode() & 0o777, made.gid()), (0o640, group), "{name}");
        assert_eq!(made.modified().unwrap() == past, name != "part", "{name}");
    }
}

#[test]
fn descriptors_are_added_to_and_never_replaced() {
    let folder = Folder::with("text\n");
    folder.ok(
        "ln -s /dev/stdout link; echo log >out; apexz decompress in.aet -f -o link >>out; rm link",
    );
    folder.ok("{ apexz decompress in.aet -o /dev/fd/3; echo end >&3; } 3>new");
    assert_eq!([folder.read("out"), folder.read("new")], [b"log\ntext\n", b"text\nend\n"]);
    folder.fails("apexz compress in -o - >>in", 2, "both the input and the output");
}

#[test]
fn a_kept_fai_is_not_taken_for_that_of_a_new_archive() {
    let folder = Folder::new();
    folder.write("a.fa", ">x\nAAAA\n>y\nCCCC\n");
    folder.write("b.fa", ">y\nGGGG\n>x\nTTTT\n");
    let fetch =
        |name| format!("apexz compress {name} --no-index -f -o g.aet; aceapex faidx g.aet x");
    assert_eq!(folder.ok(&fetch("a.fa")).text(), ">x\nAAAA\n");
    folder.ok("touch -t 200101010000 b.fa; touch -t 200201010000 g.aet.fai");
    assert_eq!(folder.ok(&fetch("b.fa")).text(), ">x\nTTTT\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_lack_of_memory_is_an_error() {
    let folder = Folder::new();
    folder.write("in", [data(), noise(1 << 20)].concat().repeat(2));
    let mut refusals = 0;
    for megabytes in (30..130).step_by(7) {
        let ran = folder.sh(&format!("ulimit -v {megabytes}000; apexz compress in -l9 -o out"));
        if ran.status == 0 {
            break;
        }
        assert!(ran.status == 2 && ran.err.contains("no memory"), "{megabytes}: {}", ran.err);
        assert_eq!(folder.files().len(), 1);
        refusals += 1;
    }
    assert!(refusals > 2);
}

#[test]
fn other_formats_are_not_read_as_raw_floats() {
    let folder = Folder::new();
    for (head, cause) in [
        (&b"CDF\x01"[..], "a netCDF file"),
        (b"\x89HDF\r\n\x1A\n", "HDF5"),
        (b"PK\x03\x04", ".npz"),
        (b"\x50\0\0\0\0\0\0\0{\"a\"", "safetensors"),
        (b"\x1F\x8B\x08\0", "--gunzip"),
    ] {
        folder.write("in", [head, &raw(&wave())].concat());
        folder.fails("apexz compress in --abs 0.01", 2, cause);
        folder.fails("cat in | apexz bench - --abs 0.01", 2, cause);
        folder.fails("fsz -z -i in -eb abs 0.01 -o out", 2, cause);
        assert_eq!(folder.ok("apexz compress in --abs 0.01 --type f32 -o /dev/null").err, "");
    }
    folder.write("in", [&b"CDF\x02"[..], &raw(&wave())].concat());
    folder.ok("gzip in");
    folder.fails("apexz compress --gunzip in.gz --abs 1", 2, "netCDF");
}

#[test]
fn a_relative_bound_is_reported_and_so_is_a_fill_value_that_widens_it() {
    let folder = Folder::new();
    for (fill, typed) in [(-1e34, "-1e34"), (9.96921e36, "9.96921e36"), (-999.9, "-999.9")] {
        let mut values = wave();
        values[100..400].fill(fill);
        folder.write("in.f32", raw(&values));
        let err = folder.ok("apexz compress in.f32 --rel 1e-3 -f").err;
        let info = folder.ok("apexz info in.f32.fsz").out;
        let last_number = |text: &str, start: &str| -> f64 {
            let line = text.lines().find(|line| line.starts_with(start)).unwrap();
            line.rsplit(' ').next().unwrap().parse().unwrap()
        };
        assert_eq!(
            last_number(&err, "apexz"),
            last_number(str::from_utf8(&info).unwrap(), "bound")
        );
        assert!(err.contains(&format!("--fill {typed}")) && err.contains("from 2.00e-3"), "{err}");
        assert!(folder.sh("fsz -i in.f32 -eb rel 1e-3").err.contains(typed));
        let err = folder.ok(&format!("apexz compress in.f32 --rel 1e-3 -f --fill {typed}")).err;
        assert!(err.lines().count() == 1 && err.contains("absolute bound"), "{err}");
    }
}

#[test]
fn names_that_promise_gzip_get_it_or_a_hint() {
    let folder = Folder::with(">a\nACGT\n");
    assert_eq!(folder.ok("apexz get in.aet a -o a.fa.gz && gzip -dc a.fa.gz").text(), ">a\nACGT\n");
    // --gunzip demands BGZF's end marker of a file that has BGZF's extra field.
    assert_eq!(&folder.read("a.fa.gz")[12..14], b"BC");
    folder.ok("apexz compress --gunzip a.fa.gz");
    assert!(folder.ok("apexz decompress in.aet -o b.gz").err.contains("not gzip"));
    assert_eq!(folder.read("b.gz"), folder.read("in"));
    assert_eq!(folder.ok("apexz compress -q a.fa.gz; apexz decompress a.fa.gz.aet -f").err, "");

    for (head, name) in [(&b"\x28\xB5\x2F\xFD"[..], "zstd"), (b"\xFD7zXZ\0", "xz")] {
        folder.write("packed", head);
        assert!(folder.ok("apexz compress packed -f").err.contains(&format!("{name} data")));
    }
}

#[test]
fn control_characters_in_names_are_escaped() {
    let (folder, name) = (folder(), "a\x1B]0;x\x07\nb");
    folder.write(name, "");
    for args in [&["info", name][..], &["compress", "data", "-o", name], &["info", "data", name]] {
        let err = folder.command("apexz", args).stdin(Stdio::null()).output().unwrap().stderr;
        assert_eq!(err.iter().filter(|byte| byte.is_ascii_control()).count(), 1, "{args:?}");
    }
    assert!(folder.run("apexz", &["info", name]).err.contains("a\\u{1b}]0;x\\u{7}\\nb"));
}

/// Salvages `name`, and checks that exactly the listed ranges differ from `whole`.
fn salvage(folder: &Folder, name: &str, whole: &[u8], filler: [u8; 4]) -> (usize, String) {
    let ran = folder.sh(&format!("apexz decompress --salvage {name} -f -o out"));
    assert_eq!(ran.status, 1, "{}", ran.err);
    let (mut expected, mut lost) = (whole.to_vec(), 0);
    for range in ran.err.lines().filter_map(|line| line.strip_prefix("damaged ")?.split_once(':')) {
        let [start, len] = [range.0, range.1].map(|number| number.parse::<usize>().unwrap());
        expected[start..][..len].iter_mut().zip(filler.iter().cycle()).for_each(|(to, x)| *to = *x);
        lost += len;
    }
    assert!(folder.read("out") == expected, "{name}: {}", ran.err);
    (lost, ran.err)
}

#[test]
fn salvage_writes_what_is_left() {
    let folder = folder();
    folder.write("in.f32", raw(&wave().repeat(10)));
    folder.ok("apexz compress in.f32 --abs 1e-3 -o float && apexz decompress float -o floats");
    for profile in ["default", "open", "fast"] {
        folder.ok(&format!("apexz compress data --profile {profile} --block-size 4K -o {profile}"));
    }
    for name in ["default", "open", "fast", "float"] {
        let (whole, filler) = match name {
            "float" => (folder.read("floats"), f32::NAN.to_le_bytes()),
            _ => (data(), [0; 4]),
        };
        let (mut file, size) = (folder.read(name), whole.len());
        assert!(folder.ok(&format!("apexz decompress --salvage {name} -o -")).out == whole);
        let trailer = folder.json(&format!("apexz info --json {name}"))["trailer_bytes"].as_u64();
        let end = file.len() - trailer.unwrap() as usize;

        folder.write("cut", &file[..file.len() - 1]);
        assert_eq!(salvage(&folder, "cut", &whole, filler).0, 0);
        folder.write("cut", &file[..end - end / 100]);
        folder.fails("apexz decompress cut --no-verify -o new", 1, "--salvage");
        let (lost, err) = salvage(&folder, "cut", &whole, filler);
        assert!((1..size / 4).contains(&lost) && err.contains("not verified"), "{name}: {err}");
        folder.write("cut", &file[..200]);
        folder.fails("apexz decompress --salvage cut -o new", 1, "nothing can be salvaged");

        file[end - end / 50] ^= 0x10;
        folder.write("flipped", &file);
        let (lost, err) = salvage(&folder, "flipped", &whole, filler);
        assert!((1..size / 4).contains(&lost) && err.contains("rest is verified"), "{name}: {err}");
    }
}

#[test]
fn stray_bytes_in_place_of_a_trailer_get_a_warning() {
    let folder = folder();
    folder.ok("apexz compress data --no-trailer --profile fast");
    assert_eq!(folder.ok("apexz get data.aet --bytes 0:4").err, "");
    folder.ok("head -c 99 /dev/zero >>data.aet");
    for command in
        ["apexz get data.aet --bytes 0:4", "aceapex r --in data.aet --out x --region 0 4"]
    {
        assert!(folder.ok(command).err.contains("99 bytes follow the archive"), "{command}");
    }
}

#[test]
fn verify_does_not_vouch_for_data_that_fails_the_hash() {
    // The checksum adds a term for each word xor its key. These two words swap their terms.
    let key = |number: u64| {
        let x = number.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        x ^ ((x >> 32) * (x & 0xFFFF_FFFF))
    };
    let words = [key(1), key(2) ^ 1].map(u64::to_le_bytes).concat();
    let folder = Folder::new();
    folder.write("in", [&words[..], &noise(4000)].concat());
    folder.ok("apexz compress in --profile fast");
    let mut file = folder.read("in.aet");
    let at = memchr::memmem::find(&file, &words).unwrap();
    (file[at], file[at + 8]) = (file[at] ^ 1, file[at + 8] ^ 1);
    folder.write("in.aet", file);
    folder.fails("apexz verify in.aet", 1, "any part may be wrong");
    assert!(folder.sh("apexz decompress --salvage in.aet -o out").err.contains("may be wrong"));
}
