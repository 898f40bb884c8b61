//! Joins names, bases and qualities into the text of a block.

use core::ops::Range;

use super::block::Block;
use super::edge::{Edge, Name};
use super::names::{BATCH, Names, OVERRUN, Template};
use super::record::{Shape, Sink, Style};
use super::wide;
use crate::Isa;
use crate::dense::Rule;
use crate::entropy::list::List;
use crate::vectorised::vectorised;

/// Writes at least `out[wanted]`.
pub(super) fn write<'a>(
    isa: Isa,
    block: &Block<'a>,
    template: &mut Template<'a>,
    mut tracks: [&[u8]; 2],
    room: &mut [u8],
    out: &mut [u8],
    wanted: Range<usize>,
) -> Result<(), Rule> {
    let is_partial = wanted.len() < out.len();
    let (window, tail) = out.split_at_mut(out.len() - block.tail.len());
    tail.copy_from_slice(block.tail);
    let first = Edge { shape: block.first, name: Name::First(block.first_name), skip: block.skip };
    first.write(&mut tracks, window)?;

    let mut at = block.first.size() - block.skip;
    let (mut lists, mut batch) =
        ([block.lengths, block.styles], Batch::new(Names::new(template, room)));
    for done in (0..block.later).step_by(BATCH) {
        if is_partial && at >= wanted.end {
            return Ok(());
        }
        let count = BATCH.min(block.later - done);
        at = batch.advance(isa, &mut lists, count, at)?;
        batch.write(isa, count, &mut tracks, window, &wanted)?;
    }
    Rule::N5.require(at >= window.len())?;
    Rule::N6.require(tracks.iter().all(|left| left.is_empty()))
}

/// The values of each track that lie in `wanted` of the block.
pub(super) fn values_in<'a>(
    isa: Isa,
    block: &Block<'a>,
    template: &mut Template<'a>,
    room: &mut [u8],
    wanted: &Range<usize>,
) -> Result<[Range<usize>; 2], Rule> {
    let mut values = [0, 1].map(|track| {
        let before = |offset| block.first.values_before(track, block.skip + offset);
        before(wanted.start) - before(0)..before(wanted.end) - before(0)
    });
    let mut at = block.first.size() - block.skip;
    let (mut lists, mut batch) =
        ([block.lengths, block.styles], Batch::new(Names::new(template, room)));
    for done in (0..block.later).step_by(BATCH) {
        if at >= wanted.end {
            break;
        }
        let count = BATCH.min(block.later - done);
        at = batch.advance(isa, &mut lists, count, at)?;
        for (track, values) in values.iter_mut().enumerate() {
            values.start += batch.values_before(count, track, wanted.start);
            values.end += batch.values_before(count, track, wanted.end);
        }
    }
    Ok(values)
}

/// Later records that are decoded together, a column at a time.
struct Batch<'a, 'b> {
    names: Names<'a, 'b>,
    name_lens: [u32; BATCH],
    lengths: [u32; BATCH],
    styles: [u32; BATCH],
    /// Whether all have the default style, for which the loops are compiled apart.
    is_plain: bool,
    /// Where each starts in the window, and then where the last one ends.
    places: [u32; BATCH + 1],
}

impl<'a, 'b> Batch<'a, 'b> {
    fn new(names: Names<'a, 'b>) -> Self {
        let [name_lens, lengths, styles] = [[0; BATCH]; 3];
        Self { names, name_lens, lengths, styles, is_plain: false, places: [0; BATCH + 1] }
    }

