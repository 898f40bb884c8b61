//! Finds the text that holds some bases.

use core::ops::Range;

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

    /// Takes the next `found` bases of the text, and returns those of them that are wanted.
    #[inline]
    pub fn select(&mut self, found: usize) -> Range<usize> {
        let skipped = self.skip.min(found as u64);
        let taken = self.count.min(found as u64 - skipped);
        (self.skip, self.count) = (self.skip - skipped, self.count - taken);
        skipped as usize..(skipped + taken) as usize
    }

    /// Moves past `len` bytes of text, whose bases have been [selected](Self::select).
    #[inline]
    pub fn advance(&mut self, len: usize) -> Result<(), Rule> {
        self.text.start += len as u64;
        Rule::Q6.require(self.count == 0 || !self.text.is_empty())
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
        Ok(u64_at(page, at).saturating_add(self.origin))
    }
}
