//! Finds the records of text that is all in memory.
//!
//! Nearly every read is four plain lines, which are quick to check. The core's scanner takes over
//! at anything else, and is the judge of errors.

use std::ops::Range;

use apexz_core::low_level::sequence::{
    Lines, Location, MAX_NAME_LEN, Scanner, Track, Visitor, Wrapping, run,
};
use apexz_core::sequence::Format;
use apexz_core::trailer::Rule;

/// Where the parts lie in a read of four lines, with nothing around its bases and scores.
#[derive(Clone, Copy)]
pub(super) struct PlainRead {
    name_len: usize,
    bases: usize,
    scores: usize,
    pub(super) len: usize,
    /// The bytes of the whole read.
    pub(super) size: usize,
}

impl PlainRead {
    /// The read that `text` starts with, if it is plain, and the text ends or another read follows.
    /// It is quickest if the read has `guess` bases.
    #[inline(always)]
    pub(super) fn parse(text: &[u8], guess: usize) -> Option<Self> {
        let name_len = run(text.strip_prefix(b"@")?, 0);
        let bases = match text.get(1 + name_len)? {
            _ if !(1..=MAX_NAME_LEN).contains(&name_len) => return None,
            b' ' | b'\t' => skip_line(text, 1 + name_len)?,
            _ => next_line(text, 1 + name_len)?,
        };
        let len = run(&text[bases..], guess);
        if len == 0 || matches!(text[bases], b'@' | b'+') {
            return None;
        }
        let plus = next_line(text, bases + len)?;
        let scores = match text[plus..] {
            [b'+', b'\n', ..] => plus + 2,
            [b'+', ..] => skip_line(text, plus)?,
            _ => return None,
        };
        let size = next_line(text, scores + len)?;
        let is_whole = matches!(text.get(size), None | Some(b'@'));
        let read = Self { name_len, bases, scores, len, size };
        (is_whole && run(&text[scores..], len) == len).then_some(read)
    }

    /// Where its name lies, if the read starts at `start`.
    #[inline]
    pub(super) fn name(self, start: usize) -> Range<usize> {
        start + 1..start + 1 + self.name_len
    }

    /// Where its bases lie, likewise.
    #[inline]
    pub(super) fn bases(self, start: usize) -> Range<usize> {
        start + self.bases..start + self.bases + self.len
    }

    #[inline]
    fn location(self, number: u64, offset: u64) -> Location {
        let len = self.len as u64;
        let wrapping = Wrapping::Even(Lines { width: len, stride: len + 1 });
        let [bases, scores] = [self.bases, self.scores].map(|at| Track {
            start: offset + at as u64,
            end: offset + at as u64 + len,
            wrapping,
        });
        let text = offset..offset + self.size as u64;
        Location { number, len, text, bases, scores: Some(scores) }
    }
}

/// Where the next line starts, if an LF or a CRLF lies at `at`.
#[inline(always)]
pub(super) fn next_line(text: &[u8], at: usize) -> Option<usize> {
    match text.get(at..)? {
        [b'\n', ..] => Some(at + 1),
        [b'\r', b'\n', ..] => Some(at + 2),
        _ => None,
    }
}

#[inline(always)]
fn skip_line(text: &[u8], at: usize) -> Option<usize> {
    next_line(text, at + memchr::memchr3(b'\n', b'\r', 0, &text[at..])?)
}

/// Shows `visit` the name and place of each record in `text`, which starts at `offset` and must hold
/// exactly the records `numbers`.
pub(super) fn for_each_record(
    format: Format,
    (text, offset): (&[u8], u64),
    mut numbers: Range<u64>,
    mut visit: impl FnMut(&[u8], Location),
) -> Result<(), Rule> {
    let (mut at, mut guess) = (0, 0);
    while format == Format::Fastq
        && let Some(read) = PlainRead::parse(&text[at..], guess)
    {
        let number = numbers.next().ok_or(Rule::Q4)?;
        visit(&text[read.name(at)], read.location(number, offset + at as u64));
        (at, guess) = (at + read.size, read.len);
    }
    let mut scanner = Scanner::new(Some(format), offset + at as u64, numbers);
    let mut visitor = Whole { name: Vec::new(), visit };
    let ended = scanner.push(&text[at..], &mut visitor).and_then(|()| scanner.finish(&mut visitor));
    if ended.is_ok_and(|(_, missing)| missing.is_empty()) { Ok(()) } else { Err(Rule::Q4) }
}

/// Passes each record on with its whole name.
pub(super) struct Whole<F> {
    pub(super) name: Vec<u8>,
    pub(super) visit: F,
}

impl<F: FnMut(&[u8], Location)> Visitor for Whole<F> {
    fn name(&mut self, piece: &[u8]) {
        self.name.extend_from_slice(piece);
    }

    fn record(&mut self, location: Location) {
        (self.visit)(&self.name, location);
        self.name.clear();
    }
}
