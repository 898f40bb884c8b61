//! The chunk coders and the flattener against the decoder, and each kernel against its plain twin.

use apexz_core::lossless::Libzstd;
use apexz_core::low_level::WithIsa;
use apexz_core::low_level::lossless::chunk::{
    self, MODE_DNA, MODE_OPEN_DNA, MODE_PIECE, MODE_ZSTD, PIECE_RANS, PIECE_RAW,
};
use apexz_core::low_level::lossless::stream::{CMD, Coding, LIT, OFF};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::{ChunkEncoder, Settings};
use crate::Isa;
use crate::entropy::{LOG_BITS, count, entropy, log2, rans};
use crate::lossless::options::Tuning;
use crate::lossless::{Options, Profile};
use crate::lz::sample::Kind;
use crate::lz::write::{Commands, Flattener, Lebs, Match, Writer};

const CHUNK_LEN: usize = 1 << 16;

/// `len` bytes drawn from `letters`.
fn draw(letters: &[u8], len: usize) -> Vec<u8> {
    let mut rng = SmallRng::seed_from_u64(len as u64);
    (0..len).map(|_| letters[rng.random_range(0..letters.len())]).collect()
}

fn decoded(coding: Coding, body: &[u8], len: usize) -> Vec<u8> {
    let (mut scratch, mut out) =
        (vec![0; chunk::whole_scratch_len(len as u64) as usize], vec![0; len]);
    chunk::decode_whole(
        Isa::PORTABLE,
        &mut Libzstd::default(),
        coding,
        body,
        &mut scratch,
        &mut out,
    )
    .unwrap();
    out
}

/// The coding and body of a chunk, which decodes and is the same on every unit.
fn coded(options: &Options, sample: &[u8], which: usize, data: &[u8]) -> (Coding, Vec<u8>) {
    let mut results: Vec<_> = Isa::available()
        .map(|isa| {
            let settings = Settings::resolve(&options.clone().with_isa(isa), sample).unwrap();
            let mut body = Vec::new();
            (ChunkEncoder::new(&settings).encode(which, data, &mut body).unwrap().coding, body)
        })
        .collect();
    results.dedup();
    let [(coding, body)] = results.try_into().expect("every unit gives the same bytes");
    assert!(body.len() <= data.len() + 2);
    assert!(decoded(coding, &body, data.len()) == data);
    (coding, body)
}

#[test]
fn logarithms_are_close_and_never_fall() {
    for n in (1..70_000).chain([1 << 31, u32::MAX - 1]) {
        let error = f64::from(n).log2() - f64::from(log2(n)) / f64::from(1 << LOG_BITS);
        assert!((0.0..0.006).contains(&error), "{n}: {error}");
        assert!(log2(n) <= log2(n + 1));
    }
}

#[test]
fn rans_bodies_decode_and_are_near_the_entropy() {
    let every: Vec<u8> = (0..=255).collect();
    let rare_among_zeros = [vec![0; 100_000], every.clone()].concat();
    let mut inputs = vec![rare_among_zeros, [vec![7; 1 << 20], vec![8]].concat()];
    for letters in [&every[..], b"a", b"ab", b"aaaaaaaaaaaaaaaabbbbccd"] {
        inputs.extend((1..70).chain([4095, 4097, 300_000]).map(|len| draw(letters, len)));
    }
    for data in inputs {
        let model = rans::Model::new(&count(&data));
        let encode = |isa| {
            let mut body = Vec::new();
            model.encode(isa, &data, &mut Vec::new(), &mut body);
            body
        };
        let body = encode(Isa::PORTABLE);
        assert!(Isa::available().all(|isa| encode(isa) == body));
        assert!(decoded(Coding::Rans, &body, data.len()) == data);
        assert!(body.len().abs_diff(model.size) <= 64 + data.len() / 1000);
        // 255 symbols of one slot each take a tenth of a bit from every other byte.
        assert!(body.len() <= entropy(&count(&data)) + 500 + data.len() / 80);
    }
}

