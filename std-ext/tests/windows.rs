//! Windows by coordinate and from a seed, against rows that are made here from the letters.

#[path = "common/cohort.rs"]
mod cohort;
mod common;

use apexz::ReadOptions;
use apexz::lossless::{Archive, Profile, compress};
use apexz::sequence::{Encoding, Rows, Sampling, Window, reverse_complement};
use apexz_core::low_level::{Isa, WithIsa};
use cohort::{Members, archive, bases, cohort, mutate, original, record};
use common::{PROFILES, options, rng, text};
use rand::Rng;

const ENCODINGS: [Encoding; 3] = [Encoding::Bytes, Encoding::Tokens, Encoding::OneHot];

/// The letters of each record.
fn contigs_of(fasta: &[u8]) -> Vec<Vec<u8>> {
    let letters = |record: &[u8]| {
        let body = record.iter().skip_while(|&&byte| byte != b'\n');
        body.copied().filter(u8::is_ascii_graphic).collect()
    };
    fasta.split(|&byte| byte == b'>').skip(1).map(letters).collect()
}

fn row(contig: &[u8], window: &Window, length: usize, encoding: Encoding) -> Vec<u8> {
    let letter =
        |at: i64| usize::try_from(at).ok().and_then(|at| contig.get(at)).map_or(0, |it| *it);
    let mut letters: Vec<u8> = (window.start..).take(length).map(letter).collect();
    if window.is_reverse {
        reverse_complement(&mut letters);
    }
    let token = |letter: &u8| match b"ACGT\0".iter().position(|it| it.eq_ignore_ascii_case(letter))
    {
        Some(4) => 5,
        found => found.unwrap_or(4) as u8,
    };
    match encoding {
        Encoding::Bytes => letters,
        Encoding::Tokens => letters.iter().map(token).collect(),
        _ => letters
            .iter()
            .flat_map(|it| [0, 1, 2, 3].map(|base| u8::from(token(it) == base)))
            .collect(),
    }
}

/// Related members with every layout of lines, and one that is no FASTA.
fn members() -> Members {
    let (mut members, rng) = (cohort(6, 90_000), &mut rng(1));
    let mut letters = mutate(rng, &contigs_of(&members[0].1)[0], 500);
    letters[700..711].copy_from_slice(b"RYKMbvdh-*X");
    let uneven = letters.chunks(9000).flat_map(|it| record("", it, 77, "\n").split_off(2));
    let odd = [
        record("crlf", &letters, 101, "\r\n"),
        record("empty", b"", 1, "\n"),
        record("one line", &letters[..40_000], 1 << 20, "\n"),
        b">uneven\n".iter().copied().chain(uneven).collect(),
        b">tiny\nAC\nG T\nACG".to_vec(),
    ];
    members.insert(2, ("notes".into(), text(5000)));
    members.push(("odd".into(), odd.concat()));
    members
}

#[test]
fn every_encoding_strand_and_padding_gives_the_letters() {
    let (members, rng) = (members(), &mut rng(2));
    let file = archive(&members, &options(Profile::Dense).block_size(16 << 10));
    let listed =
        |(name, data): &(String, Vec<u8>)| if name == "notes" { vec![] } else { contigs_of(data) };
    let letters: Vec<_> = members.iter().map(listed).collect();
    for (isa, threads) in Isa::available().zip([1, 3, 2]) {
        let archive =
            Archive::with_options(&file, &ReadOptions::new().threads(threads).with_isa(isa));
        let archive = archive.unwrap();
        let contigs = archive.contigs().unwrap();
        let all: Vec<_> = contigs.iter().collect();
        assert!(all.iter().map(|it| it.len as usize).eq(letters.iter().flatten().map(Vec::len)));
        assert_eq!(contigs.find(7, "one").map(|it| (it.number, it.len)), Some((2, 40_000)));
        assert_eq!((contigs.find(3, "chr2").unwrap().member, contigs.find(0, "chr2")), (3, None));

        for (length, encoding) in
            [1, 59, 60, 1000, 9001].into_iter().flat_map(|it| ENCODINGS.map(|e| (it, e)))
        {
            let window = |_| {
                let contig = all[rng.random_range(0..all.len())];
                let start =
                    rng.random_range(-2 * length as i64..(contig.len + length as u64) as i64);
                Window {
                    member: contig.member,
                    contig: contig.number,
                    start,
                    is_reverse: rng.random(),
                }
            };
            let (windows, rows) = (Vec::from_iter((0..200).map(window)), Rows::new(length));
            let rows = rows.encoding(encoding).pad(true);
            let mut out = vec![9; 200 * rows.size()];
            contigs.read(&windows, &rows, &mut out).unwrap();
            for (window, got) in windows.iter().zip(out.chunks(rows.size())) {
                let contig = &letters[window.member as usize][window.contig as usize];
                assert!(got == row(contig, window, length, encoding), "{window:?} {rows:?}");
            }
        }
    }
}

