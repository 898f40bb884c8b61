//! The `apexz` and `aceapex` commands on lossless archives, as a user runs them.

#![cfg(unix)]

use std::fs;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

/// A folder that holds `data`, with both commands on the path.
struct Shell(TempDir);

impl Shell {
    fn new() -> Self {
        let shell = Self(tempfile::tempdir().unwrap());
        shell.write("data", &data());
        shell
    }

    fn command(&self, script: &str) -> Command {
        let programs = Path::new(env!("CARGO_BIN_EXE_apexz")).parent().unwrap();
        let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command
            .args(["-c", script])
            .current_dir(&self.0)
            .env("PATH", path)
            .env("TMPDIR", self.0.path());
        command.env("CUDA_VISIBLE_DEVICES", "");
        command
    }

    fn run(&self, script: &str) -> Output {
        self.command(script).output().unwrap()
    }

    /// The standard output of a script that must succeed.
    #[track_caller]
    fn ok(&self, script: &str) -> Vec<u8> {
        let output = self.run(script);
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    /// The script must fail with `code` and one line that holds `cause`, and change no file.
    #[track_caller]
    fn fails(&self, script: &str, code: i32, cause: &str) -> Output {
        let before = self.files();
        let output = self.run(script);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{script}: {message}");
        assert!(message.contains(cause) && message.lines().count() == 1, "{script}: {message}");
        assert!(self.files() == before, "{script} changed the folder");
        output
    }

    fn files(&self) -> Vec<(std::ffi::OsString, Vec<u8>)> {
        let entries = fs::read_dir(&self.0).unwrap().map(Result::unwrap);
        let mut files: Vec<_> =
            entries.map(|e| (e.file_name(), fs::read(e.path()).unwrap())).collect();
        files.sort();
        files
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn info(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.ok(&format!("apexz info --json {name}"))).unwrap()
    }
}

fn data() -> Vec<u8> {
    (0..30_000u64)
        .flat_map(|i| format!("line {} of the sample\n", i * i % 9973).into_bytes())
        .collect()
}

#[test]
fn round_trips_in_each_profile_with_default_names() {
    for profile in ["default", "open", "fast"] {
        let shell = Shell::new();
        shell.ok(&format!(
            "apexz compress data --profile {profile} --block-size 16K && mv data kept"
        ));
        assert_eq!(shell.ok("apexz verify data.aet"), b"data.aet: ok\n");
        shell.ok("apexz decompress data.aet && cmp data kept");

        let info = shell.info("data.aet");
        assert_eq!(info["original_bytes"], data().len());
        assert_eq!(info["compressed_bytes"], shell.read("data.aet").len());
        assert_eq!(info["block_size"], 16384);
        assert_eq!(info["regions"], "verified");
        assert!(profile == "default" || info["profile"] == profile);
    }
}

#[test]
fn pipes_give_the_same_bytes_as_files() {
    let shell = Shell::new();
    shell.ok("apexz compress data && cat data | apexz compress - | cmp - data.aet");
    assert!(shell.ok("cat data.aet | apexz decompress -") == data());
    assert!(shell.ok("apexz decompress data.aet -o /dev/stdout") == data());
    assert_eq!(shell.ok(": | apexz compress - | apexz decompress -"), b"");
    shell.ok("apexz decompress data.aet -o /dev/null");
    assert_eq!(shell.run("apexz decompress data.aet -o - | head -c 4").stderr, b"");
}

#[test]
fn gets_byte_ranges() {
    let (shell, data) = (Shell::new(), data());
    let got = shell.ok("apexz compress data && apexz get data.aet --bytes 100,000:1K 5:3 9:0");
    assert_eq!(got, [&data[100_000..101_024], &data[5..8]].concat());
    let output = shell.fails("apexz get data.aet --bytes 0:5 600000:1M", 2, "passes the end");
    assert_eq!(output.stdout, b"");
    shell.fails("apexz get data.aet --bytes 12", 2, "OFFSET:LENGTH");
    shell.fails("apexz get data.aet", 2, "what to get");
}

#[test]
fn unpacks_gzip_or_hints_at_it() {
    let shell = Shell::new();
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    member.write_all(&data()).unwrap();
    let gzip = member.finish().unwrap().repeat(2);
    shell.write("two.gz", &gzip);
    assert!(
        shell.ok("apexz compress --gunzip two.gz && apexz decompress two.aet -o -")
            == data().repeat(2)
    );
    assert!(
        String::from_utf8_lossy(&shell.run("apexz compress two.gz").stderr).contains("--gunzip")
    );
    assert!(shell.ok("apexz decompress two.gz.aet -o -") == gzip);

    shell.write("cut.gz", &gzip[..gzip.len() - 100]);
    shell.fails("apexz compress --gunzip cut.gz", 1, "damaged gzip data");
    shell.fails("apexz compress --gunzip data", 2, "not gzip");

    let block = |data: &[u8]| {
        let extra = flate2::GzBuilder::new().extra(*b"BC\x02\0\0\0");
        let mut block = extra.write(Vec::new(), flate2::Compression::fast());
        block.write_all(data).unwrap();
        block.finish().unwrap()
    };
    shell.write("cut.bgz", &block(b"one"));
    shell.fails("apexz compress --gunzip cut.bgz", 1, "cut short");
    shell.write("padded.bgz", &[block(b"one"), block(b"two"), block(b""), vec![0; 99]].concat());
    assert_eq!(shell.ok("apexz compress --gunzip padded.bgz -o - | apexz decompress -"), b"onetwo");
}

#[test]
fn bad_files_are_named_and_leave_the_output_alone() {
    let shell = Shell::new();
    shell.ok("apexz compress data --profile fast --block-size 64K && echo old > out && : > empty");
    let archive = shell.read("data.aet");
    shell.write("cut.aet", &archive[..archive.len() / 2]);
    shell.write("short.aet", &archive[..archive.len() - 1]);
    shell.write("twice.aet", &archive.repeat(2));
    let mut flipped = archive.clone();
    flipped[memchr::memmem::find(&archive, b"line 0 ").unwrap()] ^= 1;
    shell.write("flipped.aet", &flipped);

    for (name, cause) in [
        ("cut.aet", "truncated"),
        ("short.aet", "--no-verify"),
        ("twice.aet", "second archive"),
        ("flipped.aet", "bytes 0..65536 are damaged"),
        ("data", "not an .aet or .fsz file"),
        ("empty", "empty"),
    ] {
        shell.fails(&format!("apexz decompress {name} -f -o out"), 1, cause);
        shell.fails(&format!("apexz decompress {name} -o new"), 1, cause);
        shell.fails(&format!("apexz verify {name}"), 1, cause);
    }
    assert_eq!(shell.run("apexz verify flipped.aet").stdout, b"damaged 0:65536\n");
    assert_eq!(shell.ok("apexz get flipped.aet --bytes 64K:9"), data()[65536..65545]);
    assert!(shell.ok("apexz decompress --no-verify short.aet -o -") == data());
    let first_only = shell.run("apexz decompress --no-verify twice.aet -o -");
    assert!(String::from_utf8_lossy(&first_only.stderr).contains("second archive"));
    assert!(
        shell
            .ok("echo 1234 >> data.aet; apexz verify data.aet")
            .ends_with(b"5 bytes at its end are no part of it\n")
    );
}

#[test]
fn usage_and_file_errors() {
    let shell = Shell::new();
    shell.ok("apexz compress data && cp data.aet archive");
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
        ("apexz bench data --device gpu", "no usable GPU"),
    ] {
        shell.fails(script, 2, cause);
    }
}

