//! Finds the records in FASTA and FASTQ text that arrives in pieces (`spec/sequences.md`, "Text").
//!
//! Writing an index and reading through one use this same scanner, so they cannot disagree.

use core::ops::Range;

use SyntaxErrorKind::*;

use super::alphabet::{is_base, is_space, run};
use super::track::Format::{Fasta, Fastq};
use super::track::{Format, Lines, Location, TrackBuilder};

/// The longest name, in bytes.
pub const MAX_NAME_LEN: usize = 1 << 16;
/// How far into the input the first record may start.
const MAX_PREAMBLE: u64 = 1 << 16;
/// A NUL this early means binary data that only happens to start like a record.
const BINARY_WINDOW: u64 = 4096;

/// Is shown the parts of each record in order, and keeps what it needs.
pub trait Visitor {
    /// The next bytes of a name.
    fn name(&mut self, piece: &[u8]);
    /// Text among the bases, line ends included, which starts in `line`.
    fn bases(&mut self, _text: &[u8], _line: u64) {}
    /// The next mark of uneven lines: first those of the bases, then those of the scores.
    fn mark(&mut self, _offset: u64, _is_score: bool) {}
    /// The end of the record.
    fn record(&mut self, record: Location);
}

/// The place where the text stops being FASTA or FASTQ.
#[derive(Clone, Copy, Debug)]
pub struct SyntaxError {
    /// What is wrong.
    pub kind: SyntaxErrorKind,
    /// The line, from 1.
    pub line: u64,
    /// Whether the text is probably something else altogether, which deserves no warning.
    pub is_foreign: bool,
}

/// What the text breaks.
#[derive(Clone, Copy, Debug)]
pub enum SyntaxErrorKind {
    /// The text starts with something other than a header.
    NoHeader,
    /// A `#` line comes before the first record.
    HashComment,
    /// A name passes [`MAX_NAME_LEN`].
    LongName,
    /// A NUL byte.
    Nul,
    /// A NUL byte, in text with the byte-order mark of UTF-16.
    Utf16,
    /// A FASTQ header in FASTA.
    MixedFormats,
    /// A FASTA comment stands among bases.
    BasesAfterComment,
    /// A read has no `+` line.
    NoPlus,
    /// A read has this many bases, and another number of scores.
    ScoreCount(u64),
    /// Something other than a header follows a read.
    NoRead,
    /// The text has more or fewer records than the scanner was told.
    RecordCount,
}

type Result<T> = core::result::Result<T, SyntaxError>;

/// The part of a record that the next line continues.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Part {
    /// Before the first record, or behind skipped ones.
    #[default]
    Preamble,
    Bases,
    /// Behind a FASTA comment that follows bases.
    Comments,
    Scores,
}

/// The position within a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Place {
    /// Before the first printable byte.
    #[default]
    Start,
    BeforeName,
    Name,
    /// In a description, a comment or a `+` line.
    Ignored,
    Data,
}

/// The state of a scan.
#[derive(Debug, Default)]
pub struct Scanner {
    format: Option<Format>,
    /// The numbers of the records to come.
    numbers: Range<u64>,
    part: Part,
    place: Place,
    /// Where the next piece starts.
    offset: u64,
    line: u64,
    /// Where an LF would complete a CRLF.
    after_cr: Option<u64>,
    /// The length of the latest line of bases.
    width: usize,
    is_utf16: bool,
    /// The first line that starts with `#` before any record.
    hash_line: Option<u64>,
    /// Where the current record starts, and the lines of its header and of the latest `+`.
    start: u64,
    header_line: u64,
    plus_line: u64,
    name_len: usize,
    bases: TrackBuilder,
    scores: TrackBuilder,
}

impl Scanner {
    /// A scanner for text that starts at `offset` and has at most the records `numbers`.
    /// The first record settles an unknown `format`.
    pub fn new(format: Option<Format>, offset: u64, numbers: Range<u64>) -> Self {
        Self { format, numbers, offset, line: 1, ..Self::default() }
    }

