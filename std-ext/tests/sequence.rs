//! Named sequences and reads, through the public interface.

mod common;

use std::convert::Infallible;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use apexz::lossless::{Archive, Options, Profile, compress, compress_stream};
use apexz::low_level::sequence::{Printer, header_line, search, stored_sequences};
use apexz::sequence::{Format, Sequences, reverse_complement};
use apexz::{Error, ReadAt};
use apexz_core::storage::StorageError;
use rand::Rng;
use rand::rngs::SmallRng;

/// A record as the tests know it, before it is laid out as text.
struct Model {
    name: String,
    bases: Vec<u8>,
    scores: Vec<u8>,
}

fn models(lens: impl IntoIterator<Item = usize>) -> Vec<Model> {
    let mut rng = common::rng(5);
    let mut draw =
        |from: &[u8], len| (0..len).map(|_| from[rng.random_range(0..from.len())]).collect();
    let models = lens.into_iter().enumerate().map(|(i, len)| Model {
        name: format!("HLA-A*{i:02}:01:01"),
        bases: draw(b"AAACCCGGGTTTacgtNRYKMEFL*-", len),
        scores: draw(b"@@++>;II", len),
    });
    models.collect()
}

/// One way in which people lay out the same records.
#[derive(Clone, Copy, Debug)]
struct Layout {
    start: &'static str,
    line_ends: &'static [&'static str],
    widths: &'static [usize],
    /// Between records.
    gap: &'static str,
    has_last_line_end: bool,
}

const CLEAN: Layout =
    Layout { start: "", line_ends: &["\n"], widths: &[60], gap: "", has_last_line_end: true };

const LAYOUTS: [Layout; 11] = [
    CLEAN,
    Layout { line_ends: &["\r\n"], ..CLEAN },
    Layout { line_ends: &["\r"], ..CLEAN },
    Layout { line_ends: &["\n", "\r\n"], ..CLEAN },
    Layout { line_ends: &["\n", "\n", "\n\n", " \t\n", "\n  "], ..CLEAN },
    Layout { has_last_line_end: false, ..CLEAN },
    Layout { start: "\u{feff}", gap: "\u{feff}", ..CLEAN },
    Layout { start: "\n\n", gap: "\r\n\n", ..CLEAN },
    Layout { widths: &[1, 59, 60, 61, 9000], ..CLEAN },
    Layout { widths: &[usize::MAX], ..CLEAN },
    // Even for many marks' worth of bases before the first odd line.
    Layout {
        widths: &{
            let mut widths = [70; 400];
            widths[0] = 71;
            widths
        },
        ..CLEAN
    },
];

impl Layout {
    fn text(self, format: Format, models: &[Model]) -> Vec<u8> {
        let (mut rng, mut text) = (common::rng(6), self.start.as_bytes().to_vec());
        for Model { name, bases, scores } in models {
            let mark = if format == Format::Fasta { '>' } else { '@' };
            self.line(format!("{mark}{name} a > description").as_bytes(), &mut text, &mut rng);
            self.wrap(bases, &mut text, &mut rng);
            if format == Format::Fastq {
                self.line(b"+", &mut text, &mut rng);
                self.wrap(scores, &mut text, &mut rng);
            }
            text.extend(self.gap.bytes());
        }
        text.truncate(if self.has_last_line_end {
            text.len()
        } else {
            text.trim_ascii_end().len()
        });
        text
    }

    fn wrap(self, mut data: &[u8], text: &mut Vec<u8>, rng: &mut SmallRng) {
        while !data.is_empty() {
            let width = self.widths[rng.random_range(0..self.widths.len())].min(data.len());
            self.line(data.split_off(..width).unwrap(), text, rng);
        }
    }

    fn line(self, line: &[u8], text: &mut Vec<u8>, rng: &mut SmallRng) {
        text.extend(line);
        text.extend(self.line_ends[rng.random_range(0..self.line_ends.len())].bytes());
    }
}

fn options() -> Options {
    common::options(Profile::Fast)
}

fn archive(text: impl AsRef<[u8]>) -> Archive<Vec<u8>> {
    Archive::new(compress(text.as_ref(), &options()).unwrap()).unwrap()
}

