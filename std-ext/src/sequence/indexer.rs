//! Indexes text as it is compressed, and words what is wrong with it.

use std::io;
use std::sync::Arc;

use apexz_core::low_level::sequence::{
    Lines, Location, MAX_NAME_LEN, Scanner, SyntaxError, SyntaxErrorKind, TAG, Visitor,
};

use super::backlog::Backlog;
use super::build::Builder;
use super::record::quoted;
use super::stretch::Stretch;
use super::survey::{Survey, find_stray};
use crate::io::spill::Spill;
use crate::{Error, Result};

/// Indexes text that may be FASTA or FASTQ. It does no work once the text is seen to be neither.
#[derive(Debug)]
pub(crate) struct Indexer {
    scanner: Result<Scanner, SyntaxError>,
    collector: Collector,
}

/// What indexing came to.
#[derive(Debug, Default)]
pub(crate) struct Indexed {
    /// The section for the trailer, with its tag.
    pub(crate) section: Option<([u8; 4], Spill)>,
    /// Stray bytes, repeated names, or the line that kept a FASTA or FASTQ file from being indexed.
    pub(crate) warnings: Vec<String>,
}

impl Indexer {
    /// An indexer whose few buffers each move to a temporary file beyond `spill_limit` bytes.
    pub(crate) fn new(spill_limit: usize) -> Self {
        let (builder, (name, marks, stray)) = (Builder::new(spill_limit), Default::default());
        let collector = Collector { builder, name, marks, stray, added: Ok(()) };
        Self { scanner: Ok(Scanner::new(None, 0, 0..u64::MAX)), collector }
    }

    /// Work that other threads may take off the indexer while the text goes on.
    pub(crate) fn backlog(&self) -> Arc<Backlog> {
        self.collector.builder.names.backlog.clone()
    }

    /// Takes the next bytes of the text.
    pub(crate) fn push(&mut self, text: &[u8]) -> Result<()> {
        if let Ok(scanner) = &mut self.scanner
            && let Err(error) = scanner.push(text, &mut self.collector)
        {
            self.scanner = Err(error);
        }
        std::mem::replace(&mut self.collector.added, Ok(()))
    }

    /// Like [`push`](Self::push), but much quicker for the reads that a `survey` of `text` has found.
    pub(crate) fn push_surveyed(&mut self, text: &[u8], survey: &Survey) -> Result<()> {
        let mut done = 0;
        for (row, reads) in survey.rows() {
            self.push(&text[done..row.start])?;
            let Ok(scanner) = &mut self.scanner else { return Ok(()) };
            let (count, len) = (reads.len() as u64, row.len() as u64);
            done = row.start;
            if let Some(offset) = scanner.skip_reads(count, len, &mut self.collector) {
                self.collector.builder.add_reads(reads, &text[row.clone()], offset)?;
                done = row.end;
            }
        }
        self.push(&text[done..])
    }

    /// Whether the text goes on with bases, so that their letters do not matter.
    pub(crate) fn can_skip(&self) -> bool {
        self.scanner.as_ref().map_or(true, Scanner::is_among_bases)
    }

    /// Like [`push`](Self::push) for a stretch. Unless that is empty, it must [be able](Self::can_skip) to.
    pub(crate) fn skip(&mut self, stretch: Stretch) -> Result<()> {
        let Stretch { len: mut left, column, .. } = stretch;
        // Letters without line ends are the start of one long line.
        let lines = stretch.lines().unwrap_or(Lines { width: left, stride: left + 1 });
        let mut column = u64::from(column);
        while left > 0 {
            let Ok(scanner) = &mut self.scanner else { break };
            let taken = if column == 0 && left >= lines.stride {
                scanner.skip_lines(lines, left / lines.stride, &mut self.collector);
                left - left % lines.stride
            } else if column < lines.width {
                let count = left.min(lines.width - column);
                scanner.skip_bases(count, &mut self.collector);
                count
            } else {
                self.push(if column + 1 < lines.stride { b"\r" } else { b"\n" })?;
                1
            };
            (left, column) = (left - taken, (column + taken) % lines.stride);
        }
        Ok(())
    }

