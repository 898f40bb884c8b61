//! Finds the text that holds some bases, and takes them out of it.

use core::ops::Range;

use super::alphabet::{is_base, run};
use super::index::{Index, Input, PAGE_MARKS, Table};
use super::track::{MARK_STEP, Track, Wrapping, mark_count};
use crate::bytes::u64_at;
use crate::trailer::Rule;

/// The text that holds some bases of a track.
#[derive(Clone, Debug, Default)]
pub struct Span {
    text: Range<u64>,
    /// The bases that come before those that are wanted.
    skip: u64,
    count: u64,
}

impl Span {
    /// The text that is still to be read. It is empty once all bases have been taken.
    #[inline]
    pub fn text(&self) -> Range<u64> {
        self.text.start..if self.count == 0 { self.text.start } else { self.text.end }
    }

    /// Takes `text` off the front of the span, and shows `emit` the wanted bases in it.
    #[inline]
    pub fn consume(&mut self, mut text: &[u8], mut emit: impl FnMut(&[u8])) -> Result<(), Rule> {
        self.text.start += text.len() as u64;
        // Copies stay in registers, whatever `emit` writes to.
        let (mut skip, mut count, mut width) = (self.skip, self.count, 0);
        while let Some(start) = text.iter().position(|&byte| is_base(byte)) {
            width = run(&text[start..], width);
            let mut line;
            (line, text) = text[start..].split_at(width);
            if skip > 0 || count < width as u64 {
                let skipped = skip.min(width as u64);
                line = &line[skipped as usize..][..count.min(width as u64 - skipped) as usize];
                skip -= skipped;
            }
            count -= line.len() as u64;
            emit(line);
        }
        (self.skip, self.count) = (skip, count);
        Rule::Q6.require(count == 0 || !self.text.is_empty())
    }
}

impl Index {
    /// Locates `range` in a track of `len` bases, within which it lies.
    pub fn span<I: Input>(
        &self,
        input: &mut I,
        buffer: &mut I::Buffer,
        (track, len): (Track, u64),
        range: Range<u64>,
    ) -> Result<Span, I::Error> {
        if range.is_empty() {
            return Ok(Span::default());
        }
        let (first, last) = (range.start, range.end - 1);
        let (text, skip) = match track.wrapping {
            Wrapping::Even(lines) => {
                (track.start + lines.distance(first)..track.start + lines.distance(last) + 1, 0)
            }
            Wrapping::Uneven => (track.start..track.end, first),
            Wrapping::Marked(marks) => {
                let mut offset = |step| match step {
                    0 => Ok(track.start),
                    _ if step > mark_count(len) => Ok(track.end),
                    _ => self.mark(input, buffer, marks + step - 1),
                };
                (offset(first / MARK_STEP)?..offset(last / MARK_STEP + 1)?, first % MARK_STEP)
            }
        };
        Rule::Q6.require(track.start <= text.start && !text.is_empty() && text.end <= track.end)?;
        Ok(Span { text, skip, count: range.end - range.start })
    }

    fn mark<I: Input>(
        &self,
        input: &mut I,
        buffer: &mut I::Buffer,
        number: u64,
    ) -> Result<u64, I::Error> {
        let page = self.page(input, buffer, Table::Marks, number / PAGE_MARKS)?;
        let at = 8 * (number % PAGE_MARKS) as usize;
        Rule::Q6.require(at + 8 <= page.len())?;
        Ok(u64_at(page, at))
    }
}
