//! samtools' `.fai` files, which the `aceapex` command keeps beside an archive.

use std::io::{BufRead, Write};

use apexz_core::low_level::sequence::{Lines, Location, MAX_NAME_LEN, Track, Wrapping};
use apexz_core::sequence::Format;

use super::build::Builder;
use super::lookup::Sequences;
use super::record::{Record, quoted};
use super::store::{Index, Store};
use crate::io::spill::SPILL_LIMIT;
use crate::lossless::Archive;
use crate::{Error, ReadAt, Result};

impl Sequences<'_> {
    /// Writes the `.fai` of the original. Uneven lines, which it cannot describe, are an error.
    ///
    /// Like samtools, it lists neither empty records nor the later ones of a repeated name.
    pub fn write_fai(&self, output: &mut dyn Write) -> Result<()> {
        let has_repeats =
            !matches!(&self.index.links[..], [only] if only.core.summary().repeats == 0);
        for record in self.records(..) {
            let Record { name, location: Location { number, len, bases, scores, .. }, .. } =
                record?;
            let is_later = |first: Record| first.number() != number;
            if len == 0 || has_repeats && self.find(&name)?.is_some_and(is_later) {
                continue;
            }
            let Wrapping::Even(Lines { width, stride }) = bases.wrapping else {
                let name = quoted(&name);
                return Err(Error::Invalid(format!(
                    "a .fai cannot hold the uneven lines of {name}"
                )));
            };
            let scores = scores.map(|scores| format!("\t{}", scores.start)).unwrap_or_default();
            output.write_all(&name).map_err(Error::Write)?;
            writeln!(output, "\t{len}\t{}\t{width}\t{stride}{scores}", bases.start)
                .map_err(Error::Write)?;
        }
        Ok(())
    }
}

impl<R: ReadAt> Archive<R> {
    /// Has [`sequences`](Self::sequences) answer from the `.fai` of a FASTA file, which spares an
    /// archive without an index its decoding. It must come before the first such call.
    ///
    /// A `.fai` has no checksum, and does not say where the headers are.
    pub fn use_fai(&self, fai: impl BufRead) -> Result<()> {
        let mut builder = Builder::new(SPILL_LIMIT);
        // A group reaches back to the end of the last one's bases.
        let mut offset = 0;
        for (line, number) in fai.split(b'\n').zip(1u64..) {
            let line = line.map_err(Error::Read)?;
            let misfit = || Error::Invalid(format!("line {number} does not fit the archive"));
            let fits = |bases: &Track| offset <= bases.start && bases.end <= self.size();
            let (name, len, bases) = parse(&line).filter(|row| fits(&row.2)).ok_or_else(misfit)?;
            let text = std::mem::replace(&mut offset, bases.end)..offset;
            let record = Location { number: number - 1, len, text, bases, scores: None };
            builder.add_long(name, &record, &Default::default())?;
        }
        if offset == 0 {
            return Err(Error::Invalid("it lists no sequences".to_owned()));
        }
        self.keep_index(Index::open(self, Store::Built(builder.finish(Format::Fasta, 1)?.0))?);
        Ok(())
    }
}

/// The name, the length and the bases of a line.
fn parse(line: &[u8]) -> Option<(&[u8], u64, Track)> {
    let mut fields = line.trim_ascii_end().split(|&byte| byte == b'\t');
    let name = fields.next().filter(|name| name.len() <= MAX_NAME_LEN)?;
    let mut number = || str::from_utf8(fields.next()?).ok()?.parse::<u64>().ok();
    let (len, start, width, stride) = (number()?, number()?, number()?, number()?);
    let lines = if len == 0 { Lines { width: 1, stride: 1 } } else { Lines { width, stride } };
    let end = start.checked_add(lines.extent(len)?)?;
    let bases = Track { start, end, wrapping: Wrapping::Even(lines) };
    fields.next().is_none().then_some((name, len, bases))
}