    /// Ends the text, on at most `threads` threads. One that cannot be indexed is no error.
    pub(crate) fn finish(self, threads: usize) -> Result<Indexed> {
        self.end(false, threads)
    }

    /// Ends the text, which must have an index.
    pub(super) fn into_section(self) -> Result<Spill> {
        let Indexed { section, warnings } = self.end(true, 1)?;
        Ok(section.ok_or_else(|| Error::Invalid(warnings.concat()))?.1)
    }

    fn end(mut self, warns_of_foreign: bool, threads: usize) -> Result<Indexed> {
        let scanned = self.scanner.and_then(|scanner| scanner.finish(&mut self.collector));
        let Collector { builder, name, stray, added, .. } = self.collector;
        added?;
        Ok(match scanned {
            Ok((format, _)) => {
                let (section, repeats) = builder.finish(format, threads)?;
                let warnings = stray.into_iter().chain(repeats).collect();
                Indexed { section: Some((TAG, section)), warnings }
            }
            Err(error) if error.is_foreign && !warns_of_foreign => Indexed::default(),
            Err(error) => Indexed { section: None, warnings: vec![explain(error, &name)] },
        })
    }

    pub(super) fn has_failed(&self) -> bool {
        self.scanner.is_err()
    }
}

/// Lets a decoder feed the indexer, and stops it at a syntax error.
impl io::Write for Indexer {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.push(text)?;
        if self.has_failed() { Err(io::ErrorKind::InvalidData.into()) } else { Ok(text.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Gathers the parts of each record for the builder.
#[derive(Debug)]
struct Collector {
    builder: Builder,
    name: Vec<u8>,
    /// Those of the bases, and of the scores.
    marks: [Vec<u64>; 2],
    /// A warning about the first byte among bases that was surely not meant as one.
    stray: Option<String>,
    /// The builder's first failure in the current piece.
    added: Result<()>,
}

impl Visitor for Collector {
    #[inline]
    fn name(&mut self, piece: &[u8]) {
        self.name.extend_from_slice(piece);
    }

    #[inline]
    fn bases(&mut self, text: &[u8], line: u64) {
        if self.stray.is_none()
            && let Some(at) = find_stray(text)
        {
            let line = line + memchr::memchr_iter(b'\n', &text[..at]).count() as u64;
            self.stray = Some(stray_warning(text[at].into(), line, &self.name));
        }
    }

    fn mark(&mut self, offset: u64, is_score: bool) {
        self.marks[usize::from(is_score)].push(offset);
    }

    #[inline]
    fn record(&mut self, record: Location) {
        if self.added.is_ok()
            && let Err(error) = self.builder.add(&self.name, &record, &self.marks)
        {
            self.added = Err(error);
        }
        self.name.clear();
        self.marks.iter_mut().for_each(Vec::clear);
    }
}

fn stray_warning(byte: char, line: u64, name: &[u8]) -> String {
    let advice = match byte {
        '#' => "if it starts a comment, remove that",
        _ => "if it starts a header, put a line end before it",
    };
    format!("line {line}: '{byte}' is taken as a base of {}; {advice}", quoted(name))
}

/// The message for an error in the record `name`.
fn explain(error: SyntaxError, name: &[u8]) -> String {
    use SyntaxErrorKind::*;
    let name = quoted(name);
    let why: &str = match error.kind {
        NoHeader => "the data is neither FASTA nor FASTQ, which start with '>' and '@'",
        HashComment => "a '#' comment comes before the first record: remove it",
        LongName => &format!("the name is longer than {MAX_NAME_LEN} bytes"),
        Nul => "a NUL byte, which FASTA and FASTQ never hold",
        Utf16 => "the text is UTF-16: save it as ASCII or UTF-8",
        MixedFormats => "a FASTQ record in a FASTA file",
        BasesAfterComment => "a sequence goes on after a comment",
        NoPlus => &format!("read {name} has no '+' line"),
        ScoreCount(len) => &format!("read {name} has {len} bases, but not as many quality scores"),
        NoRead => "expected a read, starting with '@'",
        RecordCount => "too many sequences",
    };
    format!("no sequence index: line {}: {why}", error.line)
}
