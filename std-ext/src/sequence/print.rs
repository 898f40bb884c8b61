//! Prints regions as `samtools faidx` and `samtools fqidx` do.

use std::io::Write;
use std::mem;
use std::ops::Range;

use apexz_core::low_level::sequence::{Span, Track, Wrapping};
use apexz_core::sequence::Format;

use super::fetch::append;
use super::lookup::Sequences;
use super::record::Record;
use super::region::Region;
use super::store::TEXT_LIMIT;
use super::strand::reverse_complement;
use crate::{Error, Result, memory};

/// The most bases in a piece. A long region is printed piece by piece, from either end.
const PIECE_LEN: u64 = 1 << 20;
/// The most steps that wait for one batch.
const MAX_STEPS: usize = 1 << 17;
/// Output is written once there is this much, while it is still in the cache.
const OUTPUT_LEN: usize = 1 << 17;

/// A part of the output.
enum Step {
    /// This many bytes of `literals`, which end any line of bases, and the width of later lines.
    Literal(usize, usize),
    /// Bases whose text is still to be decoded.
    Bases(Span, Order),
    /// Bases whose text is in `literals`.
    Held(Span, Order),
}

#[derive(Clone, Copy)]
enum Order {
    Forward,
    Reversed,
    Complemented,
}

/// Prints regions in order, but decodes them in batches, in bounded memory.
pub struct Printer<'a> {
    sequences: Sequences<'a>,
    format: Format,
    /// The bases on a line, unless `follows_input` and the record's lines are even.
    width: usize,
    follows_input: bool,
    is_tabular: bool,
    steps: Vec<Step>,
    literals: Vec<u8>,
    /// The text that `steps` need.
    text_len: u64,
    text: Vec<u8>,
    output: Output<'a>,
}

impl<'a> Printer<'a> {
    /// A printer that puts `width` bases on a line, or all of them if that is 0.
    pub fn new(sequences: Sequences<'a>, sink: &'a mut dyn Write, width: usize) -> Self {
        let width = if width == 0 { usize::MAX } else { width };
        let output = Output { sink, width, is_rna: false, column: 0, buf: Vec::new() };
        let (steps, literals, text) = Default::default();
        let (format, follows_input, is_tabular) = (sequences.format(), false, false);
        Self {
            sequences,
            format,
            width,
            follows_input,
            is_tabular,
            steps,
            literals,
            text_len: 0,
            text,
            output,
        }
    }

    /// With `true`, lines are as wide as each record's own, as samtools makes them since 1.17.
    /// The width given to [`new`](Self::new) then serves only records with uneven lines.
    #[must_use]
    pub fn input_width(self, follows_input: bool) -> Self {
        Self { follows_input, ..self }
    }

    /// With `true`, reads are printed as FASTA, as `samtools faidx` prints them.
    #[must_use]
    pub fn fasta(self, is_fasta: bool) -> Self {
        Self { format: if is_fasta { Format::Fasta } else { self.sequences.format() }, ..self }
    }

    /// With `true`, a tab parts a label from its bases, and no mark stands before it. It is meant for
    /// FASTA without a width.
    #[must_use]
    pub fn tabular(self, is_tabular: bool) -> Self {
        Self { is_tabular, ..self }
    }

    /// With `true`, the complement of `A` is `U`.
    #[must_use]
    pub fn rna(mut self, is_rna: bool) -> Self {
        self.output.is_rna = is_rna;
        self
    }

    /// Takes later regions from `sequences`, which have the same format, such as the other mates.
    pub fn switch_to(&mut self, sequences: Sequences<'a>) -> Result<()> {
        // The steps that wait hold offsets in the former text.
        if self.text_len > 0 && !std::ptr::eq(self.sequences.index, sequences.index) {
            self.run()?;
        }
        self.sequences = sequences;
        Ok(())
    }

    /// Prints `region` under `label`, from the other strand if `reverse`.
    pub fn print(&mut self, label: &[u8], region: &Region, reverse: bool) -> Result<()> {
        self.print_spliced(label, region.record(), &[region.range()], reverse)
    }

    /// Prints `ranges`, which lie within `record`, as one sequence.
    pub fn print_spliced(
        &mut self,
        label: &[u8],
        record: &Record,
        ranges: &[Range<u64>],
        reverse: bool,
    ) -> Result<()> {
        let order = |backwards| if reverse { backwards } else { Order::Forward };
        let in_order = (0..ranges.len())
            .map(|i| ranges[if reverse { ranges.len() - 1 - i } else { i }].clone());
        let width = match record.location.bases.wrapping {
            Wrapping::Even(lines) if self.follows_input => {
                lines.width.try_into().unwrap_or(usize::MAX)
            }
            _ => self.width,
        };
        if ranges.iter().all(Range::is_empty) {
            return self.print_empty(label, record.is_empty());
        }
        self.header(label, width)?;
        for range in in_order.clone() {
            self.track((record, record.location.bases), range, order(Order::Complemented))?;
        }
        if let Some(scores) = record.location.scores
            && self.format == Format::Fastq
        {
            self.literal(&[b"+\n"], width);
            for range in in_order {
                self.track((record, scores), range, order(Order::Reversed))?;
            }
        }
        Ok(())
    }

    /// Prints a record without bases, as samtools does for a region that it cannot find.
    pub fn print_missing(&mut self, label: &[u8]) -> Result<()> {
        self.print_empty(label, false)
    }

    /// Parsers of FASTQ need the two empty lines, but samtools leaves them out. So they are printed
    /// wherever there is no output of samtools 1.16 to equal: it has no empty reads, and always wraps.
    fn print_empty(&mut self, label: &[u8], is_whole_read: bool) -> Result<()> {
        self.header(label, self.width)?;
        if self.format == Format::Fastq {
            let has_lines = is_whole_read || self.follows_input || self.width == usize::MAX;
            self.literal(&[if has_lines { b"\n+\n\n" } else { b"+\n" }], self.width);
        }
        Ok(())
    }