    /// Scans the next piece.
    pub fn push(&mut self, text: &[u8], visitor: &mut impl Visitor) -> Result<()> {
        self.is_utf16 |= self.offset == 0 && text.first() == Some(&0xFF);
        let mut at = 0;
        while let Some(&byte) = text.get(at) {
            let (rest, offset) = (&text[at..], self.offset + at as u64);
            if self.format.is_none() && offset > MAX_PREAMBLE {
                return Err(self.error(NoHeader));
            }
            at += match (byte, self.place) {
                (b'\n' | b'\r', _) => self.end_line(byte, offset),
                (0, _) => return Err(self.nul(offset)),
                (_, Place::Start | Place::Data) if !is_base(byte) => 1,
                (_, Place::Start) => self.begin_line(byte, offset, visitor)?,
                (_, Place::Data) => self.data(rest, offset, visitor)?,
                (_, Place::BeforeName) if is_space(byte) => 1,
                (_, Place::Name) if is_space(byte) => self.enter(Place::Ignored, 1),
                (_, Place::BeforeName | Place::Name) => self.name(rest, visitor)?,
                (_, Place::Ignored) => memchr::memchr3(b'\n', b'\r', 0, rest).unwrap_or(rest.len()),
            };
        }
        self.offset += text.len() as u64;
        Ok(())
    }

    /// Passes over `count` reads of four lines and `len` bytes in all, which the caller has checked
    /// and which another header follows. Returns their offset, or `None` if no read can start here.
    pub fn skip_reads(&mut self, count: u64, len: u64, visitor: &mut impl Visitor) -> Option<u64> {
        let is_between = (self.part, self.place) == (Part::Scores, Place::Start);
        if !is_between || self.numbers.end - self.numbers.start <= count {
            return None;
        }
        // If this fails it changes nothing, and a scan of the reads will report it.
        self.end_record(Fastq, self.offset, visitor).ok()?;
        (self.part, self.line) = (Part::Preamble, self.line + 4 * count);
        (self.numbers.start, self.offset) = (self.numbers.start + count, self.offset + len);
        Some(self.offset - len)
    }

    /// Whether letters that come next are the bases of a FASTA record.
    pub fn is_among_bases(&self) -> bool {
        (self.format, self.part) == (Some(Fasta), Part::Bases)
            && matches!(self.place, Place::Start | Place::Data)
    }

    /// Passes over `count` letters, at least one, [among bases](Self::is_among_bases).
    pub fn skip_bases(&mut self, count: u64, visitor: &mut impl Visitor) {
        self.bases.push(self.offset, count, |mark| visitor.mark(mark, false));
        (self.place, self.offset) = (Place::Data, self.offset + count);
    }

    /// The same for `count` whole `lines` of letters, with their ends.
    pub fn skip_lines(&mut self, lines: Lines, count: u64, visitor: &mut impl Visitor) {
        self.bases.push_lines(self.offset, lines, count, |mark| visitor.mark(mark, false));
        (self.place, self.offset) = (Place::Start, self.offset + count * lines.stride);
        self.line += count;
    }

    /// Ends the text, and returns its format and the numbers that were left over.
    pub fn finish(mut self, visitor: &mut impl Visitor) -> Result<(Format, Range<u64>)> {
        let format = self.format.ok_or_else(|| self.error(NoHeader))?;
        self.end_record(format, self.offset, visitor)?;
        Ok((format, self.numbers))
    }

    // Each step below returns the bytes that it has taken.

    #[inline(always)]
    fn enter(&mut self, place: Place, taken: usize) -> usize {
        self.place = place;
        taken
    }

    #[inline(always)]
    fn end_line(&mut self, byte: u8, offset: u64) -> usize {
        self.line += u64::from(byte == b'\r' || self.after_cr != Some(offset));
        if byte == b'\r' {
            self.after_cr = Some(offset + 1);
        }
        self.enter(Place::Start, 1)
    }

