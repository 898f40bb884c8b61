//! Tells what kind of data some bytes are.

use apexz_core::low_level::lossless::chunk::BASES;

/// The bit that makes a letter lower case.
pub(crate) const LOWER_CASE: u8 = 0x20;

/// The two-bit code of `letter`, if it is a base.
#[inline]
pub(crate) const fn code(letter: u8) -> u8 {
    (letter >> 1 ^ letter >> 2) & 3
}

/// Whether `letter` is one of `ACGTacgt`.
#[inline]
pub(crate) fn is_base(letter: u8) -> bool {
    BASES[usize::from(code(letter))] == letter & !LOWER_CASE
}

/// The kinds of input that get settings of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Nucleotides, as FASTA or bare.
    Genome,
    /// FASTQ with reads of a thousand bases and more.
    LongReads,
    /// Other FASTQ, and FASTA that is not nearly all nucleotides.
    Records,
    Other,
}

impl Kind {
    /// The kind of an input that starts with `sample`.
    pub(crate) fn of(sample: &[u8]) -> Self {
        let text = sample.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(sample).trim_ascii_start();
        if text.starts_with(b"@") && starts_with_record(text) {
            if has_long_lines(text) { Self::LongReads } else { Self::Records }
        } else if share(text, |byte| is_base(byte) || b"Nn\r\n".contains(&byte)) >= 90 {
            Self::Genome
        } else if starts_with_record(text) {
            Self::Records
        } else {
            Self::Other
        }
    }
}

/// Whether `text` opens like FASTA or FASTQ: a name, then a line of residues.
fn starts_with_record(text: &[u8]) -> bool {
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let mut body = lines.filter(|line| !matches!(line, [] | [b'>' | b'@' | b';' | b'+', ..]));
    let is_residue = |byte: &u8| byte.is_ascii_alphabetic() || b"*-.".contains(byte);
    matches!(text, [b'>' | b'@' | b';', ..])
        && body.next().is_some_and(|line| line.iter().all(is_residue))
}

/// Whether the lines of `bytes` are 512 long on average.
pub(crate) fn has_long_lines(bytes: &[u8]) -> bool {
    memchr::memchr_iter(b'\n', bytes).count() <= bytes.len() / 512
}

/// Whether so many of `bytes` are bases that a DNA pack may be their smallest form.
pub(crate) fn is_dna(bytes: &[u8]) -> bool {
    share(bytes, is_base) >= 85
}

/// About what percentage of `bytes` pass `test`.
fn share(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
    // Runs rather than single bytes, whose stride could fall in step with the line ends.
    const RUN: usize = 32;
    let (mut passed, mut seen) = (0, 0);
    for run in bytes.chunks(RUN).step_by(bytes.len() / (16 * RUN) + 1) {
        passed += run.iter().filter(|&&byte| test(byte)).count();
        seen += run.len();
    }
    100 * passed / seen.max(1)
}
