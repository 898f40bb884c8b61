//! Writes a record that an edge of the window may cut.

use super::names;
use super::record::{Shape, Sink, Style};
use crate::dense::Rule;

#[derive(Clone, Copy)]
pub(super) enum Name<'a> {
    First(&'a [u8]),
    Later(names::Name<'a>),
}

/// A record at an edge of the window.
pub(super) struct Edge<'a> {
    pub(super) shape: Shape,
    pub(super) name: Name<'a>,
    /// The bytes of its text that lie before the window.
    pub(super) skip: usize,
}

impl Edge<'_> {
    /// Writes what fits in `out`, and takes the values for that off the front of `tracks`.
    pub(super) fn write(&self, tracks: &mut [&[u8]; 2], out: &mut [u8]) -> Result<(), Rule> {
        let Self { shape, name, skip } = *self;
        let mut take = |track: usize| {
            let count =
                shape.values_before(track, skip + out.len()) - shape.values_before(track, skip);
            tracks[track].split_off(..count).ok_or(Rule::N6)
        };
        let values = [take(0)?, take(1)?];
        let mut sink = Clipped { skip, out, values, name };
        sink.put_name(0);
        shape.walk(&mut sink);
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
        let mut put = |part: &[u8]| {
            self.put(part.get(dropped..).unwrap_or_default());
            dropped = dropped.saturating_sub(part.len());
        };
        match name {
            Name::First(name) => put(name),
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

    /// A tiny block may claim a million lines, and must not take the time of that many.
    fn drop_lines(&mut self, len: usize, most: usize) -> usize {
        let count = if self.out.is_empty() { most } else { most.min(self.skip / len) };
        self.skip = self.skip.saturating_sub(count * len);
        count
    }
}
