//! Turns the crates' errors into Python's.

use pyo3::exceptions::{
    PyIndexError, PyMemoryError, PyOSError, PyOverflowError, PyRuntimeError, PyValueError,
};
use pyo3::prelude::*;

pyo3::create_exception!(apexz, DecodeError, PyValueError, "A file is damaged or not an archive.");
pyo3::create_exception!(apexz, DeviceError, PyRuntimeError, "There is no GPU, or it failed.");

pub type Result<T> = std::result::Result<T, Error>;

/// An exception that `?` can make from any error of the crates, without the GIL.
pub struct Error(PyErr);

pub fn invalid(why: impl ToString) -> Error {
    Error(PyValueError::new_err(why.to_string()))
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        // `Read` and `Write` carry the library's errors inside their own.
        let error = match error.downcast::<apexz::Error>() {
            Ok(error) => return error.into(),
            Err(error) => error,
        };
        Self(match error.raw_os_error() {
            Some(errno) if cfg!(unix) => PyOSError::new_err((errno, error.to_string())),
            // This also gives back the exception that a Python file object raised.
            _ => error.into(),
        })
    }
}

impl From<apexz::DecodeError> for Error {
    fn from(error: apexz::DecodeError) -> Self {
        apexz::Error::Decode(error).into()
    }
}

impl From<apexz::Error> for Error {
    fn from(error: apexz::Error) -> Self {
        use apexz::Error::{Decode, Memory, Read, Spill, Write};
        let text = error.to_string();
        Self(match error {
            Read(error) | Write(error) | Spill(error) => return error.into(),
            Memory { .. } => PyMemoryError::new_err(text),
            Decode(apexz::DecodeError::OutOfRange { .. }) => PyIndexError::new_err(text),
            _ if error.is_damage() => DecodeError::new_err(text),
            _ => PyValueError::new_err(text),
        })
    }
}

impl From<apexz_gpu::Error> for Error {
    fn from(error: apexz_gpu::Error) -> Self {
        Self(match error {
            apexz_gpu::Error::Codec(error) => return error.into(),
            apexz_gpu::Error::DeviceMemory { .. } => PyMemoryError::new_err(error.to_string()),
            _ => DeviceError::new_err(error.to_string()),
        })
    }
}

/// An integer argument. One that is negative or too large is a `ValueError` that shows it.
#[derive(Clone, Copy)]
pub struct Count<T = u64>(pub T);

impl<T: TryFrom<u64>> FromPyObject<'_, '_> for Count<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let value = match object.extract::<u64>() {
            Err(error) if !error.is_instance_of::<PyOverflowError>(object.py()) => Err(error)?,
            value => value.ok().and_then(|value| value.try_into().ok()),
        };
        let refuse = || PyValueError::new_err(format!("{} is negative or too large", *object));
        value.map(Self).ok_or_else(refuse)
    }
}