#[test]
fn each_chunk_gets_the_coding_that_suits_it() {
    let (noise, skewed) =
        (draw(&Vec::from_iter(0..=255), CHUNK_LEN), draw(b"0123456789abcdefghij", CHUNK_LEN));
    let (periodic, bases) = (noise[..512].repeat(128), draw(b"ACGT", CHUNK_LEN));
    let (default, open) = (Options::new(), Options::new().profile(Profile::Open));
    let tag = |options: &Options, data: &[u8]| coded(options, &[], LIT, data).1[..2].to_vec();
    assert_eq!(tag(&default, &noise), [MODE_PIECE, PIECE_RAW]);
    assert_eq!(tag(&default, &skewed), [MODE_PIECE, PIECE_RANS]);
    assert_eq!(tag(&default, &periodic)[0], MODE_ZSTD);
    assert_eq!(tag(&open, &periodic)[0], MODE_PIECE);
    assert_eq!(tag(&default, &bases)[0], MODE_OPEN_DNA);

    let coding = |options: &Options, data: &[u8]| coded(options, &[], CMD, data).0;
    assert_eq!(coding(&default, &noise), Coding::Raw);
    assert_eq!(coding(&default, &skewed), Coding::Rans);
    assert_eq!(coding(&default, &periodic), Coding::Zstd);
    assert_ne!(coding(&default.rans_tokens(true), &periodic), Coding::Zstd);
}

#[test]
fn both_dna_packs_keep_case_and_exceptions_at_any_length() {
    let mut rng = SmallRng::seed_from_u64(1);
    let mut modes = Vec::new();
    for len in (1..40).chain(2000..2040).chain(CHUNK_LEN - 9..=CHUNK_LEN) {
        let mut letters = draw(b"AAACGTT", len);
        let mut at = rng.random_range(0..2) * 9;
        while at < len {
            let end = len.min(at + rng.random_range(1..3000));
            letters[at..end].make_ascii_lowercase();
            at = end + rng.random_range(1..3000);
        }
        letters.iter_mut().step_by(61).for_each(|letter| *letter = b'\n');
        for at in [0, 1, 2, len / 2, len - 1].into_iter().filter(|&at| at < len) {
            letters[at] = if rng.random() { rng.random() } else { letters[at] };
        }
        for options in [Options::new().profile(Profile::Open), Options::new().level(9)] {
            modes.push(coded(&options, &[], LIT, &letters).1[0]);
        }
    }
    assert!(modes.contains(&MODE_DNA) && modes.contains(&MODE_OPEN_DNA));
}

#[test]
fn long_reads_cost_what_bases_and_qualities_do_apart() {
    let read =
        |len| [b"@r\n", &*draw(b"ACGT", len), b"\n+\n", &*draw(b"01234567", len), b"\n"].concat();
    let reads: Vec<u8> = (5000..5006).flat_map(read).collect();
    let size = coded(&Options::new(), &reads, LIT, &reads).1.len();
    // Apart they take 2 and 3 bits; under one table, a bit more each.
    assert!(size * 8 < reads.len() * 27 / 10, "{size}");

    let shortest =
        [draw(b"ACGT", 256), vec![b'\n'], draw(&Vec::from_iter(14..=255), 800), vec![b'\n']];
    coded(&Options::new(), &reads, LIT, &shortest.concat().repeat(60));
}

#[test]
fn inputs_are_told_by_their_start() {
    let long = format!("@r\n{0}\n+\n{0}\n", "ACGT".repeat(500));
    for (start, kind) in [
        (format!(">chr1\n{}", format!("{}\n", "N".repeat(60)).repeat(9000)).as_str(), Kind::Genome),
        (&format!("\u{FEFF}\r\n>chr1 x\r\n{}", "acgtACGT".repeat(99)), Kind::Genome),
        (&"ACGT".repeat(99), Kind::Genome),
        (">sp|P1| protein\nMKVLLIWEEPRS*\n", Kind::Records),
        ("@read/1\nACGT.N\n+\n@III#I\n", Kind::Records),
        (&long, Kind::LongReads),
        ("@echo off\nset a=1\n", Kind::Other),
        ("> quoted\nand a reply.\n", Kind::Other),
        ("", Kind::Other),
    ] {
        assert_eq!(Kind::of(start.as_bytes()), kind, "{start:.30}");
    }
}

#[test]
fn a_copy_of_a_copy_is_pointed_at_the_original() {
    let distances = |max_distance| {
        let (block, mut streams) = ([0; 100], Default::default());
        let mut flattener = Flattener::new(max_distance);
        let mut writer = Commands::<Lebs>::new(&block, &mut streams, Some(&mut flattener));
        // The second lies in the first, the third only in part, and the fifth in a run of period 3.
        for (at, len, distance) in
            [(20, 10, 19), (40, 8, 18), (50, 10, 25), (60, 20, 3), (90, 6, 23)]
        {
            writer.push(Match { at, len, distance });
        }
        streams[OFF].clone()
    };
    assert_eq!(distances(100), [19, 37, 25, 3, 32]);
    assert_eq!(distances(30), [19, 18, 25, 3, 23]);
}
