//! What the frozen `.apz` files hold beside their originals.

use apexz::lossless::Archive;
use apexz_conformance::{dense, own_fixtures};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(own_fixtures().join("apz").join(name)).unwrap()
}

#[test]
fn members_keep_their_names_types_and_shapes() {
    let archive = Archive::new(fixture("members.apz")).unwrap();
    let names: Vec<_> = archive.members().iter().map(|member| member.name()).collect();
    assert_eq!(names, ["notes.txt", "reads.fq", "empty", "ramp"]);
    let ramp = &archive.members()[3];
    assert_eq!((ramp.element_type(), ramp.shape()), (Some("U8"), Some(&[4, 16][..])));
    assert_eq!(archive.member("ramp").unwrap().decompress().unwrap(), Vec::from_iter(0..64));
}

#[test]
fn the_tensors_of_a_safetensors_file_are_members() {
    let archive = Archive::new(fixture("safetensors.apz")).unwrap();
    let found = archive.members().iter();
    let found: Vec<_> =
        found.map(|it| (it.name(), it.element_type().unwrap(), it.shape().unwrap())).collect();
    let expected: [(_, _, &[u64]); 5] = [
        ("steps", "I64", &[500]),
        ("weight", "BF16", &[40, 50]),
        ("scale", "F32", &[]),
        ("none", "F16", &[0, 3]),
        ("mask", "BOOL", &[17_000]),
    ];
    assert_eq!((found, archive.files().len()), (expected.into(), 1));
    assert_eq!(archive.member("scale").unwrap().decompress().unwrap(), 0.125f32.to_le_bytes());
}

#[test]
fn a_npy_file_is_one_array() {
    let archive = Archive::new(fixture("npy.apz")).unwrap();
    let tensor = archive.tensor().unwrap().unwrap();
    assert_eq!((tensor.element_type(), tensor.shape().dims()), ("I16", &[12, 20, 30][..]));
    assert_eq!(tensor.range(), 128..128 + 2 * 7200);
}

#[test]
fn an_interrupted_append_is_a_rest() {
    let [whole, interrupted] = ["appended.apz", "interrupted_append.apz"].map(fixture);
    let [after, before] = [&whole, &interrupted].map(|file| dense::judge(file).unwrap());
    assert_eq!((after.members.len(), before.members.len(), after.rest), (2, 1, 0));
    let warning = Archive::new(interrupted).unwrap().warning().unwrap();
    assert!(warning.starts_with(&format!("{} bytes", before.rest)), "{warning}");
}

#[test]
fn the_stored_sequence_indexes_find_each_read() {
    let [alone, members] = ["reads.apz", "members.apz"].map(fixture);
    let text = String::from_utf8(dense::judge(&alone).unwrap().original).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    let [alone, members] = [alone, members].map(|file| Archive::new(file).unwrap());
    let member = members.member("reads.fq").unwrap();
    assert!(alone.has_sequence_index().unwrap() && member.has_sequence_index().unwrap());
    for sequences in [alone.sequences().unwrap(), member.sequences().unwrap()] {
        for (read, number) in lines.chunks(4).zip(0..) {
            let record = sequences.find(format!("run.{}", number + 1)).unwrap().unwrap();
            assert_eq!(record.number(), number);
            assert_eq!(sequences.bases(&record, ..).unwrap(), read[1].as_bytes());
            assert_eq!(sequences.qualities(&record, ..).unwrap(), read[3].as_bytes());
        }
    }
}
