//! The two ends of a job from file to file. Each is a path or a file object.

use std::fs::Metadata;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use apexz::ReadAt;
use apexz::io::{InputFile, OutputFile, OutputOptions};
use apexz::low_level::io::Signature;
use pyo3::prelude::*;

use crate::descriptor;
use crate::error::{Result, invalid};
use crate::interrupt::detached;
use crate::io::{ReadOptions, Sink, Source, Storage, Stream};
use crate::memory::Buffer;

/// What is read. It fails if its file on disk changes meanwhile.
#[pyclass(module = "apexz._native")]
pub struct Input {
    file: Option<InputFile>,
    /// A file object, for which `file` is only watched.
    stream: Option<Stream>,
    metadata: Option<Metadata>,
    /// The first bytes that were read in order.
    pub head: Vec<u8>,
}

#[pymethods]
impl Input {
    #[staticmethod]
    fn path(py: Python<'_>, path: PathBuf) -> Result<Self> {
        Ok(Self::new(Some(detached(py, || InputFile::open(path))?), None))
    }

    #[staticmethod]
    fn object(object: Py<PyAny>, fileno: Option<i32>) -> Result<Self> {
        let file = fileno.and_then(descriptor::duplicate).map(|file| InputFile::new(file?));
        Ok(Self::new(file.transpose()?, Some(Stream(object))))
    }

    /// Hands the file over, to be read at offsets: by itself, or through `storage`.
    fn at_offsets(&mut self, storage: Option<&Source>) -> Result<Source> {
        Ok(Source(match (self.file.take(), storage) {
            (Some(file), Some(storage)) => Arc::new(Watched { file, storage: storage.0.clone() }),
            (Some(file), None) => Arc::new(file),
            (None, storage) => storage.ok_or_else(closed)?.0.clone(),
        }))
    }

    /// Decodes it as an `.apz` file, from front to back. Returns the warnings.
    fn decompress_to(
        &mut self,
        py: Python<'_>,
        dst: &mut Output,
        options: &ReadOptions,
    ) -> Result<Vec<String>> {
        detached(py, || apexz::dense::decompress_stream(self, dst, &options.0).map(Vec::from_iter))
    }

    fn close(&mut self) {
        (self.file, self.stream) = (None, None);
    }
}

impl Input {
    fn new(file: Option<InputFile>, stream: Option<Stream>) -> Self {
        let metadata = file.as_ref().and_then(InputFile::metadata).cloned();
        Self { file, stream, metadata, head: Vec::new() }
    }
}

impl Read for Input {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let count = match (&mut self.stream, &mut self.file) {
            (Some(stream), _) => stream.read(buf)?,
            (None, file) => file.as_mut().ok_or_else(closed)?.read(buf)?,
        };
        if let (0, Some(file)) = (count, &self.file) {
            file.check_unchanged()?;
        }
        self.head.extend(buf[..count].iter().take(Signature::HEAD_LEN - self.head.len()));
        Ok(count)
    }
}

/// Storage behind a file object, with the file that it reads.
struct Watched {
    file: InputFile,
    storage: Storage,
}

impl ReadAt for Watched {
    fn size(&self) -> io::Result<u64> {
        self.file.check_unchanged()?;
        self.storage.size()
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        let result = self.storage.read_exact_at(buf, offset);
        result.or_else(|error| self.file.check_unchanged().and(Err(error)))
    }
}

/// What is written. A path appears at `commit`, and `close` without that leaves no trace.
#[pyclass(module = "apexz._native")]
pub struct Output(Option<Target>);

enum Target {
    File(OutputFile),
    Object(Sink),
}

#[pymethods]
impl Output {
    #[staticmethod]
    fn path(
        py: Python<'_>,
        path: PathBuf,
        sources: Vec<PyRef<'_, Input>>,
        overwrite: bool,
        replace_source: bool,
        sync: bool,
    ) -> Result<Self> {
        let options = made_from(&sources).sync(sync);
        let options = options.overwrite(overwrite).replace_source(replace_source);
        let file = detached(py, || {
            options.create(&path).map_err(|error| match (error.kind(), error.raw_os_error()) {
                (io::ErrorKind::InvalidInput, None) => {
                    invalid(format!("{}: {error}", path.display()))
                }
                _ => error.into(),
            })
        })?;
        Ok(Self(Some(Target::File(file))))
    }

    /// A file object. If it has a `fileno`, that may not be the file of a source.
    #[staticmethod]
    fn object(
        py: Python<'_>,
        object: Py<PyAny>,
        sources: Vec<PyRef<'_, Input>>,
        fileno: Option<i32>,
    ) -> Result<Self> {
        if let Some(file) = fileno.and_then(descriptor::duplicate) {
            made_from(&sources).wrap(file?).map_err(invalid)?;
        }
        Ok(Self(Some(Target::Object(Sink::new(py, object)?))))
    }

    #[pyo3(name = "write")]
    fn write_buffer(&mut self, py: Python<'_>, data: Buffer) -> Result<()> {
        detached(py, || self.write_all(data.bytes()))
    }

    fn commit(&mut self, py: Python<'_>) -> Result<()> {
        let Some(Target::File(file)) = self.0.take() else { return Ok(()) };
        detached(py, || file.commit())
    }

    fn close(&mut self) {
        self.0 = None;
    }
}

impl Output {
    /// Moves what it writes to into a new value, and leaves this one closed.
    pub fn take(&mut self) -> Self {
        Self(self.0.take())
    }

    /// The file, if it is new, so that it can be written at any offset.
    pub fn new_file(&self) -> Option<&std::fs::File> {
        let Some(Target::File(file)) = &self.0 else { return None };
        file.temporary_path().map(|_| file.as_file())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.as_mut().ok_or_else(closed)? {
            Target::File(file) => file.write(bytes),
            Target::Object(sink) => sink.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn made_from(sources: &[PyRef<'_, Input>]) -> OutputOptions {
    sources.iter().fold(OutputOptions::new(), |all, source| all.source(source.metadata.as_ref()))
}

fn closed() -> io::Error {
    io::Error::other("the file is closed")
}

/// The lost ranges as start and stop, whether the rest is verified, and the first fault.
pub type Salvaged = (Vec<(u64, u64)>, bool, Option<String>);

pub fn salvaged(found: apexz::Salvage) -> Salvaged {
    (found.lost.iter().map(|lost| (lost.start, lost.end)).collect(), found.is_verified, found.cause)
}
