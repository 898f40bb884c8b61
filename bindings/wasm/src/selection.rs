//! Parts of an array, in either container.

use apexz::float::{Selection, Shape};
use apexz::low_level::float::SelectionExt;
use apexz::{Error, Result};

use crate::host::{self, Reply};

/// What the text argument selects.
pub(crate) fn parse(shape: &Shape) -> Result<Selection> {
    Selection::parse(shape, &String::from_utf8_lossy(&host::text()))
        .map_err(|error| Error::Invalid(error.to_string()))
}

/// Replies with a start, a step and a count for each axis. The count is negative if the axis is dropped.
pub(crate) fn reply(selection: &Selection) -> Reply {
    selection.axes().fold(Reply, |reply, (start, step, count)| {
        reply.number(start as f64).number(step as f64).number(count.map_or(-1.0, |it| it as f64))
    })
}

/// Halves `part` until it starts at value number `start` and has at most `limit` values.
///
/// Every call halves in the same places, so a part always starts where an earlier one ended.
pub(crate) fn next_part(mut part: Selection, mut start: u64, limit: u64) -> Selection {
    while (start > 0 || part.shape().len() > limit)
        && let Some([front, back]) = part.halves()
    {
        (part, start) = match start.checked_sub(front.shape().len()) {
            Some(start_in_back) => (back, start_in_back),
            None => (front, start),
        };
    }
    part
}
