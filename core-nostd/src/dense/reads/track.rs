//! The bases and the qualities of a block.

use core::ops::Range;

use super::block::{Block, Track};
use super::classes::{ByColumn, Classes};
use super::limits::{STEPS, lane_len};
use super::model::Model;
use super::names::BATCH;
use super::symbols::{self, Stream};
use super::tables::Coding;
use super::wide::MARGIN;
use crate::Isa;
use crate::dense::Rule;
use crate::dense::spell::{spell_pairs, spell_ranks};
use crate::entropy::list::List;
use crate::entropy::rans::LANES;

/// The room that a track needs after its values: for its padding, a margin, and alignment.
pub(super) const SLACK: usize = 2 * STEPS * LANES + 2 * MARGIN;

/// Decodes at least the `needed` values of both tracks into `values`, and returns the tracks. `room`
/// is scratch.
pub(super) fn decode_both<'a>(
    isa: Isa,
    models: &[Model<'_>; 2],
    (block, needed): (&Block<'_>, [Range<usize>; 2]),
    room: &mut [u8],
    values: &'a mut [u8],
    prefetch: Option<usize>,
) -> Result<[&'a [u8]; 2], Rule> {
    let is_coded = models.iter().any(|model| model.coding != Coding::Packed);
    let mut stream = if is_coded { Some(Stream::new(block.stream, prefetch)?) } else { None };
    let (words, room) = room.split_at_mut(symbols::ROOM_LEN);
    let (bases, qualities) = values.split_at_mut((block.tracks[0].len + SLACK) / MARGIN * MARGIN);
    let mut is_whole = true;
    for (number, values) in [&mut *bases, &mut *qualities].into_iter().enumerate() {
        let (model, track) = (&models[number], &block.tracks[number]);
        match (model.coding, &mut stream) {
            (Coding::Packed, _) | (_, None) => spell_ranks(isa, model.letters, track.ranks, values),
            (coding, Some(stream)) => {
                let lane_len = lane_len(track.len.div_ceil(coding.width()));
                let part = symbols_of(&needed[number], track.len, coding.width());
                // The qualities' symbols follow all of the bases'.
                let is_last =
                    number == 1 || needed[1].is_empty() || models[1].coding == Coding::Packed;
                let steps = if is_last { steps_for(&part, lane_len) } else { lane_len };
                is_whole &= steps == lane_len;
                let symbols = if coding == Coding::Pairs { &mut *room } else { &mut *values };
                if let Some(class_starts) = model.class_starts.filter(|_| steps > 0) {
                    write_classes(block, number, coding, class_starts, symbols)?;
                }
                stream.decode(isa, model, symbols, (steps, lane_len), words)?;
                if coding == Coding::Pairs {
                    let part = part.start / LANES * LANES..part.end.next_multiple_of(LANES);
                    spell_pairs(
                        isa,
                        model.letters,
                        &room[part.clone()],
                        &mut values[2 * part.start..],
                    );
                }
            }
        }
        write_runs(track, &mut values[..track.len])?;
    }
    stream.filter(|_| is_whole).map_or(Ok(()), |stream| stream.finish())?;
    Ok([&bases[..block.tracks[0].len], &qualities[..block.tracks[1].len]])
}

/// The symbols that hold `values` of a track of `len`, if each stands for `width`.
fn symbols_of(values: &Range<usize>, len: usize, width: usize) -> Range<usize> {
    let end = values.end.min(len);
    if values.start < end { values.start / width..end.div_ceil(width) } else { 0..0 }
}

/// The steps, in whole rows, after which lanes of `lane_len` have given the symbols in `part`.
fn steps_for(part: &Range<usize>, lane_len: usize) -> usize {
    lane_len.min((part.start % lane_len.max(1) + part.len()).next_multiple_of(STEPS))
}

/// Writes, in the place of each symbol of a track, where its class starts in the map.
fn write_classes(
    block: &Block<'_>,
    track: usize,
    coding: Coding,
    class_starts: &ByColumn,
    symbols: &mut [u8],
) -> Result<(), Rule> {
    let mut classes = Classes::new(coding, block.tracks[track].len, class_starts, symbols);
    classes.push(block.first.length, block.first.values_before(track, block.skip));
    let (mut list, mut lengths) = (block.lengths, [0; BATCH]);
    for start in (0..block.later).step_by(BATCH) {
        let lengths = &mut lengths[..BATCH.min(block.later - start)];
        read(&mut list, lengths)?;
        lengths.iter().for_each(|&length| classes.push(length as usize, 0));
    }
    Rule::N6.require(classes.finish())
}

fn write_runs(track: &Track<'_>, mut values: &mut [u8]) -> Result<(), Rule> {
    let mut lists = track.lists;
    for start in (0..track.runs).step_by(BATCH) {
        let (count, mut columns) = (BATCH.min(track.runs - start), [[0; BATCH]; 3]);
        for (list, column) in lists.iter_mut().zip(&mut columns) {
            read(list, &mut column[..count])?;
        }
        let [gaps, sizes, bytes] = &columns;
        for ((&gap, &size), &byte) in gaps[..count].iter().zip(sizes).zip(bytes) {
            values.split_off_mut(..gap as usize).ok_or(Rule::N9)?;
            let run = values.split_off_mut(..size as usize).ok_or(Rule::N9)?;
            run.fill(u8::try_from(byte).map_err(|_| Rule::N9)?);
        }
    }
    Ok(())
}

/// One copy of a large function.
#[inline(never)]
fn read(list: &mut List<'_>, out: &mut [u32]) -> Result<(), Rule> {
    Ok(list.read(out)?)
}
