//! Archives that reach every path of each kind.

use apexz::dense::Writer;
use apexz::lossless::{Archive, Options, Profile};
use apexz::low_level::lossless::{ArchiveExt, Framing};
use apexz_core::low_level::dense::Kind;
use rand::Rng;
use rand::rngs::SmallRng;

use crate::data::{genome, noise, options, rng, text};
use crate::harness::Sample;

pub(crate) fn dense(block_size: u32) -> Options {
    options(Profile::Dense).block_size(block_size)
}

/// How a sequencer writes its reads.
#[derive(Clone, Copy)]
pub(crate) struct Style {
    name: fn(usize, &mut SmallRng) -> String,
    length: fn(&mut SmallRng) -> usize,
    /// Each letter mostly repeats the one before, and the later ones come with later columns.
    bases: &'static [u8],
    qualities: &'static [u8],
    eol: &'static str,
    repeats_name: bool,
    wrap: usize,
}

const WIDE: &[u8] = b"IHGFEDCBA@?>=<;:9876543210/.-,+*)('&%$#";

const SHORT: Style = Style {
    name: |i, rng| format!("run.{i} M1:7:{}:{:05}/1", i / 50, rng.random_range(0..30_000)),
    length: |_| 100,
    bases: b"",
    qualities: b"F:,#",
    eol: "\n",
    repeats_name: false,
    wrap: usize::MAX,
};

pub(crate) const STYLES: [(&str, Style); 8] = [
    ("binned", SHORT),
    ("odd lengths", Style { length: |rng| rng.random_range(0..150), bases: b"ATCG", ..SHORT }),
    ("names again", Style { repeats_name: true, qualities: WIDE, length: |_| 51, ..SHORT }),
    ("wrapped", Style { wrap: 60, eol: "\r\n", length: |rng| rng.random_range(50..400), ..SHORT }),
    ("crlf", Style { eol: "\r\n", repeats_name: true, bases: b"ACGTNacgtn", ..SHORT }),
    (
        "tiny",
        Style { name: |i, _| "x".repeat(i % 3), length: |rng| rng.random_range(1..9), ..SHORT },
    ),
    (
        "long",
        Style {
            name: |_, rng| format!("{:x}-{:x} ch={}", rng.random::<u32>(), rng.random::<u16>(), 7),
            length: |rng| rng.random_range(1..40_000) >> rng.random_range(0..4),
            qualities: WIDE,
            ..SHORT
        },
    ),
    (
        "ragged names",
        Style {
            name: |i, rng| match rng.random_range(0..30) {
                0 => format!("other/{}", "na".repeat(i % 40)),
                _ => format!("r{}:{}", i * i % 1_000_000, 1 << rng.random_range(0..26)),
            },
            ..SHORT
        },
    ),
];

impl Style {
    /// Whole reads of about this many bytes in all.
    pub(crate) fn fastq(&self, len: usize) -> Vec<u8> {
        let (mut rng, mut data, eol) = (rng(11), Vec::new(), self.eol);
        for i in 0.. {
            if data.len() >= len {
                break;
            }
            let (name, length) = ((self.name)(i, &mut rng), (self.length)(&mut rng));
            let again = if self.repeats_name { &name[..] } else { "" };
            for (head, letters) in
                [(format!("@{name}"), self.bases), (format!("+{again}"), self.qualities)]
            {
                let values = track(letters, length, &mut rng);
                let lines = Vec::from_iter(values.chunks(self.wrap)).join(eol.as_bytes());
                data.extend([head.as_bytes(), eol.as_bytes(), &lines, eol.as_bytes()].concat());
            }
        }
        data
    }
}

/// With no `letters`, these are random bases. Either way there are a few runs of a rare letter.
fn track(letters: &[u8], len: usize, rng: &mut SmallRng) -> Vec<u8> {
    let mut rank = 0;
    let mut values = Vec::from_iter((0..len).map(|column| {
        if letters.is_empty() {
            return b"ACGT"[rng.random_range(0..4)];
        }
        if rng.random_ratio(1, 3) {
            rank = rng.random_range(0..letters.len().min(2 + column * letters.len() / 60));
        }
        letters[rank]
    }));
    if len > 0 && rng.random_ratio(1, 20) {
        let run = values[rng.random_range(0..len)..].iter_mut().take(1 << rng.random_range(0..6));
        run.for_each(|value| *value = b'N');
    }
    values
}

/// FASTQ in each style, as blocks of the `reads` kind.
pub(crate) fn reads(len: usize, options: &Options) -> Vec<Sample> {
    let sample = |(name, style): (&str, Style)| {
        let sample = Sample::new(name, style.fastq(len), options);
        let archive = Archive::new(&sample.bytes).unwrap();
        let Framing::Dense(catalog) = archive.framing() else { panic!("{name} is no .apz") };
        assert_ne!(catalog.kinds() & Kind::Reads.bit(), 0, "{name} has no block of reads");
        sample
    };
    STYLES.map(sample).into()
}

/// Other data, as blocks of the `bytes` kind.
pub(crate) fn bytes(len: usize, options: &Options) -> Vec<Sample> {
    let mixed = [text(len / 4), genome(len / 4), noise(len / 4), vec![0; len / 4]].concat();
    let all = [("text", text(len)), ("mixed", mixed), ("noise", noise(len / 8))];
    all.map(|(name, original)| Sample::new(name, original, options)).into()
}

/// Three archives joined. Their members differ in kind, tables and block size, and some are tiny.
pub(crate) fn joined(len: usize) -> Sample {
    let fastq = |style: usize| STYLES[style].1.fastq(len);
    let archives = [
        (4096, vec![fastq(0), text(len), vec![], b"x".to_vec(), b"yz".to_vec(), fastq(2)]),
        (10_001, vec![noise(len / 2), [fastq(1), text(len / 2)].concat()]),
        (8192, vec![fastq(3)]),
    ];
    let (mut original, mut bytes) = (Vec::new(), Vec::new());
    for (archive, (block_size, members)) in archives.into_iter().enumerate() {
        let mut writer = Writer::new(&mut bytes, &dense(block_size)).unwrap();
        for (i, member) in members.iter().enumerate() {
            writer.add(&format!("{archive}.{i}"), &member[..]).unwrap();
            original.extend(member);
        }
        writer.finish().unwrap();
    }
    Sample { name: "joined".into(), original, bytes }
}
