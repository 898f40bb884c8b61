//! The float calls of `apexz.h`.

use std::ffi::{c_char, c_int, c_void};

use apexz::float::{self, Bound, ElementType, Input, MAX_RANK, Selection, Shape};
use apexz::{DecodeError, Error, Result, with_element};

use super::buffer::{Buffer, filled};
use super::status::{
    ReadOptions, Status, Storage, check_reserved, file, given, memory, opened, status, text,
    thread_count, warn,
};
use crate::boundary::{array, array_mut};

/// `apexz_array`.
type Array = float::Array<Storage>;

/// `apexz_float_options`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Options {
    absolute: f64,
    relative: f64,
    fill: f64,
    has_fill: c_int,
    threads: c_int,
    reserved: [u64; 4],
}

/// `apexz_array_info`.
#[repr(C)]
struct Info {
    element: c_int,
    rank: c_int,
    dims: [u64; MAX_RANK],
    count: u64,
    bound: f64,
    is_verified: c_int,
    is_fortran_order: c_int,
}

impl Options {
    fn resolve(self) -> Result<float::Options> {
        check_reserved(self.reserved)?;
        let bound = match (self.absolute, self.relative) {
            (absolute, 0.0) => Bound::Absolute(absolute),
            (0.0, relative) => Bound::Relative(relative),
            _ => return Err(Error::Invalid("give `absolute` or `relative`, not both".into())),
        };
        let options = float::Options::new(bound).threads(thread_count(self.threads));
        Ok(if self.has_fill == 0 { options } else { options.fill(self.fill) })
    }
}

/// An `apexz_type` is the size of a value.
fn element_type(size: c_int) -> Result<ElementType> {
    match size {
        4 => Ok(ElementType::F32),
        8 => Ok(ElementType::F64),
        _ => Err(Error::Invalid(format!("type {size} is neither APEXZ_F32 nor APEXZ_F64"))),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn apexz_float_compress(
    element: c_int,
    values: *const c_void,
    dims: *const u64,
    rank: usize,
    options: Option<&Options>,
    out: Option<&mut Buffer>,
) -> Status {
    filled(out, || {
        let options = given(options, "options")?.resolve()?;
        // SAFETY: the caller's promise.
        let shape = Shape::new(given(unsafe { array(dims, rank) }, "dims")?).ok_or_else(|| {
            Error::Invalid(format!("`dims` has more than {MAX_RANK} axes, or too many values"))
        })?;
        let count = shape.len().try_into().unwrap_or(usize::MAX);
        let input = with_element!(element_type(element)?, F => {
            // SAFETY: the caller's promise.
            Input::from(given(unsafe { array(values.cast::<F>(), count) }, "values")?)
        });
        let (file, summary) = float::compress_with_summary(input.reshape(shape)?, &options)?;
        warn(
            summary.suspected_fill.map(|it| format!("{it}: declare it with `fill` and `has_fill`")),
        );
        Ok(file)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn apexz_array_open(
    path: *const c_char,
    options: Option<&ReadOptions>,
    out: Option<&mut *mut Array>,
) -> Status {
    // SAFETY: the caller's promise.
    opened(out, || open(unsafe { file(path) }?, options))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn apexz_array_open_memory(
    data: *const u8,
    size: usize,
    options: Option<&ReadOptions>,
    out: Option<&mut *mut Array>,
) -> Status {
    // SAFETY: the caller keeps the bytes until it closes the array.
    opened(out, || open(unsafe { memory(data, size) }?, options))
}

fn open(storage: Storage, options: Option<&ReadOptions>) -> Result<Array> {
    let array = Array::with_options(storage, &ReadOptions::resolve(options)?)?;
    warn(array.warning());
    Ok(array)
}

#[unsafe(no_mangle)]
extern "C" fn apexz_array_close(array: Option<Box<Array>>) {
    drop(array);
}

#[unsafe(no_mangle)]
extern "C" fn apexz_array_describe(array: Option<&Array>, out: Option<&mut Info>) -> Status {
    status(|| {
        let array = given(array, "array")?;
        let (header, shape) = (array.header(), array.header().shape);
        *given(out, "out")? = Info {
            element: header.element.size() as c_int,
            rank: shape.dims().len() as c_int,
            dims: std::array::from_fn(|axis| shape.dims().get(axis).copied().unwrap_or(1)),
            count: shape.len(),
            bound: array.promise().map_or(header.stored_bound, |promise| promise.bound),
            is_verified: array.promise().is_some().into(),
            is_fortran_order: shape.is_fortran_order().into(),
        };
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn apexz_array_read(
    array: Option<&Array>,
    start: u64,
    element: c_int,
    out: *mut c_void,
    count: usize,
) -> Status {
    status(|| {
        let array = given(array, "array")?;
        with_element!(element_type(element)?, F => {
            // SAFETY: the caller's promise.
            array.read(start, given(unsafe { array_mut(out.cast::<F>(), count) }, "out")?)
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn apexz_array_slice(
    array: Option<&Array>,
    slice: *const c_char,
    element: c_int,
    out: *mut c_void,
    capacity: usize,
    count: Option<&mut u64>,
) -> Status {
    status(|| {
        let array = given(array, "array")?;
        // SAFETY: the caller's promise.
        let slice = unsafe { text(slice, "slice") }?.to_string_lossy();
        let selection = Selection::parse(&array.header().shape, &slice)
            .map_err(|why| Error::Invalid(why.to_string()))?;
        let needed = selection.shape().len();
        if let Some(count) = count {
            *count = needed;
        }
        if needed > capacity as u64 {
            return Err(DecodeError::OutputSize { needed, given: capacity as u64 }.into());
        }
        with_element!(element_type(element)?, F => {
            // SAFETY: the caller's promise.
            let out = given(unsafe { array_mut(out.cast::<F>(), needed as usize) }, "out")?;
            array.read_selection(&selection, out)
        })
    })
}
