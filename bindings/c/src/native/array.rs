//! The float calls of `apexz.h`.

use std::ffi::{c_char, c_int, c_void};

use apexz::dense::field::{self, FloatType, Input};
use apexz::float::{self, Bound, MAX_RANK, Selection, Shape, SuspectedFill};
use apexz::low_level::dense::AnyArray;
use apexz::low_level::dense::field::only_bound;
use apexz::{DecodeError, Error, Result};

use super::buffer::{Buffer, filled};
use super::status::{
    ReadOptions, Status, Storage, check_reserved, file, given, memory, opened, status, text,
    thread_count, warn,
};
use crate::boundary::{array, array_mut};

/// `apexz_array`.
type Array = AnyArray<Storage>;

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

/// `apexz_field_options`.
#[repr(C)]
#[derive(Clone, Copy)]
struct FieldOptions<'a> {
    /// The absolute, relative, PSNR and pointwise one.
    bounds: [f64; 4],
    fill: f64,
    has_fill: c_int,
    level: c_int,
    threads: c_int,
    model: Option<&'a Array>,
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

impl FieldOptions<'_> {
    fn resolve(self) -> Result<field::Options> {
        check_reserved(self.reserved)?;
        let bound = only_bound(self.bounds.map(|value| (value != 0.0).then_some(value)));
        let why = "give one of `absolute`, `relative`, `psnr` and `pointwise`";
        let options = field::Options::new(bound.ok_or_else(|| Error::Invalid(why.into()))?);
        let mut options = options.threads(thread_count(self.threads));
        if self.has_fill != 0 {
            options = options.fill(self.fill);
        }
        if self.level != 0 {
            options = options.level(self.level.try_into().unwrap_or(u8::MAX));
        }
        let Some(array) = self.model else { return Ok(options) };
        let why = "`model` must be an array in an .apz file, and not empty";
        Ok(options.model(&array.model().ok_or_else(|| Error::Invalid(why.into()))?))
    }
}

/// The `apexz_type` of `element`.
fn code(element: FloatType) -> c_int {
    element.size() as c_int + if element == FloatType::Bf16 { 0x100 } else { 0 }
}

fn element_type(given: c_int) -> Result<FloatType> {
    let found = FloatType::ALL.into_iter().find(|&element| code(element) == given);
    found.ok_or_else(|| Error::Invalid(format!("type {given} is no apexz_type, such as APEXZ_F32")))
}

/// The caller's array.
///
/// # Safety
///
/// `dims` has `rank` numbers, and `values` as many as they make, for as long as the result is used.
unsafe fn input<'a>(
    element: c_int,
    values: *const c_void,
    dims: *const u64,
    rank: usize,
) -> Result<Input<'a>> {
    // SAFETY: the caller's promise.
    let shape = Shape::new(given(unsafe { array(dims, rank) }, "dims")?).ok_or_else(|| {
        Error::Invalid(format!("`dims` has more than {MAX_RANK} axes, or too many values"))
    })?;
    let count = shape.len().try_into().unwrap_or(usize::MAX);
    // SAFETY: the caller's promise.
    let input = unsafe {
        match element_type(element)? {
            FloatType::F16 => array(values.cast(), count).map(Input::f16),
            FloatType::Bf16 => array(values.cast(), count).map(Input::bf16),
            FloatType::F32 => array(values.cast::<f32>(), count).map(Input::from),
            FloatType::F64 => array(values.cast::<f64>(), count).map(Input::from),
        }
    };
    given(input, "values")?.reshape(shape)
}

/// The caller's room for `count` values, which must have the type of `of`.
///
/// # Safety
///
/// `out` has that room, for as long as the result is used.
unsafe fn output<'a>(
    of: &Array,
    element: c_int,
    out: *mut c_void,
    count: usize,
) -> Result<&'a mut [u8]> {
    let element = element_type(element)?;
    if element != of.header().element {
        return Err(DecodeError::ElementType.into());
    }
    // SAFETY: the caller's promise.
    given(unsafe { array_mut(out.cast(), count.saturating_mul(element.size())) }, "out")
}

fn warn_of(fill: Option<SuspectedFill>) {
    warn(fill.map(|it| format!("{it}: declare it with `fill` and `has_fill`")));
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
        let input = float::Input::try_from(unsafe { input(element, values, dims, rank) }?)?;
        let (file, summary) = float::compress_with_summary(input, &options)?;
        warn_of(summary.suspected_fill);
        Ok(file)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn apexz_field_compress(
    element: c_int,
    values: *const c_void,
    dims: *const u64,
    rank: usize,
    options: Option<&FieldOptions<'_>>,
    out: Option<&mut Buffer>,
) -> Status {
    filled(out, || {
        let options = given(options, "options")?.resolve()?;
        // SAFETY: the caller's promise.
        let input = unsafe { input(element, values, dims, rank) }?;
        let (file, summary) = field::compress_with_summary(input, &options)?;
        warn_of(summary.suspected_fill);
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
    let array = Array::open(storage, &ReadOptions::resolve(options)?)?;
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
            element: code(header.element),
            rank: shape.dims().len() as c_int,
            dims: std::array::from_fn(|axis| shape.dims().get(axis).copied().unwrap_or(1)),
            count: shape.len(),
            bound: array.max_error().or(array.stored_bound()).unwrap_or(f64::INFINITY),
            is_verified: array.is_verified().into(),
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
        // SAFETY: the caller's promise.
        array.read(start, unsafe { output(array, element, out, count) }?)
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
        // SAFETY: the caller's promise.
        array.read_selection(&selection, unsafe { output(array, element, out, needed as usize) }?)
    })
}
