//! Decodes one plane.

use core::ops::Range;

use super::payload::{MAX_VALUES, SEGMENT_LEN};
use crate::Isa;
use crate::dense::Rule;
use crate::entropy::fields::Fields;
use crate::entropy::rans::model::{Model, Stream};
use crate::entropy::rans::table::Table;

const MAX_SEGMENTS: usize = MAX_VALUES / SEGMENT_LEN;

/// Returns the `wanted` bytes of the plane that is `stored`. `room` has the plane's length.
///
/// `meanwhile` is as in [`Model::decode`].
pub(super) fn decode<'a>(
    isa: Isa,
    mut stored: &'a [u8],
    table: &mut Table,
    room: &'a mut [u8],
    wanted: Range<usize>,
    meanwhile: &mut impl FnMut(usize),
) -> Result<&'a [u8], Rule> {
    if stored.len() == room.len() {
        return Ok(&stored[wanted]);
    }
    if let [byte] = *stored {
        room[wanted.clone()].fill(byte);
    } else {
        let model = Model::take(isa, &mut stored, table).or(Err(Rule::J3))?;
        let mut all = segments(stored, room).ok_or(Rule::J4)?;
        let touched = &mut all[wanted.start / SEGMENT_LEN..wanted.end.div_ceil(SEGMENT_LEN)];
        decode_segments(&model, touched, meanwhile).ok_or(Rule::J4)?;
    }
    Ok(&room[wanted])
}

/// The segments that fill `stored`, each with its part of `room`.
fn segments<'a>(
    stored: &'a [u8],
    room: &'a mut [u8],
) -> Option<[Option<Stream<'a>>; MAX_SEGMENTS]> {
    let (mut fields, mut segments) = (Fields(stored), [const { None }; MAX_SEGMENTS]);
    let counts = fields.bytes(2 * room.len().div_ceil(SEGMENT_LEN)).ok()?.as_chunks().0;
    for ((segment, &count), out) in
        segments.iter_mut().zip(counts).zip(room.chunks_mut(SEGMENT_LEN))
    {
        let (states, rest) = fields.0.split_first_chunk()?;
        fields.0 = rest;
        let words = fields.bytes(2 * usize::from(u16::from_le_bytes(count))).ok()?.as_chunks().0;
        *segment = Some(Stream { states, words, out });
    }
    fields.0.is_empty().then_some(segments)
}

/// Decodes as many at once as there are.
fn decode_segments(
    model: &Model<'_>,
    segments: &mut [Option<Stream<'_>>],
    meanwhile: &mut impl FnMut(usize),
) -> Option<()> {
    match segments {
        [a, b, c, d] => model.decode([a.take()?, b.take()?, c.take()?, d.take()?], meanwhile).ok(),
        [a, b, rest @ ..] => {
            model.decode([a.take()?, b.take()?], &mut *meanwhile).ok()?;
            decode_segments(model, rest, meanwhile)
        }
        [a] => model.decode([a.take()?], meanwhile).ok(),
        [] => Some(()),
    }
}
