//! Adds blocks to the archive and to its sequence index, from what the card has found in them.

use std::ops::Range;

use apexz::low_level::dense::Kind;
use apexz::low_level::dense::genome::{Stretch, Task};
use bytemuck::cast_slice;

use super::abi::{Finding, PARTS};
use crate::cuda::GrowingPinned;
use crate::dense::write::{Block, Framing};
use crate::{DeviceSlice, Result, Stream};

/// The CPU is given at most this much text at a time, or one block.
const HOST_LEN: usize = 32 << 20;

/// Some blocks in a row that the kernel has seen.
pub(super) struct Found<'a> {
    pub(super) stream: &'a Stream,
    pub(super) text: DeviceSlice<'a>,
    /// The number of the first in its batch.
    pub(super) first: usize,
    pub(super) findings: &'a [Finding],
    pub(super) notes: &'a [u32],
}

impl Found<'_> {
    /// Adds them all, and returns how many the CPU has coded. Their text passes through `buf`.
    pub(super) fn add(
        &self,
        task: &mut Task,
        framing: &mut Framing<'_>,
        buf: &mut GrowingPinned,
    ) -> Result<usize> {
        let (size, count, mut next) = (task.block_size() as usize, self.findings.len(), 0);
        let left = Vec::from_iter((0..count).filter(|&number| self.findings[number].stored == 0));
        for numbers in left.chunks(HOST_LEN.div_ceil(size)) {
            let texts = buf.gather(self.stream, numbers.iter().map(|&it| self.block(it, size)))?;
            let coded = texts.chunks(size).zip(task.encode(texts)?);
            for (&number, (text, (kind, payload))) in numbers.iter().zip(coded) {
                self.add_coded(next..number, task, framing)?;
                task.index(text)?;
                framing.ledger.add_block(kind, text.len() as u32, &payload)?;
                next = number + 1;
            }
        }
        self.add_coded(next..count, task, framing).map(|()| left.len())
    }

    #[inline]
    fn block(&self, number: usize, size: usize) -> DeviceSlice<'_> {
        self.text.slice(number * size..self.text.len().min((number + 1) * size))
    }

    /// Adds blocks that the card has coded.
    fn add_coded(
        &self,
        numbers: Range<usize>,
        task: &mut Task,
        framing: &mut Framing<'_>,
    ) -> Result<()> {
        for number in numbers {
            let (finding, text) =
                (&self.findings[number], self.block(number, task.block_size() as usize));
            self.index(finding, text, task)?;
            let (span, part) = (text.len() as u32, (self.first + number) as u32 * PARTS);
            framing.add(Block {
                kind: Kind::Bases,
                span,
                stored: finding.stored,
                parts: part..part + PARTS,
            })?;
        }
        Ok(())
    }

    /// Indexes the `text` of such a block.
    #[inline]
    fn index(&self, finding: &Finding, text: DeviceSlice<'_>, task: &mut Task) -> Result<()> {
        let (rows, raw) =
            self.notes[finding.notes as usize..].split_at(3 * finding.breaks as usize);
        let (mut rows, mut raw) = (rows.as_chunks().0.iter(), cast_slice::<_, u8>(raw));
        let (mut style, mut column, mut at) = (finding.style, finding.column, 0);
        loop {
            let row = rows.next();
            let len = row.map_or(text.len() - at, |row: &[u32; 3]| row[0] as usize);
            if !task.skip(Stretch { len: len as u64, style, column })? {
                return Ok(task.index(&self.stream.to_host(text.slice(at..text.len()))?)?);
            }
            let Some(&[_, size, next_style]) = row else { return Ok(()) };
            let (own, later) = raw.split_at(size as usize);
            task.index(own)?;
            (style, column, at, raw) = (next_style, 0, at + len + own.len(), later);
        }
    }
}
