//! Slices of `.fsz` arrays.

use apexz::float::{Element, ElementType, Header, Selection};
use apexz::{Codec, Error, ReadAt, ReadOptions, Result};

use crate::host::{File, Reply};
use crate::selection::{self, next_part};
use crate::status::{Status, handle, status};

type Array = apexz::float::Array<File>;

pub(crate) fn is_array(file: &File) -> Result<bool> {
    let head = &mut [0; 8][..file.size.min(8) as usize];
    file.read_exact_at(head, 0).map_err(Error::Read)?;
    Ok(Codec::detect(head) == Some(Codec::Float))
}

/// Replies with the type, whether it is verified, the bound, the fill value, the pointwise bound and
/// the shape. NaN stands for none.
pub(crate) fn open(file: File, options: &ReadOptions) -> Result<Reply> {
    let array = Array::with_options(file, options)?;
    let (Header { element, shape, stored_bound, .. }, promise) = (*array.header(), array.promise());
    Ok(Reply
        .text("float")
        .text(element.to_string())
        .count(promise.is_some())
        .number(promise.map_or(stored_bound, |promise| promise.bound))
        .number(promise.and_then(|promise| promise.fill).unwrap_or(f64::NAN))
        .number(f64::NAN)
        .counts(shape.dims())
        .count(handle(array)))
}

#[unsafe(no_mangle)]
extern "C" fn close_array(_array: Box<Array>) {}

/// Replies as [`selection::reply`] does. If it `is_read`, JavaScript must be able to allocate for it.
#[unsafe(no_mangle)]
extern "C" fn select(array: &Array, is_read: bool) -> Status {
    status(|| {
        let selection = selection::parse(&array.header().shape)?;
        array.checked_len(if is_read { selection.shape().len() } else { 0 })?;
        Ok(selection::reply(&selection))
    })
}

/// Replies with the next values of the selection, after the `done` that earlier calls gave.
#[unsafe(no_mangle)]
extern "C" fn values(array: &Array, done: f64, limit: u32) -> Status {
    status(|| {
        let part = next_part(selection::parse(&array.header().shape)?, done as u64, limit.into());
        match array.header().element {
            ElementType::F32 => reply_values::<f32>(array, &part),
            ElementType::F64 => reply_values::<f64>(array, &part),
        }
    })
}

fn reply_values<F: Element>(array: &Array, part: &Selection) -> Result<Reply> {
    let mut values = vec![F::default(); part.shape().len() as usize];
    array.read_selection(part, &mut values)?;
    Ok(Reply.bytes(bytemuck::cast_slice(&values)))
}
