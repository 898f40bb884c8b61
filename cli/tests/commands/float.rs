//! The `apexz` command on arrays of floats.

use apexz::float::{ElementType, Shape};
use apexz::low_level::float::npy;
use serde_json::json;

use crate::common::Folder;

/// 30,000 smooth values.
pub(crate) fn wave() -> Vec<f32> {
    (0..30_000).map(|i| 20.0 + (i as f32 / 200.0).sin()).collect()
}

pub(crate) fn raw(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// A folder with `in.f32`, which has a NaN and fill values, and `in.f32.fsz`.
fn folder() -> (Folder, Vec<f32>) {
    let (folder, mut values) = (Folder::new(), wave());
    values[3] = f32::NAN;
    values[100..400].fill(-1e34);
    folder.write("in.f32", raw(&values));
    folder.ok("apexz compress in.f32 --rel 1e-3 --fill -1e34 --dims 10x30x100");
    (folder, values)
}

#[test]
fn files_and_pipes_keep_the_promise() {
    let (folder, values) = folder();
    let file = folder.read("in.f32.fsz");
    let piped = folder.ok("cat in.f32 | apexz compress - --rel 1e-3 --fill -1e34 --dims 10x30x100");
    assert!(piped.out == file);

    folder.ok("apexz decompress in.f32.fsz -o out.f32");
    let decoded = folder.read("out.f32");
    assert!(
        folder.ok("cat in.f32.fsz | apexz decompress -").out == decoded
            && decoded.len() == 4 * values.len()
    );
    for (x, &y) in values.iter().zip(decoded.as_chunks().0) {
        assert!(x.to_le_bytes() == y || (x - f32::from_le_bytes(y)).abs() <= 2e-3);
    }
    assert_eq!(folder.ok("apexz verify in.f32.fsz").text(), "in.f32.fsz: ok\n");
}

#[test]
fn parts_are_those_of_the_whole() {
    let (folder, _) = folder();
    let whole = folder.ok("apexz decompress in.f32.fsz -o -").out;
    assert_eq!(
        folder.ok("apexz get in.f32.fsz --bytes 7:6 119999:1").out,
        [&whole[7..13], &whole[119_999..]].concat()
    );
    assert_eq!(folder.ok("apexz get in.f32.fsz --slice -1,-1").out, whole[119_600..]);
    assert_eq!(
        folder.ok("apexz get in.f32.fsz --slice 0,1:3,:2 --text").text(),
        "-1e34 -1e34\n-1e34 -1e34\n"
    );
    folder.ok("apexz get in.f32.fsz --slice 2:4 -o part.npy");
    let header = npy::header(ElementType::F32, &Shape::new(&[2, 30, 100]).unwrap(), false);
    assert!(folder.read("part.npy") == [&header, &whole[24_000..48_000]].concat());
}

#[test]
fn npy_files_come_back_as_npy_files() {
    let (folder, _) = folder();
    let shape = Shape::new(&[2, 3]).unwrap().fortran_order(true);
    let original =
        [npy::header(ElementType::F64, &shape, true), 1.5f64.to_be_bytes().repeat(6)].concat();
    folder.write("a.npy", &original);
    folder.ok("apexz compress a.npy --rel 1e-3");
    let compatible = folder.ok("apexz compress a.npy --abs 1 --compatible -o c.fsz");
    assert!(compatible.err.contains("transposed"));
    folder.ok("apexz decompress a.npy.fsz -o b.npy");
    assert_eq!(folder.read("b.npy"), original);
    assert_eq!(folder.ok("apexz decompress a.npy.fsz -o -").out, original);
    assert_eq!(folder.ok("apexz decompress a.npy.fsz -o b.f64").err.lines().count(), 1);
    assert_eq!(folder.read("b.f64"), 1.5f64.to_le_bytes().repeat(6));
    assert!(folder.sh("apexz bench a.npy --abs 1 --type f32").err.contains("holds f64"));
}

#[test]
fn info_and_bench_report() {
    let (folder, _) = folder();
    let info = folder.json("apexz info in.f32.fsz --json");
    assert_eq!(
        [&info["dims"], &info["fill"], &info["regions"]],
        [&json!([10, 30, 100]), &json!(-1e34), &json!("verified")]
    );
    let bench = folder.json("apexz bench in.f32 --rel 1e-3 --fill -1e34 --dims 10x30x100 --json");
    assert_eq!([&bench["bound"], &bench["ratio"]], [&info["bound"], &info["ratio"]]);
    let number = |key: &str| bench[key].as_f64().unwrap();
    assert!(number("max_error") <= number("bound") && number("ssim") > 0.99);
    assert!((64.0..66.0).contains(&number("psnr")));
}

#[test]
fn compatible_mode_says_what_it_loses() {
    let (folder, _) = folder();
    assert_eq!(folder.sh("apexz bench in.f32 --abs 1e-3 --compatible").status, 1);
    assert!(folder.ok("apexz compress in.f32 --abs 1e-3 --compatible -f").err.contains("NaN"));
    folder.write("clean", raw(&wave()));
    assert_eq!(folder.ok("apexz compress clean --abs 1e-3 --compatible --type f32").err, "");
    assert!(folder.ok("apexz info clean.fsz").text().contains("unverified"));
    assert!(
        folder
            .ok("apexz compress clean --abs 1e-20 --compatible -f")
            .err
            .contains("miss the bound")
    );
}

#[test]
fn guesses_and_idle_options_get_a_warning() {
    let (folder, _) = folder();
    folder.write("clean", raw(&wave()));
    assert!(folder.ok("apexz compress clean --abs 1e-3").err.contains("read as f32"));
    assert!(
        folder.ok("apexz compress clean --abs 1e-3 --fill 9e36 -f").err.contains("no value equals")
    );
    assert_eq!(folder.ok("apexz compress in.f32 --abs 1e-3 --fill -1e34 -f").err, "");
}

#[test]
fn bad_requests_get_one_line_and_no_output() {
    let (folder, _) = folder();
    folder.write("odd", [0; 7]);
    let mut file = folder.read("in.f32.fsz");
    folder.write("cut.fsz", &file[..file.len() - 1]);
    file[1100] ^= 1;
    folder.write("bad.fsz", &file);
    for (args, status, cause) in [
        ("compress odd --abs 1", 2, "7 bytes"),
        ("compress in.f32 --abs 0", 2, "positive"),
        ("compress in.f32 --rel -1e-3", 2, "positive"),
        ("compress in.f32 --dims 30000", 2, "need a bound"),
        ("compress in.f32 --abs 1 --dims 3x3", 2, "3x3"),
        ("compress in.f32 --abs 1 --level 3", 2, "--level"),
        ("get in.f32.fsz --slice 10", 2, "outside axis 0"),
        ("get in.f32.fsz --bytes 120000:1", 2, "passes the end"),
        ("get in.f32.fsz chr1", 2, "--slice"),
        ("decompress cut.fsz", 1, "trailer"),
        ("decompress bad.fsz", 1, "0..32768"),
    ] {
        folder.fails(&format!("apexz {args} -o out"), status, cause);
    }
    assert_eq!(folder.sh("apexz verify bad.fsz").text(), "damaged 0:32768\n");
    folder.ok("apexz get bad.fsz --slice 3:");
    folder.ok("apexz decompress cut.fsz --no-verify");
}
