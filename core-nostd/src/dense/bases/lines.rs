//! Breaks letters into lines, with the headers among them.

use super::payload::{MAX_WIDTH, Payload};
use super::values::{Values, take_row};
use crate::Isa;
use crate::dense::Rule;
use crate::vectorised::vectorised;

/// Letters are spelled this many at a time, so that they are still in the cache when they are moved.
const TILE_LEN: usize = 8 << 10;
/// A line up to this long is moved with a copy of fixed size, which overshoots.
const MAX_MOVE: usize = 128;
/// The scratch for a tile.
pub(super) const TILE_ROOM: usize = TILE_LEN + MAX_MOVE;

/// The lines of a stretch, and the place in one of them.
#[derive(Clone, Copy)]
struct Ruler {
    width: usize,
    stride: usize,
    column: usize,
}

impl Ruler {
    #[inline]
    fn new(style: usize, column: usize) -> Result<Self, Rule> {
        let (width, stride) = (style / 2, style / 2 + 1 + style % 2);
        Rule::G4.require(width <= MAX_WIDTH && column < if width == 0 { 1 } else { stride })?;
        Ok(Self { width, stride, column })
    }

    /// Passes over `len` bytes, and returns the number of letters among them.
    #[inline]
    fn pass(&mut self, len: usize) -> usize {
        if self.width == 0 {
            return len;
        }
        let (before, end) = (self.column.min(self.width), self.column + len);
        self.column = end % self.stride;
        end / self.stride * self.width + self.column.min(self.width) - before
    }

    /// Fills `out` with lines. `letters` go on for [`MAX_MOVE`] bytes behind those that it takes.
    #[inline]
    fn wrap(self, isa: Isa, letters: &[u8], out: &mut [u8]) {
        let Self { width, stride, column } = self;
        let (first, out) = out.split_at_mut(out.len().min(stride - column));
        let letters = &letters[self.write_line(column, letters, first)..];
        let done = vectorised(
            isa,
            #[inline(always)]
            || match width {
                ..=64 => self.write_lines::<64>(letters, out),
                65..=80 => self.write_lines::<80>(letters, out),
                81..=MAX_MOVE => self.write_lines::<MAX_MOVE>(letters, out),
                _ => 0,
            },
        );
        for (line, number) in out[done * stride..].chunks_mut(stride).zip(done..) {
            self.write_line(0, &letters[number * width..], line);
        }
    }

    /// Writes the whole lines that have `N` bytes of room, and returns their number.
    #[inline(always)]
    fn write_lines<const N: usize>(self, mut letters: &[u8], mut out: &mut [u8]) -> usize {
        let (Self { width, stride, .. }, mut count) = (self, 0);
        assert!(width <= N && width < stride && stride <= width + 2);
        while out.len() >= N + 2 && letters.len() >= N {
            out[..N].copy_from_slice(&letters[..N]);
            // Where lines end with LF alone, it overwrites the CR.
            (out[width], out[stride - 1]) = (b'\r', b'\n');
            (letters, out, count) = (&letters[width..], &mut out[stride..], count + 1);
        }
        count
    }

    /// Fills `out`, which is part of a line from `column` on, and returns the letters that it took.
    #[inline]
    fn write_line(self, column: usize, letters: &[u8], out: &mut [u8]) -> usize {
        let len = out.len().min(self.width.saturating_sub(column));
        out[..len].copy_from_slice(&letters[..len]);
        for (byte, column) in out[len..].iter_mut().zip(column + len..) {
            *byte = if column + 1 == self.stride { b'\n' } else { b'\r' };
        }
        len
    }
}

/// The text of a block, from front to back.
pub(super) struct Lines<'a> {
    breaks: [Values<'a>; 3],
    /// The bytes and the raw text behind the break in hand.
    unlisted: usize,
    raw: &'a [u8],
    ruler: Ruler,
    /// What is left of the stretch in hand, and of the break behind it.
    stretch: usize,
    gap: &'a [u8],
    /// The style of the next stretch, if there is one.
    style: Option<usize>,
}

