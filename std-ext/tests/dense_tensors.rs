//! Safetensors and `.npy` files in `.apz`, and slices of their arrays.

mod common;

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use apexz::dense::field::{self, Bound};
use apexz::dense::{Member, Writer, decompress_members};
use apexz::float::Selection;
use apexz::lossless::{Archive, Encoder, Options, Profile, compress_with_summary};
use apexz::{ReadAt, ReadOptions};
use common::{noise, of_members, options, text};

fn with_header(json: &str, values: &[u8]) -> Vec<u8> {
    [&(json.len() as u64).to_le_bytes(), json.as_bytes(), values].concat()
}

fn safetensors(tensors: &[(&str, &str, &[u64], Vec<u8>)]) -> Vec<u8> {
    let (mut json, mut values) = (r#"{"__metadata__":{"step":"7"}"#.to_owned(), Vec::new());
    for (name, dtype, shape, bytes) in tensors {
        let offsets = [values.len(), values.len() + bytes.len()];
        json += &format!(
            r#","{name}":{{"dtype":"{dtype}","shape":{shape:?},"data_offsets":{offsets:?}}}"#
        );
        values.extend(bytes);
    }
    with_header(&(json + "}  "), &values)
}

fn npy(descr: &str, is_fortran: bool, shape: &str, values: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let text = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\0", &(text.len() as u16).to_le_bytes()[..], text.as_bytes(), values].concat()
}

fn wave(count: usize, height: f32) -> Vec<u8> {
    (0..count).flat_map(|i| (height * (i as f32 / 90.0).sin()).to_le_bytes()).collect()
}

fn model() -> Vec<u8> {
    safetensors(&[
        ("wide", "F32", &[100, 300], wave(30_000, 1000.0)),
        ("none", "F16", &[0, 4], Vec::new()),
        ("also none", "I8", &[0], Vec::new()),
        ("step", "F32", &[], wave(2, 1.0).split_off(4)),
        ("narrow", "F32", &[9000], wave(9000, 0.001)),
        ("few", "BF16", &[3], vec![1, 63, 2, 64, 3, 65]),
        ("ids", "I64", &[2, 250], noise(4000)),
        ("nibbles", "F4", &[2, 5], noise(5)),
    ])
}

fn names(members: &[Member]) -> Vec<&str> {
    members.iter().map(Member::name).collect()
}

/// Compresses `data` from memory, from a reader and in writes, which must agree and be lossless.
#[track_caller]
fn packed(data: &[u8]) -> (Archive<Vec<u8>>, String) {
    let options = options(Profile::Dense).level(1);
    let (file, summary) = compress_with_summary(data, &options).unwrap();
    let (mut read, mut written) = (Vec::new(), Vec::new());
    let mut writer = Writer::new(&mut read, &options.clone().threads(3)).unwrap();
    assert_eq!(writer.add("", data).unwrap().warnings, summary.warnings);
    writer.finish().unwrap();
    let mut encoder = Encoder::new(&mut written, &options).unwrap();
    data.chunks(70_001).for_each(|piece| encoder.write_all(piece).unwrap());
    assert_eq!(encoder.finish().unwrap(), summary);
    assert!(read == file && written == file);
    let archive = Archive::new(file).unwrap();
    archive.verify().unwrap();
    assert!(archive.decompress().unwrap() == data && archive.files().len() == 1);
    (archive, summary.warnings.concat())
}

#[test]
fn each_tensor_is_a_member() {
    let (file, (archive, warnings)) = (model(), packed(&model()));
    let listed = ["wide", "also none", "none", "step", "narrow", "few", "ids", "nibbles"];
    assert_eq!((names(archive.members()), &*warnings), (listed.into(), ""));
    for (name, view) in safetensors::SafeTensors::deserialize(&file).unwrap().iter() {
        let opened = archive.member(name).unwrap();
        let member = &opened.members()[0];
        assert_eq!(member.element_type().unwrap(), view.dtype().to_string());
        assert!(member.shape().unwrap().iter().map(|&len| len as usize).eq(view.shape().to_vec()));
        assert!(opened.decompress().unwrap() == view.data());
    }
    assert!(archive.tensor().unwrap().is_none());
    let refusal = archive.member("nibbles").unwrap().tensor().unwrap_err().to_string();
    assert!(refusal.contains("not whole bytes"), "{refusal}");
}

#[test]
fn a_header_and_a_tensor_may_be_longer_than_a_batch() {
    let long = "x".repeat(2_200_000);
    let values = wave(2_900_000, 1.0);
    let info = r#"{"dtype":"F32","shape":[2900000],"data_offsets":[0,11600000]}"#;
    let file = with_header(&format!(r#"{{"__metadata__":{{"a":"{long}"}},"w":{info}}}"#), &values);
    assert!(packed(&file).0.member("w").unwrap().decompress().unwrap() == values);
}

#[test]
fn what_only_looks_like_tensors_is_stored_as_bytes() {
    let two = |a: &str, b: &str| {
        let info = |rest| format!(r#"{{"dtype":"U8","shape":{rest}}}"#);
        with_header(&format!(r#"{{"a":{},"b":{}}}"#, info(a), info(b)), &[7; 8])
    };
    let first = r#"[4],"data_offsets":[0,4]"#;
    let mut endless = model();
    endless[3] = 0x7F;
    for file in [
        with_header(r#"{"a": nonsense}"#, &[]),
        with_header(r#"{"__metadata__":{"step":7}}"#, &[]),
        two(first, r#"[4.0],"data_offsets":[4,8]"#),
        with_header(&format!(r#"{{"a":{}"#, "[".repeat(100_000)), &[]),
        with_header(r#"{"a":{"dtype":"F9","shape":[],"data_offsets":[0,1]}}"#, &[1]),
        two(first, r#"[3],"data_offsets":[5,8]"#),
        two(first, r#"[5],"data_offsets":[3,8]"#),
        two(first, r#"[3],"data_offsets":[4,8]"#),
        two(first, r#"[4294967296,4294967296],"data_offsets":[4,8]"#),
        two(first, r#"[1000000000000000],"data_offsets":[4,1000000000000004]"#),
        two(first, &format!(r#"[{}4],"data_offsets":[4,8]"#, "1,".repeat(1300))),
        model()[..100].to_vec(),
        endless,
    ] {
        let (archive, warnings) = packed(&file);
        assert!(archive.members().is_empty() && warnings.ends_with("plain bytes"), "{warnings}");
    }
    for file in [
        with_header("{}", b"no tensors"),
        npy("[('a', '<f4')]", false, "2,", &[0; 8]),
        npy("'|O'", false, "2,", b"a pickle"),
        npy("'<U2'", false, "1,", &[0; 8]),
        npy("'<f4'", false, "-2,", &[0; 8]),
        npy("'<f4'", false, "4294967296, 4294967296", &[0; 8]),
        npy("'<f4'", false, "2,", &[])[..30].to_vec(),
        b"\x93NUMPY\x02\0\xFF\xFF\xFF\xFF{".to_vec(),
    ] {
        let (archive, warnings) = packed(&file);
        assert!(archive.tensor().unwrap().is_none() && warnings.is_empty(), "{warnings}");
    }
}

#[test]
fn a_file_that_is_cut_or_goes_on_keeps_its_whole_tensors() {
    let whole = model();
    let start = packed(&whole).0.members()[4].range().start as usize;
    for len in [0, 1, 4, 4099] {
        let (archive, warnings) = packed(&whole[..start + len]);
        assert!(warnings.contains("cut short within tensor 'narrow'"), "{warnings}");
        assert!(archive.member("wide").unwrap().tensor().unwrap().is_some());
        let refusal = archive.member("narrow").unwrap().tensor().unwrap_err().to_string();
        assert!(refusal.contains(&format!("has {len} bytes, and its shape needs 36000")));
    }
    let (archive, warnings) = packed(&[whole, text(600_000)].concat());
    assert!(archive.members().len() == 8 && archive.info().unwrap().file_size < 500_000);
    assert!(warnings.contains("600000 bytes follow"), "{warnings}");
    packed(&npy("'<f8'", false, "1000000000000,", &[1; 9]));

    let odd = safetensors(&[
        ("a\\n", "U8", &[1], vec![1]),
        ("", "U8", &[1], vec![2]),
        ("b", "U8", &[], vec![3]),
    ]);
    let (archive, warnings) = packed(&odd);
    assert_eq!(names(archive.members()), ["b"]);
    assert!(warnings.contains(r"'a\n' is stored without its name"), "{warnings}");
}

#[test]
fn files_keep_their_names_and_may_share_those_of_tensors() {
    let shard =
        |own, value| safetensors(&[("w", "U8", &[1], vec![value]), (own, "U8", &[0], Vec::new())]);
    let array = npy("'<i2'", false, "2, 1", &[1, 0, 2, 0]);
    let files = [("a/1", shard("x", 1)), ("2", shard("y", 2)), ("y", text(9)), ("n", array)];
    let (file, _) = of_members(&files);
    let archive = Archive::new(&file).unwrap();
    assert_eq!(names(archive.files()), ["a/1", "2", "y", "n"]);
    assert_eq!(names(archive.members()), ["a/1/w", "x", "2/w", "2/y", "y", "n"]);
    assert_eq!(archive.members()[1].file(), Some("a/1"));
    assert_eq!(archive.members()[5].shape(), Some(&[2, 1][..]));
    assert!(archive.member("w").unwrap_err().to_string().contains("FILE/NAME"));
    assert_eq!(archive.member("a/1/w").unwrap().decompress().unwrap(), [1]);
    assert_eq!(archive.member("2").unwrap().member("w").unwrap().decompress().unwrap(), [2]);

    let (core, mut listed) = (apexz_core::lossless::Archive::open(&file[..]).unwrap(), Vec::new());
    core.for_each_member(|_, range| listed.push(range)).unwrap();
    assert!(listed.into_iter().eq(archive.members().iter().map(Member::range)));
    let mut streamed = Vec::<(&str, Vec<u8>)>::new();
    decompress_members(&file[..], &ReadOptions::new(), |name, offset, bytes| {
        let known = files.iter().find(|file| file.0 == name).unwrap().0;
        streamed.extend((offset == 0).then_some((known, Vec::new())));
        streamed.last_mut().unwrap().1.write_all(bytes)
    })
    .unwrap();
    assert_eq!(streamed, files);
    for ((name, bytes), listed) in files.iter().zip(archive.files()) {
        assert_eq!(archive.member(name).unwrap().decompress().unwrap(), *bytes);
        assert_eq!(core.find_member(name).unwrap(), Some(listed.range()));
    }

    // Without a file's name to tell them apart, the first tensor keeps the name.
    let (file, original) = of_members(&[("", shard("x", 1)), ("", shard("y", 2))]);
    let archive = Archive::new(file).unwrap();
    assert_eq!(
        (names(archive.members()), archive.decompress().unwrap()),
        (vec!["w", "x", "y"], original)
    );
}

#[test]
fn slices_go_by_the_axes_of_the_user() {
    let (dims, all) = ([20, 30, 50], |len| Vec::from_iter(0..len));
    let slices = [
        ("...", [all(20), all(30), all(50)]),
        ("3", [vec![3], all(30), all(50)]),
        (":, -1", [all(20), vec![29], all(50)]),
        ("..., 7", [all(20), all(30), vec![7]]),
        ("18::-9, 2:4, ::-20", [vec![18, 9, 0], vec![2, 3], vec![49, 29, 9]]),
        ("::19, 5, 5", [vec![0, 19], vec![5], vec![5]]),
        ("4:4", [vec![], all(30), all(50)]),
    ];
    for (descr, element_type, len, is_fortran) in [
        ("'|u1'", "U8", 1, true),
        ("'>i2'", "I16_BE", 2, false),
        ("'<f4'", "F32", 4, true),
        ("'<c16'", "C128", 16, false),
    ] {
        let values = noise(30_000 * len);
        let (file, _) = of_members(&[("a", npy(descr, is_fortran, "20, 30, 50", &values))]);
        let archive = Archive::new(file).unwrap();
        let tensor = archive.tensor().unwrap().unwrap();
        assert_eq!((tensor.element_type(), tensor.shape().dims()), (element_type, &dims[..]));
        for (text, [rows, columns, layers]) in &slices {
            let mut expected = Vec::<u8>::new();
            for (i, j) in rows.iter().flat_map(|i| columns.iter().map(move |j| (i, j))) {
                let place =
                    |k| if is_fortran { (k * 30 + j) * 20 + i } else { (i * 30 + j) * 50 + k };
                expected
                    .extend(layers.iter().flat_map(|&k: &usize| &values[place(k) * len..][..len]));
            }
            let selection = Selection::parse(tensor.shape(), text).unwrap();
            let (mut read, mut written) = (vec![0; expected.len()], Vec::new());
            tensor.read_selection(&selection, &mut read).unwrap();
            tensor.write_selection(&selection, &mut written).unwrap();
            assert!(read == expected && written == expected, "{descr} {text}");
            assert!(tensor.read_selection(&selection, &mut vec![0; read.len() + 1]).is_err());
        }
    }
}

/// Storage that counts the bytes that are read.
struct Counted(Vec<u8>, AtomicUsize);

impl ReadAt for Counted {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        self.1.fetch_add(buf.len(), Relaxed);
        self.0.read_exact_at(buf, offset)
    }
}

#[test]
fn a_slice_reads_only_the_blocks_that_it_touches() {
    let values = noise(20 << 20);
    let file = npy("'|u1'", false, "20, 1048576", &values);
    let file = apexz::lossless::compress(&file, &options(Profile::Dense)).unwrap();
    let storage = Counted(file, AtomicUsize::new(0));
    let archive = Archive::new(&storage).unwrap();
    let tensor = archive.tensor().unwrap().unwrap();
    let read = |text| {
        let mut out = Vec::new();
        storage.1.store(0, Relaxed);
        tensor.write_selection(&Selection::parse(tensor.shape(), text).unwrap(), &mut out).unwrap();
        (out, storage.1.load(Relaxed))
    };
    let (column, fetched) = read(":, 5");
    assert!(column.iter().eq(values[5..].iter().step_by(1 << 20)));
    assert!(fetched < 21 << 16, "{fetched}");
    // This takes more than one batch.
    assert!(read(":, ::64").0.iter().eq(values.iter().step_by(64)));
}

#[test]
fn a_bound_goes_by_each_tensor_and_spares_the_rest() {
    let (original, options) = (model(), field::Options::new(Bound::Relative(1e-3)));
    let mut file = Vec::new();
    let mut writer = Writer::new(&mut file, &Options::new()).unwrap();
    let refusal = writer.add_safetensors("m", &&original[..5000], &options).unwrap_err();
    assert!(refusal.to_string().ends_with("but it has 5000"), "{refusal}");
    writer.add_safetensors("m", &original, &options).unwrap();
    writer.finish().unwrap();
    assert!(file.len() < 12_000, "{}", file.len());

    let archive = Archive::new(file).unwrap();
    let restored = archive.member("m").unwrap().decompress().unwrap();
    let [before, after] =
        [&original, &restored].map(|it| safetensors::SafeTensors::deserialize(it).unwrap());
    let floats =
        |bytes: &[u8]| Vec::from_iter(bytes.as_chunks().0.iter().map(|&it| f32::from_le_bytes(it)));
    for (name, view) in before.iter() {
        let (old, new) = (view.data(), after.tensor(name).unwrap().data());
        let Some((_, bound)) =
            [("wide", 2.0), ("narrow", 2e-6)].into_iter().find(|it| it.0 == name)
        else {
            assert!(old == new, "{name}");
            continue;
        };
        let errors = floats(old).into_iter().zip(floats(new)).map(|(old, new)| (old - new).abs());
        let most = errors.fold(0.0, f32::max);
        assert!(bound / 4.0 < most && most <= bound, "{name}: {most}");
    }
    let wide = archive.member("wide").unwrap();
    let (tensor, mut row) = (wide.tensor().unwrap().unwrap(), [0; 1200]);
    tensor.read_selection(&Selection::parse(tensor.shape(), "1").unwrap(), &mut row).unwrap();
    assert!(row == after.tensor("wide").unwrap().data()[1200..2400]);
}
