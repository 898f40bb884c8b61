//! The original of an archive as a stream, for the file objects of `apexz.open`.

use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use apexz::dense::StreamReader;
use apexz::lossless;
use pyo3::prelude::*;

use crate::archive::{Archive, Options};
use crate::error::{Count, Result, invalid};
use crate::files::Output;
use crate::interrupt::detached;
use crate::io::{ReadOptions, Storage, Stream};
use crate::memory::Buffer;

enum Original {
    Stored(Box<lossless::Reader<Storage, Arc<lossless::Archive<Storage>>>>),
    Piped(Box<StreamReader<'static>>),
}

#[pyclass(frozen, module = "apexz._native")]
pub struct Reader(Mutex<Original>);

#[pymethods]
impl Reader {
    #[staticmethod]
    fn stored(archive: &Archive) -> Self {
        Self(Original::Stored(lossless::Reader::new(archive.0.clone()).into()).into())
    }

    #[staticmethod]
    fn piped(file: Py<PyAny>, options: &ReadOptions) -> Self {
        Self(Original::Piped(StreamReader::new(Stream(file), &options.0).into()).into())
    }

    fn readinto(&self, py: Python<'_>, mut out: Buffer) -> Result<usize> {
        let out = out.bytes_mut()?;
        detached(py, || match &mut *lock(&self.0) {
            Original::Stored(reader) => reader.read(out),
            Original::Piped(reader) => reader.read(out),
        })
    }

    fn seek(&self, py: Python<'_>, position: Count) -> Result<u64> {
        detached(py, || match &mut *lock(&self.0) {
            Original::Stored(reader) => Ok(reader.seek(SeekFrom::Start(position.0))?),
            Original::Piped(_) => Err(invalid("a pipe cannot seek")),
        })
    }

    /// Those that only the end of a pipe reveals.
    fn warnings(&self, py: Python<'_>) -> Vec<String> {
        py.detach(|| match &*lock(&self.0) {
            Original::Stored(_) => Vec::new(),
            Original::Piped(reader) => Vec::from_iter(reader.warning()),
        })
    }
}

/// Lends a Python-owned output for each write, so that its owner can still commit or drop it.
struct Lent(Py<Output>);

impl Write for Lent {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let mut output = Python::attach(|py| self.0.borrow_mut(py).take());
        let count = output.write(bytes);
        Python::attach(|py| *self.0.borrow_mut(py) = output);
        count
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[pyclass(frozen, module = "apexz._native")]
pub struct Encoder(Mutex<Option<lossless::Encoder<Lent>>>);

#[pymethods]
impl Encoder {
    #[new]
    fn new(dst: Py<Output>, options: &Options) -> Result<Self> {
        Ok(Self(Some(lossless::Encoder::new(Lent(dst), &options.0)?).into()))
    }

    fn write(&self, py: Python<'_>, data: Buffer) -> Result<usize> {
        detached(py, || Result::Ok(lock(&self.0).as_mut().ok_or_else(closed)?.write(data.bytes())?))
    }

    /// Returns the warnings.
    fn finish(&self, py: Python<'_>) -> Result<Vec<String>> {
        detached(py, || Result::Ok(lock(&self.0).take().ok_or_else(closed)?.finish()?.warnings))
    }
}

fn closed() -> crate::error::Error {
    invalid("the file is closed")
}

/// Call it without the GIL, which the holder may be waiting for.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
