//! Where the bases of a record, or its quality scores, lie in the text.

/// An uneven track has a mark, the offset of a base, after every this many bases.
pub(super) const MARK_STEP: u64 = 8192;

/// The text from the first base of a record to the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Track {
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) shape: Shape,
}

/// How to find a base within a track.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Shape {
    /// By arithmetic.
    Even(Lines),
    /// By counting from the nearest mark. This is the number of the track's first.
    Marked(u64),
    /// By counting from the start.
    #[default]
    Uneven,
}

/// Lines of `width` bases that start `stride` bytes apart. The last may be shorter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Lines {
    pub(super) width: u64,
    pub(super) stride: u64,
}

impl Lines {
    /// The distance in bytes from base 0 to `base`.
    pub(super) fn distance(self, base: u64) -> u64 {
        base / self.width * self.stride + base % self.width
    }

    /// The bytes that `len` bases span, or `None` if such lines cannot be.
    pub(super) fn extent(self, len: u64) -> Option<u64> {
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
pub(super) struct Tracker {
    /// The bases so far.
    pub(super) len: u64,
    /// Empty while the lines are even.
    pub(super) marks: Vec<u64>,
    start: u64,
    end: u64,
    /// Where the latest line starts.
    line: u64,
    /// Known once a second line has started.
    lines: Option<Lines>,
    is_uneven: bool,
}

impl Tracker {
    /// Starts a track that lies at `offset` if it stays empty.
    pub(super) fn reset(&mut self, offset: u64) {
        self.marks.clear();
        (self.len, self.start, self.end) = (0, offset, offset);
        (self.lines, self.is_uneven) = (None, false);
    }

    /// Takes `count` bases in a row at `offset`.
    #[inline(always)]
    pub(super) fn push(&mut self, offset: u64, count: u64) {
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
            self.mark(offset, count);
        }
        self.len += count;
    }

    /// Adds the marks up to the end of this run, with any that even lines had made needless.
    fn mark(&mut self, offset: u64, count: u64) {
        self.is_uneven = true;
        for number in self.marks.len() as u64..mark_count(self.len + count) {
            let base = (number + 1) * MARK_STEP;
            self.marks.push(match self.lines {
                Some(lines) if base < self.len => self.start + lines.distance(base),
                _ => offset + (base - self.len),
            });
        }
    }

    /// Whether there are bases, and in even lines, unlike the words of other text.
    pub(super) fn looks_like_sequence(&self) -> bool {
        self.len > 0 && !self.is_uneven
    }

    pub(super) fn track(&self) -> Track {
        let one_line = Lines { width: self.len.max(1), stride: self.len + 1 };
        let even = Shape::Even(self.lines.unwrap_or(one_line));
        let shape = if self.is_uneven { Shape::Uneven } else { even };
        Track { start: self.start, end: self.end, shape }
    }
}