#[test]
fn a_seed_draws_the_same_windows_from_every_container_and_in_any_batches() {
    let fasta = original(&cohort(3, 60_000));
    let (letters, rows) = (contigs_of(&fasta), Rows::new(500).encoding(Encoding::Tokens));
    let (sampling, mut all) = (Sampling::new(3).reverse_complement(0.25).max_n(0.0), Vec::new());
    for profile in PROFILES.into_iter().chain([Profile::Dense]) {
        let archive = Archive::new(compress(&fasta, &options(profile)).unwrap()).unwrap();
        let (contigs, mut out) = (archive.contigs().unwrap(), vec![0; 2000 * 500]);
        let windows = contigs.sample(&sampling, 0..2000, &rows, &mut out).unwrap();
        for (window, got) in windows.iter().zip(out.chunks(500)) {
            assert!(got == row(&letters[window.contig as usize], window, 500, Encoding::Tokens));
        }
        assert!(out.iter().all(|&token| token < 4));
        assert!((420..580).contains(&windows.iter().filter(|it| it.is_reverse).count()));
        let some = contigs.sample(&sampling, [1999, 5], &rows, &mut out[..1000]).unwrap();
        assert_eq!(some, [windows[1999], windows[5]]);
        all.push(windows);
    }
    assert!(all.iter().all(|windows| *windows == all[0]));
}

#[test]
fn every_valid_start_is_equally_likely() {
    let rng = &mut rng(3);
    let mut fasta = |lens: &[usize]| {
        lens.iter().flat_map(|&len| record("c", &bases(rng, len), 7, "\n")).collect()
    };
    let members = [("a".to_owned(), fasta(&[12, 9, 10])), ("b".to_owned(), fasta(&[3, 25]))];
    let archive = Archive::new(archive(&members, &options(Profile::Dense))).unwrap();
    let (mut counts, mut out) = (std::collections::BTreeMap::new(), vec![0; 10 * 20_000]);
    for it in archive
        .contigs()
        .unwrap()
        .sample(&Sampling::new(0), 0..20_000, &Rows::new(10), &mut out)
        .unwrap()
    {
        *counts.entry((it.member, it.contig, it.start)).or_insert(0) += 1;
    }
    let starts = (0..3).map(|it| (0, 0, it)).chain([(0, 2, 0)]).chain((0..16).map(|it| (1, 1, it)));
    assert!(counts.keys().copied().eq(starts));
    assert!(counts.values().all(|count| (880..1120).contains(count)), "{counts:?}");
}

#[test]
fn the_example_of_the_specification() {
    let fasta = b">a\nACGTNNAC\n>b\nGGGTTTAAACCC\n";
    let archive = Archive::new(compress(fasta, &options(Profile::Dense)).unwrap()).unwrap();
    let (sampling, mut out) = (Sampling::new(1).reverse_complement(0.5).max_n(0.25), [0; 16]);
    let windows =
        archive.contigs().unwrap().sample(&sampling, 0..4, &Rows::new(4), &mut out).unwrap();
    let spec = include_str!("../../spec/windows.md");
    for (number, (window, row)) in windows.iter().zip(out.chunks(4)).enumerate() {
        let (Window { contig, start, is_reverse, .. }, row) =
            (window, str::from_utf8(row).unwrap());
        let line = format!("| {number} | {contig} | {start} | {is_reverse} | `{row}` |");
        assert!(spec.contains(&line), "{line}");
    }
}

#[test]
fn what_cannot_be_given_is_an_error_that_says_why() {
    let fasta =
        [record("a", b"ACGTACGT", 60, "\n"), record("gap", &[b'N'; 100], 60, "\n")].concat();
    let archive = Archive::new(compress(&fasta, &options(Profile::Dense)).unwrap()).unwrap();
    let (contigs, any) = (archive.contigs().unwrap(), Sampling::new(0));
    let read = |member, contig, start, len| {
        let window = Window { member, contig, start, is_reverse: false };
        contigs.read(&[window], &Rows::new(len), &mut vec![0; len])
    };
    let sample =
        |it: Sampling, len| contigs.sample(&it, 0..1, &Rows::new(len), &mut vec![0; len]).map(drop);
    let cases = [
        (read(1, 0, 0, 4), "no member 1"),
        (read(0, 2, 0, 4), "no contig 2"),
        (read(0, 0, 5, 4), "5..9 passes an end of 'a'"),
        (read(0, 0, -1, 4), "passes an end"),
        (read(0, 0, i64::MAX, 4), "passes an end"),
        (read(0, 0, 0, 0), "at least one base"),
        (contigs.read(&[], &Rows::new(4), &mut [0]), "output buffer"),
        (contigs.sample(&any, 0.., &Rows::new(4), &mut [0; 8]).map(drop), "output buffer"),
        (sample(any, 101), "the longest has 100"),
        (sample(any.max_n(0.9), 9), "above max_n"),
        (sample(any.max_n(f64::NAN), 4), "max_n must be"),
        (sample(any.reverse_complement(50.0), 4), "reverse_complement must be"),
    ];
    for (result, why) in cases {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(why), "{message}");
    }
    let far =
        [i64::MIN, i64::MAX].map(|start| Window { start, is_reverse: true, ..Window::default() });
    let mut out = [0; 6];
    contigs.read(&far, &Rows::new(3).encoding(Encoding::Tokens).pad(true), &mut out).unwrap();
    assert_eq!(out, [5; 6]);
}

#[test]
fn a_window_in_a_damaged_page_is_an_error() {
    let mut file = archive(&cohort(3, 50_000), &options(Profile::Dense));
    file[5000] ^= 1;
    let (archive, window) =
        (Archive::new(file).unwrap(), Window { member: 2, ..Window::default() });
    let read = archive.contigs().and_then(|it| it.read(&[window], &Rows::new(100), &mut [0; 100]));
    assert!(read.unwrap_err().is_damage());
}