    /// Writes everything out. Without this call, the last regions are lost.
    pub fn finish(mut self) -> Result<()> {
        self.run()?;
        self.output.end_line();
        self.output.write()?;
        self.output.sink.flush().map_err(Error::Write)
    }

    fn header(&mut self, label: &[u8], width: usize) -> Result<()> {
        // Waiting gains nothing unless there is text to decode.
        let limit = if self.text_len == 0 { OUTPUT_LEN } else { TEXT_LIMIT as usize };
        if self.steps.len() >= MAX_STEPS || self.literals.len() >= limit {
            self.run()?;
        }
        let mark = if self.format == Format::Fastq { b"@" } else { b">" };
        let parts: &[&[u8]] = if self.is_tabular { &[label, b"\t"] } else { &[mark, label, b"\n"] };
        self.literal(parts, width);
        Ok(())
    }

    fn literal(&mut self, parts: &[&[u8]], width: usize) {
        parts.iter().for_each(|part| self.literals.extend_from_slice(part));
        self.steps.push(Step::Literal(parts.iter().map(|part| part.len()).sum(), width));
    }

    fn track(
        &mut self,
        (record, track): (&Record, Track),
        mut rest: Range<u64>,
        order: Order,
    ) -> Result<()> {
        while !rest.is_empty() {
            let len = PIECE_LEN.min(rest.end - rest.start);
            let piece = match order {
                Order::Forward => rest.start..rest.start + len,
                _ => rest.end - len..rest.end,
            };
            rest = if piece.start == rest.start {
                piece.end..rest.end
            } else {
                rest.start..piece.start
            };
            let span = self.sequences.span(record, track, piece)?;
            if let Some(text) = record.held(span.text()) {
                self.literals.extend_from_slice(text);
                self.steps.push(Step::Held(span, order));
                continue;
            }
            if self.text_len + text_len(&span) > TEXT_LIMIT {
                self.run()?;
            }
            if text_len(&span) > TEXT_LIMIT {
                // Mostly white space, and too much of it for a batch.
                let mut bases = Vec::new();
                self.sequences.read_span(span, &mut bases)?;
                self.output.bases(&mut bases, order)?;
            } else {
                self.text_len += text_len(&span);
                self.steps.push(Step::Bases(span, order));
            }
        }
        Ok(())
    }

    /// Decodes the text of all waiting steps in one batch, and prints them.
    fn run(&mut self) -> Result<()> {
        let mut room = memory::room(&mut self.text, mem::take(&mut self.text_len) as usize)?;
        let ranges = self.steps.iter().filter_map(|step| match step {
            Step::Bases(span, _) => {
                Some((span.text().start, room.split_off_mut(..text_len(span) as usize)?))
            }
            Step::Literal(..) | Step::Held(..) => None,
        });
        self.sequences.original.read(&mut ranges.collect::<Vec<_>>())?;

        let (mut text, mut literals, mut bases) = (&self.text[..], &self.literals[..], Vec::new());
        for step in self.steps.drain(..) {
            let (source, mut span, order) = match step {
                Step::Literal(len, width) => {
                    self.output.width = width;
                    self.output.literal(take(&mut literals, len))?;
                    continue;
                }
                Step::Bases(span, order) => (&mut text, span, order),
                Step::Held(span, order) => (&mut literals, span, order),
            };
            bases.clear();
            let text = take(source, text_len(&span) as usize);
            append(&mut span, text, &mut bases)?;
            self.output.bases(&mut bases, order)?;
        }
        self.literals.clear();
        Ok(())
    }
}

fn text_len(span: &Span) -> u64 {
    span.text().end - span.text().start
}

fn take<'b>(bytes: &mut &'b [u8], len: usize) -> &'b [u8] {
    bytes.split_off(..len).expect("each step has queued its own bytes")
}

/// Breaks bases into lines.
struct Output<'a> {
    sink: &'a mut dyn Write,
    width: usize,
    is_rna: bool,
    column: usize,
    buf: Vec<u8>,
}

impl Output<'_> {
    fn literal(&mut self, bytes: &[u8]) -> Result<()> {
        self.end_line();
        self.buf.extend_from_slice(bytes);
        self.write_if_full()
    }

    fn bases(&mut self, bases: &mut [u8], order: Order) -> Result<()> {
        match order {
            Order::Forward => {}
            Order::Reversed => bases.reverse(),
            Order::Complemented => {
                reverse_complement(bases);
                if self.is_rna {
                    // Only `A` has `T` as its complement, and `U` follows that in either case.
                    bases
                        .iter_mut()
                        .for_each(|base| *base += u8::from(matches!(*base, b'T' | b't')));
                }
            }
        }
        let mut rest = &*bases;
        while let Some(line) = rest.split_off(..self.width - self.column) {
            self.buf.extend_from_slice(line);
            self.buf.push(b'\n');
            self.column = 0;
        }
        self.buf.extend_from_slice(rest);
        self.column += rest.len();
        self.write_if_full()
    }

    fn end_line(&mut self) {
        if mem::take(&mut self.column) > 0 {
            self.buf.push(b'\n');
        }
    }

    fn write_if_full(&mut self) -> Result<()> {
        if self.buf.len() >= OUTPUT_LEN { self.write() } else { Ok(()) }
    }

    fn write(&mut self) -> Result<()> {
        self.sink.write_all(&self.buf).map_err(Error::Write)?;
        self.buf.clear();
        Ok(())
    }
}
