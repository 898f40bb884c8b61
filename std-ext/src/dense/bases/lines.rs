//! Takes the line ends and the headers out of a block of FASTA.

use memchr::{memchr, memchr2};

use crate::lz::sample::is_dna;
use crate::{Result, memory};

/// A line up to this long is moved with a copy of fixed size, which overshoots.
const MOVE_LEN: usize = 96;

/// A block as letters and their layout. The buffers serve one block after another.
#[derive(Default)]
pub(super) struct Lines {
    buffer: Vec<u8>,
    len: usize,
    /// The style and the column of the first stretch.
    pub(super) first: [u32; 2],
    /// For each break, the bytes of the stretch before it, its own, and the style behind it.
    pub(super) breaks: [Vec<u32>; 3],
    pub(super) raw: Vec<u8>,
}

/// How the lines of a stretch are broken.
#[derive(Clone, Copy, Default)]
struct Style {
    /// 0 for letters without line ends.
    width: usize,
    is_crlf: bool,
}

impl Style {
    /// That of the first line of `text`, if it ends there.
    fn of(text: &[u8]) -> Option<Self> {
        let end = memchr(b'\n', text)?;
        let is_crlf = text[..end].ends_with(b"\r");
        Some(Self { width: end - usize::from(is_crlf), is_crlf })
    }

    fn stride(self) -> usize {
        self.width + 1 + usize::from(self.is_crlf)
    }

    fn code(self) -> u32 {
        2 * self.width as u32 + u32::from(self.is_crlf)
    }

    /// Whether `line`, which has a stride's length, ends as it should.
    #[inline(always)]
    fn ends(self, line: &[u8]) -> bool {
        line[line.len() - 1] == b'\n' && (!self.is_crlf || line[self.width] == b'\r')
    }
}

impl Lines {
    pub(super) fn letters(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    /// Takes `block` apart, or returns `false` if it has too many breaks to gain from that.
    pub(super) fn split(&mut self, block: &[u8]) -> Result<bool> {
        let most_breaks = block.len() / 16 + 2;
        memory::room(&mut self.buffer, block.len() + MOVE_LEN)?;
        self.raw.clear();
        for list in &mut self.breaks {
            list.clear();
            memory::reserve(list, most_breaks)?;
        }
        self.len = 0;

        let next_header = |at: usize| memchr(b'>', &block[at..]).map_or(block.len(), |i| at + i);
        let mut header = next_header(0);
        let (mut style, mut at) = self.take_first(&block[..header]);
        let mut stretch = at;
        while at < block.len() {
            if self.breaks[0].len() == most_breaks {
                return Ok(false);
            }
            let raw = &block[at..][..raw_len(&block[at..], at == 0)];
            memory::extend(&mut self.raw, raw)?;
            at += raw.len();
            header = if at > header { next_header(at) } else { header };
            let text = &block[at..header];
            style = match Style::of(text) {
                Some(first) if first.stride() < text.len() => first,
                // A record of one line fits the style before, unless it is longer.
                first if first.map_or(text.len(), |first| first.width) <= style.width => style,
                _ => Style::default(),
            };
            let row = [stretch as u32, raw.len() as u32, style.code()];
            self.breaks.iter_mut().zip(row).for_each(|(list, value)| list.push(value));
            stretch = self.take_lines(text, style);
            at += stretch;
        }
        Ok(true)
    }

    /// Takes the first stretch, which may start inside a line, and returns its style and its bytes.
    fn take_first(&mut self, text: &[u8]) -> (Style, usize) {
        self.first = [0; 2];
        if raw_len(text, true) > 2 {
            return (Style::default(), 0);
        }
        let Some(first) = Style::of(text) else {
            return (Style::default(), self.take_lines(text, Style::default()));
        };
        let rest = &text[first.stride()..];
        let goes_on = |second: &Style| {
            let is_half = first.stride() == 1;
            second.width >= first.width.max(1) && (second.is_crlf == first.is_crlf || is_half)
        };
        let style = Style::of(rest).filter(goes_on).unwrap_or(first);
        if style.width == 0 {
            return (Style::default(), 0);
        }
        self.first = [style.code(), (style.stride() - first.stride()) as u32];
        self.push(&text[..first.width]);
        (style, first.stride() + self.take_lines(rest, style))
    }

    /// Takes the lines of this `style` that `text` starts with, and a shorter one without its end.
    /// Returns their bytes.
    fn take_lines(&mut self, text: &[u8], style: Style) -> usize {
        let mut rest = text;
        if style.width > 0 {
            let mut len = self.len;
            while let Some((line, later)) = rest.split_at_checked(style.stride())
                && style.ends(line)
            {
                match rest.first_chunk::<MOVE_LEN>().filter(|_| style.width <= MOVE_LEN) {
                    Some(more) => self.buffer[len..len + MOVE_LEN].copy_from_slice(more),
                    None => self.buffer[len..][..style.width].copy_from_slice(&line[..style.width]),
                }
                (rest, len) = (later, len + style.width);
            }
            self.len = len;
        }
        let last = memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let last = if style.width == 0 || last <= style.width { last } else { 0 };
        self.push(&rest[..last]);
        text.len() - rest.len() + last
    }

    fn push(&mut self, letters: &[u8]) {
        self.buffer[self.len..][..letters.len()].copy_from_slice(letters);
        self.len += letters.len();
    }
}

/// The bytes of line ends and headers that `text` starts with. A block may start inside a header.
fn raw_len(text: &[u8], starts_block: bool) -> usize {
    let line_len = |text: &[u8]| memchr2(b'\n', b'\r', text).unwrap_or(text.len());
    let mut at = 0;
    if starts_block {
        let line = &text[..line_len(text)];
        let is_letters = line.iter().all(u8::is_ascii_alphabetic) || is_dna(line);
        at = if is_letters { 0 } else { line.len() };
    }
    loop {
        at += match text.get(at) {
            Some(b'\n' | b'\r') => 1,
            Some(b'>' | b';') => line_len(&text[at..]),
            _ => return at,
        };
    }
}
