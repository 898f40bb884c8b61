//! samtools' `.fai` files, which the `aceapex` command keeps beside an archive.

use std::io::{BufRead, Write};

use super::build::Builder;
use super::groups::Long;
use super::index::{Index, SPILL_LIMIT, Store};
use super::scan::MAX_NAME_LEN;
use super::track::{Lines, Shape, Track};
use super::{Format, Record, Sequences, quoted};
use crate::lossless::Archive;
use crate::{Error, ReadAt, Result};

impl Sequences<'_> {
    /// Writes the `.fai` of the original. Uneven lines, which it cannot describe, are an error.
    ///
    /// Like samtools, it lists neither empty records nor the later ones of a repeated name.
    pub fn write_fai(&self, output: &mut dyn Write) -> Result<()> {
        for record in self.records(..) {
            let Record { name, number, len, bases, scores, .. } = record?;
            let is_later = |first: Record| first.number != number;
            if len == 0
                || self.index.summary().repeats > 0 && self.find(&name)?.is_some_and(is_later)
            {
                continue;
            }
            let Shape::Even(Lines { width, stride }) = bases.shape else {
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
    pub fn use_fai(&self, fai: impl BufRead) -> Result<()> {
        let mut builder = Builder::new(SPILL_LIMIT);
        // A group reaches back to the end of the last one's bases.
        let mut offset = 0;
        for (line, number) in fai.split(b'\n').zip(1u64..) {
            let line = line.map_err(Error::Read)?;
            let misfit = || Error::Invalid(format!("line {number} does not fit the archive"));
            let long =
                parse(&line).filter(|l| offset <= l.bases.start && l.bases.end <= self.size());
            let long = long.ok_or_else(misfit)?;
            builder.add_long(std::mem::replace(&mut offset, long.bases.end)..offset, long)?;
        }
        if offset == 0 {
            return Err(Error::Invalid("it lists no sequences".to_owned()));
        }
        let index = Index::open(self, Store::Built(builder.finish(Format::Fasta)?.0))?;
        self.sequence_index.get_or_init(|| index);
        Ok(())
    }
}

fn parse(line: &[u8]) -> Option<Long<'_>> {
    let mut fields = line.trim_ascii_end().split(|&byte| byte == b'\t');
    let name = fields.next().filter(|name| name.len() <= MAX_NAME_LEN)?;
    let mut number = || str::from_utf8(fields.next()?).ok()?.parse::<u64>().ok();
    let (len, start, width, stride) = (number()?, number()?, number()?, number()?);
    let lines = if len == 0 { Lines { width: 1, stride: 1 } } else { Lines { width, stride } };
    let end = start.checked_add(lines.extent(len)?)?;
    let bases = Track { start, end, shape: Shape::Even(lines) };
    fields.next().is_none().then_some(Long { name, len, bases, scores: None })
}
