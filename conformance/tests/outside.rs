//! The harness passes a sound outside decoder, and fails each kind of unsound one.

#![cfg(unix)]

use std::process::Command;

use apexz_conformance::{Case, Expect, Group, Outside, Report, Task, sha256};
use clap::Parser;

/// A toy format: a file that starts with `+` decodes to the rest, and any other breaks rule H1.
fn cases() -> Vec<Case> {
    let case = |name: &str, bytes: &[u8], expect| Case {
        name: name.into(),
        task: Task::Lossless,
        bytes: bytes.into(),
        expect,
    };
    vec![
        case("good", b"+abc\n", Expect::Decodes(sha256(b"abc\n"))),
        case("bad", b"FSZ1\n", Expect::refused("H1")),
    ]
}

fn report(options: &str, script: &str, cases: &[Case]) -> Report {
    #[derive(Parser)]
    struct Judge {
        #[command(flatten)]
        outside: Outside,
    }
    let words = ["judge"].into_iter().chain(options.split_whitespace());
    let Judge { outside } = Judge::parse_from(words.chain(["--", "sh", "-c", script]));
    Report::new(&outside.decoder(), cases, 1)
}

/// Asserts what the harness says of the good case, if anything, and of the bad one.
#[track_caller]
fn check(options: &str, script: &str, [good, bad]: [&str; 2]) {
    let report = report(options, script, &cases());
    let faults = [("bad breaks rule H1", bad), ("good is valid", good)];
    let faults = faults.iter().filter(|(_, deed)| !deed.is_empty());
    let faults: Vec<_> =
        faults.map(|(case, deed)| format!("{case}, but the decoder {deed}")).collect();
    assert_eq!(report.faults, faults, "{script}");
    assert_eq!((report.run, report.has_passed()), (2, faults.is_empty()));
}

/// A script that takes one file, and runs `good` or `bad`.
fn once(good: &str, bad: &str) -> String {
    format!("read -r file; case $file in +*) {good};; *) {bad};; esac")
}

/// One that takes many.
fn batch(good: &str, bad: &str) -> String {
    format!("while read -r length; do {}; done", once(good, bad))
}

#[test]
fn a_sound_decoder_passes() {
    check("", &once("echo abc", "exit 1"), ["", ""]);
    check("--refusal 2,3", &once("echo abc", "exit 3"), ["", ""]);
    let noisy = once("echo noise; echo abc >'{out}'", "exit 1");
    check("", &format!("exec <'{{in}}'; {noisy}"), ["", ""]);
    check("--batch", &batch("echo ok 4; echo abc", "echo refused"), ["", ""]);
}

#[test]
fn wrong_bytes_fail() {
    check("", &once("echo abd", "exit 1"), ["gave 4 bytes that are wrong", ""]);
    check(
        "--batch",
        &batch("echo ok 3; echo ab", "echo refused"),
        ["gave 3 bytes that are wrong", ""],
    );
    let missing = "left no output: No such file or directory (os error 2)";
    check("", &once(": {out}", "exit 1"), [missing, ""]);
}

#[test]
fn accepting_or_refusing_everything_fails() {
    check("", "echo abc", ["", "accepted it"]);
    check("", "exit 1", ["refused it and named no rule", ""]);
    let accept = "echo ok 4; echo abc";
    check("--batch", &batch(accept, accept), ["", "accepted it"]);
    check("--batch", &batch("echo refused", "echo refused"), ["refused it and named no rule", ""]);
}

#[test]
fn a_crash_is_no_refusal() {
    check("", &once("echo abc", "kill -KILL $$"), ["", "ended with signal: 9 (SIGKILL)"]);
    check(
        "",
        &once("echo abc; echo oops >&2; exit 2", "exit 1"),
        ["ended with exit status: 2 oops", ""],
    );
    check("--batch", &batch("echo ok 4; echo abc", "exit 1"), ["", "ended with exit status: 1"]);
    // The next case gets a new process.
    check("--batch", &batch("echo ok 9; exit", "echo refused"), ["ended with exit status: 0", ""]);
    check("--batch", &batch("echo hello", "echo refused"), ["answered \"hello\\n\"", ""]);
}

