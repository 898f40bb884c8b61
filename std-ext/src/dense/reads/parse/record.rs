//! Recognises one record: first by guessing its shape, then by comparing the text with that.

use apexz_core::low_level::dense::reads::{Shape, Sink, Style};

/// The bases and the qualities.
pub(in crate::dense::reads) type Tracks = [Vec<u8>; 2];

/// A line, which the end of the block may cut.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    /// Without its end.
    pub(super) text: &'a [u8],
    pub(super) has_cr: bool,
    /// Whether its LF is there.
    pub(super) is_closed: bool,
}

impl<'a> Line<'a> {
    /// Takes a line off the front of `text`, unless that is empty.
    #[inline]
    pub(super) fn take(text: &mut &'a [u8]) -> Option<Self> {
        if text.is_empty() {
            return None;
        }
        let end = memchr::memchr(b'\n', text);
        let line = &text[..end.unwrap_or(text.len())];
        *text = end.map_or(&[], |end| &text[end + 1..]);
        let bare = line.strip_suffix(b"\r");
        Some(Self { text: bare.unwrap_or(line), has_cr: bare.is_some(), is_closed: end.is_some() })
    }

    /// Whether more values could follow in it.
    pub(super) fn is_cut(&self) -> bool {
        !self.is_closed && !self.has_cr
    }
}

/// Whether `text` starts with nucleotides, or is empty.
pub(super) fn looks_like_bases(text: &[u8]) -> bool {
    let sample = &text[..text.len().min(64)];
    let others = sample.iter().filter(|byte| !b"ACGTUN.".contains(&byte.to_ascii_uppercase()));
    others.count() <= sample.len() / 4
}

/// The shape of a record whose name line is `name` and which goes on with `rest`. What the end of the
/// block hides is taken from the record `before`, so that the lists stay even.
#[inline]
pub(super) fn guess(name: Line<'_>, mut rest: &[u8], before: &Shape) -> Option<Shape> {
    let (mut length, mut widest, mut lines, mut is_cut) = (0, 0, 0, true);
    while !matches!(rest, [] | [b'+', ..]) {
        let line = Line::take(&mut rest).filter(|line| !line.text.starts_with(b"@"))?;
        if lines > 0 && (length != lines * widest || line.text.len() > widest || widest == 0) {
            return None;
        }
        (length, widest) = (length + line.text.len(), widest.max(line.text.len()));
        (lines, is_cut) = (lines + 1, line.is_cut());
    }
    let repeats_name = match rest {
        [_, next, ..] => !matches!(next, b'\n' | b'\r'),
        _ => before.style.repeats_name(),
    };
    let wrap = match before.style.wrap() {
        _ if lines > 1 => widest,
        wrap if widest <= wrap => wrap,
        _ => 0,
    };
    Some(Shape {
        name_len: name.text.len(),
        length: if is_cut { length.max(before.length) } else { length },
        style: Style::new(name.has_cr, repeats_name, wrap),
    })
}

/// If `text` starts with the record of this `name` and `shape`, less its first `skip` bytes, appends
/// its values to `tracks` and returns what follows it. The end of `text` may cut the record.
#[inline(always)]
pub(super) fn take<'a>(
    text: &'a [u8],
    skip: usize,
    name: &[u8],
    shape: &Shape,
    tracks: &mut Tracks,
) -> Option<&'a [u8]> {
    let lens = [tracks[0].len(), tracks[1].len()];
    let mut matcher = Matcher { text, skip, name, tracks, is_same: true };
    matcher.expect(name);
    shape.walk(&mut matcher);
    if matcher.is_same {
        return Some(matcher.text);
    }
    tracks.iter_mut().zip(lens).for_each(|(track, len)| track.truncate(len));
    None
}

struct Matcher<'a, 'b> {
    text: &'a [u8],
    skip: usize,
    name: &'b [u8],
    tracks: &'b mut Tracks,
    is_same: bool,
}

impl<'a> Matcher<'a, '_> {
    /// Of the record's next `len` bytes, how many are skipped, and the text in the place of the rest.
    #[inline(always)]
    fn advance(&mut self, len: usize) -> (usize, &'a [u8]) {
        let skipped = len.min(self.skip);
        let (found, rest) = self.text.split_at(self.text.len().min(len - skipped));
        (self.skip, self.text) = (self.skip - skipped, rest);
        (skipped, found)
    }

    #[inline(always)]
    fn expect(&mut self, bytes: &[u8]) {
        let (skipped, found) = self.advance(bytes.len());
        self.is_same &= bytes[skipped..].starts_with(found);
    }

    #[inline(always)]
    fn expect_byte(&mut self, byte: u8) {
        let (_, found) = self.advance(1);
        self.is_same &= found.first().is_none_or(|&found| found == byte);
    }
}

impl Sink for Matcher<'_, '_> {
    #[inline(always)]
    fn eol(&mut self, style: Style) {
        if style.is_crlf() {
            self.expect_byte(b'\r');
        }
        self.expect_byte(b'\n');
    }

    #[inline(always)]
    fn plus(&mut self, style: Style) {
        self.expect_byte(b'+');
        if style.repeats_name() {
            self.expect(self.name.get(1..).unwrap_or_default());
        }
    }

    #[inline(always)]
    fn values(&mut self, track: usize, count: usize) {
        let (_, found) = self.advance(count);
        self.tracks[track].extend_from_slice(found);
    }
}