fn warnings(text: &[u8]) -> Vec<String> {
    let mut bytes = Vec::new();
    let summary = compress_stream(text, &mut bytes, &options()).unwrap();
    assert_eq!(apexz::lossless::decompress(&bytes).unwrap(), text);
    summary.warnings
}

fn assert_holds(sequences: Sequences<'_>, models: &[Model]) {
    let mut rng = common::rng(7);
    assert_eq!(sequences.count(), models.len() as u64);
    let listed: Vec<_> = sequences.records(..).map(Result::unwrap).collect();
    assert_eq!(listed.len(), models.len());
    for ((model, record), number) in models.iter().zip(listed).zip(0..) {
        assert_eq!((record.name(), record.number()), (model.name.as_bytes(), number));
        assert_eq!(sequences.find(&model.name).unwrap().as_ref(), Some(&record));
        assert_eq!(sequences.record(number).unwrap().as_ref(), Some(&record));
        assert_eq!(sequences.description(&record).unwrap(), b"a > description");
        assert_eq!(sequences.bases(&record, ..).unwrap(), model.bases);
        let borders = [0, 1, 60, 8191, 8192, 8193, 16384, model.bases.len()];
        for start in borders.into_iter().filter(|&start| start <= model.bases.len()) {
            let end = rng.random_range(start..=model.bases.len());
            for range in [start..end, end..model.bases.len().min(end + 99), start / 2..start] {
                let wide = range.start as u64..range.end as u64;
                let bases = sequences.bases(&record, wide.clone()).unwrap();
                assert_eq!(bases, model.bases[range.clone()]);
                if sequences.format() == Format::Fastq {
                    assert_eq!(sequences.qualities(&record, wide).unwrap(), model.scores[range]);
                }
            }
        }
    }
    assert_eq!(sequences.find("HLA-A*00:01").unwrap(), None);
    assert_eq!(sequences.record(sequences.count()).unwrap(), None);
}

/// An archive beside its original, which stands for any way to read that.
struct Unpacked<'a> {
    file: &'a [u8],
    text: &'a [u8],
}

impl<'a> apexz_core::sequence::Reader for Unpacked<'a> {
    type Storage = &'a [u8];

    fn storage(&mut self) -> &mut &'a [u8] {
        &mut self.file
    }

    fn read_original(&mut self, out: &mut [u8], at: u64) -> Result<(), StorageError<Infallible>> {
        out.copy_from_slice(&self.text[at as usize..][..out.len()]);
        Ok(())
    }
}

/// The core's reader sees the text in small pieces, which cut names and lines anywhere.
fn assert_core_reads(text: &[u8], models: &[Model]) {
    let file = compress(text, &options()).unwrap();
    let (mut reader, mut buffer) = (Unpacked { file: &file, text }, [0; 997]);
    let sequences = apexz_core::sequence::Sequences::open(&mut reader, &mut buffer);
    let mut sequences = sequences.unwrap().unwrap();
    for (model, number) in models.iter().zip(0..) {
        let record = sequences.find(model.name.as_bytes()).unwrap().unwrap();
        assert_eq!((record.number(), record.is_repeated()), (number, false));
        let start = model.bases.len() / 3;
        let mut out = vec![0; model.bases.len() - start];
        sequences.bases(&record, start as u64, &mut out).unwrap();
        assert_eq!(out, model.bases[start..]);
        if sequences.format() == Format::Fastq {
            sequences.qualities(&record, start as u64, &mut out).unwrap();
            assert_eq!(out, model.scores[start..]);
        }
    }
}

#[test]
fn untidy_files_index_as_their_clean_twin() {
    let models = models([100, 0, 1, 60, 61, 20_000, 120, 16 * 8192, 0, 100_001, 7]);
    for format in [Format::Fasta, Format::Fastq] {
        for layout in LAYOUTS {
            let text = layout.text(format, &models);
            assert!(warnings(&text).is_empty(), "{layout:?}");
            assert_core_reads(&text, &models);
            let archive = archive(text);
            assert!(archive.has_sequence_index().unwrap());
            assert_eq!(archive.sequences().unwrap().format(), format);
            assert_holds(archive.sequences().unwrap(), &models);
        }
    }
}

