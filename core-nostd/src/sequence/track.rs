//! Where a record, its bases and its quality scores lie in the text.

use core::ops::Range;

/// An uneven track has a mark, the offset of a base, after every this many bases.
pub const MARK_STEP: u64 = 8192;

/// The two kinds of text that have an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Records of a name and bases.
    Fasta,
    /// Reads, which also have a quality score for each base.
    Fastq,
}

/// All that is known of a record but its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// Its place in the file, from 0.
    pub number: u64,
    /// The number of bases.
    pub len: u64,
    /// From its `>` or `@` to the next record.
    pub text: Range<u64>,
    /// Its bases.
    pub bases: Track,
    /// Its quality scores, in FASTQ.
    pub scores: Option<Track>,
}

/// The text from the first base of a record to the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Track {
    /// The offset of the first base.
    pub start: u64,
    /// One past the offset of the last.
    pub end: u64,
    /// How its lines are broken.
    pub wrapping: Wrapping,
}

/// How to find a base within a track.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapping {
    /// By arithmetic.
    Even(Lines),
    /// By counting from the nearest mark. This is the number of the track's first.
    Marked(u64),
    /// By counting from the start.
    Uneven,
}

/// Lines of one length. The last may be shorter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lines {
    /// The bases on a line.
    pub width: u64,
    /// The bytes from the start of one line to the next.
    pub stride: u64,
}

impl Lines {
    /// The distance in bytes from base 0 to `base`.
    #[inline]
    pub(super) fn distance(self, base: u64) -> u64 {
        base / self.width * self.stride + base % self.width
    }

    /// The bytes that `len` bases span, or `None` if such lines cannot be.
    pub fn extent(self, len: u64) -> Option<u64> {
        if self.width == 0 || self.stride < self.width {
            return None;
        }
        let Some(last) = len.checked_sub(1) else { return Some(0) };
        (last / self.width).checked_mul(self.stride)?.checked_add(last % self.width + 1)
    }
}

/// The marks of an uneven track of `len` bases. Base 0 needs none.
pub(super) fn mark_count(len: u64) -> u64 {
    len.saturating_sub(1) / MARK_STEP
}

/// Works out a track from the runs of bases that a scan meets.
#[derive(Debug, Default)]
pub(super) struct TrackBuilder {
    /// The bases so far.
    pub(super) len: u64,
    /// The marks so far, of which even lines have none.
    marks: u64,
    start: u64,
    end: u64,
    /// Where the latest line starts.
    line: u64,
    /// Known once a second line has started.
    lines: Option<Lines>,
    is_uneven: bool,
}

impl TrackBuilder {
    /// Starts a track that lies at `offset` if it stays empty.
    #[inline]
    pub(super) fn at(offset: u64) -> Self {
        Self { start: offset, end: offset, ..Self::default() }
    }

    /// Takes `count` bases in a row at `offset`, and shows `mark` the marks that they call for.
    #[inline(always)]
    pub(super) fn push(&mut self, offset: u64, count: u64, mark: impl FnMut(u64)) {
        let mut fits = true;
        if self.len == 0 {
            (self.start, self.line) = (offset, offset);
        } else if offset != self.end {
            let line = Lines { width: self.end - self.line, stride: offset - self.line };
            fits = *self.lines.get_or_insert(line) == line;
            self.line = offset;
        }
        self.end = offset + count;
        fits &= self.lines.is_none_or(|lines| self.end - self.line <= lines.width);
        if self.is_uneven || !fits {
            self.mark(offset, count, mark);
        }
        self.len += count;
    }

    /// Like [`push`](Self::push) for each of `count` whole `lines` from `offset` on.
    pub(super) fn push_lines(
        &mut self,
        offset: u64,
        lines: Lines,
        count: u64,
        mut mark: impl FnMut(u64),
    ) {
        // The first may go on with another line. Once the second is measured, the rest tell nothing new.
        let shown = count.min(3);
        (0..shown).for_each(|line| self.push(offset + line * lines.stride, lines.width, &mut mark));
        let (start, len) =
            (offset + shown * lines.stride, self.len + (count - shown) * lines.width);
        while self.is_uneven && self.marks < mark_count(len) {
            self.marks += 1;
            mark(start + lines.distance(self.marks * MARK_STEP - self.len));
        }
        let passed = (count - shown) * lines.stride;
        (self.len, self.line, self.end) = (len, self.line + passed, self.end + passed);
    }

    /// Adds the marks up to the end of this run, with any that even lines had made needless.
    fn mark(&mut self, offset: u64, count: u64, mut mark: impl FnMut(u64)) {
        self.is_uneven = true;
        while self.marks < mark_count(self.len + count) {
            self.marks += 1;
            let base = self.marks * MARK_STEP;
            mark(match self.lines {
                Some(lines) if base < self.len => self.start + lines.distance(base),
                _ => offset + (base - self.len),
            });
        }
    }

    /// Whether there are bases, and in even lines, unlike the words of other text.
    pub(super) fn looks_like_sequence(&self) -> bool {
        self.len > 0 && !self.is_uneven
    }

    #[inline]
    pub(super) fn track(&self) -> Track {
        let one_line = Lines { width: self.len.max(1), stride: self.len + 1 };
        let even = Wrapping::Even(self.lines.unwrap_or(one_line));
        let wrapping = if self.is_uneven { Wrapping::Uneven } else { even };
        Track { start: self.start, end: self.end, wrapping }
    }
}