/// Some bytes of the text.
enum Piece<'a> {
    /// So many bytes of lines.
    Lines(usize),
    Raw(&'a [u8]),
}

impl<'a> Lines<'a> {
    #[inline]
    pub(super) fn new(isa: Isa, payload: &Payload<'a>) -> Result<Self, Rule> {
        let mut lines = Self {
            breaks: payload.breaks.map(|list| list.values(isa)),
            unlisted: payload.span(),
            raw: payload.raw,
            ruler: Ruler::new(payload.style, payload.column)?,
            stretch: 0,
            gap: &[],
            style: None,
        };
        lines.next_break().map(|()| lines)
    }

    /// Passes over `len` bytes, and returns the number of letters among them.
    #[inline]
    pub(super) fn skip(&mut self, mut len: usize) -> Result<usize, Rule> {
        let mut letters = 0;
        while len > 0 {
            match self.take(len)? {
                Piece::Lines(count) => {
                    (letters, len) = (letters + self.ruler.pass(count), len - count);
                }
                Piece::Raw(bytes) => len -= bytes.len(),
            }
        }
        Ok(letters)
    }

    /// Fills `out`. `spell` fills a buffer with the next letters.
    #[inline]
    pub(super) fn write(
        &mut self,
        isa: Isa,
        mut out: &mut [u8],
        tile: &mut [u8],
        mut spell: impl FnMut(&mut [u8]) -> Result<(), Rule>,
    ) -> Result<(), Rule> {
        while !out.is_empty() {
            let part;
            match self.take(out.len().min(TILE_LEN))? {
                Piece::Raw(bytes) => {
                    (part, out) = out.split_at_mut(bytes.len());
                    part.copy_from_slice(bytes);
                }
                Piece::Lines(len) => {
                    (part, out) = out.split_at_mut(len);
                    let (ruler, letters) = (self.ruler, self.ruler.pass(len));
                    spell(if letters == len { part } else { &mut tile[..letters] })?;
                    if letters < len {
                        ruler.wrap(isa, tile, part);
                    }
                }
            }
        }
        Ok(())
    }

    /// Checks the empty stretches and breaks that may follow the last byte.
    pub(super) fn finish(&mut self) -> Result<(), Rule> {
        while self.style.is_some() {
            self.next_stretch()?;
        }
        Ok(())
    }

    /// Takes from 1 to `most` bytes, of which the block has that many left.
    #[inline]
    fn take(&mut self, most: usize) -> Result<Piece<'a>, Rule> {
        while self.stretch == 0 {
            if let Some(bytes @ [_, ..]) = self.gap.split_off(..most.min(self.gap.len())) {
                return Ok(Piece::Raw(bytes));
            }
            self.next_stretch()?;
        }
        let len = most.min(self.stretch);
        self.stretch -= len;
        Ok(Piece::Lines(len))
    }

    fn next_stretch(&mut self) -> Result<(), Rule> {
        self.ruler = Ruler::new(self.style.ok_or(Rule::G4)?, 0)?;
        self.next_break()
    }

    /// Finds where the stretch in hand ends.
    #[inline]
    fn next_break(&mut self) -> Result<(), Rule> {
        let Some([stretch, size, style]) = take_row(&mut self.breaks)? else {
            (self.stretch, self.unlisted, self.style) = (self.unlisted, 0, None);
            return Rule::G4.require(self.raw.is_empty());
        };
        self.gap = self.raw.split_off(..size as usize).ok_or(Rule::G4)?;
        (self.stretch, self.style) = (stretch as usize, Some(style as usize));
        let unlisted = self.unlisted.checked_sub(self.stretch);
        self.unlisted =
            unlisted.and_then(|left| left.checked_sub(self.gap.len())).ok_or(Rule::G4)?;
        Ok(())
    }
}
