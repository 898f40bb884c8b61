//! The `apexz` command on arrays of floats in `.apz`.

use apexz::float::{ElementType, Shape};
use apexz::low_level::float::npy;
use serde_json::json;

use crate::common::Folder;
use crate::float::{raw, wave};

/// A folder with `in.f32`, which has a NaN and fill values, and `a.apz`.
fn folder() -> Folder {
    let (folder, mut values) = (Folder::new(), wave());
    values[3] = f32::NAN;
    values[100..400].fill(-1e34);
    folder.write("in.f32", raw(&values));
    folder.ok("apexz compress in.f32 --rel 1e-3 --fill -1e34 --dims 10x30x100 -o a.apz");
    folder
}

#[test]
fn every_bound_is_kept_and_described() {
    let folder = folder();
    for (flags, asked_for) in [
        ("--abs 0.01", "abs 0.01"),
        ("--psnr 60 -l 1", "psnr 60.0"),
        ("--pointwise 1e-3", "pointwise 0.001"),
    ] {
        folder
            .ok(&format!("apexz compress in.f32 {flags} --fill -1e34 --dims 300x100 -f -o b.apz"));
        assert!(
            folder.ok("apexz verify b.apz --original in.f32").text().starts_with("b.apz: ok: ")
        );
        let info = folder.json("apexz info b.apz --json");
        let found = ["codec", "type", "dims", "asked_for", "fill"].map(|key| &info[key]);
        assert_eq!(json!(found), json!(["float", "f32", [300, 100], asked_for, -1e34]));
        assert!(info["ratio"].as_f64().unwrap() > 10.0, "{info}");
    }
    folder.write("other.f32", raw(&wave()));
    folder.fails("apexz verify a.apz --original other.f32", 1, "miss the range or the bound");
}

#[test]
fn slices_bytes_and_pipes_agree() {
    let folder = folder();
    folder.ok("apexz decompress a.apz -o all && cat a.apz | apexz -d > piped");
    folder.ok("apexz get a.apz --slice 2,5 -o slice && apexz get a.apz --bytes 26000:400 -o bytes");
    let all = folder.read("all");
    assert!(folder.read("piped") == all && all.len() == 120_000);
    assert!(
        folder.read("slice") == all[26_000..26_400] && folder.read("bytes") == all[26_000..26_400]
    );
    assert_eq!(folder.ok("apexz get a.apz --slice 0,1,:2 --text").text(), "-1e34 -1e34\n");
}

#[test]
fn npy_files_return_as_such() {
    let (folder, shape) = (Folder::new(), Shape::new(&[100, 300]).unwrap().fortran_order(true));
    let header = npy::header(ElementType::F32, &shape, false);
    for name in ["t.npy", "u.npy"] {
        folder.write(name, [header.clone(), raw(&wave())].concat());
    }
    folder.ok("apexz compress t.npy --abs 0.01 -o all.apz && apexz compress u.npy --psnr 80 --append -o all.apz");
    folder.ok(
        "apexz verify all.apz --member u.npy --original u.npy && apexz decompress all.apz -o out/",
    );
    folder.ok("apexz --abs 0.01 --rm -f t.npy && apexz -d t.npy.apz && cat t.npy.apz | apexz decompress - --npy > piped");
    let restored = folder.read("t.npy");
    assert!(restored.starts_with(&header) && restored.len() == header.len() + 120_000);
    assert!(folder.read("out/t.npy") == restored && folder.read("piped") == restored);
    assert_eq!(folder.json("apexz info all.apz --member u.npy --json")["order"], "Fortran");
    folder.fails("apexz get all.apz --slice 0", 2, "choose one with --member");
}

#[test]
fn what_only_apz_has_selects_it() {
    let folder = folder();
    folder.write("in.bf16", [0xC0, 0x3F].repeat(500));
    let hints = folder.ok("apexz compress in.f32 --pointwise 0.01 && apexz --abs 1 in.bf16").err;
    assert!(hints.contains("--dims"), "{hints}");
    assert_eq!(folder.ok("apexz get in.bf16.apz --slice 7 --text").text(), "1.5\n");
    assert_eq!(folder.json("apexz info in.f32.apz --json")["kinds"], json!(["field"]));
    let bench = folder.json("apexz bench in.f32 --abs 0.01 --profile dense --json");
    assert!(
        bench["format"] == "APZ version 1" && bench["max_error"].as_f64().unwrap() <= 0.01,
        "{bench}"
    );
}

#[test]
fn a_shape_is_taken_as_people_write_it() {
    let folder = folder();
    folder.ok("apexz in.f32 --abs 1 --dims 300x100 -o x.apz && cp in.f32 in_2x15000.f32");
    for dims in ["(300, 100)", "[300,100,]", "300 × 100"] {
        folder.ok(&format!("apexz -c in.f32 --abs 1 --type fp32 --dims '{dims}' | cmp - x.apz"));
    }
    assert!(folder.ok("apexz in_2x15000.f32 --abs 1").err.contains("give --dims 2x15000"));
}

#[test]
fn mistakes_are_refused_and_leave_nothing() {
    let folder = folder();
    folder.ok("apexz in.f32 -o lossless.apz && apexz compress in.f32 --abs 1");
    folder.write("in.f16", [0; 10]);
    let before = folder.listing();
    for (command, message) in [
        ("--abs 1 --rm in.f32", "--rm needs -f"),
        ("in.f32 --profile fast", "it needs a command, one of apexz compress, apexz bench"),
        ("--fill 0 in.f32", "floats need a bound"),
        ("compress in.f32 --psnr 60 -o x.fsz", "need .apz"),
        ("compress in.f16 --abs 1", "write .apz"),
        ("compress in.f32 --abs 1 --compatible -o x.apz", "--compatible writes .fsz"),
        ("compress in.f32 --abs 1 --profile fast", "lossless"),
        ("compress in.f32 --abs 1 --device gpu -o x.apz", "no usable GPU"),
        ("get a.apz --slice 0 --device gpu", "no usable GPU"),
        ("compress in.f32 --pointwise 2", "below 1"),
        ("compress in.f32 --abs 1 --dims 7x7 -o x.apz", "make 49 values"),
        ("get lossless.apz --slice 0", "--slice needs"),
        ("get a.apz --slice 10", "outside axis 0"),
        ("decompress lossless.apz --npy -o x", "--npy needs"),
        ("verify in.f32.fsz --original in.f32", "no .apz archive"),
        ("verify a.apz --original in.f16", "not a whole number"),
    ] {
        folder.fails(&format!("apexz {command}"), 2, message);
    }
    assert_eq!(folder.listing(), before);
}
