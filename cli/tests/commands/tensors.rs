//! The `apexz` command on safetensors and `.npy` files.

use serde_json::json;

use crate::common::Folder;

const MODEL: &[u8] = include_bytes!("../../../samples/model.safetensors");

fn npy(descr: &str, order: &str, shape: &str, values: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({shape}), }}");
    [b"\x93NUMPY\x01\0\x76\0", format!("{text:117}\n").as_bytes(), values].concat()
}

/// A folder with `m.safetensors`, and `f.npy`, whose rows are 1 3 5 and 2 4 -6.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("m.safetensors", MODEL);
    folder.write("f.npy", npy(">i2", "True", "2, 3", &[0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 255, 250]));
    folder
}

#[test]
fn a_model_returns_whole_and_by_tensor() {
    let folder = folder();
    folder.ok("apexz m.safetensors && cat m.safetensors | apexz | cmp - m.safetensors.apz");
    folder.ok("mv m.safetensors.apz a.apz && apexz -dc a.apz | cmp - m.safetensors");
    let listed =
        "steps\t8\tI64\t()\nnorm.weight\t256\tF32\t64\nembed.weight\t32768\tBF16\t256x64\n";
    assert_eq!(folder.ok("apexz info a.apz --members").text(), listed);
    let embedding = &MODEL[MODEL.len() - 32768..];
    for command in ["get a.apz", "decompress a.apz -o -", "decompress - <a.apz"] {
        assert!(folder.ok(&format!("apexz {command} --member embed.weight")).out == embedding);
    }
    assert!(
        folder.ok("apexz get a.apz --member embed.weight --slice 2").out == embedding[256..384]
    );
    assert_eq!(folder.ok("apexz get a.apz --member steps --slice ... --text").text(), "1000\n");
    let info = folder.json("apexz info a.apz --member embed.weight --json");
    assert_eq!((&info["type"], &info["dims"]), (&json!("bf16"), &json!([256, 64])));

    let norm = npy("<f4", "False", "64,", &MODEL[MODEL.len() - 32768 - 256..][..256]);
    for command in ["get", "decompress"] {
        folder.ok(&format!("apexz {command} a.apz --member norm.weight -f -o n.npy"));
        assert_eq!(folder.read("n.npy"), norm);
    }
    assert_eq!(folder.ok("apexz get a.apz --member norm.weight --npy").out, norm);
    assert_eq!(folder.ok("apexz get a.apz --member steps --text").text(), "1000\n");
    folder.fails("apexz get a.apz norm.weight", 2, "use --member NAME");
    folder.fails("apexz get a.apz --member steps --member norm.weight -o e.npy", 2, "one array");
    folder.fails("apexz decompress a.apz --member steps --npy", 2, "-o NAME.npy");
    assert!(folder.ok("apexz compress m.safetensors").err.contains("-o NAME.apz"));
    folder.fails("apexz get a.apz --slice 0", 2, "choose one with --member");
    folder.fails("apexz get a.apz --member embed.weight -o e.npy", 2, "cannot hold bf16");
    folder.fails("apexz get a.apz --member embed.weight --slice 256", 2, "outside axis 0");

    // Its tensors are no names that restoring it would lose.
    let ran = folder.ok("apexz -d --rm a.apz");
    assert!(ran.err.is_empty() && folder.read("a") == MODEL && !folder.path("a.apz").exists());
}

#[test]
fn several_files_are_restored_under_their_names() {
    let folder = folder();
    folder.ok("cp m.safetensors n.safetensors && apexz compress m.safetensors f.npy -o a.apz");
    assert!(
        folder
            .ok("apexz info a.apz --members")
            .text()
            .ends_with("x64\tm.safetensors\nf.npy\t140\tI16_BE\t2x3\n")
    );
    folder.ok("apexz compress n.safetensors --append -o a.apz");
    folder.fails("apexz compress m.safetensors --append -o a.apz", 2, "already has a member");
    folder
        .ok("apexz decompress a.apz -o x/ && cat a.apz | apexz decompress - -o y/ && diff -r x y");
    folder.ok("for name in m.safetensors n.safetensors f.npy; do cmp $name x/$name || exit; done");
    assert_eq!(folder.ok("ls x").text(), "f.npy\nm.safetensors\nn.safetensors\n");
    for command in ["get a.apz", "decompress - -o out <a.apz"] {
        folder.fails(&format!("apexz {command} --member steps"), 2, "FILE/NAME");
    }
    for command in ["get a.apz", "decompress - <a.apz"] {
        let get = |name| folder.ok(&format!("apexz {command} --member {name}")).out;
        assert!(
            get("n.safetensors/steps") == 1000u64.to_le_bytes() && get("n.safetensors") == MODEL
        );
    }
}

