//! Python's memory as slices that can be used without the GIL.
//!
//! As with `zlib` or `readinto`, a caller must not change a buffer while a call works on it.

#![allow(unsafe_code)]

use std::slice;

use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::{Error, Result, invalid};
use crate::interrupt::detached;

/// From this length on, `calloc` takes fresh pages, which need no clearing.
const LAZY_LEN: usize = 1 << 17;

/// The contiguous memory of a bytes-like object, which cannot move or be freed while this lives.
pub struct Buffer(PyUntypedBuffer);

impl FromPyObject<'_, '_> for Buffer {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let buffer = PyUntypedBuffer::get(&object)?;
        if !buffer.is_c_contiguous() {
            return Err(invalid("the buffer is not C-contiguous").into());
        }
        Ok(Self(buffer))
    }
}

impl Buffer {
    pub fn bytes(&self) -> &[u8] {
        match self.0.len_bytes() {
            0 => &[],
            // SAFETY: the exporter keeps `len` contiguous bytes alive until the view is released.
            len => unsafe { slice::from_raw_parts(self.0.buf_ptr().cast(), len) },
        }
    }

    pub fn bytes_mut(&mut self) -> PyResult<&mut [u8]> {
        match self.0.len_bytes() {
            0 => Ok(&mut []),
            _ if self.0.readonly() => Err(PyTypeError::new_err("the output is read-only")),
            // SAFETY: as in `bytes`, and the exporter allows writing.
            len => Ok(unsafe { slice::from_raw_parts_mut(self.0.buf_ptr().cast(), len) }),
        }
    }
}

/// A copy as `bytes`. PyO3's own conversion panics where this raises `MemoryError`.
pub fn bytes_of<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
    // SAFETY: the call copies the slice, and returns new `bytes` or else null with an exception.
    unsafe {
        let copy =
            pyo3::ffi::PyBytes_FromStringAndSize(bytes.as_ptr().cast(), bytes.len() as isize);
        Ok(Bound::from_owned_ptr_or_err(py, copy)?.cast_into_unchecked())
    }
}

/// New `bytes` objects of these lengths, which `fill` writes without the GIL.
pub fn filled<'py, E: Into<Error>>(
    py: Python<'py>,
    lengths: impl Iterator<Item = u64>,
    fill: impl FnOnce(Vec<&mut [u8]>) -> std::result::Result<(), E> + Send,
) -> Result<Vec<Bound<'py, PyBytes>>> {
    let (mut objects, mut slices) = (Vec::new(), Vec::new());
    for len in lengths {
        let len = isize::try_from(len).map_err(|_| PyMemoryError::new_err(()))? as usize;
        let object = match len {
            ..LAZY_LEN => PyBytes::new_with(py, len, |_| Ok(()))?,
            _ => py.get_type::<PyBytes>().call1((len,))?.cast_into().map_err(PyErr::from)?,
        };
        // SAFETY: the object has `len` zeroed bytes and outlives `fill`. Unless it is empty it is
        // new, so nobody else can see it yet.
        slices.push(unsafe {
            slice::from_raw_parts_mut(pyo3::ffi::PyBytes_AsString(object.as_ptr()).cast(), len)
        });
        objects.push(object);
    }
    detached(py, || fill(slices))?;
    Ok(objects)
}
