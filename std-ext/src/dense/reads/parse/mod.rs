//! Splits a block of FASTQ into columns.

mod first;
mod record;

use std::ops::Range;

use apexz_core::low_level::dense::reads::{MAX_BLOCK_LEN, Shape};

use first::First;
use record::{Line, Tracks, guess, looks_like_bases, take};

/// The records of a block.
#[derive(Default)]
pub(super) struct Columns {
    pub(super) first: First,
    /// For each later record, where its name lies in the block.
    pub(super) names: Vec<Range<usize>>,
    pub(super) lengths: Vec<u32>,
    pub(super) styles: Vec<u32>,
    pub(super) tracks: Tracks,
    /// The bytes at the end of the block that belong to no record.
    pub(super) tail_len: usize,
}

impl Columns {
    /// Parses `block`, and says whether most of it is FASTQ. If not, the columns mean nothing.
    pub(super) fn parse(&mut self, block: &[u8]) -> bool {
        if block.is_empty() || block.len() > MAX_BLOCK_LEN {
            return false;
        }
        self.names.clear();
        self.lengths.clear();
        self.styles.clear();
        let Some((start, foreign)) = self.parse_first(block) else { return false };
        foreign + self.parse_later(block, start) <= block.len() / 2
    }

    /// Returns where the later records start, and how many bytes before that are not FASTQ.
    fn parse_first(&mut self, block: &[u8]) -> Option<(usize, usize)> {
        let (start, next) = next_record(block, &mut self.tracks).unwrap_or((block.len(), None));
        self.tracks.iter_mut().for_each(Vec::clear);
        // A line of qualities may start with `@` too, which only more text would show.
        for end in [Some(start), next.is_none().then_some(block.len())].into_iter().flatten() {
            if let Some(first) =
                first::explain(&block[..end], end == block.len(), next, &mut self.tracks)
            {
                self.first = first;
                return Some((end, self.first.name.len().saturating_sub(LONG_NAME)));
            }
        }
        self.first = first::force(
            block.get(..start).filter(|head| head.ends_with(b"\n"))?,
            &mut self.tracks,
        );
        Some((start, start))
    }

    /// Parses the records from `start` on, and returns how many bytes are not FASTQ. Those join the
    /// next name, or the tail.
    fn parse_later(&mut self, block: &[u8], mut start: usize) -> usize {
        let (mut before, mut rest, mut foreign) = (self.first.shape, &block[start..], 0);
        loop {
            let line_start = block.len() - rest.len();
            let Some(line) = Line::take(&mut rest).filter(|line| line.is_closed) else {
                self.tail_len = block.len() - start;
                return foreign + self.tail_len.saturating_sub(LONG_NAME);
            };
            let place = start..line_start + line.text.len();
            let name = Line { text: &block[place.clone()], ..line };
            if line.text.starts_with(b"@")
                && let Some(shape) = guess(name, rest, &before)
                // Other lines in a name would be missing from its repeat, so there is no need to look.
                && (start == line_start || !shape.style.repeats_name())
                && let Some(after) = take(&block[place.end..], shape.name_len, name.text, &shape, &mut self.tracks)
            {
                foreign += line_start - start;
                self.names.push(place);
                self.lengths.push(shape.length as u32);
                self.styles.push(shape.style.code());
                (before, rest, start) = (shape, after, block.len() - after.len());
            }
        }
    }

    /// The values of `track` that the first record has before the block.
    pub(super) fn hidden(&self, track: usize) -> usize {
        self.first.shape.values_before(track, self.first.skip)
    }
}

/// A first name or a tail of this many bytes raises no doubt.
const LONG_NAME: usize = 256;

/// Where the first record after the first line starts, and its shape unless the block cuts its name.
/// It scribbles on `tracks`.
fn next_record(block: &[u8], tracks: &mut Tracks) -> Option<(usize, Option<Shape>)> {
    memchr::memmem::find_iter(block, b"\n@").find_map(|newline| {
        let (start, mut rest) = (newline + 1, &block[newline + 1..]);
        let name = Line::take(&mut rest)?;
        if rest.is_empty() {
            // After a bare `+`, this is qualities.
            let is_name =
                !matches!(&block[..newline], [.., b'\n', b'+'] | [.., b'\n', b'+', b'\r']);
            return is_name.then_some((start, None));
        }
        let shape = guess(name, rest, &Shape::default())?;
        let after = take(&block[start..], 0, name.text, &shape, tracks)?;
        let is_sure = after.starts_with(b"@") || looks_like_bases(Line::take(&mut rest)?.text);
        is_sure.then_some((start, Some(shape)))
    })
}

/// Whether somewhere in `text` a line of bases is followed by one that starts with `+`.
pub(super) fn has_record(text: &[u8]) -> bool {
    memchr::memmem::find_iter(text, b"\n+")
        .any(|end| end >= 64 && looks_like_bases(&text[end - 64..end]))
}
