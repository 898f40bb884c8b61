//! The bases and the qualities of a block.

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

/// Decodes both tracks into `values`, and returns them. `room` is scratch.
pub(super) fn decode_both<'a>(
    isa: Isa,
    models: &[Model<'_>; 2],
    block: &Block<'_>,
    room: &mut [u8],
    values: &'a mut [u8],
    prefetch: Option<usize>,
) -> Result<[&'a [u8]; 2], Rule> {
    let is_coded = models.iter().any(|model| model.coding != Coding::Packed);
    let mut stream = if is_coded { Some(Stream::new(block.stream, prefetch)?) } else { None };
    let (words, room) = room.split_at_mut(symbols::ROOM_LEN);
    let (bases, qualities) = values.split_at_mut((block.tracks[0].len + SLACK) / MARGIN * MARGIN);
    for (number, values) in [&mut *bases, &mut *qualities].into_iter().enumerate() {
        let (model, track) = (&models[number], &block.tracks[number]);
        match (model.coding, &mut stream) {
            (Coding::Packed, _) | (_, None) => spell_ranks(isa, model.letters, track.ranks, values),
            (coding, Some(stream)) => {
                let count = track.len.div_ceil(coding.width());
                let symbols = if coding == Coding::Pairs { &mut *room } else { &mut *values };
                if let Some(class_starts) = model.class_starts {
                    write_classes(block, number, coding, class_starts, symbols)?;
                }
                stream.decode(isa, model, symbols, lane_len(count), words)?;
                if coding == Coding::Pairs {
                    spell_pairs(isa, model.letters, &room[..LANES * lane_len(count)], values);
                }
            }
        }
        write_runs(track, &mut values[..track.len])?;
    }
    stream.map_or(Ok(()), |stream| stream.finish())?;
    Ok([&bases[..block.tracks[0].len], &qualities[..block.tracks[1].len]])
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