#[test]
fn reads_of_millions_of_bases_have_marks_of_their_own() {
    let models = models([5, 2_200_000, 2_300_000, 5]);
    for layout in [CLEAN, LAYOUTS[3]] {
        assert_holds(archive(layout.text(Format::Fastq, &models)).sequences().unwrap(), &models);
    }
}

#[test]
fn an_archive_without_an_index_gets_one_on_demand() {
    let models = models([100, 50_000, 3]);
    let bytes = compress(&CLEAN.text(Format::Fasta, &models), &options().sequence_index(false));
    let archive = Archive::new(bytes.unwrap()).unwrap();
    assert!(
        !archive.has_sequence_index().unwrap() && stored_sequences(&archive).unwrap().is_none()
    );
    assert_holds(archive.sequences().unwrap(), &models);
}

#[test]
fn many_reads_are_found_by_name_and_number_at_four_bytes_each() {
    for (count, len) in [(30_000, 100), (300, 10_000)] {
        let models = models(std::iter::repeat_n(len, count));
        let text = CLEAN.text(Format::Fastq, &models);
        let size = |options| compress(&text, &options).unwrap().len();
        assert!(size(options()) - size(options().sequence_index(false)) <= 4 * count);

        let archive = archive(&text);
        let sequences = archive.sequences().unwrap();
        for (model, number) in models.iter().zip(0..) {
            assert_eq!(sequences.find(&model.name).unwrap().unwrap().number(), number);
        }
        for first in (0..count + 5).step_by(count / 97).chain([count - 1, count]) {
            let names = sequences.records(first as u64..first as u64 + 70);
            let names = names.map(|record| record.unwrap().name().to_vec());
            assert!(names.eq(models.iter().skip(first).take(70).map(|m| m.name.as_bytes())));
        }
    }
}

/// Counts the calls and the bytes.
struct Counted(Vec<u8>, [AtomicU64; 2]);

impl ReadAt for Counted {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        self.1[0].fetch_add(1, Relaxed);
        self.1[1].fetch_add(buf.len() as u64, Relaxed);
        self.0.read_exact_at(buf, offset)
    }
}

#[test]
fn a_lookup_reads_only_pages_of_the_index() {
    let lookup = |text: &[u8], name| {
        let input =
            Counted(compress(text, &options().block_size(16384)).unwrap(), Default::default());
        let archive = Archive::new(&input).unwrap();
        input.1.iter().for_each(|count| count.store(0, Relaxed));
        archive.sequences().unwrap().region(name).unwrap();
        input.1.each_ref().map(|count| count.load(Relaxed))
    };
    let genome = CLEAN.text(Format::Fasta, &models([100_000; 25]));
    assert_eq!(lookup(&genome, "HLA-A*07:01:01:5-9"), [0, 0]);
    let many: String = (0..500_000).map(|i| format!(">r{i}\nACGT\n")).collect();
    let [_, bytes] = lookup(many.as_bytes(), "r123456");
    assert!(bytes < 64 << 10, "{bytes}");
}

#[test]
fn a_repeated_name_warns_and_gives_the_first() {
    let far = format!(">a\nAC\n>long\n{}\n>a\nGG\n>a\nTT\n>b\nA\n", "A".repeat(40_000));
    let near = ">a\nAC\n>a two\nGG\n>b\nA\n".to_owned();
    let told = ["2 records repeat an earlier name, such as 'a'", "the name 'a' occurs twice"];
    for (text, told) in [far, near].into_iter().zip(told) {
        assert_eq!(warnings(text.as_bytes()), [format!("{told}; a lookup gives the first")]);
        let archive = archive(text);
        let sequences = archive.sequences().unwrap();
        let region = sequences.region("a").unwrap();
        assert_eq!(sequences.bases(region.record(), ..).unwrap(), b"AC");
        assert_eq!(region.warnings(), ["the name 'a' occurs again; this is the first"]);
        assert!(sequences.region("b").unwrap().warnings().is_empty());
        let is_repeated =
            [b"a", b"b", b"c"].map(|name| search(sequences, name).unwrap().map(|found| found.1));
        assert_eq!(is_repeated, [Some(true), Some(false), None]);
    }
}