    /// Takes the next `count` records, of which the first starts at `at`, and returns where they end.
    #[inline(never)]
    fn advance(
        &mut self,
        isa: Isa,
        lists: &mut [List<'_>; 2],
        count: usize,
        at: usize,
    ) -> Result<usize, Rule> {
        vectorised(
            isa,
            #[inline(always)]
            || self.read(isa, lists, count, at),
        )?;
        Ok(self.places[count] as usize)
    }

    #[inline(always)]
    fn read(
        &mut self,
        isa: Isa,
        lists: &mut [List<'_>; 2],
        count: usize,
        at: usize,
    ) -> Result<(), Rule> {
        let mut all_bits = [0; 2];
        for (i, column) in [&mut self.lengths, &mut self.styles].into_iter().enumerate() {
            lists[i].read(&mut column[..count])?;
            all_bits[i] = column[..count].iter().fold(0, |bits, value| bits | value);
        }
        Shape::new(0, all_bits[0], all_bits[1])?;
        (self.name_lens, self.is_plain) = (self.names.read(isa, count)?, all_bits[1] == 0);
        // A record is under 2^24 bytes, so the places of a batch cannot overflow.
        let mut at = at as u32;
        for i in 0..count {
            self.places[i] = at;
            at += if self.is_plain {
                self.shape::<true>(i).size()
            } else {
                self.shape::<false>(i).size()
            } as u32;
        }
        self.places[count] = at;
        Ok(())
    }

    #[inline(always)]
    fn shape<const IS_PLAIN: bool>(&self, i: usize) -> Shape {
        let style = if IS_PLAIN { Style::default() } else { Style::of_code(self.styles[i]) };
        Shape { name_len: self.name_lens[i] as usize, length: self.lengths[i] as usize, style }
    }

    /// The values of `track` that its `count` records have before `offset` of the window.
    fn values_before(&self, count: usize, track: usize, offset: usize) -> usize {
        let whole = self.places[1..count].partition_point(|&end| end as usize <= offset);
        let within = offset.saturating_sub(self.places[whole] as usize);
        self.lengths[..whole].iter().sum::<u32>() as usize
            + self.shape::<false>(whole).values_before(track, within)
    }

    /// Writes those of its `count` records that reach into `wanted`, and takes the values of all.
    fn write(
        &self,
        isa: Isa,
        count: usize,
        tracks: &mut [&[u8]; 2],
        window: &mut [u8],
        wanted: &Range<usize>,
    ) -> Result<(), Rule> {
        Rule::N5.require((self.places[count - 1] as usize) < window.len())?;
        let ends = &self.places[1..=count];
        let inner = ends.partition_point(|&end| end as usize + OVERRUN <= window.len());
        let first = ends[..inner].partition_point(|&end| end as usize <= wanted.start);
        let range = first
            ..first + self.places[first..inner].partition_point(|&at| (at as usize) < wanted.end);

        let [skipped, all] =
            [first, inner].map(|end| self.lengths[..end].iter().sum::<u32>() as usize);
        let mut take = |track: usize| {
            Ok::<_, Rule>(&tracks[track].split_off(..all).ok_or(Rule::N6)?[skipped..])
        };
        let values = [take(0)?, take(1)?];
        if !range.is_empty() {
            vectorised(
                isa,
                #[inline(always)]
                || self.names.write(range.clone(), &self.places, window),
            );
            if self.is_plain {
                vectorised(
                    isa,
                    #[inline(always)]
                    || self.write_lines::<true>(range.clone(), values, window),
                );
            } else {
                vectorised(
                    isa,
                    #[inline(always)]
                    || self.write_lines::<false>(range.clone(), values, window),
                );
            }
        }
        (inner..count).try_for_each(|i| {
            let edge = Edge {
                shape: self.shape::<false>(i),
                name: Name::Later(self.names.get(i)),
                skip: 0,
            };
            edge.write(tracks, &mut window[self.places[i] as usize..])
        })
    }

    /// Writes what follows each name in `range`.
    #[inline(always)]
    fn write_lines<const IS_PLAIN: bool>(
        &self,
        range: Range<usize>,
        mut values: [&[u8]; 2],
        window: &mut [u8],
    ) {
        let mut is_spoiled = false;
        let mut rest = &mut window[self.places[range.start] as usize..];
        for i in range.start..range.end.min(BATCH) {
            let shape = self.shape::<IS_PLAIN>(i);
            let (name, out) = rest.split_at_mut(shape.name_len);
            if is_spoiled {
                self.rewrite_name(i, name);
            }
            let mut lines = Lines { name, out, values };
            shape.walk(&mut lines);
            (rest, values) = (lines.out, lines.values);
            is_spoiled = 2 * shape.length < OVERRUN;
        }
    }

    #[cold]
    fn rewrite_name(&self, i: usize, mut out: &mut [u8]) {
        self.names.get(i).parts(|part| take(&mut out, part.len()).copy_from_slice(part));
    }
}

/// Writes the lines after the name of a record that lies inside the window.
struct Lines<'a, 'b> {
    name: &'a [u8],
    out: &'a mut [u8],
    values: [&'b [u8]; 2],
}

impl Sink for Lines<'_, '_> {
    #[inline(always)]
    fn eol(&mut self, style: Style) {
        if style.is_crlf() {
            take(&mut self.out, 1)[0] = b'\r';
        }
        take(&mut self.out, 1)[0] = b'\n';
    }

    #[inline(always)]
    fn plus(&mut self, style: Style) {
        take(&mut self.out, 1)[0] = b'+';
        if style.repeats_name() {
            let again = self.name.get(1..).unwrap_or_default();
            wide::copy_exact(again, take(&mut self.out, again.len()));
        }
    }

    #[inline(always)]
    fn values(&mut self, track: usize, count: usize) {
        let now;
        (now, self.values[track]) = self.values[track].split_at(count);
        wide::copy_exact(now, take(&mut self.out, count));
    }
}

/// Splits `len` bytes off the front of `out`.
#[inline(always)]
fn take<'a>(out: &mut &'a mut [u8], len: usize) -> &'a mut [u8] {
    let now;
    (now, *out) = core::mem::take(out).split_at_mut(len);
    now
}
