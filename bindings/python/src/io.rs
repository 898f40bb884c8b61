//! Paths, buffers and Python's file objects behind Rust's I/O traits.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use apexz::{Codec, ReadAt};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::{Count, Result};
use crate::memory::Buffer;

/// The most that one call of a file object's `write` is given, since each makes a copy.
const WRITE_LEN: usize = 1 << 20;

pub type Storage = Arc<dyn ReadAt>;

/// Storage that any thread can read at offsets.
#[pyclass(frozen, module = "apexz._native")]
pub struct Source(pub Storage);

#[pymethods]
impl Source {
    #[staticmethod]
    fn path(py: Python<'_>, path: PathBuf) -> Result<Self> {
        Ok(Self(Arc::new(py.detach(|| File::open(path))?)))
    }

    #[staticmethod]
    fn buffer(buffer: Buffer) -> Self {
        Self(Arc::new(buffer))
    }

    #[staticmethod]
    fn callback(read: Py<PyAny>, size: Count) -> Self {
        Self(Arc::new(Callback { read, size: size.0 }))
    }

    /// The first eight bytes, or all if there are fewer.
    fn head(&self, py: Python<'_>) -> Result<Vec<u8>> {
        py.detach(|| {
            let mut head = vec![0; self.0.size()?.min(8) as usize];
            self.0.read_exact_at(&mut head, 0)?;
            Ok(head)
        })
    }

    fn holds_floats(&self, py: Python<'_>) -> Result<bool> {
        Ok(Codec::detect(&self.head(py)?) == Some(Codec::Float))
    }
}

impl ReadAt for Buffer {
    fn size(&self) -> io::Result<u64> {
        self.bytes().size()
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        self.bytes().read_exact_at(buf, offset)
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        Some(self.bytes())
    }
}

/// `read(offset, length)` returns up to `length` bytes.
struct Callback {
    read: Py<PyAny>,
    size: u64,
}

impl ReadAt for Callback {
    fn size(&self) -> io::Result<u64> {
        Ok(self.size)
    }

    fn read_exact_at(&self, mut buf: &mut [u8], mut offset: u64) -> io::Result<()> {
        while !buf.is_empty() {
            let len = buf.len();
            match attached(|py| copy(self.read.bind(py).call1((offset, len))?, buf))? {
                0 => return Err(io::Error::other(format!("the file ends early, at {offset}"))),
                count => (buf, offset) = (&mut buf[count..], offset + count as u64),
            }
        }
        Ok(())
    }
}

/// A binary file object, read or written in order.
pub struct Stream(pub Py<PyAny>);

impl Read for Stream {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        attached(|py| copy(self.0.bind(py).call_method1("read", (buf.len(),))?, buf))
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(WRITE_LEN)];
        attached(|py| {
            let count = self.0.bind(py).call_method1("write", (PyBytes::new(py, bytes),))?;
            // Many file-like objects take everything and return nothing.
            Ok(count.extract::<Option<usize>>()?.map_or(bytes.len(), |n| n.min(bytes.len())))
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Calls Python, and lets Ctrl-C end the job. An exception travels inside the `io::Error`.
fn attached<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> io::Result<T> {
    Python::attach(|py| py.check_signals().and_then(|()| call(py))).map_err(io::Error::other)
}

fn copy(from: Bound<'_, PyAny>, to: &mut [u8]) -> PyResult<usize> {
    let from: Buffer = from.extract()?;
    let too_long = || PyOSError::new_err("read() returned more bytes than were asked for");
    to.get_mut(..from.bytes().len()).ok_or_else(too_long)?.copy_from_slice(from.bytes());
    Ok(from.bytes().len())
}
