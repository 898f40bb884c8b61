//! The `apexz` command on arrays of floats.

mod float_common;

use apexz::float::{ElementType, Shape, npy};
use float_common::{Folder, raw, wave};
use serde_json::{Value, json};

/// A folder with `in.f32`, which has a NaN and fill values, and `in.f32.fsz`.
fn folder() -> (Folder, Vec<f32>) {
    let (folder, mut values) = (Folder::new(env!("CARGO_BIN_EXE_apexz")), wave());
    values[3] = f32::NAN;
    values[100..400].fill(-1e34);
    folder.write("in.f32", &raw(&values));
    folder.ok("compress in.f32 --rel 1e-3 --fill -1e34 --dims 10x30x100");
    (folder, values)
}

#[test]
fn files_and_pipes_keep_the_promise() {
    let (folder, values) = folder();
    let file = folder.read("in.f32.fsz").unwrap();
    let piped = folder.run("compress - --rel 1e-3 --fill -1e34 --dims 10x30x100", &raw(&values));
    assert!(piped.stdout == file, "{}", piped.stderr);

    folder.ok("decompress in.f32.fsz -o out.f32");
    let decoded = folder.read("out.f32").unwrap();
    assert!(
        folder.run("decompress -", &file).stdout == decoded && decoded.len() == 4 * values.len()
    );
    for (x, &y) in values.iter().zip(decoded.as_chunks().0) {
        assert!(x.to_le_bytes() == y || (x - f32::from_le_bytes(y)).abs() <= 2e-3);
    }
    assert_eq!(folder.ok("verify in.f32.fsz").text(), "in.f32.fsz: ok\n");
}

#[test]
fn parts_are_those_of_the_whole() {
    let (folder, _) = folder();
    let whole = folder.ok("decompress in.f32.fsz -o -").stdout;
    assert_eq!(
        folder.ok("get in.f32.fsz --bytes 7:6 119999:1").stdout,
        [&whole[7..13], &whole[119_999..]].concat()
    );
    assert_eq!(folder.ok("get in.f32.fsz --slice -1,-1").stdout, whole[119_600..]);
    assert_eq!(
        folder.ok("get in.f32.fsz --slice 0,1:3,:2 --text").text(),
        "-1e34 -1e34\n-1e34 -1e34\n"
    );
    folder.ok("get in.f32.fsz --slice 2:4 -o part.npy");
    let header = npy::header(ElementType::F32, &Shape::new(&[2, 30, 100]).unwrap(), false);
    assert!(folder.read("part.npy").unwrap() == [&header, &whole[24_000..48_000]].concat());
}

#[test]
fn npy_files_come_back_as_npy_files() {
    let (folder, _) = folder();
    let shape = Shape::new(&[2, 3]).unwrap().fortran_order(true);
    let original =
        [npy::header(ElementType::F64, &shape, true), 1.5f64.to_be_bytes().repeat(6)].concat();
    folder.write("a.npy", &original);
    folder.ok("compress a.npy --rel 1e-3");
    let compatible = folder.ok("compress a.npy --abs 1 --compatible -o c.fsz");
    assert!(compatible.stderr.contains("transposed"));
    folder.ok("decompress a.npy.fsz -o b.npy");
    assert_eq!(folder.read("b.npy").unwrap(), original);
    assert_eq!(folder.ok("decompress a.npy.fsz -o -").stdout, original);
    assert_eq!(folder.ok("decompress a.npy.fsz -o b.f64").stderr.lines().count(), 1);
    assert_eq!(folder.read("b.f64").unwrap(), 1.5f64.to_le_bytes().repeat(6));
    assert!(folder.run("bench a.npy --abs 1 --type f32", &[]).stderr.contains("holds f64"));
}

#[test]
fn info_and_bench_report() {
    let (folder, _) = folder();
    let json = |args| serde_json::from_slice::<Value>(&folder.ok(args).stdout).unwrap();
    let info = json("info in.f32.fsz --json");
    assert_eq!(
        [&info["dims"], &info["fill"], &info["regions"]],
        [&json!([10, 30, 100]), &json!(-1e34), &json!("verified")]
    );
    let bench = json("bench in.f32 --rel 1e-3 --fill -1e34 --dims 10x30x100 --json");
    assert_eq!([&bench["bound"], &bench["ratio"]], [&info["bound"], &info["ratio"]]);
    let number = |key: &str| bench[key].as_f64().unwrap();
    assert!(number("max_error") <= number("bound") && number("ssim") > 0.99);
    assert!((64.0..66.0).contains(&number("psnr")));
}

#[test]
fn compatible_mode_says_what_it_loses() {
    let (folder, _) = folder();
    assert_eq!(folder.run("bench in.f32 --abs 1e-3 --compatible", &[]).code, 1);
    assert!(folder.ok("compress in.f32 --abs 1e-3 --compatible -f").stderr.contains("NaN"));
    folder.write("clean", &raw(&wave()));
    assert_eq!(folder.ok("compress clean --abs 1e-3 --compatible --type f32").stderr, "");
    assert!(folder.ok("info clean.fsz").text().contains("unverified"));
    assert!(
        folder.ok("compress clean --abs 1e-20 --compatible -f").stderr.contains("miss the bound")
    );
}

#[test]
fn guesses_and_idle_options_get_a_warning() {
    let (folder, _) = folder();
    folder.write("clean", &raw(&wave()));
    assert!(folder.ok("compress clean --abs 1e-3").stderr.contains("read as f32"));
    assert!(
        folder.ok("compress clean --abs 1e-3 --fill 9e36 -f").stderr.contains("no value equals")
    );
    assert_eq!(folder.ok("compress in.f32 --abs 1e-3 --fill -1e34 -f").stderr, "");
}

#[test]
fn bad_requests_get_one_line_and_no_output() {
    let (folder, _) = folder();
    folder.write("odd", &[0; 7]);
    let mut file = folder.read("in.f32.fsz").unwrap();
    folder.write("cut.fsz", &file[..file.len() - 1]);
    file[1100] ^= 1;
    folder.write("bad.fsz", &file);
    for (args, code, cause) in [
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
        let outcome = folder.run(&format!("{args} -o out"), &[]);
        assert_eq!((outcome.code, outcome.stderr.lines().count()), (code, 1), "{args}");
        assert!(
            outcome.stderr.contains(cause) && folder.read("out").is_none(),
            "{}",
            outcome.stderr
        );
    }
    assert_eq!(folder.run("verify bad.fsz", &[]).text(), "damaged 0:32768\n");
    folder.ok("get bad.fsz --slice 3:");
    folder.ok("decompress cut.fsz --no-verify");
}