#[test]
fn a_header_of_any_length_is_read_to_its_line_end() {
    let long = "words ".repeat(9000) + "end";
    let archive = archive(format!(">a\nAC\n>  b\tx  y \r\n>c {long}\rG\n>d last"));
    let sequences = archive.sequences().unwrap();
    let records: Vec<_> = sequences.records(..).map(Result::unwrap).collect();
    for (record, description) in records.iter().zip(["", "x  y", &long, "last"]) {
        assert_eq!(sequences.description(record).unwrap(), description.as_bytes());
    }
    assert_eq!(header_line(sequences, &records[1]).unwrap(), b"b\tx  y ");
}

#[test]
fn a_header_or_comment_among_bases_warns() {
    for (text, why) in [
        (">a\nACGTACGT>b second\nTTGG\nAA\n", "line 2: '>' is taken as a base of 'a'"),
        (">a\r\nAC\r\nGT>b\r\nTT\r\nAA>c\r\n", "line 3: '>' is taken as a base of 'a'"),
        (">a\nACGT\n# note\n>b\nGG\n", "line 3: '#' is taken as a base of 'a'"),
        ("@a\nAC\n+\n#>\n@b\nA#\n+\nII\n", "line 6: '#' is taken as a base of 'b'"),
    ] {
        let warnings = warnings(text.as_bytes());
        assert!(matches!(&warnings[..], [warning] if warning.starts_with(why)), "{warnings:?}");
        assert!(archive(text).has_sequence_index().unwrap());
    }
}

#[test]
fn a_fault_names_its_line_and_compression_succeeds() {
    let long_name = format!(">a\nA\n>{}\n", "n".repeat(70_000));
    let nul = format!(">a\n{}\0", "ACGTACGTA\n".repeat(500));
    let cases: [(&[u8], &str); _] = [
        (b"\n# made by a script\n#\n>a\nACGT\n", "line 2: a '#' comment comes before"),
        (b"# made by a script\n@a\nAC\n+\nII\n", "line 1: a '#' comment comes before"),
        (b"@a\nACGT\n+\nIIII\n@b\nACGT\n+\nII", "line 8: read 'b' has 4 bases"),
        (b"@a\r\nACGT\r\n+\r\nIIIII\r\n", "line 4: read 'a' has 4 bases"),
        (b"@a\nACGT\n+\nIIII\nb\nAC\n+\nII\n", "line 5: expected a read"),
        (b"@a\nACGT\nIIII\n@b\nAC\n+\nII\n", "line 1: read 'a' has no '+' line"),
        (b">a\nAC\n@b\nAC\n+\nII\n", "line 3: a FASTQ record in a FASTA file"),
        (b">a\nAC\n; note\nAC\n", "line 4: a sequence goes on after a comment"),
        (b"\xFF\xFE>\0a\0\n\0", "line 1: the text is UTF-16"),
        (long_name.as_bytes(), "line 3: the name is longer"),
        (nul.as_bytes(), "line 502: a NUL byte"),
    ];
    for (text, why) in cases {
        let warnings = warnings(text);
        assert!(matches!(&warnings[..], [warning] if warning.contains(why)), "{warnings:?}");
        let error = archive(text).sequences().err().unwrap();
        assert!(matches!(&error, Error::Invalid(text) if *text == warnings[0]), "{error}");
    }
}

#[test]
fn other_data_gets_neither_an_index_nor_a_warning() {
    let binary = [b">", &common::noise(9000)[..]].concat();
    let sam = b"@HD\tVN:1.6\n@SQ\tSN:a\tLN:4\n";
    let script = b"@echo off\r\necho hello there\r\n";
    let others =
        [&b""[..], b"\n\n", b"plain text\n>a\nAC\n", &binary, sam, script, &[0xAA; 99_000]];
    let commented =
        ["#chrom\na\t1\t2\n", "# Title\n> a quote\n\nSome more words.\n", "#!py\n@cache\npass"];
    for text in others.into_iter().chain(commented.map(str::as_bytes)) {
        assert!(warnings(text).is_empty());
        let archive = archive(text);
        assert!(!archive.has_sequence_index().unwrap());
        assert!(matches!(archive.sequences(), Err(Error::Invalid(_))));
    }
}

#[test]
fn comments_are_not_bases() {
    let archive = archive(";first\n>a\n;about a\nAC\nG\n;about b\n>b\nT\n");
    let sequences = archive.sequences().unwrap();
    assert_eq!(sequences.bases(&sequences.find("a").unwrap().unwrap(), ..).unwrap(), b"ACG");
}