#[test]
fn permissions_carry_over_and_never_widen() {
    let shell = Shell::new();
    let modes = shell.ok(
        "umask 022; chmod 750 data; apexz compress data; apexz decompress data.aet -o copy
         : > private; chmod 600 private; cat data.aet | apexz decompress - -f -o private
         ls -l copy private | cut -c 1-10",
    );
    assert_eq!(modes, b"-rwxr-x---\n-rw-------\n");
}

#[test]
fn a_full_disk_leaves_nothing() {
    let shell = Shell::new();
    shell.ok("apexz compress data && echo old > out");
    shell.fails("ulimit -f 1; apexz compress data -f -o out", 2, "cannot write out");
    shell.fails("ulimit -f 1; apexz decompress data.aet -o new", 2, "cannot write new");
    shell.fails("ulimit -f 1; cat data.aet | apexz decompress - -o new", 2, "temporary file");
    if Path::new("/dev/full").exists() {
        shell.fails("apexz decompress data.aet -o /dev/full", 2, "No space left");
        shell.fails("apexz info data.aet > /dev/full", 2, "No space left");
    }
}

#[test]
fn a_signal_leaves_nothing() {
    let shell = Shell::new();
    let mut child =
        shell.command("exec apexz compress - -o out").stdin(Stdio::piped()).spawn().unwrap();
    // A pipe holds far less than this, so the command has begun its output when the write returns.
    let mut input = child.stdin.take().unwrap();
    input.write_all(&data()).unwrap();
    assert_eq!(shell.files().len(), 2);
    shell.ok(&format!("kill -TERM {}", child.id()));
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!(shell.files().len(), 1);
}

