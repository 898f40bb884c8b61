//! A file to compress, which fails if it changes while it is read.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek};
use std::path::Path;

use crate::ReadAt;

/// An original that is being read, from the position that its file had at the start.
///
/// If a regular file is cut, extended or rewritten meanwhile, its archive would match neither
/// version. Reading then fails, before the compressor has finished any output.
#[derive(Debug)]
pub struct InputFile {
    file: File,
    /// `None` for a pipe or a device.
    metadata: Option<Metadata>,
    start: u64,
}

impl InputFile {
    /// Opens the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::new(File::open(path)?)
    }

    /// Takes an open file, such as standard input. A folder is refused.
    pub fn new(mut file: File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let start = file.stream_position().unwrap_or(0);
        Ok(Self { file, metadata: metadata.is_file().then_some(metadata), start })
    }

    /// The metadata at the start, if this is a regular file. A pipe cannot be read at offsets.
    pub fn metadata(&self) -> Option<&Metadata> {
        self.metadata.as_ref()
    }

    /// Fails if the file has another length or modification time than it had at the start.
    pub fn check_unchanged(&self) -> io::Result<()> {
        let state = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
        match &self.metadata {
            Some(before) if state(before) != state(&self.file.metadata()?) => Err(Self::changed()),
            _ => Ok(()),
        }
    }

    pub(crate) fn changed() -> io::Error {
        io::Error::other("the file changed while it was being read")
    }
}

impl Read for InputFile {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        match self.file.read(buf)? {
            0 => self.check_unchanged().map(|()| 0),
            count => Ok(count),
        }
    }
}

impl ReadAt for InputFile {
    /// The float encoder asks again after its last read, which is when a change shows.
    fn size(&self) -> io::Result<u64> {
        self.check_unchanged()?;
        Ok(self.file.size()?.saturating_sub(self.start))
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        let result = self.file.read_exact_at(buf, self.start.saturating_add(offset));
        result.or_else(|error| self.check_unchanged().and(Err(error)))
    }
}