#[test]
fn a_slice_is_little_endian_and_in_c_order() {
    let folder = folder();
    folder.ok("apexz f.npy && apexz decompress f.npy.apz -o g.npy && cmp f.npy g.npy");
    assert_eq!(folder.ok("apexz get f.npy.apz --slice : --text").text(), "1 3 5\n2 4 -6\n");
    assert_eq!(folder.ok("apexz get f.npy.apz --slice 1,1:").out, [4, 0, 250, 255]);
    assert_eq!(
        folder.ok("apexz get f.npy.apz --slice :,0 --npy").out,
        npy("<i2", "False", "2,", &[1, 0, 2, 0])
    );

    let complex = [1.5f32, -2.0, 0.0, 3.0].map(f32::to_be_bytes).concat();
    let eight_bits = |dtype| {
        let json = format!(r#"{{"w":{{"dtype":"{dtype}","shape":[5],"data_offsets":[0,5]}}}}"#);
        [&(json.len() as u64).to_le_bytes(), json.as_bytes(), &[1, 0x38, 0x7C, 0x80, 0xFF]].concat()
    };
    for (file, text) in [
        (npy(">c8", "False", "2,", &complex), "1.5-2.0j 0.0+3.0j\n"),
        (npy("|b1", "False", "2,", &[1, 0]), "true false\n"),
        (npy("<u8", "False", "", &[255; 8]), "18446744073709551615\n"),
        (npy("<M8[s]", "False", "", &86_400u64.to_le_bytes()), "86400\n"),
        (npy("bfloat16", "False", "1,", &[0xC0, 0x3F]), "1.5\n"),
        (eight_bits("F8_E4M3"), "0.001953125 1.0 384.0 -0.0 NaN\n"),
        (eight_bits("F8_E5M2"), "1.5258789e-5 0.5 inf -0.0 NaN\n"),
        (eight_bits("F8_E4M3FNUZ"), "0.0009765625 0.5 192.0 NaN -240.0\n"),
    ] {
        folder.write("in", file);
        assert_eq!(folder.ok("apexz <in | apexz get - --slice ... --text").text(), text);
    }
}

#[test]
fn a_model_is_held_to_a_bound() {
    let folder = folder();
    folder
        .ok("apexz compress m.safetensors --rel 1e-2 -o a.apz && apexz m.safetensors -o exact.apz");
    assert!(folder.read("a.apz").len() < folder.read("exact.apz").len() * 3 / 4);
    folder.ok(
        "cat m.safetensors | apexz --rel 1e-2 | apexz -d >back && apexz -dc a.apz | cmp - back",
    );
    let verdict = |args| folder.ok(&format!("apexz verify {args} --original m.safetensors"));
    assert!(verdict("a.apz").text().contains("ok: 2 of 3 tensors keep their bounds"));
    assert!(verdict("a.apz --member embed.weight").text().contains("ok: 1 of 1"));
    assert!(verdict("a.apz --member steps").text().contains("every tensor is exact"));
    assert!(verdict("exact.apz").text().contains("every tensor is exact"));

    for (at, cause) in [
        (30, "the header differs"),
        (MODEL.len() - 33_030, "'steps' differs"),
        (MODEL.len() - 1, "'embed.weight': the values miss"),
    ] {
        let mut other = MODEL.to_vec();
        other[at] ^= 2;
        folder.write("other", other);
        folder.fails("apexz verify a.apz --original other", 1, cause);
    }
    folder.write("cut", &MODEL[..1000]);
    folder.fails("apexz compress cut --rel 1e-2 -o b.apz", 2, "but it has 1000");
    folder.fails("apexz compress m.safetensors --rel 1e-2", 2, "write .apz");
    for flags in ["--rel 1e-2 --dims 4", "--rel 1e-2 --type bf16", "--type bf16"] {
        folder.fails(&format!("apexz compress m.safetensors {flags} -o b.apz"), 2, "drop --type");
    }
}

#[test]
fn a_bound_leaves_the_other_files_of_a_model_exact() {
    let folder = folder();
    // It has the length of three floats.
    folder.write("config.json", r#"{"size": 64}"#);
    folder.ok("apexz compress config.json m.safetensors --rel 1e-2 -o a.apz");
    folder.ok("apexz decompress a.apz -o x/ && cmp config.json x/config.json");
    folder.ok("cp m.safetensors weights && apexz compress config.json weights --rel 1e-2 -o b.apz");
    folder.ok("apexz get b.apz --member config.json | cmp - config.json");
    let verify = |name| format!("apexz verify a.apz --member {name} --original {name}");
    assert!(folder.ok(&verify("m.safetensors")).text().contains("2 of 3 tensors keep"));
    assert!(folder.ok(&verify("config.json")).text().contains("every byte is exact"));
    folder.fails("apexz verify a.apz --original config.json", 2, "choose one with --member");
    for (text, cause) in [(r#"{"size": 65}"#, "the content differs"), ("{}", "the size differs")] {
        folder.write("config.json", text);
        folder.fails(&verify("config.json"), 1, cause);
    }
}

#[test]
fn raw_floats_without_a_bound_are_a_tensor() {
    let folder = folder();
    let values = (0..60_000).flat_map(|i| (f64::from(i) / 4.0).to_le_bytes());
    let values = Vec::from_iter(values);
    folder.write("in.f64", &values);
    folder.ok("apexz compress in.f64 --dims 200x300 -o a.apz && apexz in.f64 -o plain.apz");
    assert!(folder.read("a.apz").len() < folder.read("plain.apz").len() / 2);
    assert_eq!(folder.ok("apexz info a.apz --members").text(), "in.f64\t480000\tF64\t200x300\n");
    assert_eq!(folder.ok("apexz get a.apz --slice 2,:2 --text").text(), "150.0 150.25\n");
    folder.ok("apexz verify a.apz --original in.f64");
    folder.ok("cat in.f64 | apexz --type f64 | apexz -d | cmp - in.f64");
    folder.fails("apexz compress in.f64 --dims 7x7 -o b.apz", 2, "make 49 values");
    folder.fails("apexz compress in.f64 --dims 200x300", 2, "-o NAME.apz stores them exactly");
    folder.fails("apexz compress f.npy --dims 2x3 -o b.apz", 2, "drop --type and --dims");
    folder.ok("apexz --rm --dims 200x300 in.f64 && test ! -e in.f64 && apexz -d in.f64.apz");
    assert!(folder.read("in.f64") == values);
}