#[test]
fn bench_reports_the_ratio_of_compress() {
    let shell = Shell::new();
    let report =
        shell.ok("apexz compress data --profile open && apexz bench data --profile open --json");
    let report: serde_json::Value = serde_json::from_slice(&report).unwrap();
    assert_eq!(report["compressed_bytes"], shell.read("data.aet").len());
    assert!(report["decompress_mb_per_s"].as_f64().unwrap() > 0.0);
}

#[test]
fn completions_and_man_pages_name_the_flags() {
    let shell = Shell::new();
    shell.ok("apexz completions bash | grep -q -e --block-size");
    shell.ok("apexz man pages && grep -q gunzip pages/apexz-compress.1 && test -s pages/apexz.1");
}

#[test]
fn aceapex_keeps_its_habits() {
    let shell = Shell::new();
    shell.ok("echo old > a && aceapex c --out a --unknown --in data && aceapex d --in a --out b && cmp b data");
    assert!(shell.ok("aceapex c --in - --out - < data | aceapex d --in - -c") == data());
    shell.ok("aceapex r --in a --out - --region 10 20 && aceapex t --in data --fast");
    assert_eq!(shell.read("-"), data()[10..30]);
    assert!(shell.ok("aceapex --version").starts_with(b"aceapex "));

    shell.fails("aceapex c --in data", 1, "--out");
    shell.fails("aceapex c --in data --out x --profile open", 1, "unknown profile");
    shell.fails(": | aceapex c --in - --out x", 1, "empty");
    shell.fails("aceapex d --in data --out b", 1, "not an ACEPX2 archive");
    shell.fails("aceapex r --in a --out x --region 0 0", 1, "LENGTH");
    shell.fails("aceapex r --in a --out x --region 9999999 1", 1, "passes the end");
    assert_eq!(shell.run("aceapex").status.code(), Some(1));
}

#[test]
fn aceapex_variables_shape_the_archive() {
    let shell = Shell::new();
    let layout = |settings: &str| {
        shell.ok(&format!("{settings} --in data --out a && aceapex d --in a -c | cmp - data"));
        apexz::lossless::Archive::new(shell.read("a")).unwrap().layout().clone()
    };
    assert_eq!(layout("ACEAPEX_BS=8192 aceapex c").header.block_size, 8192);
    assert_eq!(layout("ACEAPEX_BS=12 aceapex c").header, layout("aceapex c").header);
    assert_eq!(layout("FSE_CHUNK=10000 aceapex c").streams[3].chunk_len, 8192);
    assert_eq!(layout("LIT_CHUNK=131072 aceapex c").streams[0].chunk_len, 131072);
    assert_eq!(layout("LIT_CHUNK=0 aceapex c").streams[0].chunks, 4);
    for fast in
        ["AX_PROFILE=fast aceapex c", "aceapex c --profile fast --level 4", "aceapex c --level 12"]
    {
        assert_eq!(layout(fast).header.version(), 3);
    }
    assert_eq!(layout("AX_PROFILE=open aceapex c --level 4").streams[3].chunk_len, 16384);
    assert_eq!(shell.info("a")["profile"], "open");
    layout(
        "AX_ENC=l1 AX_HLOG=9 AX_SKIP=2 AX_NOFLAT=1 AX_MAXDIST=500 AX_HASH12=1 LIT_LEVEL=-3 aceapex c",
    );
}
