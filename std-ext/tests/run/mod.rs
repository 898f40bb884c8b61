//! Simulated sequencing runs, written in each of the ways that FASTQ is.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// Makes the name of a read, without its `@`, from its number.
pub(crate) type Namer = fn(usize, &mut SmallRng) -> String;

/// How a run is sequenced and written.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub(crate) name: Namer,
    /// The least and the most bases of a read.
    pub(crate) lengths: (usize, usize),
    /// Bases are drawn evenly from these.
    pub(crate) bases: &'static [u8],
    /// How many different reads there are.
    pub(crate) amplicons: u64,
    /// What every read ends with.
    pub(crate) adapter: &'static [u8],
    /// The lowest quality, the step to the next, and how many there are.
    pub(crate) qualities: (u8, u8, u8),
    /// The chance that a quality is not that of the base before.
    pub(crate) unrest: f64,
    /// Whether every third cycle has poor qualities.
    pub(crate) has_bad_cycles: bool,
    pub(crate) eol: &'static str,
    pub(crate) repeats_name: bool,
    pub(crate) wrap: usize,
}

pub(crate) const ILLUMINA: Run = Run {
    name: |i, rng| {
        let (tile, y) = (1101 + i / 3000, rng.random_range(1000..40_000));
        format!("A00123:45:HKJ7TDSXX:1:{tile}:{}:{y} 1:N:0:ACGTACGT", 1000 + i % 3000 * 9)
    },
    lengths: (100, 100),
    bases: b"ACGT",
    amplicons: u64::MAX,
    adapter: b"",
    qualities: (b'#', 1, 40),
    unrest: 0.2,
    has_bad_cycles: false,
    eol: "\n",
    repeats_name: false,
    wrap: usize::MAX,
};

impl Run {
    /// Whole reads of at least `len` bytes.
    pub(crate) fn text(&self, len: usize) -> Vec<u8> {
        let (mut rng, mut text, mut number) = (SmallRng::seed_from_u64(7), Vec::new(), 0);
        while text.len() < len {
            let name = (self.name)(number, &mut rng);
            let again = if self.repeats_name { &name } else { "" };
            let (bases, qualities) = self.read(&mut rng);
            for (head, values) in [(format!("@{name}"), bases), (format!("+{again}"), qualities)] {
                let lines = values.chunks(self.wrap).chain(values.is_empty().then_some(&[][..]));
                for line in [head.as_bytes()].into_iter().chain(lines) {
                    text.extend([line, self.eol.as_bytes()].concat());
                }
            }
            number += 1;
        }
        text
    }

    fn read(&self, rng: &mut SmallRng) -> (Vec<u8>, Vec<u8>) {
        let mut source = SmallRng::seed_from_u64(rng.random_range(0..self.amplicons));
        let length = source.random_range(self.lengths.0..=self.lengths.1);
        let mut base = |_| self.bases[source.random_range(0..self.bases.len())];
        let mut bases: Vec<u8> = (0..length).map(&mut base).collect();
        if length > 0 && rng.random_bool(0.02) {
            bases[rng.random_range(0..length)] = b'N';
        }
        bases.extend(self.adapter);
        let ((lowest, step, count), mut level) = (self.qualities, self.qualities.2 - 1);
        let quality = |cycle: usize| {
            if rng.random_bool(self.unrest) {
                level = rng.random_range(0..count).max(rng.random_range(0..count));
            }
            lowest + step * if self.has_bad_cycles && cycle % 3 == 2 { level / 2 } else { level }
        };
        let qualities = (0..bases.len()).map(quality).collect();
        (bases, qualities)
    }
}

/// Runs that all belong in the `reads` kind.
pub(crate) fn variants() -> Vec<(&'static str, Run)> {
    let run = ILLUMINA;
    let sra: Namer = |i, _| format!("SRR1234567.{0} {0} length=100", i + 1);
    let nanopore: Namer = |i, rng| {
        let (a, b, channel): (u32, u64, u8) = rng.random();
        format!(
            "{a:08x}-{b:016x} runid=9ff0fede read={i} ch={channel} start_time=2024-03-03T02:22Z"
        )
    };
    let long = Run { name: nanopore, lengths: (200, 90_000), qualities: (b'!', 1, 60), ..run };
    let barcode: Namer = |i, rng| {
        let code = ["ACGTAC+TTAGGC", "ACGTAN+TTAGGC", "GGGGGG+NNNNNN"][rng.random_range(0..3)];
        format!("M1:{i:06}:{} {}:N:0:{code}", 12_345_678_901_234 + 977 * i as u64, 1 + i % 2)
    };
    let wordy: Namer = |i, rng| {
        let words =
            ["", " é", "\tBC:Z:ACGT", " 007", "/1", " a longer remark than any one move copies"];
        (0..rng.random_range(0..4))
            .fold(format!("r{i}"), |name, _| name + words[rng.random_range(0..6)])
    };
    let many_fields: Namer =
        |i, _| (0..40).map(|field| format!("{}:", (i >> (field % 9)) % 3)).collect();
    vec![
        ("plain", run),
        ("CRLF", Run { eol: "\r\n", ..run }),
        ("wrapped", Run { wrap: 60, ..run }),
        ("wrapped evenly", Run { wrap: 50, ..run }),
        ("repeated name", Run { name: sra, repeats_name: true, ..run }),
        ("all three", Run { eol: "\r\n", wrap: 40, repeats_name: true, lengths: (30, 170), ..run }),
        ("Phred+64", Run { qualities: (b'@', 1, 41), ..run }),
        ("binned", Run { qualities: (b'#', 12, 4), lengths: (151, 151), ..run }),
        ("one quality", Run { qualities: (b'I', 1, 1), ..run }),
        ("bad cycles", Run { has_bad_cycles: true, ..run }),
        ("binned bad cycles", Run { has_bad_cycles: true, qualities: (b'+', 7, 4), ..run }),
        ("trimmed", Run { lengths: (0, 40), ..run }),
        ("trimmed to almost nothing", Run { name: sra, lengths: (0, 9), ..run }),
        ("bisulfite", Run { bases: b"AAAACTTTTTTG", ..run }),
        ("soft-masked", Run { bases: b"ACGTacgtACGTRY", ..run }),
        ("RNA", Run { bases: b"ACGU", ..run }),
        ("long", long),
        ("long and wrapped", Run { wrap: 80, eol: "\r\n", ..long }),
        ("longer than a record may be", Run { lengths: (1_100_000, 1_100_000), ..long }),
        ("barcodes and long numbers", Run { name: barcode, ..run }),
        ("names without a pattern", Run { name: wordy, ..run }),
        ("many fields", Run { name: many_fields, ..run }),
        ("no names", Run { name: |_, _| String::new(), ..run }),
    ]
}