    /// Decides what a line is from `byte`, its first printable one.
    #[inline(always)]
    fn begin_line(&mut self, byte: u8, offset: u64, visitor: &mut impl Visitor) -> Result<usize> {
        let needs_scores = self.scores.len < self.bases.len;
        let format = match (self.format, self.part, byte) {
            (_, Part::Scores, _) if needs_scores => return Ok(self.enter(Place::Data, 0)),
            (None | Some(Fasta), _, b'>') => Fasta,
            (None | Some(Fastq), _, b'@') => Fastq,
            (None | Some(Fasta), part, b';') => {
                self.part = if self.bases.len > 0 { Part::Comments } else { part };
                return Ok(self.enter(Place::Ignored, 1));
            }
            // What follows tells whether this is a commented FASTA file, or a script or a table.
            (None, _, b'#') => {
                self.hash_line.get_or_insert(self.line);
                return Ok(self.enter(Place::Ignored, 1));
            }
            (Some(Fastq), Part::Bases, b'+') => {
                (self.part, self.plus_line) = (Part::Scores, self.line);
                return Ok(self.enter(Place::Ignored, 1));
            }
            (Some(Fasta), _, b'@') => return Err(self.error(MixedFormats)),
            (_, Part::Bases, _) => return Ok(self.enter(Place::Data, 0)),
            (_, Part::Preamble, _) => return Err(self.error(NoHeader)),
            (_, Part::Comments, _) => return Err(self.error(BasesAfterComment)),
            (_, Part::Scores, _) => return Err(self.error(NoRead)),
        };
        self.end_record(format, offset, visitor)?;
        (self.format, self.part) = (Some(format), Part::Bases);
        (self.start, self.header_line, self.name_len) = (offset, self.line, 0);
        (self.bases, self.scores) = (TrackBuilder::at(offset), TrackBuilder::at(offset));
        Ok(self.enter(Place::BeforeName, 1))
    }

    #[inline(always)]
    fn name(&mut self, text: &[u8], visitor: &mut impl Visitor) -> Result<usize> {
        let len = run(text, 0).max(1);
        self.name_len += len;
        if self.name_len > MAX_NAME_LEN {
            return Err(self.error(LongName));
        }
        visitor.name(&text[..len]);
        Ok(self.enter(Place::Name, len))
    }

    #[inline(always)]
    fn data(&mut self, text: &[u8], offset: u64, visitor: &mut impl Visitor) -> Result<usize> {
        if self.part == Part::Scores {
            let len = run(text, self.width);
            self.scores.push(offset, len as u64, |mark| visitor.mark(mark, true));
            let is_over = self.scores.len > self.bases.len;
            return if is_over { Err(self.error(ScoreCount(self.bases.len))) } else { Ok(len) };
        }
        // Nearly all of a genome passes through this loop: lines that start with a letter.
        let (mut at, first_line) = (0, self.line);
        loop {
            let len = run(&text[at..], self.width);
            self.width = len;
            self.bases.push(offset + at as u64, len as u64, |mark| visitor.mark(mark, false));
            at += match text[at + len..] {
                [b'\n', b'A'..=b'z', ..] => len + 1,
                [b'\r', b'\n', b'A'..=b'z', ..] => len + 2,
                _ => {
                    visitor.bases(&text[..at + len], first_line);
                    return Ok(at + len);
                }
            };
            self.line += 1;
        }
    }

    #[inline(always)]
    fn end_record(&mut self, format: Format, end: u64, visitor: &mut impl Visitor) -> Result<()> {
        let (len, text) = (self.bases.len, self.start..end);
        let number = match self.part {
            Part::Preamble => return Ok(()),
            Part::Bases if format == Fastq => Err(NoPlus),
            Part::Scores if self.scores.len < len => Err(ScoreCount(len)),
            _ if self.hash_line.is_some() => Err(HashComment),
            _ => self.numbers.next().ok_or(RecordCount),
        };
        let number = number.map_err(|kind| self.error(kind))?;
        let scores = (format == Fastq).then(|| self.scores.track());
        visitor.record(Location { number, len, text, bases: self.bases.track(), scores });
        Ok(())
    }

    #[cold]
    fn error(&self, kind: SyntaxErrorKind) -> SyntaxError {
        let (has_hash, is_wordy) = (self.hash_line.is_some(), !self.bases.looks_like_sequence());
        let (line, is_foreign) = match kind {
            NoHeader => (self.line, true),
            HashComment => (self.hash_line.unwrap_or(self.line), is_wordy),
            // SAM files and scripts start with '@' too.
            NoPlus => (self.header_line, has_hash || self.plus_line == 0 && is_wordy),
            ScoreCount(_) => (self.plus_line + 1, false),
            _ => (self.line, has_hash),
        };
        SyntaxError { kind, line, is_foreign }
    }

    #[cold]
    fn nul(&self, offset: u64) -> SyntaxError {
        let is_utf16 = self.is_utf16 && self.format.is_some();
        let mut error = self.error(if is_utf16 { Utf16 } else { Nul });
        error.is_foreign |= !is_utf16 && (self.format.is_none() || offset < BINARY_WINDOW);
        error
    }
}
