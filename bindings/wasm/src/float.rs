//! Slices of `.fsz` arrays.

use apexz::input::with_source;
use apexz::{Error, Result, with_element};
use apexz_core::float::{self, Selection};
use apexz_core::low_level::float::{ArrayExt, HeaderExt, Layout, SelectionExt};

use crate::host::{self, File, Reply};
use crate::{Status, handle, status};

/// The core's reader with what it borrows. The threads of `apexz::float::Array` would be dead weight.
struct Array {
    file: File,
    layout: Layout,
    /// Where each group starts, in a file without a trailer.
    offsets: Vec<u64>,
    /// An array is at most 256 times the size of its file, so there is none by default.
    memory_limit: Option<u64>,
}

impl Array {
    fn with_core(
        &self,
        run: &mut dyn FnMut(float::Array<'_>) -> apexz_core::Result<()>,
    ) -> Result<()> {
        with_source(&self.file, self.file.size, |source| {
            run(float::Array::from_parts(source, self.layout, &self.offsets))
        })
    }
}

pub(crate) fn open(file: File, memory_limit: Option<u64>) -> Result<Reply> {
    let layout = with_source(&file, file.size, |source| Layout::parse(source, true))?;
    let (header, promise) = (*layout.header(), layout.promise());
    let mut array = Array { file, layout, offsets: Vec::new(), memory_limit };
    if promise.is_none() {
        let mut offsets = apexz::memory::zeroed(header.groups())?;
        array.with_core(&mut |core| core.find_offsets(&mut offsets))?;
        array.offsets = offsets;
    }
    Ok(Reply
        .text("float")
        .count(handle(array))
        .text(header.element.to_string())
        .count(promise.is_some())
        .number(promise.map_or(header.stored_bound, |promise| promise.bound))
        .number(promise.and_then(|promise| promise.fill).unwrap_or(f64::NAN))
        .counts(header.shape.dims()))
}

#[unsafe(no_mangle)]
extern "C" fn close_array(_array: Box<Array>) {}

/// What the text argument selects.
fn selection(array: &Array) -> Result<Selection> {
    let (shape, text) = (&array.layout.header().shape, host::text());
    let text = String::from_utf8_lossy(&text);
    Selection::parse(shape, &text).map_err(|error| Error::Invalid(error.to_string()))
}

/// Replies with the shape of the selection, if JavaScript may allocate for it.
#[unsafe(no_mangle)]
extern "C" fn select(array: &Array) -> Status {
    status(|| {
        let shape = selection(array)?.shape();
        let needed = shape.len().saturating_mul(array.layout.header().element.size() as u64);
        match array.memory_limit.filter(|&limit| needed > limit) {
            None => Ok(Reply.counts(shape.dims())),
            limit => Err(Error::Memory { needed, limit }),
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn values(array: &Array, done: f64, limit: u32) -> Status {
    status(|| {
        // Earlier calls ended where some half of a half does, so one starts there.
        let (mut part, mut skip) = (selection(array)?, done as u64);
        while (skip > 0 || part.shape().len() > limit.into())
            && let Some([front, back]) = part.halves()
        {
            (part, skip) =
                skip.checked_sub(front.shape().len()).map_or((front, skip), |s| (back, s));
        }
        with_element!(array.layout.header().element, F => {
            let mut out = vec![F::default(); part.shape().len() as usize];
            array.with_core(&mut |core| {
                core.read_selection(&part, &mut out, &mut vec![0; core.scratch_len()])
            })?;
            Ok(Reply.bytes(bytemuck::cast_slice(&out)))
        })
    })
}
