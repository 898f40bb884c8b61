//! Finds the records in FASTA and FASTQ text that arrives in pieces (`spec/sequences.md`, "Text").
//!
//! Writing an index and reading through one use this same scanner, so they cannot disagree.

use std::fmt;

use super::alphabet::{is_base, run};
use super::track::Tracker;
use super::{Format, quoted};
use crate::Error;

/// The longest name, in bytes.
pub(super) const MAX_NAME_LEN: usize = 1 << 16;
/// How far into the input the first record may start.
const MAX_PREAMBLE: u64 = 1 << 16;
/// A NUL this early means binary data that only happens to start like a record.
const BINARY_WINDOW: u64 = 4096;

/// A record that has been scanned to its end.
#[derive(Debug, Default)]
pub(super) struct Scanned {
    pub(super) name: Vec<u8>,
    /// The line of its header, from 1.
    pub(super) line: u64,
    /// Where its `>` or `@` lies.
    pub(super) start: u64,
    /// Where the next record starts, or the text ends.
    pub(super) end: u64,
    pub(super) bases: Tracker,
    pub(super) scores: Tracker,
}

/// Why a scan ended early.
#[derive(Debug)]
pub(super) enum Stop {
    Fault(Fault),
    /// The visitor failed.
    Error(Error),
}

/// The place where the text stops being FASTA or FASTQ.
#[derive(Debug)]
pub(super) struct Fault {
    line: u64,
    why: String,
    /// Whether the text is probably something else altogether, which deserves no warning.
    pub(super) is_foreign: bool,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "no sequence index: line {}: {}", self.line, self.why)
    }
}

/// The part of a record that the next line continues.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    /// Before the first record.
    Preamble,
    Bases,
    /// Behind a FASTA comment that follows bases.
    Comments,
    Scores,
}

/// The position within a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    /// Before the first printable byte.
    Start,
    BeforeName,
    Name,
    /// In a description, a comment or a `+` line.
    Ignored,
    Data,
}

#[derive(Debug)]
pub(super) struct Scanner {
    format: Option<Format>,
    part: Part,
    place: Place,
    /// Where the next piece starts.
    offset: u64,
    line: u64,
    /// Where an LF would complete a CRLF.
    after_cr: Option<u64>,
    /// Where the current record's `+` stands.
    plus_line: u64,
    /// The length of the latest line of bases.
    width: usize,
    is_utf16: bool,
    /// The first line that starts with `#` before any record.
    hash_line: Option<u64>,
    /// Whether to look for a `stray`: the text is new, and none has been seen yet.
    seeks_stray: bool,
    /// A warning about the first byte among bases that was surely not meant as one.
    pub(super) stray: Option<String>,
    record: Scanned,
}

impl Scanner {
    /// A scanner for text that starts at `offset`. The first record settles an unknown `format`.
    pub(super) fn new(format: Option<Format>, offset: u64) -> Self {
        Self {
            format,
            part: Part::Preamble,
            place: Place::Start,
            offset,
            line: 1,
            after_cr: None,
            plus_line: 0,
            width: 0,
            is_utf16: false,
            hash_line: None,
            seeks_stray: format.is_none(),
            stray: None,
            record: Scanned::default(),
        }
    }

    /// Scans the next piece, and shows `visit` the records that end in it.
    pub(super) fn push(
        &mut self,
        text: &[u8],
        mut visit: impl FnMut(Format, &Scanned) -> crate::Result<()>,
    ) -> Result<(), Stop> {
        self.is_utf16 |= self.offset == 0 && text.first() == Some(&0xFF);
        let mut at = 0;
        while let Some(&byte) = text.get(at) {
            let (rest, offset) = (&text[at..], self.offset + at as u64);
            if self.format.is_none() && offset > MAX_PREAMBLE {
                return Err(self.no_header());
            }
            at += match (byte, self.place) {
                (b'\n' | b'\r', _) => self.end_line(byte, offset),
                (0, _) => return Err(self.nul(offset)),
                (_, Place::Start | Place::Data) if !is_base(byte) => 1,
                (_, Place::Start) => self.begin_line(byte, offset, &mut visit)?,
                (_, Place::Data) => self.data(rest, offset)?,
                (b' ' | b'\t' | 0x0B | 0x0C, Place::BeforeName) => 1,
                (b' ' | b'\t' | 0x0B | 0x0C, Place::Name) => self.enter(Place::Ignored, 1),
                (_, Place::BeforeName | Place::Name) => self.name(rest)?,
                (_, Place::Ignored) => memchr::memchr3(b'\n', b'\r', 0, rest).unwrap_or(rest.len()),
            };
        }
        self.offset += text.len() as u64;
        Ok(())
    }

    /// Ends the text, and shows `visit` the last record.
    pub(super) fn finish(
        &mut self,
        mut visit: impl FnMut(Format, &Scanned) -> crate::Result<()>,
    ) -> Result<Format, Stop> {
        let format = self.format.ok_or_else(|| self.no_header())?;
        self.end_record(format, self.offset, &mut visit)?;
        Ok(format)
    }

