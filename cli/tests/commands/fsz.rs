//! The drop-in `fsz` command.

use crate::common::Folder;
use crate::float::{raw, wave};

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("in", raw(&wave()));
    folder
}

/// The report without its timings.
fn untimed(report: &str) -> Vec<&str> {
    report.lines().map(|line| if line.contains(" ms (") { &line[..14] } else { line }).collect()
}

#[test]
fn reports_have_the_layout_of_fsz() {
    let folder = folder();
    folder.write("four", raw(&[1.0, 2.0, 3.0, 2.5]));
    folder.write("out", b"replaced without asking");
    let expected = "FSZ 1.0.0
  input      = four (0.00 MB)
  dtype      = float32
  elements   = 4  (dims 2x2)
  eb         = rel 0.125  ->  abs 2.500000e-01
  compressed = 24 bytes
  CR         = 0.6667
  output     = out (80 bytes total, 56 byte header)
  compress   =
  decompress =
  PSNR       = inf dB
  NRMSE      = 0.000000e+00
  max_err    = 0.000000e+00  (bound 2.500000e-01)
  PASS";
    assert_eq!(
        untimed(folder.ok("fsz -z -i four -o out -eb rel 0x1p-3 -d 2 2").text()).join("\n"),
        expected
    );
    let expected = "FSZ 1.0.0
  input      = out (80 bytes)
  dtype      = float32  (from the file header)
  elements   = 4  (dims 2x2)
  eb         = abs 2.500000e-01  (from the file header)
  compressed = 24 bytes
  CR         = 0.6667
  output     = - (16 bytes)
  decompress =";
    assert_eq!(untimed(folder.ok("fsz -i out -o -").text()).join("\n"), expected);
    assert_eq!(folder.read("-"), folder.read("four"));
}

#[test]
fn report_mode_writes_nothing_and_csv_has_15_fields() {
    let folder = folder();
    let report = folder.ok("fsz -i in -o out -eb abs 1e-2 -d 100X300 --csv --ssim");
    assert!(!folder.path("out").exists() && report.text().contains("\n  SSIM       = 0.99"));
    let fields: Vec<&str> = report.text().lines().last().unwrap().split(',').collect();
    assert_eq!(fields[..7], ["csv", "in", "30000", "100x300", "abs", "0.01", "1.000000e-02"]);
    assert_eq!(fields[14..], ["pass"]);
}

#[test]
fn a_bare_stream_is_the_payload() {
    let folder = folder();
    folder.ok("fsz -z -i in -o whole -eb abs 1e-2");
    folder.ok("fsz -z -i in -o bare -eb abs 1e-2 --bare");
    assert!(folder.read("bare") == folder.read("whole")[56..]);
    folder.ok("fsz -x -i whole -o a");
    let report = folder.ok("fsz -x -i bare -o b --bare -eb abs 1e-2 -n 30000 --csv");
    assert!(folder.read("a") == folder.read("b") && report.text().ends_with(",,\n"));
}

#[test]
fn verdicts_are_those_of_fsz() {
    let folder = folder();
    for (value, code, warning) in [(f32::NAN, 0, "1 NaN"), (f32::INFINITY, 1, ""), (1e35, 1, "")] {
        folder.write("odd", raw(&[wave(), vec![value]].concat()));
        let ran = folder.sh(&format!("fsz -z -i odd -o {value} -eb abs 1e-3"));
        assert!(ran.status == code && ran.err.contains(warning), "{value}");
        assert_eq!(ran.text().contains("  FAIL: "), code == 1);
        assert!(folder.path(&value.to_string()).exists());
    }
}

#[test]
fn errors_exit_with_2() {
    let folder = folder();
    folder.ok("fsz -z -i in -o whole -eb abs 1e-2");
    folder.write("cut", &folder.read("whole")[..2000]);
    folder.write("empty", "");
    folder.write("level", raw(&[1.0; 9]));
    for args in [
        "--version",
        "-z -x -i in",
        "-z -eb abs 1",
        "-i in",
        "-i in -eb abs 0",
        "-i in -eb abs",
        "-i in -eb abs 1 -d 7",
        "-i in -eb abs 1 -d 1 1 1 30000",
        "-i in -eb abs 1 -t f16",
        "-i in -eb abs 1 --bare",
        "-z -i in -eb abs 1 -d 6x5000 --ssim",
        "-z -i empty -eb abs 1",
        "-z -i level -eb rel 1e-3",
        "-i missing",
        "-x -i in",
        "-x -i cut",
        "-x -i whole -t f64",
        "-x -i whole --bare -eb rel 1 -n 5",
        "-x -i whole --bare -eb abs 1 -n 5 -d 6",
    ] {
        let ran = folder.sh(&format!("fsz -o out {args}"));
        assert!(ran.status == 2 && ran.err.starts_with("ERROR: "), "{args}: {}", ran.err);
        assert!(!folder.path("out").exists() && ran.out.is_empty(), "{args}");
    }
    assert_eq!(folder.sh("fsz").status, 2);
    assert!(folder.ok("fsz --help").text().starts_with("usage: fsz"));
}
