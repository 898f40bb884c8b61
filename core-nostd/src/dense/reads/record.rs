//! The text of a record, for the decoder that writes it and the encoder that recognises it.

use super::limits::LENGTH_LIMIT;
use crate::dense::Rule;

/// How a record's lines are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style(u32);

impl Style {
    /// A style whose lines have `wrap` values, which is under [`LENGTH_LIMIT`], or all if that is 0.
    pub const fn new(is_crlf: bool, repeats_name: bool, wrap: usize) -> Self {
        Self(is_crlf as u32 | (repeats_name as u32) << 1 | (wrap as u32) << 2)
    }

    #[inline]
    pub(super) const fn of_code(code: u32) -> Self {
        Self(code)
    }

    /// The number that is stored.
    #[inline]
    pub const fn code(self) -> u32 {
        self.0
    }

    /// Whether lines end with CR LF.
    #[inline]
    pub const fn is_crlf(self) -> bool {
        self.0 & 1 != 0
    }

    /// Whether the `+` line has the name again.
    #[inline]
    pub const fn repeats_name(self) -> bool {
        self.0 & 2 != 0
    }

    /// The values in a full line, or 0 if lines are not wrapped.
    #[inline]
    pub const fn wrap(self) -> usize {
        (self.0 >> 2) as usize
    }

    /// The end of a line.
    #[inline]
    pub const fn eol(self) -> &'static [u8] {
        if self.is_crlf() { b"\r\n" } else { b"\n" }
    }

    /// The bytes from the first of `count` values to the last.
    #[inline]
    pub const fn span(self, count: usize) -> usize {
        match self.wrap() {
            0 => count,
            wrap => count + count.saturating_sub(1) / wrap * self.eol().len(),
        }
    }
}

/// Takes the parts of a record's text in order.
pub trait Sink {
    /// The end of a line.
    fn eol(&mut self, style: Style);
    /// The `+`, and then the name less its first byte if the style repeats it.
    fn plus(&mut self, style: Style);
    /// The next `count` bases if `track` is 0, or qualities if it is 1.
    fn values(&mut self, track: usize, count: usize);
    /// Passes over the next lines, of `len` bytes each and at most `most`, if it would drop them
    /// anyway. Returns their number.
    #[inline(always)]
    fn drop_lines(&mut self, _len: usize, _most: usize) -> usize {
        0
    }
}

/// All that places a record's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// The bytes of its name.
    pub name_len: usize,
    /// Its number of bases, and of qualities.
    pub length: usize,
    /// How its lines are written.
    pub style: Style,
}

impl Shape {
    /// Checks stored numbers.
    #[inline(always)]
    pub fn new(name_len: usize, length: u32, style: u32) -> Result<Self, Rule> {
        Rule::N4.require((length | style >> 2) < LENGTH_LIMIT)?;
        Ok(Self { name_len, length: length as usize, style: Style(style) })
    }

    /// Where the first value of `track` stands in the text.
    #[inline(always)]
    pub fn start(&self, track: usize) -> usize {
        let eol = self.style.eol().len();
        let again = if self.style.repeats_name() { self.name_len.saturating_sub(1) } else { 0 };
        self.name_len + eol + track * (self.style.span(self.length) + 2 * eol + 1 + again)
    }

    /// The bytes of the text.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.start(1) + self.style.span(self.length) + self.style.eol().len()
    }

    /// The values of `track` among the first `offset` bytes of the text.
    #[inline]
    pub fn values_before(&self, track: usize, offset: usize) -> usize {
        let (bytes, wrap) = (offset.saturating_sub(self.start(track)), self.style.wrap());
        let line = wrap + self.style.eol().len();
        self.length.min(if wrap == 0 {
            bytes
        } else {
            bytes / line * wrap + wrap.min(bytes % line)
        })
    }

    /// Gives `sink` the text that follows the name.
    #[inline(always)]
    pub fn walk(&self, sink: &mut impl Sink) {
        self.walk_track(0, sink);
        sink.plus(self.style);
        self.walk_track(1, sink);
    }

    #[inline(always)]
    fn walk_track(&self, track: usize, sink: &mut impl Sink) {
        let (mut left, wrap) = (self.length, self.style.wrap());
        sink.eol(self.style);
        while wrap > 0 && left > wrap {
            let dropped = sink.drop_lines(wrap + self.style.eol().len(), (left - 1) / wrap);
            if dropped == 0 {
                sink.values(track, wrap);
                sink.eol(self.style);
            }
            left -= wrap * dropped.max(1);
        }
        sink.values(track, left);
        sink.eol(self.style);
    }
}
