//! The released library reads what today's command writes. This joins the released commit's tests.

mod common;

use apexz::float::Array;
use apexz::lossless::Archive;
use common::Folder;

const GENOME: &[u8] = include_bytes!("../../samples/genome.fa");
const FIELD: &[u8] = include_bytes!("../../samples/temperature_8x48x96.f32");
const TEXT: &[u8] = include_bytes!("../../spec/acepx2.md");
const READS: &[u8] = b"@first mate\nACGTN\n+\n!#%I5\n@second\nTTGA\n+\nIIII\n";

fn compressed(original: &[u8], options: &str) -> Folder {
    let folder = Folder::new();
    folder.write("in", original);
    folder.ok(&format!("apexz compress in -o out {options}"));
    folder
}

#[test]
fn archives() {
    for original in [GENOME, TEXT, READS, b""] {
        for profile in ["default", "open", "fast"] {
            for options in ["", "-l 1", "-l 8 --block-size 4096", "--no-trailer"] {
                println!("{} bytes, {profile} {options}", original.len());
                let folder = compressed(original, &format!("--profile {profile} {options}"));
                let archive = Archive::new(folder.read("out")).unwrap();
                assert!(archive.is_verified() || options == "--no-trailer" || original.is_empty());
                archive.verify().unwrap();
                assert!(archive.decompress().unwrap() == original);

                let start = original.len() / 3;
                let mut region = vec![0; start];
                archive.read_at(&mut region, start as u64).unwrap();
                assert!(original[start..].starts_with(&region));
            }
        }
    }
}

#[test]
fn sequence_indexes() {
    for (original, name) in [(GENOME, "chr2"), (READS, "second")] {
        let folder = compressed(original, "");
        let archive = Archive::new(folder.read("out")).unwrap();
        assert!(archive.has_sequence_index().unwrap());
        let sequences = archive.sequences().unwrap();
        let record = sequences.find(name).unwrap().unwrap();
        let header = str::from_utf8(original).unwrap().split_once(name).unwrap().1;
        let bases = header.lines().nth(1).unwrap();
        assert_eq!(sequences.bases(&record, 0..4).unwrap(), &bases.as_bytes()[..4]);
    }
}

#[test]
fn arrays_decode_to_the_same_bits() {
    let widened = |bytes: &[u8; 4]| f64::from(f32::from_le_bytes(*bytes)).to_le_bytes();
    let doubles: Vec<u8> = FIELD.as_chunks().0.iter().flat_map(widened).collect();
    for (element, original) in [("f32", FIELD), ("f64", &doubles)] {
        for options in ["--rel 1e-3", "--abs 1e-7", "--abs 1 --fill 0", "--abs 0.1 --compatible"] {
            let options = format!("--type {element} --dims 8x48x96 {options}");
            let folder = compressed(original, &options);
            let (array, mut values) = (Array::new(folder.read("out")).unwrap(), Vec::new());
            array.write_raw(&mut values).unwrap();
            assert!(values == folder.ok("apexz decompress out -o -").out, "{options}");
        }
    }
}