#[test]
fn a_hang_fails_and_a_few_end_the_run() {
    for mode in ["--timeout 0.05", "--timeout 0.05 --batch"] {
        let report = report(mode, "exec sleep 60", &[cases(), cases(), cases()].concat());
        assert!(report.faults.iter().all(|fault| fault.ends_with("gave no answer in time")));
        assert_eq!((report.faults.len(), report.abandoned, report.has_failed()), (3, 3, true));
    }
}

#[test]
fn claims_decide_what_counts() {
    let naming = |rule: &str| once("echo abc", &format!("echo 'no (rule {rule})' >&2; exit 1"));
    check("--claims open,rules", &naming("H1"), ["", ""]);
    check("--claims open,rules", &naming("H2"), ["", "refused it under rule H2"]);
    check("--claims open,rules", &once("echo abc", "exit 1"), ["", "refused it and named no rule"]);
    check("--claims open", &naming("H2"), ["", ""]);

    let lenient = report("--except H1", "echo abc", &cases());
    assert_eq!(lenient.to_string(), "passed   sh: 1 cases; 1 not claimed");
    assert!(report("--claims fsz1", "exit 1", &cases()).has_failed());
}

#[test]
fn any_broken_rule_may_be_named_and_a_latent_fault_binds_only_a_verifier() {
    let passes = |claims: &str, script: &str, expect| {
        let case = Case { expect, ..cases().remove(1) };
        report(&format!("--claims open,rules{claims}"), script, &[case]).has_passed()
    };
    let naming = |rule: &str| format!("echo '(rule {rule})' >&2; exit 1");
    let verdicts =
        ["Z1", "Z2", "R1"].map(|rule| passes("", &naming(rule), Expect::refused("Z2,Z1")));
    assert_eq!(verdicts, [true, true, false]);

    let latent = || Expect::Latent { rules: vec!["R1".into()], hash: sha256(b"abc\n") };
    let scripts = ["echo abc", "echo abd", &naming("R1")];
    assert_eq!(scripts.map(|script| passes("", script, latent())), [true, false, true]);
    assert_eq!(scripts.map(|script| passes(",verify", script, latent())), [false, false, true]);
}

#[test]
fn the_command_reports_by_its_status() {
    let run = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_apexz-conformance"));
        let output =
            command.env_remove("APEXZ_FIXTURES").args(arguments.split(' ')).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    };
    for decoder in ["true", "false", "./no-such-program"] {
        let (status, text) = run(&format!(
            "judge --skip clauses,generated,mutated,large --claims fast -- {decoder}"
        ));
        assert!(status == 1 && text.starts_with(&format!("FAILED   {decoder}: ")), "{text}");
    }
    for options in ["--skip typo", "--except S99", "--claims open,sequences", "--timeout 0"] {
        assert_eq!(run(&format!("judge {options} -- true")), (2, String::new()));
    }
}

#[test]
fn an_export_lists_each_file_with_its_needs_and_verdict() {
    let (cases, folder) = (Group::all()[0].cases(), tempfile::tempdir().unwrap());
    apexz_conformance::export(&cases, folder.path()).unwrap();
    let manifest = std::fs::read_to_string(folder.path().join("manifest.tsv")).unwrap();
    assert_eq!(manifest.lines().count(), cases.len() + 1);
    for (line, case) in manifest.lines().skip(1).zip(&cases) {
        let name = line.split('\t').next().unwrap();
        assert_eq!(std::fs::read(folder.path().join(name)).unwrap(), case.bytes);
    }
    for row in [
        "spec/acepx2/open_text_trailer.aet\tlossless\topen\tvalid\tcfc7749b96f63bd3",
        "spec/acepx2/mode_zstd.aet\tlossless\tdefault\tvalid\t",
        "spec/acepx2/bad/F4.aet\tlossless\tfast\trefused\tF4\n",
        "spec/acepx2/bad/X1.aet\tlossless\tdefault,hash\trefused\tX1\n",
        "spec/fsz/A1_trailer_lost.fsz\tfloat\tfsz1,trailer\trefused\tA1\n",
        "spec/fsz/S2_version_3.fsz\tfloat\t-\trefused\tS2\n",
    ] {
        assert!(manifest.contains(row), "{row}");
    }
}
