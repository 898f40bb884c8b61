//! The `apexz` command on lossless archives.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;

use crate::common::Folder;

/// A folder that holds [`data`] under that name.
pub(crate) fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("data", data());
    folder
}

pub(crate) fn data() -> Vec<u8> {
    (0..30_000u64)
        .flat_map(|i| format!("line {} of the sample\n", i * i % 9973).into_bytes())
        .collect()
}

#[test]
fn round_trips_in_each_profile_with_default_names() {
    for profile in ["default", "open", "fast"] {
        let folder = folder();
        folder.ok(&format!(
            "apexz compress data --profile {profile} --block-size 16K && mv data kept"
        ));
        assert_eq!(folder.ok("apexz verify data.aet").out, b"data.aet: ok\n");
        folder.ok("apexz decompress data.aet && cmp data kept");

        let info = folder.json("apexz info --json data.aet");
        assert_eq!(info["original_bytes"], data().len());
        assert_eq!(info["compressed_bytes"], folder.read("data.aet").len());
        assert_eq!(info["block_size"], 16384);
        assert_eq!(info["regions"], "verified");
        assert!(profile == "default" || info["profile"] == profile);
    }
}

#[test]
fn info_gives_the_scratch_that_firmware_needs() {
    use apexz_core::lossless::{Decoder, open_scratch_len};
    let folder = folder();
    let info = folder
        .json("apexz compress data --profile open --block-size 4K; apexz info --json data.aet");
    let in_memory = Decoder::open(folder.read("data.aet").as_slice()).unwrap().scratch_len();
    assert_eq!(info["scratch_from_memory"], in_memory);
    let from_storage = info["scratch_from_storage"].as_u64().unwrap() as usize;
    let most = open_scratch_len(4096, apexz_core::SourceKind::Reader);
    assert!(in_memory < from_storage && from_storage <= most);
}

#[test]
fn pipes_give_the_same_bytes_as_files() {
    let folder = folder();
    folder.ok("apexz compress data && cat data | apexz compress - | cmp - data.aet");
    assert!(folder.ok("cat data.aet | apexz decompress -").out == data());
    assert!(folder.ok("apexz decompress data.aet -o /dev/stdout").out == data());
    assert_eq!(folder.ok(": | apexz compress - | apexz decompress -").out, b"");
    folder.ok("apexz decompress data.aet -o /dev/null");
    assert_eq!(folder.sh("apexz decompress data.aet -o - | head -c 4").err, "");
}

#[test]
fn gets_byte_ranges() {
    let (folder, data) = (folder(), data());
    let got = folder.ok("apexz compress data && apexz get data.aet --bytes 100,000:1K 5:3 9:0").out;
    assert_eq!(got, [&data[100_000..101_024], &data[5..8]].concat());
    let output = folder.fails("apexz get data.aet --bytes 0:5 600000:1M", 2, "passes the end");
    assert_eq!(output.out, b"");
    folder.fails("apexz get data.aet --bytes 12", 2, "OFFSET:LENGTH");
    folder.fails("apexz get data.aet", 2, "what to get");
}

#[test]
fn unpacks_gzip_or_hints_at_it() {
    let folder = folder();
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    member.write_all(&data()).unwrap();
    let gzip = member.finish().unwrap().repeat(2);
    folder.write("two.gz", &gzip);
    assert!(
        folder.ok("apexz compress --gunzip two.gz && apexz decompress two.aet -o -").out
            == data().repeat(2)
    );
    assert!(folder.sh("apexz compress two.gz").err.contains("--gunzip"));
    assert!(folder.ok("apexz decompress two.gz.aet -o -").out == gzip);

    folder.write("cut.gz", &gzip[..gzip.len() - 100]);
    folder.fails("apexz compress --gunzip cut.gz", 1, "damaged gzip data");
    folder.fails("apexz compress --gunzip data", 2, "not gzip");

    let block = |data: &[u8]| {
        let extra = flate2::GzBuilder::new().extra(*b"BC\x02\0\0\0");
        let mut block = extra.write(Vec::new(), flate2::Compression::fast());
        block.write_all(data).unwrap();
        block.finish().unwrap()
    };
    folder.write("cut.bgz", block(b"one"));
    folder.fails("apexz compress --gunzip cut.bgz", 1, "cut short");
    folder.write("padded.bgz", [block(b"one"), block(b"two"), block(b""), vec![0; 99]].concat());
    assert_eq!(
        folder.ok("apexz compress --gunzip padded.bgz -o - | apexz decompress -").out,
        b"onetwo"
    );
}

#[test]
fn bad_files_are_named_and_leave_the_output_alone() {
    let folder = folder();
    folder.ok("apexz compress data --profile fast --block-size 64K && echo old > out && : > empty");
    let archive = folder.read("data.aet");
    folder.write("cut.aet", &archive[..archive.len() / 2]);
    folder.write("short.aet", &archive[..archive.len() - 1]);
    folder.write("twice.aet", archive.repeat(2));
    let mut flipped = archive.clone();
    flipped[memchr::memmem::find(&archive, b"line 0 ").unwrap()] ^= 1;
    folder.write("flipped.aet", &flipped);

    for (name, cause) in [
        ("cut.aet", "truncated"),
        ("short.aet", "--no-verify"),
        ("twice.aet", "second archive"),
        ("flipped.aet", "bytes 0..65536 are damaged"),
        ("data", "not an .aet or .fsz file"),
        ("empty", "empty"),
    ] {
        folder.fails(&format!("apexz decompress {name} -f -o out"), 1, cause);
        folder.fails(&format!("apexz decompress {name} -o new"), 1, cause);
        folder.fails(&format!("apexz verify {name}"), 1, cause);
    }
    assert_eq!(folder.sh("apexz verify flipped.aet").out, b"damaged 0:65536\n");
    assert_eq!(folder.ok("apexz get flipped.aet --bytes 64K:9").out, data()[65536..65545]);
    assert!(folder.ok("apexz decompress --no-verify short.aet -o -").out == data());
    let first_only = folder.sh("apexz decompress --no-verify twice.aet -o -");
    assert!(first_only.err.contains("second archive"));
    assert!(
        folder
            .ok("echo 1234 >> data.aet; apexz verify data.aet")
            .out
            .ends_with(b"5 bytes at its end are no part of it\n")
    );
}