#[test]
fn regions_resolve_as_in_samtools() {
    let archive = archive(format!(">a\n{}\n>a:1-2\nCCC\n>e\n", "A".repeat(2000)));
    let sequences = archive.sequences().unwrap();
    for (text, name, range, warnings) in [
        ("a", "a", 0..2000, 0),
        ("a:", "a", 0..2000, 0),
        ("a:0", "a", 0..2000, 0),
        ("a:7", "a", 6..2000, 0),
        ("a:7-", "a", 6..2000, 0),
        ("a:-7", "a", 0..7, 0),
        ("a:7-7", "a", 6..7, 0),
        ("a:1,001-1.5k", "a", 1000..1500, 0),
        ("a : 15e-1 - 1e3", "a", 0..1000, 0),
        ("a:0-7", "a", 0..0, 1),
        ("a:1999-2001", "a", 1998..2000, 1),
        ("a:2001", "a", 2000..2000, 1),
        ("a:2-99999999999999999999999", "a", 1..2000, 1),
        ("a:1-2", "a:1-2", 0..3, 1),
        ("{a:1-2}", "a:1-2", 0..3, 0),
        ("{a}:1-2", "a", 0..2, 0),
        ("a:1-2:2", "a:1-2", 1..3, 0),
        ("e", "e", 0..0, 0),
    ] {
        let region = sequences.region(text).unwrap();
        let found = (region.record().name(), region.range(), region.warnings().len());
        assert_eq!(found, (name.as_bytes(), range, warnings), "{text}");
    }
    for (text, why) in [
        ("b:1-2", "no sequence is named 'b'"),
        ("b:c\x1b", "no sequence is named 'b:c\\u{1b}'"),
        ("a:3-2", "'a:3-2': the range is reversed"),
        ("a:3..5", "'a:3..5': expected NAME, NAME:START or NAME:START-END"),
    ] {
        assert_eq!(sequences.region(text).unwrap_err().to_string(), why);
    }
    let a = sequences.find("a").unwrap().unwrap();
    assert!(sequences.bases(&a, 0..2001).is_err() && sequences.qualities(&a, ..).is_err());
}

#[test]
fn long_regions_print_in_pieces_on_either_strand() {
    let models = models([3_200_000]);
    let mut text = LAYOUTS[3].text(Format::Fasta, &models);
    // More white space than a batch holds.
    text.splice(2_000_000..2_000_000, std::iter::repeat_n(b'\n', 9 << 20));
    let archive = archive(text);
    let sequences = archive.sequences().unwrap();
    let region = sequences.region(format!("{}:11", models[0].name)).unwrap();
    let (mut printed, mut expected) = (Vec::new(), Vec::new());
    let mut printer = Printer::new(sequences, &mut printed, 70);
    for reverse in [false, true, false] {
        printer.print(b"x", &region, reverse).unwrap();
        let mut bases = models[0].bases[10..].to_vec();
        if reverse {
            reverse_complement(&mut bases);
        }
        expected.extend(b">x\n");
        bases.chunks(70).for_each(|line| expected.extend([line, b"\n"].concat()));
    }
    printer.finish().unwrap();
    assert!(printed == expected);
}

#[test]
fn no_flipped_bit_of_the_index_gives_wrong_bases() {
    let models = models([100, 40_000, 9]);
    let bytes = compress(&LAYOUTS[3].text(Format::Fasta, &models), &options()).unwrap();
    let section = common::sequence_section(&bytes);
    for bit in 8 * section.offset..8 * (section.offset + section.len) {
        let mut bytes = bytes.clone();
        bytes[bit as usize / 8] ^= 1 << (bit % 8);
        let archive = Archive::new(bytes).unwrap();
        let read = models.iter().try_for_each(|model| {
            let sequences = archive.sequences()?;
            let record = sequences.find(&model.name)?.unwrap();
            let start = model.bases.len() / 2;
            assert_eq!(sequences.bases(&record, start as u64..)?, model.bases[start..]);
            Ok::<_, Error>(())
        });
        assert!(read.unwrap_err().is_damage() && archive.verify().is_err(), "bit {bit}");
    }
}
