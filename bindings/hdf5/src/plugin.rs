//! What HDF5 calls.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{mem, slice};

use apexz::Result;

use crate::chunk;
use crate::dataset::{ID, describe};
use crate::library::{Id, Library};
use crate::parameters::invalid;

const H5PL_TYPE_FILTER: c_int = 0;
const H5Z_FLAG_REVERSE: c_uint = 0x100;

type Prepare = extern "C" fn(Id, Id, Id) -> c_int;

/// `H5Z_class2_t`.
#[repr(C)]
struct Class {
    version: c_int,
    id: c_int,
    can_encode: c_uint,
    can_decode: c_uint,
    name: *const c_char,
    can_apply: Option<Prepare>,
    set_local: Prepare,
    filter: unsafe extern "C" fn(
        c_uint,
        usize,
        *const c_uint,
        usize,
        &mut usize,
        &mut *mut c_void,
    ) -> usize,
}

static CLASS: Class = Class {
    version: 1,
    id: ID,
    can_encode: 1,
    can_decode: 1,
    name: c"apexz".as_ptr(),
    can_apply: None,
    set_local,
    filter,
};

// SAFETY: the name is never written to.
unsafe impl Sync for Class {}

#[unsafe(no_mangle)]
extern "C" fn H5PLget_plugin_type() -> c_int {
    H5PL_TYPE_FILTER
}

/// The filter's class, which is also what `H5Zregister` takes.
#[unsafe(no_mangle)]
pub extern "C" fn H5PLget_plugin_info() -> *const c_void {
    (&raw const CLASS).cast()
}

extern "C" fn set_local(properties: Id, datatype: Id, _dataspace: Id) -> c_int {
    reported(|| describe(&Library::calling()?, properties, datatype)).map_or(-1, |()| 0)
}

/// Replaces the `len` bytes of `buffer`, and returns how many it then has, or 0 on failure.
///
/// # Safety
///
/// `words` leads to `count` numbers, and `buffer` to at least `len` bytes from `malloc`.
unsafe extern "C" fn filter(
    flags: c_uint,
    count: usize,
    words: *const c_uint,
    len: usize,
    capacity: &mut usize,
    buffer: &mut *mut c_void,
) -> usize {
    // SAFETY: the caller's promise. An empty array may be null.
    let (words, input) = unsafe {
        let words = if count == 0 { &[] } else { slice::from_raw_parts(words, count) };
        (words, if len == 0 { &[] } else { slice::from_raw_parts(buffer.cast::<u8>(), len) })
    };
    let coded = reported(|| {
        if flags & H5Z_FLAG_REVERSE != 0 {
            return chunk::decode(words, input, Buffer::zeroed);
        }
        let file = chunk::encode(words, input)?;
        let mut output = Buffer::zeroed(file.len())?;
        output.as_mut().copy_from_slice(&file);
        Ok(output)
    });
    let Some(mut output) = coded else { return 0 };
    // The input is freed in its place.
    mem::swap(buffer, &mut output.start);
    *capacity = output.len;
    output.len
}

/// Runs `work`, and tells HDF5 why if it fails.
fn reported<T>(work: impl FnOnce() -> Result<T>) -> Option<T> {
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| invalid("internal error"));
    let report = |error: &apexz::Error| {
        // HDF5 still fails if it cannot be told why.
        _ = Library::calling().and_then(|hdf5| hdf5.report(&error.to_string()));
    };
    result.inspect_err(report).ok()
}

/// Memory from `malloc`, which HDF5 frees.
struct Buffer {
    start: *mut c_void,
    len: usize,
}

impl Buffer {
    fn zeroed(len: usize) -> Result<Self> {
        if len == 0 {
            return invalid("the chunk is empty");
        }
        // SAFETY: the call takes any size. With 8 bytes or more, its result is aligned for an `f64`.
        let start = unsafe { libc::calloc(len.max(8), 1) };
        if start.is_null() {
            return invalid(format!("there is no memory for a chunk of {len} bytes"));
        }
        Ok(Self { start, len })
    }
}

impl AsMut<[u8]> for Buffer {
    fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: the buffer owns so many initialised bytes.
        unsafe { slice::from_raw_parts_mut(self.start.cast(), self.len) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the buffer owns this memory from `malloc`.
        unsafe { libc::free(self.start) }
    }
}
