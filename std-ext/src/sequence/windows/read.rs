//! Reads the letters of a window out of the text.

use std::ops::Range;

use apexz_core::low_level::sequence::{Lines, Wrapping};
use apexz_core::low_level::simd::{self, Kernel, Lanes};

use super::rows::Rows;
use super::table::Entry;
use super::window::Window;
use crate::lossless::Archive;
use crate::sequence::Sequences;
use crate::sequence::fetch::append;
use crate::sequence::store::TEXT_LIMIT;
use crate::{Isa, ReadAt, Result, memory};

/// A line up to this long is moved with a copy of fixed size, which overshoots.
const MOVE_LEN: usize = 96;
/// The same for the usual lines of 50 or 60 letters.
const SHORT_MOVE_LEN: usize = 64;
/// The cache lines of a row that are asked for ahead. The processor finds the rest by itself.
const PREFETCHED_LINES: usize = 64;

/// Fills a buffer from an offset of the original.
type Read<'a> = Box<dyn FnMut(u64, &mut [u8]) -> Result<()> + 'a>;

/// An archive with the type of its storage erased.
pub(super) trait Text: Sync {
    /// One thread's decoder.
    fn reader(&self) -> Read<'_>;
    /// The threads to use for so many jobs.
    fn threads(&self, jobs: u64) -> usize;
}

impl<R: ReadAt> Text for Archive<R> {
    fn reader(&self) -> Read<'_> {
        Box::new(self.region_reader())
    }

    fn threads(&self, jobs: u64) -> usize {
        self.threads_for(jobs)
    }
}

/// One thread's decoder and buffers.
pub(super) struct WindowReader<'a> {
    sequences: Sequences<'a>,
    read: Read<'a>,
    isa: Isa,
    rows: Rows,
    text: Vec<u8>,
    letters: Vec<u8>,
}

impl<'a> WindowReader<'a> {
    pub(super) fn new(sequences: Sequences<'a>, text: &'a dyn Text, isa: Isa, rows: &Rows) -> Self {
        let (read, (text, letters)) = (text.reader(), Default::default());
        Self { sequences, read, isa, rows: *rows, text, letters }
    }

    /// Fills the `row` of a `window` of this contig, and returns its letters on the forward strand.
    pub(super) fn read(&mut self, entry: &Entry, window: &Window, row: &mut [u8]) -> Result<&[u8]> {
        let (start, length) = (i128::from(window.start), self.rows.length as i128);
        let [from, to] = [start, start + length].map(|at| at.clamp(0, entry.len.into()));
        simd::run(self.isa, Prefetch(row));
        self.fetch(entry, from as u64..to as u64)?;
        let first = (from - start).clamp(0, length) as usize;
        let inside = first..first + (to - from) as usize;
        let letters = &self.letters[..inside.len()];
        self.rows.write(self.isa, (letters, inside), window.is_reverse, row);
        Ok(letters)
    }

    /// Puts this `range` of a contig at the start of `letters`.
    fn fetch(&mut self, entry: &Entry, range: Range<u64>) -> Result<()> {
        let (link, len) = (&self.sequences.index.links[entry.link], range.end - range.start);
        let (input, track) = (&mut self.sequences.input(link), (entry.track, entry.len));
        let mut span = link.core.span(input, &mut Vec::new(), track, range.clone())?;
        let size = span.text().end - span.text().start;
        if let (Wrapping::Even(lines), 1..=TEXT_LIMIT) = (entry.track.wrapping, size) {
            let text = memory::room(&mut self.text, size as usize + MOVE_LEN)?;
            (self.read)(span.text().start, &mut text[..size as usize])?;
            let letters = memory::room(&mut self.letters, len as usize + MOVE_LEN)?;
            simd::run_plain(
                self.isa,
                #[inline(always)]
                || match lines.width <= SHORT_MOVE_LEN as u64 {
                    true => unwrap::<SHORT_MOVE_LEN>(lines, range.start, text, letters),
                    false => unwrap::<MOVE_LEN>(lines, range.start, text, letters),
                },
            );
            return Ok(());
        }
        self.letters.clear();
        while let text @ Range { start, end } = span.text()
            && !text.is_empty()
        {
            let text = memory::room(&mut self.text, (end - start).min(TEXT_LIMIT) as usize)?;
            (self.read)(start, text)?;
            append(&mut span, text, &mut self.letters)?;
        }
        Ok(())
    }
}

/// Asks for the start of a row, so that it reaches the cache while its window is decoded.
struct Prefetch<'a>(&'a [u8]);

impl Kernel for Prefetch<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        self.0.chunks(64).take(PREFETCHED_LINES).for_each(|line| V::prefetch(line.as_ptr()));
    }
}

/// Fills `letters` from `text`, which starts at base `first` of a contig with these `lines`. Both have
/// [`MOVE_LEN`] bytes to spare, and lines of up to `N` are moved with that many.
#[inline(always)]
fn unwrap<const N: usize>(
    Lines { width, stride }: Lines,
    first: u64,
    text: &[u8],
    letters: &mut [u8],
) {
    let len = letters.len() - MOVE_LEN;
    let mut done = (width - first % width).min(len as u64) as usize;
    letters[..done].copy_from_slice(&text[..done]);
    // If more lines follow, their stride lies within the text.
    let (line, gap) = (width.min(len as u64) as usize, (stride - width) as usize);
    let mut at = done;
    while done < len {
        at += gap;
        if line <= N {
            letters[done..done + N].copy_from_slice(&text[at..at + N]);
        } else {
            let count = line.min(len - done);
            letters[done..done + count].copy_from_slice(&text[at..at + count]);
        }
        (done, at) = (done + line, at + line);
    }
}
