//! Paths, URLs, buffers and Python's file objects behind Rust's I/O traits.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use apexz::ReadAt;
use apexz::io::HttpOptions;
use apexz::low_level::Container;
use apexz::low_level::dense::tensors::Layout;
use apexz::low_level::io::{Signature, spool};
use apexz::low_level::url::Served;
use pyo3::exceptions::{PyBlockingIOError, PyOSError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::{Count, Error, Result, invalid};
use crate::interrupt::{attached, detached};
use crate::memory::{Buffer, bytes_of, filled};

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
        Ok(Self(Arc::new(detached(py, || File::open(path))?)))
    }

    /// If the server ignores ranges, `warn` is told so, and the file goes to a temporary one.
    #[staticmethod]
    fn url(
        url: &str,
        headers: Vec<(String, String)>,
        timeout: Option<f64>,
        retries: Option<Count<u32>>,
        warn: &Bound<'_, PyAny>,
    ) -> Result<Self> {
        let timeout = timeout.map(Duration::try_from_secs_f64).transpose().map_err(invalid)?;
        let options = timeout.into_iter().fold(HttpOptions::new(), HttpOptions::timeout);
        let options = retries.into_iter().fold(options, |all, count| all.retries(count.0));
        let options =
            headers.iter().try_fold(options, |all, (name, value)| all.header(name, value))?;
        let named = |error| match error {
            apexz::Error::Read(why) => {
                io::Error::new(why.kind(), format!("{}: {why}", redact(url))).into()
            }
            error => Error::from(error),
        };
        let py = warn.py();
        Ok(Self(match detached(py, || Served::open(url, &options).map_err(named))? {
            Served::Ranges(file) => Arc::new(*file),
            Served::Whole(download, warning) => {
                warn.call1(([warning],))?;
                Arc::new(detached(py, || spool(download).map_err(named))?)
            }
        }))
    }

    #[staticmethod]
    fn buffer(buffer: Buffer) -> Self {
        Self(Arc::new(buffer))
    }

    #[staticmethod]
    fn callback(read: Py<PyAny>, size: Count) -> Self {
        Self(Arc::new(Callback { read, size: size.0 }))
    }

    /// All of a small file.
    fn read_all<'py>(&self, py: Python<'py>, limit: u64) -> Result<Bound<'py, PyBytes>> {
        let size = detached(py, || self.0.size())?;
        if size > limit {
            return Err(invalid(format!("the file has over {limit} bytes")));
        }
        let read = |mut out: Vec<&mut [u8]>| self.0.read_exact_at(out.remove(0), 0);
        Ok(filled(py, [size].into_iter(), read)?.remove(0))
    }

    /// The first bytes: enough to tell a format by, or all if there are fewer.
    fn head(&self, py: Python<'_>) -> Result<Vec<u8>> {
        detached(py, || {
            let mut head = vec![0; self.0.size()?.min(Signature::HEAD_LEN as u64) as usize];
            self.0.read_exact_at(&mut head, 0).map(|()| head)
        })
    }

    fn holds_floats(&self, py: Python<'_>) -> Result<bool> {
        Ok(match Container::detect(&self.head(py)?) {
            Some(Container::Float) => true,
            // The lossless reader names the rule that a foreign file breaks.
            Some(Container::Lossless | Container::Dense) | None => false,
        })
    }

    fn is_safetensors(&self, py: Python<'_>) -> Result<bool> {
        Ok(Signature::detect(&self.head(py)?) == Some(Signature::Safetensors))
    }

    /// Whether it is a header and just the tensors of that, which no raw values are by chance.
    fn has_sound_header(&self, py: Python<'_>) -> Result<bool> {
        detached(py, || Layout::is_sound(&self.0))
    }

    /// What its first bytes say that it is, and what to do instead of taking it as raw floats.
    fn known_format(&self, py: Python<'_>) -> Result<Option<(String, &'static str)>> {
        Ok(Signature::detect(&self.head(py)?)
            .map(|known| (known.to_string(), known.float_advice())))
    }
}

/// A URL without its secrets.
#[pyfunction]
pub fn redact(url: &str) -> String {
    apexz::low_level::url::redact(url)
}

#[pyclass(frozen, module = "apexz._native")]
pub struct ReadOptions(pub apexz::ReadOptions);

#[pymethods]
impl ReadOptions {
    #[new]
    #[pyo3(signature = (verify, threads, memory_limit, salvage = false))]
    fn new(
        verify: bool,
        threads: Count<usize>,
        memory_limit: Option<Count>,
        salvage: bool,
    ) -> Self {
        let options = apexz::ReadOptions::new().verify(verify).salvage(salvage).threads(threads.0);
        Self(memory_limit.into_iter().fold(options, |all, most| all.memory_limit(most.0)))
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

/// A binary file object, read in order.
pub struct Stream(pub Py<PyAny>);

impl Read for Stream {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        attached(|py| copy(self.0.bind(py).call_method1("read", (buf.len(),))?, buf))
    }
}

/// A binary file object, written in order.
pub struct Sink {
    file: Py<PyAny>,
    /// Whether its `write` returns a count, so that `None` means that it took nothing. Many
    /// file-like objects take everything and return nothing.
    counts: bool,
}

impl Sink {
    pub fn new(py: Python<'_>, file: Py<PyAny>) -> PyResult<Self> {
        let counts = file.bind(py).is_instance(&py.import("io")?.getattr("RawIOBase")?)?;
        Ok(Self { file, counts })
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(WRITE_LEN)];
        attached(|py| {
            let count = self.file.bind(py).call_method1("write", (bytes_of(py, bytes)?,))?;
            match count.extract::<Option<usize>>()? {
                Some(count) => {
                    self.counts = true;
                    Ok(count.min(bytes.len()))
                }
                None if self.counts => Err(would_block(py)?),
                None => Ok(bytes.len()),
            }
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn copy(from: Bound<'_, PyAny>, to: &mut [u8]) -> PyResult<usize> {
    if from.is_none() {
        return Err(would_block(from.py())?);
    }
    let from: Buffer = from.extract()?;
    let too_long = || PyOSError::new_err("read() returned more bytes than were asked for");
    to.get_mut(..from.bytes().len()).ok_or_else(too_long)?.copy_from_slice(from.bytes());
    Ok(from.bytes().len())
}

fn would_block(py: Python<'_>) -> PyResult<PyErr> {
    let errno = py.import("errno")?.getattr("EAGAIN")?.unbind();
    Ok(PyBlockingIOError::new_err((errno, "the file is not ready: open it in blocking mode")))
}
