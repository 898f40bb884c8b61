//! Joins names, bases and qualities into the text of a block.

use core::ops::Range;

use super::block::Block;
use super::names::{self, BATCH, Names, Template};
use super::record::{Shape, Sink, Style};
use super::wide::{self, MARGIN};
use crate::Isa;
use crate::dense::Rule;

/// Writes at least `out[wanted]`. Each of `tracks` has a margin after its values.
#[cfg_attr(not(feature = "simd"), allow(unused_variables))]
pub(super) fn write<'a>(
    isa: Isa,
    block: &Block<'a>,
    template: &mut Template<'a>,
    tracks: [&[u8]; 2],
    room: &mut [u8],
    out: &mut [u8],
    wanted: Range<usize>,
) -> Result<(), Rule> {
    #[cfg(feature = "simd")]
    if let Some(result) = crate::simd::try_run(
        isa,
        #[inline(always)]
        || write_records(block, template, tracks, room, out, &wanted),
    ) {
        return result;
    }
    write_records(block, template, tracks, room, out, &wanted)
}

#[inline(always)]
fn write_records<'a>(
    block: &Block<'a>,
    template: &mut Template<'a>,
    tracks: [&[u8]; 2],
    room: &mut [u8],
    out: &mut [u8],
    wanted: &Range<usize>,
) -> Result<(), Rule> {
    let is_partial = wanted.len() < out.len();
    let (window, tail) = out.split_at_mut(out.len() - block.tail.len());
    tail.copy_from_slice(block.tail);
    let lens = [block.tracks[0].len, block.tracks[1].len];
    let mut used = [0; 2];
    let first = Source { shape: block.first, tracks, lens };
    first.write_clipped(Name::First(block.first_name), block.skip, window, &mut used)?;
    let mut at = block.first.size() - block.skip;

    let mut names = Names::new(template, room);
    let (mut length_list, mut style_list) = (block.lengths, block.styles);
    let (mut lengths, mut styles) = ([0; BATCH], [0; BATCH]);
    for done in (0..block.later).step_by(BATCH) {
        if is_partial && at >= wanted.end {
            return Ok(());
        }
        let count = BATCH.min(block.later - done);
        length_list.read(&mut lengths[..count])?;
        style_list.read(&mut styles[..count])?;
        let name_lens = names.read(count)?;
        for i in 0..count {
            let shape = Shape::new(name_lens[i] as usize, lengths[i], styles[i])?;
            let (end, after) =
                (at + shape.size(), [used[0] + shape.length, used[1] + shape.length]);
            if end + MARGIN <= window.len() && after[0] <= lens[0] && after[1] <= lens[1] {
                if end > wanted.start && at < wanted.end {
                    let mut sink = Wide { window, at, tracks, used, name: at..at + shape.name_len };
                    names.get(i).parts(
                        #[inline(always)]
                        |chars, start, len| sink.put::<32>(chars, start, len),
                    );
                    shape.walk(&mut sink);
                }
                used = after;
            } else {
                let rest = window.get_mut(at..).filter(|rest| !rest.is_empty()).ok_or(Rule::N5)?;
                Source { shape, tracks, lens }.write_clipped(
                    Name::Later(names.get(i)),
                    0,
                    rest,
                    &mut used,
                )?;
            }
            at = end;
        }
    }
    Rule::N5.require(at >= window.len())?;
    Rule::N6.require(used == lens)
}

/// Writes a record that ends a margin before the window does, and whose values are all there.
struct Wide<'a> {
    window: &'a mut [u8],
    at: usize,
    tracks: [&'a [u8]; 2],
    used: [usize; 2],
    name: Range<usize>,
}

impl Wide<'_> {
    #[inline(always)]
    fn put<const WIDTH: usize>(&mut self, from: &[u8], start: usize, len: usize) {
        wide::copy::<WIDTH>(from, start, self.window, self.at, len);
        self.at += len;
    }
}

impl Sink for Wide<'_> {
    #[inline(always)]
    fn eol(&mut self, style: Style) {
        crate::bytes::put(self.window, self.at, if style.is_crlf() { *b"\r\n" } else { *b"\n\n" });
        self.at += style.eol().len();
    }

    #[inline(always)]
    fn plus(&mut self, style: Style) {
        let at = self.at;
        self.at += 1;
        if style.repeats_name() && !self.name.is_empty() {
            self.window.copy_within(self.name.clone(), at);
            self.at = at + self.name.len();
        }
        self.window[at] = b'+';
    }

    #[inline(always)]
    fn values(&mut self, track: usize, count: usize) {
        self.put::<MARGIN>(self.tracks[track], self.used[track], count);
        self.used[track] += count;
    }
}

#[derive(Clone, Copy)]
enum Name<'a> {
    First(&'a [u8]),
    /// One of the current batch.
    Later(names::Name<'a>),
}

/// A record at an edge of the window.
struct Source<'a> {
    shape: Shape,
    tracks: [&'a [u8]; 2],
    lens: [usize; 2],
}

impl Source<'_> {
    /// Writes what fits in `out` of the text after its first `skip` bytes.
    #[inline(never)]
    fn write_clipped(
        &self,
        name: Name<'_>,
        skip: usize,
        out: &mut [u8],
        used: &mut [usize; 2],
    ) -> Result<(), Rule> {
        let mut values: [&[u8]; 2] = [&[]; 2];
        for track in 0..2 {
            let before = |offset| self.shape.values_before(track, offset);
            let start = used[track];
            used[track] += before(skip + out.len()) - before(skip);
            Rule::N6.require(used[track] <= self.lens[track])?;
            values[track] = &self.tracks[track][start..used[track]];
        }
        let mut sink = Clipped { skip, out, values, name };
        sink.put_name(0);
        self.shape.walk(&mut sink);
        Ok(())
    }
}

/// Drops the first `skip` bytes that it is given, and all that do not fit in `out`.
struct Clipped<'a> {
    skip: usize,
    out: &'a mut [u8],
    /// Just those that are kept.
    values: [&'a [u8]; 2],
    name: Name<'a>,
}

impl<'a> Clipped<'a> {
    /// Of the next `len` bytes, how many are skipped, and the place of those that are kept.
    fn advance(&mut self, len: usize) -> (usize, &'a mut [u8]) {
        let skipped = len.min(self.skip);
        self.skip -= skipped;
        let kept = self.out.len().min(len - skipped);
        (skipped, self.out.split_off_mut(..kept).unwrap_or_default())
    }

    fn put(&mut self, bytes: &[u8]) {
        let (skipped, place) = self.advance(bytes.len());
        place.copy_from_slice(&bytes[skipped..][..place.len()]);
    }

    /// Writes the name less its first `dropped` bytes.
    fn put_name(&mut self, mut dropped: usize) {
        let name = self.name;
        let mut put = |chars: &[u8], start: usize, len: usize| {
            self.put(&chars[start + dropped.min(len)..start + len]);
            dropped = dropped.saturating_sub(len);
        };
        match name {
            Name::First(name) => put(name, 0, name.len()),
            Name::Later(name) => name.parts(put),
        }
    }
}

impl Sink for Clipped<'_> {
    fn eol(&mut self, style: Style) {
        self.put(style.eol());
    }

    fn plus(&mut self, style: Style) {
        self.put(b"+");
        if style.repeats_name() {
            self.put_name(1);
        }
    }

    fn values(&mut self, track: usize, count: usize) {
        let (_, place) = self.advance(count);
        let (now, later) = self.values[track].split_at(place.len());
        place.copy_from_slice(now);
        self.values[track] = later;
    }
}