    // Each step below returns the bytes that it has taken.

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
    fn begin_line(
        &mut self,
        byte: u8,
        offset: u64,
        visit: &mut impl FnMut(Format, &Scanned) -> crate::Result<()>,
    ) -> Result<usize, Stop> {
        use Format::{Fasta, Fastq};
        let Scanned { bases, scores, .. } = &self.record;
        let format = match (self.format, self.part, byte) {
            (_, Part::Scores, _) if scores.len < bases.len => return Ok(self.enter(Place::Data, 0)),
            (None | Some(Fasta), _, b'>') => Fasta,
            (None | Some(Fastq), _, b'@') => Fastq,
            (None | Some(Fasta), part, b';') => {
                self.part = if bases.len > 0 { Part::Comments } else { part };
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
            (Some(Fasta), _, b'@') => return Err(self.fault("a FASTQ record in a FASTA file")),
            (_, Part::Bases, _) => return Ok(self.enter(Place::Data, 0)),
            (_, Part::Preamble, _) => return Err(self.no_header()),
            (_, Part::Comments, _) => return Err(self.fault("a sequence goes on after a comment")),
            (_, Part::Scores, _) => return Err(self.fault("expected a read, starting with '@'")),
        };
        self.end_record(format, offset, visit)?;
        (self.format, self.part) = (Some(format), Part::Bases);
        (self.record.start, self.record.line) = (offset, self.line);
        self.record.name.clear();
        self.record.bases.reset(offset);
        self.record.scores.reset(offset);
        Ok(self.enter(Place::BeforeName, 1))
    }

    #[inline(always)]
    fn name(&mut self, text: &[u8]) -> Result<usize, Stop> {
        let len = run(text, 0).max(1);
        if self.record.name.len() + len > MAX_NAME_LEN {
            return Err(self.fault(format!("the name is longer than {MAX_NAME_LEN} bytes")));
        }
        self.record.name.extend_from_slice(&text[..len]);
        Ok(self.enter(Place::Name, len))
    }

    #[inline(always)]
    fn data(&mut self, text: &[u8], offset: u64) -> Result<usize, Stop> {
        let Scanned { bases, scores, .. } = &mut self.record;
        if self.part == Part::Scores {
            let len = run(text, self.width);
            scores.push(offset, len as u64);
            return if scores.len > bases.len { Err(self.score_count()) } else { Ok(len) };
        }
        // Nearly all of a genome passes through this loop: lines that start with a letter.
        let mut at = 0;
        loop {
            let len = run(&text[at..], self.width);
            self.width = len;
            bases.push(offset + at as u64, len as u64);
            at += match text[at + len..] {
                [b'\n', b'A'..=b'z', ..] => len + 1,
                [b'\r', b'\n', b'A'..=b'z', ..] => len + 2,
                _ => break at += len,
            };
            self.line += 1;
        }
        if self.seeks_stray
            && let Some(stray) = memchr::memchr3(b'>', b'@', b'#', &text[..at])
        {
            self.note_stray(&text[stray..at]);
        }
        Ok(at)
    }

    /// `text` reaches from the stray byte to the current line.
    #[cold]
    fn note_stray(&mut self, text: &[u8]) {
        let line = self.line - memchr::memchr_iter(b'\n', text).count() as u64;
        let advice = match text[0] {
            b'#' => "if it starts a comment, remove that",
            _ => "if it starts a header, put a line end before it",
        };
        let (byte, name) = (char::from(text[0]), quoted(&self.record.name));
        self.stray = Some(format!("line {line}: '{byte}' is taken as a base of {name}; {advice}"));
        self.seeks_stray = false;
    }

    fn end_record(
        &mut self,
        format: Format,
        end: u64,
        visit: &mut impl FnMut(Format, &Scanned) -> crate::Result<()>,
    ) -> Result<(), Stop> {
        match self.part {
            Part::Preamble => return Ok(()),
            Part::Bases if format == Format::Fastq => return Err(self.no_plus()),
            Part::Scores if self.record.scores.len < self.record.bases.len => {
                return Err(self.score_count());
            }
            _ => self.record.end = end,
        }
        if let Some(line) = self.hash_line {
            let why = "a '#' comment comes before the first record: remove it";
            return Err(stop(line, why, !self.record.bases.looks_like_sequence()));
        }
        visit(format, &self.record).map_err(Stop::Error)
    }

    #[cold]
    fn fault(&self, why: impl Into<String>) -> Stop {
        stop(self.line, why, self.hash_line.is_some())
    }

    #[cold]
    fn no_header(&self) -> Stop {
        stop(self.line, "the data is neither FASTA nor FASTQ, which start with '>' and '@'", true)
    }

    #[cold]
    fn nul(&self, offset: u64) -> Stop {
        if self.is_utf16 && self.format.is_some() {
            return self.fault("the text is UTF-16: save it as ASCII or UTF-8");
        }
        let is_foreign =
            self.format.is_none() || self.hash_line.is_some() || offset < BINARY_WINDOW;
        stop(self.line, "a NUL byte, which FASTA and FASTQ never hold", is_foreign)
    }

    #[cold]
    fn no_plus(&self) -> Stop {
        let Scanned { name, line, bases, .. } = &self.record;
        // SAM files and scripts start with '@' too.
        let is_foreign =
            self.plus_line == 0 && (self.hash_line.is_some() || !bases.looks_like_sequence());
        stop(*line, format!("read {} has no '+' line", quoted(name)), is_foreign)
    }

    #[cold]
    fn score_count(&self) -> Stop {
        let (name, len) = (quoted(&self.record.name), self.record.bases.len);
        let why = format!("read {name} has {len} bases, but not as many quality scores");
        stop(self.plus_line + 1, why, false)
    }
}

fn stop(line: u64, why: impl Into<String>, is_foreign: bool) -> Stop {
    Stop::Fault(Fault { line, why: why.into(), is_foreign })
}
