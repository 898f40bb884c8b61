//! Slices of `.fsz` arrays.

use apexz::float::{Element, ElementType, Header, Selection};
use apexz::low_level::float::SelectionExt;
use apexz::{Codec, Error, ReadAt, ReadOptions, Result};

use crate::host::{self, File, Reply};
use crate::status::{Status, handle, status};

type Array = apexz::float::Array<File>;

pub(crate) fn is_array(file: &File) -> Result<bool> {
    let head = &mut [0; 8][..file.size.min(8) as usize];
    file.read_exact_at(head, 0).map_err(Error::Read)?;
    Ok(Codec::detect(head) == Some(Codec::Float))
}

pub(crate) fn open(file: File, options: &ReadOptions) -> Result<Reply> {
    let array = Array::with_options(file, options)?;
    let (Header { element, shape, stored_bound, .. }, promise) = (*array.header(), array.promise());
    Ok(Reply
        .text("float")
        .text(element.to_string())
        .count(promise.is_some())
        .number(promise.map_or(stored_bound, |promise| promise.bound))
        .number(promise.and_then(|promise| promise.fill).unwrap_or(f64::NAN))
        .counts(shape.dims())
        .count(handle(array)))
}

#[unsafe(no_mangle)]
extern "C" fn close_array(_array: Box<Array>) {}

/// What the text argument selects.
fn selection(array: &Array) -> Result<Selection> {
    let text = host::text();
    Selection::parse(&array.header().shape, &String::from_utf8_lossy(&text))
        .map_err(|error| Error::Invalid(error.to_string()))
}

/// Replies with the shape of the selection, if JavaScript may allocate for it.
#[unsafe(no_mangle)]
extern "C" fn select(array: &Array) -> Status {
    status(|| {
        let shape = selection(array)?.shape();
        array.checked_len(shape.len())?;
        Ok(Reply.counts(shape.dims()))
    })
}

/// Replies with the next values of the selection, after the `done` that earlier calls gave.
#[unsafe(no_mangle)]
extern "C" fn values(array: &Array, done: f64, limit: u32) -> Status {
    status(|| {
        let part = next_part(selection(array)?, done as u64, limit.into());
        match array.header().element {
            ElementType::F32 => reply_values::<f32>(array, &part),
            ElementType::F64 => reply_values::<f64>(array, &part),
        }
    })
}

/// Halves `part` until it starts at value number `start` and has at most `limit` values.
///
/// Every call halves in the same places, so a part always starts where an earlier one ended.
fn next_part(mut part: Selection, mut start: u64, limit: u64) -> Selection {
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

fn reply_values<F: Element>(array: &Array, part: &Selection) -> Result<Reply> {
    let mut values = vec![F::default(); part.shape().len() as usize];
    array.read_selection(part, &mut values)?;
    Ok(Reply.bytes(bytemuck::cast_slice(&values)))
}