#[test]
fn usage_and_file_errors() {
    let folder = folder();
    folder.ok("apexz compress data && cp data.aet archive");
    for (script, cause) in [
        ("apexz compress data", "data.aet exists"),
        ("apexz compress data -f -o ./data", "both the input and the output"),
        ("apexz compress missing", "cannot open missing"),
        ("apexz compress .", "directory"),
        ("apexz compress data -o nowhere/out", "nowhere/out"),
        ("apexz compress data -o out --level 10", "level"),
        ("apexz compress data -o out --block-size 1", "block size"),
        ("apexz compress data -o out --profile best", "best"),
        ("apexz compress data --levle 3", "--level"),
        ("apexz decompress archive", "-o"),
        ("apexz decompress archive -o out --device gpu", "no usable GPU"),
        ("apexz compress data -o out.apz --device gpu", "no usable GPU"),
        ("apexz bench data --device gpu", "no usable GPU"),
    ] {
        folder.fails(script, 2, cause);
    }
}

#[test]
fn permissions_carry_over_and_never_widen() {
    let folder = folder();
    let modes = folder.ok(
        "umask 022; chmod 750 data; apexz compress data; apexz decompress data.aet -o copy
         : > private; chmod 600 private; cat data.aet | apexz decompress - -f -o private
         ls -l copy private | cut -c 1-10",
    );
    assert_eq!(modes.text(), "-rwxr-x---\n-rw-------\n");
}

#[test]
fn a_full_disk_leaves_nothing() {
    let folder = folder();
    folder.ok("apexz compress data && echo old > out");
    folder.fails("ulimit -f 1; apexz compress data -f -o out", 2, "cannot write out");
    folder.fails("ulimit -f 1; apexz decompress data.aet -o new", 2, "cannot write new");
    folder.fails("ulimit -f 1; cat data.aet | apexz decompress - -o new", 2, "temporary file");
    if Path::new("/dev/full").exists() {
        folder.fails("apexz decompress data.aet -o /dev/full", 2, "No space left");
        folder.fails("apexz info data.aet > /dev/full", 2, "No space left");
    }
}

#[test]
fn the_memory_limit_is_named_and_can_be_changed() {
    let folder = folder();
    folder.ok("apexz compress data");
    for command in ["decompress data.aet -o out", "get data.aet --bytes 0:1", "verify data.aet"] {
        folder.fails(&format!("apexz {command} --memory-limit 64K"), 2, "--memory-limit");
        folder.ok(&format!("apexz {command} -M 16M"));
    }
    folder.ok("apexz info data.aet -M 1");
}

#[test]
#[cfg(target_os = "linux")]
fn a_false_size_is_refused_under_a_memory_cap() {
    let folder = Folder::new();
    let (block_size, blocks) = (64u32 << 20, 100u32);
    let size = u64::from(block_size) * u64::from(blocks);
    let fields: [&[u8]; 5] = [
        b"ACEPX2\0\0\x02\0\0\0",
        &size.to_le_bytes(),
        &block_size.to_le_bytes(),
        &blocks.to_le_bytes(),
        &vec![0; 40 + 64 * blocks as usize],
    ];
    folder.write("huge.aet", fields.concat());
    for command in [
        "decompress huge.aet",
        "decompress huge.aet --no-verify",
        "verify huge.aet",
        "get huge.aet --bytes 0:6G",
        "get huge.aet -q chr1",
    ] {
        folder.fails(&format!("ulimit -v 262144; apexz {command} -T 16"), 1, "rule M4");
    }
    folder.fails("ulimit -v 50000; apexz decompress huge.aet", 2, "no memory");
}

#[test]
fn a_signal_leaves_nothing() {
    let folder = folder();
    let mut child = folder
        .command("apexz", &["compress", "-", "-o", "out"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    // A pipe holds far less than this, so the command has begun its output when the write returns.
    let mut input = child.stdin.take().unwrap();
    input.write_all(&data()).unwrap();
    assert_eq!(folder.files().len(), 2);
    folder.ok(&format!("kill -TERM {}", child.id()));
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!(folder.files().len(), 1);
}

#[test]
fn bench_reports_the_ratio_of_compress() {
    let folder = folder();
    let report =
        folder.json("apexz compress data --profile open && apexz bench data --profile open --json");
    assert_eq!(report["compressed_bytes"], folder.read("data.aet").len());
    assert!(report["decompress_mb_per_s"].as_f64().unwrap() > 0.0);
}

#[test]
fn completions_and_man_pages_name_the_flags() {
    let folder = folder();
    folder.ok("apexz completions bash | grep -q -e --block-size");
    folder.ok("apexz man pages && grep -q gunzip pages/apexz-compress.1 && test -s pages/apexz.1");
}
